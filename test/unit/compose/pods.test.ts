// What the pods tell the Claim: who has swapped a workload, and why it does not run.
import { describe, expect, it } from "vitest";
import { ENVIRONMENT_LABEL } from "../../../src/api/labels.ts";
import { WORKLOAD_LABEL } from "../../../src/api/names.ts";
import { HOLDER_ANNOTATION, RELAY_LABEL, SWAP_LABEL } from "../../../src/api/relay.ts";
import { type Cluster, object, settled, ssh } from "./cluster.ts";

const ID = "shop.alice";
const api = { name: "api", image: "api:1" };
const selector = { [ENVIRONMENT_LABEL]: ID, [WORKLOAD_LABEL]: "api" };
const ago = (cluster: Cluster, seconds: number) => new Date(cluster.now.getTime() - seconds * 1000).toISOString();
const condition = (cluster: Cluster, type = "WorkloadsReady") =>
  cluster.last.conditions.find((each) => each.type === type);

describe("a swap", () => {
  const labels = { ...selector, [RELAY_LABEL]: "true", [SWAP_LABEL]: ID };
  const relay = object("v1", "Pod", "relay", {}, { labels, annotations: { [HOLDER_ANNOTATION]: "alice@laptop" } });
  const spec = { workloads: [{ ...api, replicas: 2 }] };
  const leave = (cluster: Cluster) => (cluster.others = cluster.others.filter((each) => each !== relay));

  it("stops the pods and leaves the Claim Ready, and is then undone without a trace", () => {
    const cluster = settled(spec);
    const before = structuredClone([...cluster.composed]);
    cluster.others.push(relay);
    expect(cluster.pass().ready).toBe(true);
    expect([cluster.deployment("api").replicas, cluster.workload("api")?.runBy]).toEqual([0, "alice@laptop"]);
    leave(cluster);
    cluster.settle();
    expect([[...cluster.composed], cluster.workload("api")?.runBy]).toEqual([before, undefined]);
  });

  it("lets what depends on it start", () => {
    const cluster = settled(spec);
    cluster.others.push(relay);
    cluster.spec = { workloads: [...spec.workloads, { name: "web", image: "web:1", dependsOn: ["api"] }] };
    cluster.settle();
    expect(cluster.deployment("web").replicas).toBe(1);
  });

  it("begins and ends while the spec is refused", () => {
    const cluster = settled(spec);
    cluster.spec = { workloads: [{ ...api, dependsOn: ["nobody"] }] };
    cluster.others.push(relay);
    cluster.settle();
    expect(cluster.deployment("api").replicas).toBe(0);
    leave(cluster);
    cluster.settle();
    expect(cluster.deployment("api").replicas).toBe(2);
  });

  it("does not wake a suspended environment when it ends", () => {
    const cluster = settled(spec);
    cluster.others.push(relay);
    cluster.settle();
    cluster.spec = { ...spec, suspend: true };
    cluster.settle();
    leave(cluster);
    cluster.settle();
    expect(cluster.deployment("api").replicas).toBe(0);
  });
});

/** An environment whose workload api has become unready, with this pod. */
function withPod(make: (cluster: Cluster) => { spec?: object; status: object }, fields: object = {}) {
  const cluster = settled({ workloads: [{ ...api, ...fields }] });
  const { spec, status } = make(cluster);
  const pod = object(
    "v1",
    "Pod",
    "api-1",
    { spec: { ...cluster.deployment("api").template.spec, nodeName: "nuc", ...spec }, status },
    { labels: selector },
  );
  cluster.others.push(pod);
  cluster.get("deployment.apps/api").status = {};
  cluster.pass();
  return { cluster, pod };
}
const running = (fields: object) => ({
  status: { containerStatuses: [{ name: "api", ready: false, restartCount: 0, ...fields }] },
});
const unschedulable = (message: string) => ({
  status: { conditions: [{ type: "PodScheduled", status: "False", reason: "Unschedulable", message }] },
});

it("warns of a ready pod that keeps restarting, until it has been steady for ten minutes", () => {
  const lastState = (cluster: Cluster) => ({
    terminated: { exitCode: 3, reason: "Error", finishedAt: ago(cluster, 5) },
  });
  const { cluster, pod } = withPod((each) => running({ restartCount: 4, lastState: lastState(each) }));
  pod.status = running({ ready: true, restartCount: 5, lastState: lastState(cluster) }).status as object;
  expect(cluster.settle().ready).toBe(true);
  expect(condition(cluster)).toMatchObject({ holds: true, reason: "ContainerRestarting" });
  expect(condition(cluster)?.message).toContain("keeps exiting with code 3 (Error), and has restarted 5 times");
  cluster.now = new Date(cluster.now.getTime() + 600_000);
  const { lookups } = cluster.settle();
  expect([condition(cluster)?.reason, [...lookups.keys()].filter((key) => key.includes(WORKLOAD_LABEL))]).toEqual([
    "Available",
    [],
  ]);
});

it.each([
  [
    { resources: { limits: { memory: "64Mi" } } },
    /more than its 64Mi of memory\. To fix: raise its resources.limits.memory/,
  ],
  [{}, /the node nuc runs out of memory/],
])("sends a container that is killed for memory to its limit, at once (%j)", (fields, message) => {
  const { cluster } = withPod(() => running({ state: { terminated: { exitCode: 137, reason: "OOMKilled" } } }), fields);
  expect(condition(cluster)).toMatchObject({ reason: "ContainerFailing", message: expect.stringMatching(message) });
});

it.each([
  [20, "Progressing", "Waiting for container api to pass its readinessProbe (GET /up on port 80)"],
  [31, "ProbeFailing", "runs, but does not pass its readinessProbe (GET /up on port 80)"],
])("names a probe that has failed for %i s", (seconds, reason, message) => {
  const probed = { readinessProbe: { httpGet: { port: 80, path: "/up" }, periodSeconds: 1 } };
  const { cluster } = withPod((each) => running({ state: { running: { startedAt: ago(each, seconds) } } }), probed);
  expect(condition(cluster)).toMatchObject({ reason, message: expect.stringContaining(message) });
});

it("names the node that is short of memory, and not another environment's", () => {
  const node = (name: string, labels: object) =>
    object(
      "v1",
      "Node",
      name,
      { spec: { taints: [{ key: "node.kubernetes.io/memory-pressure" }] } },
      { namespace: undefined, labels: { "kubernetes.io/os": "linux", ...labels } },
    );
  const { cluster } = withPod(() => unschedulable("0/2 nodes are available: 2 node(s) had untolerated taint(s)."));
  cluster.others.push(node("a-strangers", { [ENVIRONMENT_LABEL]: "other.bob" }));
  expect(cluster.pass().status.message).toContain("check its nodeSelector");
  cluster.others.push(node("laptop", {}));
  expect(cluster.pass().status.message).toMatch(/The node laptop is short of memory.*kubectl devenv top/);
});

describe("a pod with a volume", () => {
  const stored = { volumes: [{ name: "data", storage: {} }] };

  it("names the node that has it", () => {
    const { cluster } = withPod((each) => {
      Object.assign(each.get("persistentvolumeclaim/api-data").spec!, { volumeName: "pv" });
      const nodeAffinity = { required: { nodeSelectorTerms: [{ matchExpressions: [{ values: ["old-nuc"] }] }] } };
      each.others.push(object("v1", "PersistentVolume", "pv", { spec: { nodeAffinity } }, { namespace: undefined }));
      return unschedulable("0/2 nodes are available: 1 node(s) didn't match PersistentVolume's node affinity.");
    }, stored);
    expect(condition(cluster)?.message).toMatch(/Its volume api-data is on the node old-nuc.*bring back that node/);
  });

  it.each([
    ["api-data", "Progressing"],
    ["someone-elses", "PodUnschedulable"],
  ])("that the scheduler has not seen, %s, is %s", (claim, reason) => {
    const verdict = `0/1 nodes are available: persistentvolumeclaim "${claim}" not found. not found`;
    expect(condition(withPod(() => unschedulable(verdict), stored).cluster)?.reason).toBe(reason);
  });
});

it("says why the pod of a manifest does not run", () => {
  const labels = { app: "own" };
  const template = { metadata: { labels }, spec: { containers: [{ name: "own", image: "nowhere:1" }] } };
  const deployment = object("apps/v1", "Deployment", "own", { spec: { selector: { matchLabels: labels }, template } });
  const cluster = settled({ manifests: [deployment] });
  const status = {
    containerStatuses: [{ name: "own", image: "nowhere:1", state: { waiting: { reason: "ErrImagePull" } } }],
  };
  cluster.others.push(object("v1", "Pod", "own-1", { status }, { labels }));
  cluster.get("deployment.apps/own").status = {};
  cluster.pass();
  expect(condition(cluster, "ManifestsReady")).toMatchObject({
    reason: "ImagePullFailed",
    message: expect.stringContaining("nowhere:1"),
  });
});

it.each([
  ["127.0.0.1:32077/projects/alice/shop:api", ["Progressing", "ImagePullFailed"]],
  ["nowhere:1", ["ImagePullFailed", "ImagePullFailed"]],
])("when a node has just joined, and a minute later, a failed pull of %s gives %j", (image, expected) => {
  const cluster = settled({ ssh, nodes: [{ name: "a", host: "nuc" }], workloads: [{ name: "api", image }] });
  const joined = { type: "Ready", status: "True", lastTransitionTime: cluster.now.toISOString() };
  cluster.get(cluster.keys("nodejoin")[0]!).status = { conditions: [joined] };
  const deployment = Object.assign(cluster.get("deployment.apps/api"), { status: {} });
  const status = { containerStatuses: [{ name: "api", image, state: { waiting: { reason: "ErrImagePull" } } }] };
  cluster.others.push(object("v1", "Pod", "api-1", { status }, { labels: deployment.metadata.labels }));
  const reasons = [0, 60_000].map((ms) => {
    cluster.now = new Date(cluster.now.getTime() + ms);
    return cluster.pass().status.reason;
  });
  expect(reasons).toEqual(expected);
});
