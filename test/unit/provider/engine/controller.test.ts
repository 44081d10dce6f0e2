import { expect, it } from "vitest";
import { KubeError } from "../../../../src/kube/client.ts";
import { conditionOf, DEPLOYMENTS, LEASES, NODES, PODS, SERVICES } from "../../../../src/kube/resources.ts";
import { enginePlacementController } from "../../../../src/provider/engine/controller.ts";
import { PLACEMENTS, WEBHOOK_CONFIGURATIONS } from "../../../../src/provider/engine/survey.ts";
import { placedBy } from "../../../../src/provider/engine/template.ts";
import { CLAIMS } from "../../../../src/provider/resources.ts";
import { CLAIM, CLAIM_LABELS, eventually, reasonsOn, runLoop, testContext } from "../harness.ts";
import { deployment, ENGINE, ENV, homeNode, LONG_AGO, node, pod, TIMING } from "./fixtures.ts";

const CROSSPLANE = { namespace: "system", name: "crossplane" };
const PLACEMENT = { name: ENV };

/** A placed engine. No scheduler runs here, so the tests put the pods where they would land. */
async function placedEngine() {
  const t = testContext();
  const { kube } = t;
  for (const item of [homeNode, node()]) kube.put(NODES, item);
  const original = kube.put(DEPLOYMENTS, deployment("crossplane"));
  kube.put(PODS, pod("crossplane", ENGINE));
  await runLoop(t, enginePlacementController(t, TIMING), { pollMs: 1 });
  kube.put(PLACEMENTS, {
    metadata: { ...PLACEMENT, labels: CLAIM_LABELS },
    spec: { forProvider: { environment: ENV } },
  });

  const reason = (type: string, key = PLACEMENT) => conditionOf(kube.peek(PLACEMENTS, key), type)?.reason;
  await eventually(() => expect(reason("Ready")).toBe("Available"));
  async function surveys(more: number) {
    let seen = 0;
    kube.intercept = ({ verb, kind }) => verb === "list" && kind === "Deployment" && seen++;
    await eventually(() => expect(seen).toBeGreaterThan(more));
  }
  const podNames = () => kube.all(PODS).map(({ metadata }) => metadata.name);
  return { ...t, original, reason, surveys, podNames };
}

it("is silent at rest, and restores the Deployment when deleted", async () => {
  const t = await placedEngine();
  expect(t.kube.peek(PLACEMENTS, PLACEMENT)?.status?.atProvider).toEqual({
    state: "Placed",
    deployments: ["system/crossplane"],
    skipped: [],
  });
  await t.surveys(1);
  t.kube.writes.length = 0;
  await t.surveys(3);
  expect(t.kube.writes).toEqual([]);

  await t.kube.delete(PLACEMENTS, PLACEMENT);
  await eventually(() => expect(t.kube.all(PLACEMENTS)).toEqual([]));
  const { spec, metadata } = t.kube.peek(DEPLOYMENTS, CROSSPLANE)!;
  expect([spec, metadata.managedFields]).toEqual([t.original.spec, t.original.metadata.managedFields]);
});

it("counts only awake minutes, frees the webhook first, and releases the lease", async () => {
  const t = await placedEngine();
  const service = { namespace: "system", name: "policy" };
  const webhooks = [{ clientConfig: { service }, rules: [{ operations: ["CREATE"], resources: ["pods"] }] }];
  t.kube.put(WEBHOOK_CONFIGURATIONS[1]!, { metadata: { name: "policy" }, webhooks });
  t.kube.put(SERVICES, { metadata: service, spec: { selector: { app: "policy" } } });
  t.kube.put(PODS, pod("policy", ENGINE));
  const lease = { holderIdentity: "crossplane-on-engine_1", renewTime: LONG_AGO, leaseDurationSeconds: 60 };
  t.kube.put(LEASES, { metadata: CROSSPLANE, spec: lease });

  t.kube.put(NODES, node({ ready: false }));
  await t.surveys(1);
  t.clock.ms += 100_000;
  t.clock.wake();
  await t.surveys(1);
  t.clock.ms += 100_000;
  await t.surveys(2);
  expect(t.podNames()).toHaveLength(2);

  t.clock.ms += 20_000;
  await eventually(() => expect(t.podNames()).toEqual(["crossplane-on-engine"]));
  t.kube.put(PODS, pod("policy", "home"));
  await eventually(() => expect(t.kube.peek(LEASES, CROSSPLANE)?.spec?.holderIdentity).toBe(""));
  expect([t.podNames(), t.reason("Healthy")]).toEqual([["policy-on-home"], "EngineAtHome"]);
  await eventually(() => expect(reasonsOn(t.kube, "DevEnvironment")).toContain("EngineBroughtHome"));
});

it("keeps the engine for the oldest Claim, then passes it on", async () => {
  const t = await placedEngine();
  const next = { name: "blog.bob" };
  t.kube.edit(CLAIMS, CLAIM, { metadata: { creationTimestamp: LONG_AGO } });
  t.kube.put(NODES, node({ environment: next.name }));
  t.kube.put(PLACEMENTS, { metadata: next, spec: { forProvider: { environment: next.name } } });
  await eventually(() => expect(t.reason("Healthy", next)).toBe("EngineTaken"));
  expect(conditionOf(t.kube.peek(PLACEMENTS, next), "Healthy")?.message).toContain("alice/shop");
  expect(placedBy(t.kube.peek(DEPLOYMENTS, CROSSPLANE)!)).toBe(ENV);

  await t.kube.delete(PLACEMENTS, PLACEMENT);
  await eventually(() => expect(placedBy(t.kube.peek(DEPLOYMENTS, CROSSPLANE)!)).toBe(next.name));
});

it("tells the Claim when it cannot restore a Deployment", async () => {
  const t = await placedEngine();
  t.kube.intercept = ({ verb, kind }) => {
    if (verb === "apply" && kind === "Deployment") throw new KubeError(500, "InternalError", "failed calling webhook");
  };
  await t.kube.delete(PLACEMENTS, PLACEMENT);
  await eventually(() => expect(reasonsOn(t.kube, "DevEnvironment")).toContain("EngineStuck"));
  t.kube.intercept = () => undefined;
  await eventually(() => expect(t.kube.all(PLACEMENTS)).toEqual([]));
});
