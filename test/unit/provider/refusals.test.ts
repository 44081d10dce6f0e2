import { expect, it } from "vitest";
import { EVENTS, referenceTo, type KubeEvent } from "../../../src/kube/resources.ts";
import { explain, reportRefusals } from "../../../src/provider/refusals.ts";
import { CLAIMS, COMPOSITES } from "../../../src/provider/resources.ts";
import { CLAIM, eventsOn, eventually, testContext } from "./harness.ts";

// The wording is Crossplane 2.4's.
const apply = (name: string, cause: string) => `cannot apply composed resource "${name}": ${cause}`;
const ended = (cause: string) => `cannot compose resources: ${cause}`;
const QUOTA = ended(
  apply("db", 'deployments.apps "db" is forbidden: exceeded quota: small, requested: count/deployments.apps=1'),
);

const composite = (message: string, reason = "ReconcileError") => ({
  ...COMPOSITES,
  metadata: { name: "shop-x1", uid: "xr" },
  spec: { claimRef: CLAIM },
  status: {
    conditions: [{ type: "Synced", status: "False", reason, message, lastTransitionTime: new Date().toISOString() }],
  },
});
const warning = (message: string, lastTimestamp = "1") => ({ message, lastTimestamp }) as KubeEvent;

it.each([
  [`${QUOTA}, system:serviceaccount:a:b is not allowed to [get]`, [], [["QuotaExceeded", "apps=1. To fix"]]],
  [QUOTA, [], [["QuotaExceeded", "exceeded quota: small"]]],
  [ended(apply("j", 'jobs.batch "j" is forbidden: User "x" cannot patch')), [], [["ApplyRefused", "ClusterRole"]]],
  [ended(apply("db", 'admission webhook "x" denied the request: no')), [], [["ApplyRefused", "denied the request"]]],
  [ended('cannot run Composition pipeline step "devenv": unavailable'), [], [["CompositionFailed", "unavailable"]]],
  [ended('pipeline step "devenv" returned a fatal result: no'), [], []],
  [ended("cannot get required resource: timed out"), [], [["CompositionFailed", "ClusterRole"]]],
  ["Unsynced resources: a and b", [], [["ApplyRefused", "invalid: a and b"]]],
  [
    "Unsynced resources: a, b, and c",
    [
      warning(apply("a", "new"), "2"),
      warning(apply("a", "old")),
      warning(apply("fixed", "x")),
      warning(apply("c", "bad")),
    ],
    [
      ["ApplyRefused", "refused a: new"],
      ["ApplyRefused", "refused c: bad"],
    ],
  ],
])("explains %s", (message, warnings, expected) => {
  const { faults } = explain(composite(message), warnings);
  expect(faults.map(({ reason, message }) => [reason, message])).toEqual(
    expected.map(([reason, text]) => [reason, expect.stringContaining(text!)]),
  );
});

it("takes a pause for no failure", () => {
  expect(explain(composite("paused", "ReconcilePaused"), []).faults).toEqual([]);
});

it("posts each cause once on the Claim, waiting for the one that only an Event gives", async () => {
  const t = testContext();
  const posted = () => eventsOn(t.kube, "DevEnvironment");
  reportRefusals(t, t.recorder, t.signal);
  t.kube.put(COMPOSITES, composite(QUOTA));
  await eventually(() => expect(posted()).toHaveLength(1));
  expect(posted()[0]?.involvedObject.uid).toBe(t.kube.peek(CLAIMS, CLAIM)?.metadata.uid);

  const xr = t.kube.put(COMPOSITES, composite("Unsynced resources: web"));
  for (const name of ["first", "again"]) {
    const event = { involvedObject: referenceTo(xr), type: "Warning", message: apply("web", "port: Invalid value") };
    t.kube.put(EVENTS, { metadata: { name, namespace: "default" }, ...event });
  }
  await eventually(() => expect(posted()).toHaveLength(2));
  await t.recorder.flushed();
  expect(posted()).toMatchObject([
    { reason: "QuotaExceeded" },
    { count: 1, message: expect.stringContaining("port: Invalid") },
  ]);
});
