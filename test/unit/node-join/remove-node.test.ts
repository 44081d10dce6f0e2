import { expect, test } from "vitest";
import { LEASES, NODES, PODS } from "../../../src/kube/resources.ts";
import { removeNode } from "../../../src/provider/node-join/cluster/drain.ts";
import { MemoryKube } from "../support/memory-kube.ts";

const LEASE = { name: "gone", namespace: "kube-node-lease" };
const ownedBy = (kind: string) => [{ apiVersion: "v1", kind, name: "owner", uid: "1", controller: true }];

function pinnedTo(node: string) {
  const nodeSelectorTerms = [{ matchFields: [{ key: "metadata.name", operator: "In", values: [node] }] }];
  return { affinity: { nodeAffinity: { requiredDuringSchedulingIgnoredDuringExecution: { nodeSelectorTerms } } } };
}

function cluster(leaseOwners = ownedBy("Node")) {
  const kube = new MemoryKube();
  const pod = (name: string, owner: string, spec: object) =>
    kube.put(PODS, { metadata: { name, namespace: "any", ownerReferences: ownedBy(owner) }, spec });
  pod("app", "ReplicaSet", { nodeName: "gone" });
  pod("daemon", "DaemonSet", { nodeName: "gone", ...pinnedTo("gone") });
  pod("daemon-unbound", "DaemonSet", pinnedTo("gone"));
  pod("other-daemon", "DaemonSet", { nodeName: "other", ...pinnedTo("other") });
  pod("other-daemon-unbound", "DaemonSet", pinnedTo("other"));
  pod("other-waiting-app", "ReplicaSet", pinnedTo("gone"));
  kube.put(LEASES, { metadata: { ...LEASE, ownerReferences: leaseOwners } });
  return kube;
}

const OTHERS = ["other-daemon", "other-daemon-unbound", "other-waiting-app"];
const podsIn = (kube: MemoryKube) => kube.all(PODS).map(({ metadata }) => metadata.name);

function remove(kube: MemoryKube, msPerReading: number) {
  let now = 0;
  const clock = { now: () => (now += msPerReading), onWake: () => () => undefined };
  return removeNode({ kube, clock, signal: new AbortController().signal }, "gone");
}

test("a DaemonSet's pods, bound or not, go only once the Node's Lease has been collected", async () => {
  const kube = cluster();
  const seen: string[][] = [];
  kube.intercept = async ({ verb, kind }) => {
    if (verb === "get" && kind === "Lease" && seen.push(podsIn(kube)) === 2) await kube.delete(LEASES, LEASE);
  };
  await remove(kube, 0);
  expect(seen.at(-1)).toEqual(["daemon", "daemon-unbound", ...OTHERS]);
  expect(podsIn(kube)).toEqual(OTHERS);
});

test("while the controller manager lags, a DaemonSet's pods are left to it and the leave goes on", async () => {
  const kube = cluster();
  await remove(kube, 60_000);
  expect(podsIn(kube)).toEqual(["daemon", "daemon-unbound", ...OTHERS]);
});

test("they are left to it too if the kubelet had not made its Lease yet", async () => {
  const kube = cluster();
  kube.put(NODES, { metadata: { name: "gone", uid: "7" } });
  await kube.delete(LEASES, LEASE);
  await remove(kube, 60_000);
  expect(podsIn(kube)).toEqual(["daemon", "daemon-unbound", ...OTHERS]);
  expect(kube.peek(LEASES, LEASE)?.metadata.ownerReferences).toMatchObject([{ kind: "Node", name: "gone", uid: "7" }]);
});

test("once the Node is gone, a Lease that it did not own is not waited for", async () => {
  const kube = cluster([]);
  await remove(kube, 60_000);
  expect(podsIn(kube)).toEqual(OTHERS);
});
