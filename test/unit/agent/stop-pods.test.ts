import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { setTimeout as delay } from "node:timers/promises";
import { expect, onTestFinished, test } from "vitest";
import type { ContainerRuntime, RunningContainer } from "../../../src/agent/stop-pods/cri.ts";
import { stopPods } from "../../../src/agent/stop-pods/stop.ts";

const container = (id: string, grace: number, hook?: object, podLabels = {}): RunningContainer => ({
  id,
  sandboxId: id,
  podLabels,
  annotations: {
    "io.kubernetes.pod.terminationGracePeriod": `${grace}`,
    ...(hook && { "io.kubernetes.container.preStopHandler": JSON.stringify(hook) }),
  },
});
const inSystem = { "io.kubernetes.pod.namespace": "kube-system" };

/** A stand-in for containerd. test/hosts/lifecycle.test.ts has the real one. */
function standIn(containers: RunningContainer[], whenStopping: (id: string) => unknown = () => undefined) {
  const calls: string[] = [];
  const runtime: ContainerRuntime = {
    running: () => Promise.resolve(containers.filter(({ id }) => !calls.includes(`${id} ended`))),
    async stop(id, seconds) {
      calls.push(`stop ${id} within ${seconds}`);
      await whenStopping(id);
      calls.push(`${id} ended`);
    },
    exec(id, command) {
      calls.push(`exec ${id} ${command.join(" ")}`);
      return Promise.reject(new Error("a hook that fails"));
    },
    podAddress: () => Promise.resolve("127.0.0.1"),
  };
  return { runtime, calls };
}

test("pods stop together, each with its own grace period, and then the node's own services", async () => {
  const { runtime, calls } = standIn([
    container("cni", 30, undefined, { ...inSystem, "pod-template-generation": "1" }),
    container("db", 120),
    container("db-in-system", 45, undefined, inSystem),
    container("daemon", 0, undefined, { "pod-template-generation": "1" }),
    container("endless", 86_400),
  ]);
  await stopPods(runtime);
  expect(calls.slice(0, 4)).toEqual([
    "stop db within 120",
    "stop db-in-system within 45",
    "stop daemon within 0",
    "stop endless within 600",
  ]);
  expect(calls.slice(-2)).toEqual(["stop cni within 2", "cni ended"]);
});

test("a preStop hook comes first, and the stop signal follows even if it fails", async () => {
  const { runtime, calls } = standIn([container("db", 1, { exec: { command: ["flush", "all"] } })]);
  await stopPods(runtime);
  expect(calls).toEqual(["exec db flush all", "stop db within 2", "db ended"]);
});

test("an HTTP hook is sent to the pod's named port", async () => {
  const seen: unknown[] = [];
  const server = createServer(({ url, headers }, response) => response.end(void seen.push(url, headers["x-why"])));
  onTestFinished(() => void server.close());
  await once(server.listen(0, "127.0.0.1"), "listening");
  const web = container("web", 30, {
    httpGet: { port: "admin", path: "quit", httpHeaders: [{ name: "X-Why", value: "stop" }] },
  });
  const ports = JSON.stringify([{ name: "admin", containerPort: (server.address() as AddressInfo).port }]);
  await stopPods(
    standIn([{ ...web, annotations: { ...web.annotations, "io.kubernetes.container.ports": ports } }]).runtime,
  );
  expect(seen).toEqual(["/quit", "stop"]);
});

test("a container that starts meanwhile is stopped too", async () => {
  const containers = [container("first", 30)];
  const { runtime, calls } = standIn(containers, (id) => id === "first" && containers.push(container("late", 30)));
  await stopPods(runtime);
  expect(calls).toContain("late ended");
});

test("a container that cannot be stopped is given up on, but not before the others have ended", async () => {
  const failure = new Error("no such task");
  const { runtime, calls } = standIn([container("broken", 30), container("db", 30)], (id) =>
    id === "broken" ? Promise.reject(failure) : delay(100),
  );
  await expect(stopPods(runtime, 0)).rejects.toBe(failure);
  expect(calls.filter((call) => call.includes("db"))).toEqual(["stop db within 30", "db ended"]);
});
