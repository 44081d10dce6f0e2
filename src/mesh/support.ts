/** Pure: which pod network a cluster has, and whether hosts can join it. */
import { isK3s } from "../api/agent.ts";
import { Fault } from "../api/fault.ts";
import { isHome, type DaemonSet, type Node } from "../kube/resources.ts";
import { keyText } from "../kube/store.ts";

/** Each of these sets up any node that joins, and routes by `spec.podCIDR`. k3s has flannel built in. */
export type PodNetwork = "kindnet" | "flannel" | "k3s";

/** CNIs that hand out pod addresses in their own way, by a word in the names of their containers or images. */
const OTHER_CNIS: Readonly<Record<string, RegExp>> = {
  Calico: /calico/,
  Cilium: /cilium/,
  "Weave Net": /weave/,
  Antrea: /antrea/,
  "Kube-OVN": /kube-ovn/,
  "OVN-Kubernetes": /ovnkube|ovn-kube/,
  "the Amazon VPC CNI": /amazon-k8s-cni/,
  "Azure CNI": /azure-cns/,
};

/** Distributions whose nodes need more than upstream's kubelet, by their mark in its version. */
const OTHER_DISTRIBUTIONS: Readonly<Record<string, RegExp>> = {
  k0s: /\+k0s/,
  RKE2: /\+rke2/,
  EKS: /-eks-/,
  GKE: /-gke\./,
};

const FLANNEL_BACKEND = "flannel.alpha.coreos.com/backend-type";

const nameIn = (table: Readonly<Record<string, RegExp>>, text: string): string | undefined =>
  Object.entries(table).find(([, pattern]) => pattern.test(text))?.[0];

const refusal = (problem: string, remedy: string): Fault =>
  new Fault({ reason: "UnsupportedNetwork", problem, remedy });

const USE_SUPPORTED = "use kind, k3s, k3d, `minikube start --cni=kindnet`, or kubeadm with flannel";

/** A CNI has pods on the nodes' own network, which write to the folder of CNI configurations. Its name says nothing. */
function isCni({ spec, status }: DaemonSet): boolean {
  const pod = spec?.template?.spec;
  const configures = pod?.volumes?.some(({ hostPath }) => /\/cni(\/net\.d)?\/?$/.test(hostPath?.path ?? ""));
  return !!(pod?.hostNetwork && configures && status?.desiredNumberScheduled);
}

const programsOf = ({ spec }: DaemonSet): string =>
  (spec?.template?.spec?.containers ?? []).map(({ name, image }) => `${name} ${image}`).join(" ");

function cniOf(homes: readonly Node[], daemonSets: readonly DaemonSet[]): PodNetwork | Fault {
  const cnis = daemonSets.filter(isCni);
  const programs = cnis.map(programsOf).join(" ");
  const other = nameIn(OTHER_CNIS, programs);
  if (other)
    return refusal(`The cluster's network is ${other}, whose pod traffic the tunnel cannot route`, USE_SUPPORTED);
  if (programs.includes("kindnet")) return "kindnet";

  const backends = homes.flatMap(({ metadata }) => metadata.annotations?.[FLANNEL_BACKEND] ?? []);
  if (backends.includes("wireguard")) {
    return refusal(
      "The cluster's flannel has the WireGuard backend (wireguard-native in k3s), which takes the tunnel's port, 51820",
      "use flannel's default backend, vxlan; the tunnel encrypts what leaves the home nodes",
    );
  }
  if (programs.includes("flannel")) return "flannel";
  if (backends.length > 0) return homes.some((node) => isK3s(versionOf(node))) ? "k3s" : "flannel";
  const [unknown] = cnis;
  return refusal(
    unknown
      ? `The cluster's network, from the DaemonSet ${keyText(unknown.metadata)}, is neither kindnet nor flannel`
      : "The cluster runs no CNI that would set up a joined node, as with minikube's default bridge or a managed cluster",
    USE_SUPPORTED,
  );
}

const versionOf = (node: Node): string => node.status?.nodeInfo?.kubeletVersion ?? "";

/** The cluster's pod network, or why hosts cannot join it. */
export function networkOf(cluster: { nodes: readonly Node[]; daemonSets: readonly DaemonSet[] }): PodNetwork | Fault {
  const homes = cluster.nodes.filter(isHome);
  const distribution = nameIn(OTHER_DISTRIBUTIONS, homes.map(versionOf).join(" "));
  if (distribution) {
    const problem = `The cluster is ${distribution}, which only nodes of its own making can join`;
    return new Fault({ reason: "UnsupportedCluster", problem, remedy: USE_SUPPORTED });
  }
  const ipv6 = homes.find((node) => node.spec?.podCIDRs?.some((range) => range.includes(":")));
  if (ipv6) {
    const problem = `The cluster is dual-stack or IPv6: node ${ipv6.metadata.name} has an IPv6 pod range`;
    return refusal(problem, "use an IPv4-only cluster");
  }
  const network = cniOf(homes, cluster.daemonSets);
  if (network instanceof Fault || homes.length === 0 || homes.some((node) => node.spec?.podCIDR)) return network;
  return refusal(
    "The cluster gives its nodes no pod ranges (spec.podCIDR)",
    "create the cluster with a pod range, for example with kubeadm's --pod-network-cidr",
  );
}
