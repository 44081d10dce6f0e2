import { describe, expect, it } from "vitest";
import type { Pod } from "../../../src/kube/resources.ts";
import { containerProblems } from "../../../src/kube/workloads.ts";

const at = (minute: number) => `2026-01-01T00:${minute}:00Z`;
const ended = (exitCode: number, minute: number, reason = exitCode === 0 ? "Completed" : "Error") => ({
  terminated: { exitCode, reason, finishedAt: at(minute) },
});

/** The kinds of problem of a pod whose sandbox became ready, or stopped being so, at minute 30. */
function kinds(sandbox: string, container: object, phase = "Running") {
  const conditions = [{ type: "PodReadyToStartContainers", status: sandbox, lastTransitionTime: at(30) }];
  const containerStatuses = [{ name: "api", ready: false, restartCount: 7, ...container }];
  return containerProblems({ status: { phase, conditions, containerStatuses } } as Pod).map(({ kind }) => kind);
}

describe("a container that was stopped with its node", () => {
  it.each([ended(0, 29), ended(1, 29), ended(137, 29), ended(143, 29), ended(255, 30, "Unknown")])(
    "has no problem while it starts again, after %j",
    (exit) => {
      expect([
        ...kinds("False", { state: exit, lastState: ended(143, 10) }),
        ...kinds("True", { state: exit, lastState: ended(143, 10) }),
        ...kinds("True", { state: { waiting: { reason: "PodInitializing" } }, lastState: exit }),
        ...kinds("True", { state: { running: {} }, lastState: exit }),
      ]).toEqual([]);
    },
  );
});

describe("a container that exits by itself", () => {
  it.each([ended(0, 31), ended(1, 31), ended(137, 31, "OOMKilled"), ended(143, 31), ended(255, 31)])(
    "has crashed in every phase of its back-off, after %j",
    (exit) => {
      expect([
        ...kinds("True", { state: exit, lastState: ended(143, 29) }),
        ...kinds("True", { state: { waiting: { reason: "CrashLoopBackOff" } }, lastState: exit }),
        ...kinds("True", { state: { running: {} }, lastState: exit }),
      ]).toEqual(["crash", "crash", "crash"]);
    },
  );

  it("has crashed if its pod has failed for good, and so has no sandbox", () => {
    expect(kinds("False", { state: ended(1, 29) }, "Failed")).toEqual(["crash"]);
  });
});
