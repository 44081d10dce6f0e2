import { expect, it } from "vitest";
import type { PodPlacementParameters } from "../../../src/api/pod-placement.ts";
import type { Pod } from "../../../src/kube/resources.ts";
import { patchFor, webhooksOf } from "../../../src/provider/placement/rules.ts";
import { Cluster, settled, ssh } from "./cluster.ts";

const KEY = "podplacement.nodejoin.crossplane.io/shop.alice";
const nodes = [{ name: "nuc", host: "nuc.example", scopes: ["data"] }];
const placement = [{ selector: { matchLabels: { app: "mine" } }, scope: "local" }, { scope: "data" }];
const parametersOf = (cluster: Cluster) =>
  (cluster.get(KEY).spec as { forProvider: PodPlacementParameters }).forProvider;

function placed(cluster: Cluster, labels: object, spec: object = {}) {
  const patch = patchFor(parametersOf(cluster).rules, { metadata: { labels }, spec } as Pod) as {
    path: string;
    value: unknown;
  }[];
  return Object.fromEntries(patch.map(({ path, value }) => [path.replace("/spec/", ""), value]));
}

it("places a pod as it would a workload of the first rule's scope", () => {
  const workloads = ["local", "data"].map((scope) => ({ name: scope, image: "a:1", scope }));
  const cluster = settled({ ssh, nodes, placement, workloads });
  for (const [name, labels] of [
    ["local", { app: "mine" }],
    ["data", {}],
  ] as const) {
    const { nodeSelector, affinity, tolerations } = cluster.deployment(name).template.spec;
    expect(placed(cluster, labels)).toEqual({ nodeSelector, affinity, tolerations });
  }
});

it("keeps what the pod has, except Kubernetes' eviction after five minutes", () => {
  const cluster = settled({ ssh, nodes, placement });
  const [own, usual] = [{ key: "mine" }, { key: "node.kubernetes.io/unreachable", tolerationSeconds: 300 }];
  const affinity = { podAntiAffinity: {}, nodeAffinity: { preferredDuringSchedulingIgnoredDuringExecution: [] } };
  const spec = { nodeSelector: { "kubernetes.io/os": "linux" }, affinity, tolerations: [own, usual] };
  expect(placed(cluster, {}, spec).nodeSelector).toMatchObject(spec.nodeSelector);
  expect(placed(cluster, { app: "mine" }, spec).affinity).toMatchObject(affinity);
  expect(placed(cluster, {}, spec).tolerations).toEqual([own, ...(placed(cluster, {}).tolerations as object[])]);
});

it("leaves alone a pod that no rule selects", () => {
  expect(placed(settled({ placement: placement.slice(0, 1) }), {})).toEqual({});
});

it("keeps pods off the engine's nodes where the policy says so", () => {
  const cluster = settled({ ssh, nodes, placement }, { nodes: { engineNamespaces: [] } });
  expect(JSON.stringify(placed(cluster, {}).affinity)).toContain(
    '["shop.alice"]},{"key":"scope.devenv.crossplane.io/engine","operator":"DoesNotExist"}',
  );
});

it("asks only for the namespace's selected pods, with selectors as the API server stores them", () => {
  const rules = [
    { selector: { matchLabels: {}, matchExpressions: [{ key: "a", operator: "Exists" as const, values: [] }] } },
  ];
  const [webhook] = webhooksOf(
    "shop.alice",
    { namespace: "alice", rules },
    { name: "p", namespace: "x", caBundle: "" },
  );
  expect(webhook).toMatchObject({
    failurePolicy: "Fail",
    namespaceSelector: { matchLabels: { "kubernetes.io/metadata.name": "alice" } },
  });
  expect(webhook).toHaveProperty("objectSelector", { matchExpressions: [{ key: "a", operator: "Exists" }] });
});

it("holds back manifests that make pods until the rules are in force, and is not ready on the rules before", () => {
  const template = { spec: { restartPolicy: "Never", containers: [{ name: "a", image: "a:1" }] } };
  const manifests = [
    { apiVersion: "batch/v1", kind: "Job", metadata: { name: "a" }, spec: { template } },
    { apiVersion: "v1", kind: "ConfigMap", metadata: { name: "a" } },
  ];
  const cluster = new Cluster({ placement, manifests });
  cluster.pass();
  expect(cluster.keys()).toEqual(["configmap/a", KEY]);
  expect(cluster.settle().ready).toBe(true);
  cluster.spec = { placement: placement.slice(1), manifests };
  expect([cluster.pass().ready, cluster.keys("job")]).toEqual([false, ["job.batch/a"]]);
});

it.each([
  [{ placement: [{ scope: "date" }] }, "spec.placement[0].scope is date"],
  [{ placement: [{ scope: "engine" }] }, "policy forbids"],
  [{ placement: [{ selector: { matchExpressions: [{ key: "a", operator: "In" }] }, scope: "data" }] }, "values"],
  [{ placement, claimRef: { name: "shop", namespace: "kube-system" } }, "the cluster's own pods"],
])("refuses %j", (spec, words) => {
  const { status } = new Cluster({ ssh, nodes, ...spec }, { nodes: { engineNamespaces: [] } }).pass();
  expect(status.message).toContain(words);
});
