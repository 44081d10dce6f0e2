import { describe, expect, it } from "vitest";
import { STAYS_HOME_LABEL, UNPROVEN_TAINT } from "../../../../src/api/labels.ts";
import type { KubeObject } from "../../../../src/kube/client.ts";
import type { Deployment, Lease } from "../../../../src/kube/resources.ts";
import { isAbandoned } from "../../../../src/provider/engine/controller.ts";
import { isEngine } from "../../../../src/provider/engine/members.ts";
import { engineNode, type Join } from "../../../../src/provider/engine/nodes.ts";
import { plan } from "../../../../src/provider/engine/plan.ts";
import type { Survey } from "../../../../src/provider/engine/survey.ts";
import { FIELD_MANAGER, hasScheduling, placed, schedulingFor } from "../../../../src/provider/engine/template.ts";
import { applyFields, valueAt } from "../../support/fields.ts";
import { deployment, ENGINE, ENV, homeNode, LONG_AGO, node, pod, TIMING } from "./fixtures.ts";

const NOW = Date.parse("2026-01-01T12:00:00Z");
const iso = (ms: number) => new Date(ms).toISOString();

const nodes = (seconds: number, options?: Parameters<typeof node>[0], join?: object) => [
  engineNode(node(options), join && ({ metadata: {}, spec: { forProvider: {} }, ...join } as Join), {
    awakeMs: seconds * 1000,
    since: NOW - seconds * 1000,
  }),
];
const down = (seconds: number) => nodes(seconds, { ready: false });

function ours(name: string, { at = LONG_AGO, by = ENV, status = {} } = {}) {
  const plain = deployment(name);
  const draft = placed(plain, by, schedulingFor(ENV, nodes(0)), new Date(at));
  return { ...applyFields(plain, draft, FIELD_MANAGER, false), status: { ...plain.status, ...status } } as Deployment;
}

const X = "crossplane";
const fresh = { deployments: [deployment(X)], pods: [pod(X, "home")] };
const there = { deployments: [ours(X)], pods: [pod(X, ENGINE)] };
const home = { deployments: [ours(X)], pods: [pod(X, "home")] };
const rolling = (status = {}) => [ours(X, { status: { replicas: 2, ...status } })];
const webhook = (app: string, blocksPods = true) => [{ namespace: "system", selector: { app }, blocksPods }];
const withWebhook = { deployments: [ours(X), ours("kyverno")], webhooks: webhook("kyverno") };
const GPU = { key: "gpu", effect: "NoSchedule" } as const;
const tolerating = { spec: { template: { spec: { tolerations: [{ key: "mine" }] } } } };
const takenOver = applyFields(ours(X), tolerating, "pkg.crossplane.io/runtime", true) as Deployment;
const refused = { conditions: [{ type: "ReplicaFailure", status: "True", message: "failed calling webhook" }] };

const cases: [string, Partial<Survey>, object][] = [
  ["waits for a node", { ...fresh, nodes: [] }, { state: "Waiting" }],
  ["waits for it to be Ready", { ...fresh, nodes: down(999) }, { state: "Waiting" }],
  [
    "waits for its path",
    { ...fresh, nodes: nodes(9, { taints: [{ ...GPU, key: UNPROVEN_TAINT }] }) },
    { state: "Waiting" },
  ],
  ["respects a stranger's taint", { ...fresh, nodes: nodes(9, { taints: [GPU] }) }, { state: "Waiting" }],
  ["moves at once the first time", { ...fresh, nodes: nodes(0) }, { state: "Moving", place: [X] }],
  [
    "tolerates a taint that the Claim adds",
    { ...there, nodes: nodes(0, { taints: [GPU] }, { spec: { forProvider: { taints: [GPU] } } }) },
    { state: "Moving", place: [X] },
  ],
  [
    "lets a rollout run",
    { deployments: rolling(), pods: [pod(X, "home"), pod(X, ENGINE, { ready: false })] },
    { state: "Moving" },
  ],
  ["rests once there", there, { state: "Placed" }],
  [
    "places a new revision",
    { ...there, deployments: [ours(X), deployment("kyverno")] },
    { state: "Moving", place: ["kyverno"] },
  ],
  [
    "reports an image that only the home node has",
    { deployments: rolling(), pods: [pod(X, "home"), pod(X, ENGINE, { waiting: "ErrImagePull" })] },
    { state: "Moving", fault: "EngineStuck" },
  ],
  [
    "takes no blame for what fails everywhere",
    { deployments: rolling(), pods: ["home", ENGINE].map((name) => pod(X, name, { waiting: "CrashLoopBackOff" })) },
    { state: "Placed" },
  ],

  [
    "leaves another's tolerations",
    { deployments: [deployment(X, { tolerations: [] })] },
    { state: "Placed", skipped: [X] },
  ],
  [
    "leaves a pinned part",
    { deployments: [deployment(X, { nodeSelector: { a: "b" } })] },
    { state: "Placed", skipped: [X] },
  ],
  [
    "accepts a selector that fits",
    { deployments: [deployment(X, { nodeSelector: { os: "linux" } })] },
    { state: "Moving", place: [X] },
  ],
  ["yields to a later owner", { deployments: [takenOver] }, { state: "Placed", skipped: [X], withdraw: [X] }],
  [
    "yields to an older Claim",
    { ...there, rival: "another" },
    { state: "Waiting", fault: "EngineTaken", withdraw: [X] },
  ],
  [
    "takes back only its own",
    { deleting: true, deployments: [ours(X), ours("kyverno", { by: "other" })] },
    { state: "Waiting", withdraw: [X] },
  ],
  [
    "leaves a cordoned node",
    { ...there, nodes: nodes(0, { unschedulable: true }) },
    { state: "Waiting", withdraw: [X] },
  ],
  [
    "leaves a leaving node",
    { ...there, nodes: nodes(0, {}, { metadata: { deletionTimestamp: LONG_AGO } }) },
    { state: "Waiting", withdraw: [X] },
  ],

  ["sits out a short absence", { ...there, nodes: down(119) }, { state: "Placed" }],
  [
    "comes home after two minutes",
    { ...there, nodes: down(120) },
    { state: "Home", fault: "EngineAtHome", rescue: ["crossplane-on-engine"] },
  ],
  [
    "does not wait when deleted",
    { ...there, nodes: down(1), deleting: true },
    { state: "Waiting", rescue: ["crossplane-on-engine"], withdraw: [X] },
  ],
  [
    "brings a webhook home first",
    { ...withWebhook, nodes: down(120), pods: [pod(X, ENGINE), pod("kyverno", ENGINE)] },
    { state: "Home", fault: "EngineAtHome", rescue: ["kyverno-on-engine"] },
  ],
  [
    "waits for that webhook",
    { ...withWebhook, nodes: down(130), pods: [pod(X, ENGINE), pod("kyverno", "home", { ready: false })] },
    { state: "Home", fault: "EngineAtHome" },
  ],
  [
    "goes on once it serves",
    { ...withWebhook, nodes: down(130), pods: [pod(X, ENGINE), pod("kyverno", "home")] },
    { state: "Home", fault: "EngineAtHome", rescue: ["crossplane-on-engine"] },
  ],
  [
    "goes on without a webhook that cannot move",
    {
      ...there,
      webhooks: webhook("own"),
      nodes: down(165),
      pods: [pod(X, ENGINE), pod("own", ENGINE, { spec: { nodeSelector: { a: "b" } } })],
    },
    { state: "Home", fault: "EngineAtHome", rescue: ["crossplane-on-engine"] },
  ],
  [
    "frees a stranger's webhook, and no bystander",
    { ...home, webhooks: webhook("opa", false), nodes: down(120), pods: [pod("opa", ENGINE), pod("db", ENGINE)] },
    { state: "Home", fault: "EngineAtHome", rescue: ["opa-on-engine"] },
  ],
  [
    "does not chase a pod that chooses the dead node",
    {
      ...there,
      nodes: down(200),
      pods: [pod(X, ENGINE, { created: iso(NOW - 60_000), spec: { tolerations: [{ operator: "Exists" }] } })],
    },
    { state: "Home", fault: "EngineAtHome" },
  ],
  [
    "waits until the scheduler would avoid the node",
    { ...there, nodes: nodes(200, { ready: false, taints: [] }) },
    { state: "Placed" },
  ],
  [
    "rescues a pod that landed before the taint did",
    { ...there, nodes: down(200), pods: [pod(X, ENGINE, { created: iso(NOW - 60_000) })] },
    { state: "Home", fault: "EngineAtHome", rescue: ["crossplane-on-engine"] },
  ],
  [
    "says why no pod starts at home",
    { deployments: rolling(refused), nodes: down(200) },
    { state: "Home", fault: "EngineStuck" },
  ],

  ["stays home until the node is stable", { ...home, nodes: nodes(299) }, { state: "Home", fault: "EngineAtHome" }],
  ["returns after five minutes", { ...home, nodes: nodes(300) }, { state: "Moving", place: [X] }],
  [
    "tries only once",
    { ...home, deployments: [ours(X, { at: iso(NOW - 1000) })] },
    { state: "Home", fault: "EngineStuck" },
  ],
  [
    "restarts what backed off while cut off",
    { ...there, nodes: nodes(20), pods: [pod(X, ENGINE, { waiting: "CrashLoopBackOff" })] },
    { state: "Placed", restart: ["crossplane-on-engine"] },
  ],
  [
    "restarts it only once",
    { ...there, nodes: nodes(20), pods: [pod(X, ENGINE, { waiting: "CrashLoopBackOff", created: iso(NOW - 5000) })] },
    { state: "Placed" },
  ],
];

const BASE = {
  name: ENV,
  environment: ENV,
  deleting: false,
  timing: TIMING,
  homeNodes: [homeNode],
  webhooks: [],
  pods: [],
};
const planFor = (given: Partial<Survey>) => plan({ ...BASE, deployments: [], nodes: nodes(999), ...given });
const names = (objects: KubeObject[]) => objects.map(({ metadata }) => metadata.name);

describe("the plan", () => {
  it.each(cases)("%s", (_name, given, expected) => {
    const { state, fault, skipped, place, withdraw, rescue, restart } = planFor(given);
    const lists = Object.entries({ place, withdraw, rescue, restart, skipped: skipped.map((item) => item.deployment) });
    const filled = lists.filter(([, objects]) => objects.length > 0).map(([key, objects]) => [key, names(objects)]);
    expect({ state, fault: fault?.reason, ...Object.fromEntries(filled) }).toEqual(expected);
  });

  it("asks to be woken when a wait ends, and not at rest", () => {
    const surveys = [{ ...there, nodes: down(100) }, { ...home, nodes: nodes(290) }, there];
    expect(surveys.map((given) => planFor(given).recheckMs)).toEqual([20_000, 10_000, undefined]);
  });
});

describe("a part that prefers to spread its pods", () => {
  const PREFERENCES = "preferredDuringSchedulingIgnoredDuringExecution";
  const labelSelector = { matchLabels: { app: "kyverno" } };
  const topologyKey = "kubernetes.io/hostname";
  const preferences = { [PREFERENCES]: [{ weight: 1, podAffinityTerm: { labelSelector, topologyKey } }] };
  const scheduling = schedulingFor(ENV, nodes(0));
  const place = (part: Deployment) =>
    applyFields(part, placed(part, ENV, scheduling, new Date(NOW)), FIELD_MANAGER, false) as Deployment;
  const affinityOf = (part: Deployment) => valueAt(part, ["spec", "template", "spec", "affinity", "podAffinity"]);

  it.each([
    { affinity: { podAntiAffinity: preferences } },
    { topologySpreadConstraints: [{ whenUnsatisfiable: "ScheduleAnyway", labelSelector, topologyKey }] },
  ])("is drawn to its pods on the engine node, and then rests: %j", (spec) => {
    const part = place(deployment("kyverno", spec as object));
    const term = { weight: 100, podAffinityTerm: { labelSelector, topologyKey: "scope.devenv.crossplane.io/engine" } };
    expect(affinityOf(part)).toEqual({ [PREFERENCES]: [term, term] });
    expect(hasScheduling(part, scheduling)).toBe(true);
  });

  it("is placed again if it gains that wish later", () => {
    const spreading = { spec: { template: { spec: { affinity: { podAntiAffinity: preferences } } } } };
    expect(hasScheduling(applyFields(ours("kyverno"), spreading, "upgrade", true) as Deployment, scheduling)).toBe(
      false,
    );
  });

  it("keeps a pod affinity of its own", () => {
    const affinity = { podAntiAffinity: preferences, podAffinity: preferences };
    const part = place(deployment("kyverno", { affinity } as object));
    expect([affinityOf(part), hasScheduling(part, scheduling)]).toEqual([preferences, true]);
  });
});

describe("the engine's members", () => {
  const revision = {
    apiVersion: "pkg.crossplane.io/v1",
    kind: "ProviderRevision",
    name: "r",
    uid: "1",
    controller: true,
  };
  const app = (labels: Record<string, string>) => ({
    labels: Object.fromEntries(Object.entries(labels).map(([key, value]) => [`app.kubernetes.io/${key}`, value])),
  });

  it.each([
    [app({ "part-of": "crossplane" }), {}, true],
    [app({ name: "webhook", instance: "cert-manager" }), {}, true],
    [app({ name: "webhook", instance: "mine" }), {}, false],
    [{ labels: { "helm.sh/chart": "kyverno-3.5.1" } }, {}, true],
    [{ labels: { "helm.sh/chart": "cert-manager-csi-driver-v0.1" } }, {}, false],
    [{ ownerReferences: [revision] }, {}, true],
    [{ ownerReferences: [revision] }, { [STAYS_HOME_LABEL]: "true" }, false],
  ])("%j with pod labels %j: %s", (metadata, labels, expected) => {
    const candidate = {
      ...deployment("x"),
      metadata: { name: "x", ...metadata },
      spec: { template: { metadata: { labels } } },
    };
    expect(isEngine(candidate)).toBe(expected);
    const claim = {
      apiVersion: "devenv.crossplane.io/v1alpha1",
      kind: "XDevEnvironment",
      name: "x",
      uid: "x",
      controller: true,
    };
    expect(isEngine({ ...candidate, metadata: { ...candidate.metadata, ownerReferences: [claim] } })).toBe(false);
  });
});

it.each([
  ["crossplane-on-engine_1234", 61, true],
  ["crossplane-on-engine-external-cert-manager", 61, true],
  ["crossplane-on-engine_1234", 59, false],
  ["crossplane-on-engine2_1234", 61, false],
])("a lease of %s, renewed %i s ago, is abandoned: %s", (holderIdentity, seconds, expected) => {
  const lease = { spec: { holderIdentity, leaseDurationSeconds: 60, renewTime: iso(NOW - seconds * 1000) } } as Lease;
  expect(isAbandoned(lease, [pod(X, ENGINE)], NOW)).toBe(expected);
});
