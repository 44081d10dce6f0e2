import { expect, test } from "vitest";
import { Fault } from "../../../src/api/fault.ts";
import type { DaemonSet, Node } from "../../../src/kube/resources.ts";
import { networkOf } from "../../../src/mesh/support.ts";
import { CILIUM, cniDaemonSet, KINDNET } from "../support/cni.ts";

const FLANNEL = cniDaemonSet("kube-flannel-ds", "ghcr.io/flannel-io/flannel:v0.27");
const CANAL = cniDaemonSet("canal", "", {
  containers: ["calico/node", "flannel/flannel"].map((image) => ({ name: "main", image })),
});
const K3S = { version: "v1.34.3+k3s1", backend: "vxlan" };

function judge(daemonSets: DaemonSet[], { version = "v1.34.3", backend = "", podCIDRs = ["10.244.0.0/24"] } = {}) {
  const home = {
    metadata: { name: "home", annotations: backend ? { "flannel.alpha.coreos.com/backend-type": backend } : {} },
    spec: { podCIDR: podCIDRs[0], podCIDRs },
    status: { nodeInfo: { kubeletVersion: version } },
  } as Node;
  const network = networkOf({ nodes: [home], daemonSets });
  return network instanceof Fault ? `refused: ${network.problem}` : network;
}

test.each<[string, string, DaemonSet[], object?]>([
  ["kind", "kindnet", [KINDNET]],
  ["kubeadm with flannel", "flannel", [FLANNEL], { backend: "vxlan" }],
  ["k3s", "k3s", [], K3S],
  ["a CNI under another name", "kindnet", [cniDaemonSet("net", "mirror.example.com/kindnetd:1")]],
  ["Multus beside a CNI", "kindnet", [cniDaemonSet("multus", "multus-cni:4"), KINDNET]],
  ["a workload that is called cilium", "kindnet", [KINDNET, cniDaemonSet("cilium", "cilium:1", { volumes: [] })]],
  ["a Calico that runs on no node", "kindnet", [KINDNET, cniDaemonSet("calico-node", "calico/node", {}, 0)]],
])("%s is joined as %s", (_what, network, daemonSets, node) => expect(judge(daemonSets, node)).toBe(network));

test.each<[string, DaemonSet[], object?]>([
  ["minikube's default bridge", []],
  ["is Cilium", [CILIUM]],
  ["is Cilium", [cniDaemonSet("anetd", "gke/cilium:1"), KINDNET]],
  ["is Calico", [CANAL], { backend: "vxlan" }],
  ["kube-system/kube-router, is neither", [cniDaemonSet("kube-router", "kube-router:2")]],
  ["wireguard-native", [], { ...K3S, backend: "wireguard" }],
  ["wireguard-native", [FLANNEL], { backend: "wireguard" }],
  ["is k0s", [FLANNEL], { version: "v1.34.1+k0s" }],
  ["is EKS", [], { version: "v1.34.1-eks-113cf36" }],
  ["is GKE", [], { version: "v1.34.1-gke.1829001" }],
  ["dual-stack", [KINDNET], { podCIDRs: ["10.244.0.0/24", "fd00::/64"] }],
  ["no pod ranges", [FLANNEL], { podCIDRs: [] }],
])("a refusal says: %s", (words, daemonSets, node) => {
  expect(judge(daemonSets, node)).toMatch(new RegExp(`^refused: .*${words}`));
});
