// What a kubelet and the cluster's controllers would make of a new node, all at once.
import type { Kube } from "../../../src/kube/client.ts";
import { NODES, PODS, type Node } from "../../../src/kube/resources.ts";

interface NewNode {
  name: string;
  address: string;
  podRange: string;
  ready?: boolean;
  labels?: Record<string, string>;
  taints?: { key: string; effect: string }[];
}

export function createNode(kube: Kube, { name, address, podRange, ready = true, labels, taints }: NewNode) {
  const pressures = ["MemoryPressure", "DiskPressure", "PIDPressure"].map((type) => ({ type, status: "False" }));
  // What flannel leaves on a Node. There is no controller manager to run a CNI's DaemonSet.
  const annotations = { "flannel.alpha.coreos.com/backend-type": "vxlan" };
  const node: Pick<Node, "metadata" | "spec" | "status"> = {
    metadata: { name, labels: { "kubernetes.io/hostname": name, "kubernetes.io/os": "linux", ...labels }, annotations },
    spec: { podCIDR: podRange, podCIDRs: [podRange], taints },
    status: {
      addresses: [{ type: "InternalIP", address }],
      conditions: [...pressures, { type: "Ready", status: ready ? "True" : "False" }],
      nodeInfo: { architecture: "amd64" },
    },
  };
  return kube.create(NODES, node);
}

/** The provider keeps a copy of each of these. */
export function createProxyPod(kube: Kube, nodeName: string) {
  const owner = { apiVersion: "apps/v1", kind: "DaemonSet", name: "kube-proxy", uid: "stand-in", controller: true };
  const container = { name: "kube-proxy", image: "stand-in.invalid/kube-proxy" };
  return kube.create(PODS, {
    metadata: {
      namespace: "kube-system",
      name: `kube-proxy-${nodeName}`,
      labels: { "k8s-app": "kube-proxy" },
      ownerReferences: [owner],
    },
    spec: { nodeName, containers: [container] },
  });
}
