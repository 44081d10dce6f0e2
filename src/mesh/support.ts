import { Fault } from "../api/fault.ts";
import { isHome, type DaemonSet, type Node } from "../kube/resources.ts";

/** CNIs that hand out pod addresses with no regard to `spec.podCIDR`, by their DaemonSets' names. */
const OTHER_CNIS: Readonly<Record<string, string>> = {
  "calico-node": "Calico",
  canal: "Canal",
  cilium: "Cilium",
  "weave-net": "Weave Net",
  "antrea-agent": "Antrea",
  "kube-ovn-cni": "Kube-OVN",
  "ovnkube-node": "OVN-Kubernetes",
  "aws-node": "the Amazon VPC CNI",
  "azure-cns": "Azure CNI",
};

/** Why hosts cannot join this cluster, if they cannot. */
export function unsupportedCluster(cluster: {
  nodes: readonly Node[];
  daemonSets: readonly DaemonSet[];
}): Fault | undefined {
  const cni = cluster.daemonSets.find(({ metadata }) => Object.hasOwn(OTHER_CNIS, metadata.name));
  if (cni) {
    return new Fault({
      reason: "UnsupportedNetwork",
      problem: `The cluster's network is ${OTHER_CNIS[cni.metadata.name]}, whose pod traffic the tunnel cannot route`,
      remedy: "use a cluster with kindnet, flannel or a plain bridge",
    });
  }
  const homes = cluster.nodes.filter(isHome);
  const ipv6 = homes.find((node) => node.spec?.podCIDRs?.some((range) => range.includes(":")));
  if (ipv6) {
    return new Fault({
      reason: "UnsupportedNetwork",
      problem: `The cluster is dual-stack or IPv6: node ${ipv6.metadata.name} has an IPv6 pod range`,
      remedy: "use an IPv4-only cluster",
    });
  }
  if (homes.length > 0 && homes.every((node) => !node.spec?.podCIDR)) {
    return new Fault({
      reason: "UnsupportedNetwork",
      problem: "The cluster gives its nodes no pod ranges (spec.podCIDR)",
      remedy: "create the cluster with a pod range, for example with kubeadm's --pod-network-cidr",
    });
  }
  return undefined;
}
