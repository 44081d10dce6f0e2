import { describe, expect, it } from "vitest";
import { Fault } from "../../../src/api/fault.ts";
import { KubeError } from "../../../src/kube/client.ts";
import { FINALIZER } from "../../../src/provider/managed/annotations.ts";
import { registry } from "../../../src/provider/metrics.ts";
import { PROVIDER_CONFIGS, USAGES } from "../../../src/provider/resources.ts";
import { eventsOn, eventually, reasonsOn } from "./harness.ts";
import { untilAborted, W, WIDGETS, widgets } from "./widgets.ts";

const fault = new Fault({ reason: "EngineStuck", problem: "It is stuck", remedy: "free it" });
const failing = () => Promise.reject(fault);
const DEFAULT = { name: "default" };

describe("converging", () => {
  it("creates, and is Ready after one pass and four writes", async () => {
    const t = await widgets({ stateMetricMs: 10 });
    await t.addReady();
    expect(t.reasons()).toEqual({ Ready: "Available", Synced: "ReconcileSuccess", Healthy: "NoFault" });
    expect(t.calls).toEqual(["connect", "observe", "create", "observe"]);
    expect(t.kube.writes.filter(({ kind }) => kind === "Widget")).toHaveLength(4);
    const { metadata } = t.kube.peek(WIDGETS, W)!;
    expect(metadata.finalizers).toEqual([FINALIZER]);
    expect(Object.keys(metadata.annotations!)).toEqual(
      ["name", "create-pending", "create-succeeded"].map((name) => `crossplane.io/external-${name}`),
    );
    expect(t.kube.peek(USAGES, { name: metadata.uid! })?.providerConfigRef).toEqual(DEFAULT);
    await eventually(async () =>
      expect(await registry.metrics()).toContain(
        'crossplane_managed_resource_ready{gvk="example.org/v1, Kind=Widget"} 1',
      ),
    );
  });

  it("writes nothing at rest, and repairs drift", async () => {
    const t = await widgets({ pollMs: 1 });
    t.hooks.observe = async (pass) => void (await pass.report({ step: "Ready" }));
    await t.addReady();
    await t.passes(2);
    t.kube.writes.length = 0;
    await t.passes(3);
    expect(t.kube.writes).toEqual([]);

    t.world.set("w", 9);
    await eventually(() => expect(reasonsOn(t.kube, "Widget")).toContain("UpdatedExternalResource"));
    expect(t.world.get("w")).toBe(1);
  });

  it("names the drift that began a repair of several passes", async () => {
    const t = await widgets({ pollMs: 1 });
    await t.addReady();
    t.hooks.update = async () => {
      t.hooks.update = undefined;
      t.hooks.observe = async () => ({ drift: "its aftermath" });
      throw fault;
    };
    t.world.set("w", 9);
    await eventually(() =>
      expect(JSON.stringify(eventsOn(t.kube, "Widget"))).toContain("Updated: size; its aftermath"),
    );
  });

  it("reports at once, and removes what is reported as undefined", async () => {
    const t = await widgets();
    t.hooks.create = async (pass) => {
      await Promise.all([pass.report({ step: "One", note: "x" }), pass.report({ step: "Two", note: undefined })]);
      return untilAborted(pass);
    };
    t.add();
    await eventually(() => expect(t.kube.peek(WIDGETS, W)?.status?.atProvider).toEqual({ step: "Two" }));
    expect(t.reasons()).toEqual({ Ready: "Creating" });
  });

  it("takes a fault back as soon as a long change has got past it", async () => {
    const t = await widgets();
    t.hooks.create = failing;
    t.add();
    await t.shows({ Healthy: "EngineStuck" });
    t.hooks.create = async (pass) => {
      pass.recovered();
      await pass.report({ step: "Two" });
      return untilAborted(pass);
    };
    await t.shows({ Ready: "Creating", Synced: "ReconcileSuccess", Healthy: "NoFault" });
  });

  it("uses a given external name, and repeats an interrupted create", async () => {
    const t = await widgets();
    const annotations = {
      "crossplane.io/external-name": "x",
      "crossplane.io/external-create-pending": "2026-01-01T00:00:00Z",
    };
    await t.addReady({}, { annotations });
    expect([...t.world.keys()]).toEqual(["x"]);
  });

  it("waits for what it has just created, instead of creating again", async () => {
    const t = await widgets();
    t.hooks.create = async () => "skip";
    t.hooks.observe = async () => ({ recheckMs: 1 });
    t.add();
    await t.passes(3);
    expect([t.count("create"), t.reasons().Ready]).toEqual([1, "Creating"]);
  });

  it("takes Ready away before a long repair", async () => {
    const t = await widgets();
    await t.addReady();
    t.hooks.observe = async () => ({ available: false });
    t.hooks.update = untilAborted;
    t.resize(2);
    await t.shows({ Ready: "Unavailable" });
  });

  it("lets no hanging object hold up another", async () => {
    const t = await widgets();
    t.hooks.create = async (pass) => (pass.externalName === "w" ? undefined : new Promise(() => undefined));
    for (let index = 0; index < 9; index++) t.add({}, { name: `hung-${index}` });
    await t.addReady();
    expect(t.count("create")).toBe(10);
  });

  it("answers a reconcile request, and honours the poll interval", async () => {
    const t = await widgets();
    await t.addReady();
    t.annotate({ "crossplane.io/reconcile-requested-at": "now", "crossplane.io/poll-interval": "1s" });
    await t.passes(2);
    expect(t.kube.peek(WIDGETS, W)?.status?.lastHandledReconcileAt).toBe("now");
  });
});

describe("faults", () => {
  it.each([
    { error: fault, expected: { Ready: "Unavailable", Healthy: "EngineStuck" } },
    { error: new KubeError(500, "", "etcd is busy"), expected: { Ready: "Available", Healthy: "ProviderError" } },
  ])("shows $expected.Healthy, and recovers by itself", async ({ error, expected }) => {
    const t = await widgets();
    await t.addReady();
    t.hooks.connect = () => Promise.reject(error);
    t.resize(2);
    await t.shows({ ...expected, Synced: "ReconcileError" });
    delete t.hooks.connect;
    await t.shows({ Ready: "Available", Healthy: "NoFault", Synced: "ReconcileSuccess" });
    expect(reasonsOn(t.kube, "Widget")).toContain("CannotConnectToProvider");
    expect(reasonsOn(t.kube, "DevEnvironment")).toEqual([]);
  });

  it("writes nothing while the same fault lasts", async () => {
    const t = await widgets();
    t.hooks.create = async (pass) => pass.report({ step: "Try" }).then(failing);
    t.add();
    await t.shows({ Healthy: "EngineStuck" });
    expect(t.kube.peek(WIDGETS, W)?.metadata.annotations).toHaveProperty(["crossplane.io/external-create-failed"]);
    t.kube.writes.length = 0;
    await t.passes(1);
    await t.recorder.flushed();
    expect(t.kube.writes).toEqual([]);
  });

  it("clears a mended fault with the first report of a long change", async () => {
    const t = await widgets();
    t.hooks.connect = failing;
    t.add();
    await t.shows({ Healthy: "EngineStuck" });
    delete t.hooks.connect;
    t.hooks.create = (pass) => pass.report({ step: "Install" }).then(() => untilAborted(pass));
    await t.shows({ Healthy: "NoFault", Ready: "Creating" });
  });

  it("shows an observed fault while staying Synced", async () => {
    const t = await widgets();
    t.hooks.observe = async () => ({ fault });
    await t.addReady();
    expect(t.reasons()).toMatchObject({ Healthy: "EngineStuck", Synced: "ReconcileSuccess" });
  });

  it("times out a pass, even one that ignores its signal", async () => {
    const t = await widgets({ passTimeoutMs: 20 });
    t.hooks.observe = () => new Promise(() => undefined);
    t.add();
    await t.shows({ Healthy: "PassTimedOut" });
  });

  it.each(["spec change", "waking"])("starts over after a %s, with no fault", async (cause) => {
    const t = await widgets();
    t.hooks.create = untilAborted;
    t.add();
    await eventually(() => expect(t.calls).toContain("create"));
    delete t.hooks.create;
    if (cause === "waking") t.clock.wake();
    else t.resize(2);
    await t.shows({ Ready: "Available" });
    expect(JSON.stringify(t.kube.writes)).not.toMatch(/ReconcileError|Warning|create-failed/);
  });

  it("ends its passes when the provider stops", async () => {
    const t = await widgets();
    t.hooks.create = untilAborted;
    t.add();
    await eventually(() => expect(t.calls).toContain("create"));
    t.stop.abort();
    await t.loop.stopped();
    expect([t.calls.at(-1), t.reasons()]).toEqual(["create", {}]);
  });

  it("posts a controller's events on the Claim too", async () => {
    const t = await widgets();
    t.hooks.create = async (pass) => void pass.event("Normal", "Repaired", "Started the agent");
    await t.addReady();
    await t.recorder.flushed();
    expect(eventsOn(t.kube, "DevEnvironment")).toMatchObject([
      { metadata: { namespace: "alice" }, reason: "Repaired", message: "Widget w: Started the agent" },
    ]);
  });
});

describe("policies", () => {
  it("does nothing while paused, not even delete", async () => {
    const t = await widgets();
    await t.addReady();
    t.annotate({ "crossplane.io/paused": "true" });
    await t.kube.delete(WIDGETS, W);
    await t.shows({ Synced: "ReconcilePaused" });
    expect(t.world.size).toBe(1);
    t.annotate({ "crossplane.io/paused": null });
    await t.gone();
    expect(t.world.size).toBe(0);
  });

  it.each([
    [[], { Synced: "ReconcilePaused" }],
    [["Observe"], { Healthy: "NothingToObserve" }],
    [["Create"], { Healthy: "ManagementPolicyInvalid" }],
    [["Observe", "Update", "Delete"], { Healthy: "ManagementPolicyInvalid" }],
    [["*", "Observe"], { Healthy: "ManagementPolicyInvalid" }],
  ])("creates nothing under %j", async (managementPolicies, expected) => {
    const t = await widgets();
    t.add({ managementPolicies });
    await t.shows(expected);
    expect(t.world.size).toBe(0);
  });

  it("leaves drift alone without Update", async () => {
    const t = await widgets();
    t.world.set("w", 9);
    await t.addReady({ managementPolicies: ["Observe", "Create"] });
    expect(t.world.get("w")).toBe(9);
  });

  it.each([
    [["*"], "Delete", 0],
    [["*"], "Orphan", 1],
    [["Observe", "Create"], "Delete", 1],
    [["Observe", "Create", "Delete"], "Orphan", 0],
  ] as const)("under %j and %s, deletion leaves %i", async (policies, deletionPolicy, left) => {
    const t = await widgets();
    await t.addReady({ managementPolicies: [...policies], deletionPolicy });
    await t.kube.delete(WIDGETS, W);
    await t.gone();
    expect([t.world.size, t.count("release"), t.kube.all(USAGES)]).toEqual([left, 1, []]);
  });
});

describe("deleting", () => {
  it("keeps the finalizer until nothing exists, and tells the Claim why", async () => {
    const t = await widgets();
    await t.addReady();
    t.hooks.delete = async () => "skip";
    t.hooks.observe = async () => ({ recheckMs: 1, fault });
    await t.kube.delete(WIDGETS, W);
    await t.passes(3);
    expect([t.reasons().Ready, reasonsOn(t.kube, "DevEnvironment")]).toEqual(["Deleting", ["EngineStuck"]]);
    delete t.hooks.delete;
    await t.gone();
  });

  it("waits for other finalizers", async () => {
    const t = await widgets();
    await t.addReady({}, { finalizers: ["foregroundDeletion"] });
    await t.kube.delete(WIDGETS, W);
    await t.shows({ Ready: "Deleting" });
    expect(t.world.size).toBe(1);
    t.kube.edit(WIDGETS, W, { metadata: { finalizers: [FINALIZER] } });
    await t.gone();
  });

  it("interrupts a create", async () => {
    const t = await widgets();
    t.hooks.create = (pass) => (t.world.set("w", 0), untilAborted(pass));
    t.add();
    await eventually(() => expect(t.calls).toContain("create"));
    await t.kube.delete(WIDGETS, W);
    await t.gone();
    expect(t.world.size).toBe(0);
  });
});

describe("ProviderConfigs", () => {
  it("waits for a missing one", async () => {
    const t = await widgets();
    t.add({ providerConfigRef: { name: "other" } });
    await t.shows({ Healthy: "ProviderConfigMissing" });
    t.kube.put(PROVIDER_CONFIGS, { metadata: { name: "other" }, spec: { leaveTimeoutSeconds: 0 } });
    await t.shows({ Healthy: "ProviderConfigInvalid" });
    t.kube.edit(PROVIDER_CONFIGS, { name: "other" }, { spec: { leaveTimeoutSeconds: 1 } });
    await t.shows({ Ready: "Available" });
  });

  it("holds one until its last user has gone", async () => {
    const t = await widgets();
    await t.addReady();
    const held = { metadata: { finalizers: ["in-use.crossplane.io"] }, status: { users: 1 } };
    await eventually(() => expect(t.kube.peek(PROVIDER_CONFIGS, DEFAULT)).toMatchObject(held));
    await t.kube.delete(PROVIDER_CONFIGS, DEFAULT);
    await t.kube.delete(WIDGETS, W);
    await eventually(() => expect(t.kube.all(PROVIDER_CONFIGS)).toEqual([]));
  });

  it("deletes without one", async () => {
    const t = await widgets();
    await t.addReady();
    t.kube.edit(WIDGETS, W, { spec: { providerConfigRef: { name: "gone" } } });
    await t.kube.delete(WIDGETS, W);
    await t.gone();
    expect(t.world.size).toBe(0);
  });
});
