/** Pure: what a joining node needs to know, read from the objects that kubeadm and k3s leave in kube-system. */
import { isIP } from "node:net";
import type { NodeConfig } from "../../../api/agent.ts";
import { configFields } from "../../../api/config-yaml.ts";
import { fullImageName } from "../../../api/image-names.ts";
import { INSTALL_CONFIG_MAP } from "../../../api/kept.ts";
import { readLocalRegistry, type LocalRegistry } from "../../../api/local-registry.ts";
import type { ConfigMap, DaemonSet, EndpointSlice, Node, Service } from "../../../kube/resources.ts";
import { keyText } from "../../../kube/store.ts";
import { enclosing, overlap } from "../../../mesh/ranges.ts";

export interface Sources {
  readonly configMapValue: (name: string, key: string) => string | undefined;
  readonly apiSlice?: EndpointSlice;
  readonly dnsService?: Service;
  readonly registryHosting?: ConfigMap;
  /** The provider's own resolv.conf. It runs on a home node, so this shows which domains pods there search. */
  readonly resolvConf?: string;
  readonly previous?: ClusterFacts;
}

export interface ClusterFacts {
  readonly api?: NodeConfig["api"];
  readonly apiAddresses: readonly string[];
  readonly dns: NodeConfig["dns"];
  readonly podRange?: string;
  readonly serviceRange?: string;
  readonly localRegistry?: LocalRegistry;
  /** kube-proxy is set to write a kernel setting that a container cannot. */
  readonly proxySetsConntrack: boolean;
  /** See KeptRecord. */
  readonly lineage?: string;
}

interface Documents {
  kubeadm: { controlPlaneEndpoint?: string; networking?: { podSubnet?: string; serviceSubnet?: string } };
  kubelet: { clusterDNS?: string[]; clusterDomain?: string };
  proxy: { clusterCIDR?: string; conntrack?: { maxPerCore?: number | null } };
  proxyLogin: { clusters?: { cluster?: { server?: string } }[] };
}

/** The kubelet lists the cluster's search domains first, ending with `domain`, and then its node's. */
function homeSearches(resolvConf: string, domain: string): string[] | undefined {
  const all: string[] = /^search (.*)/m.exec(resolvConf)?.[1]?.match(/\S+/g) ?? [];
  const last = all.indexOf(domain);
  return last >= 0 && last < all.length - 1 ? all.slice(last + 1) : undefined;
}

export function readClusterFacts(sources: Sources): ClusterFacts {
  const { configMapValue, apiSlice, dnsService, registryHosting, resolvConf = "", previous } = sources;
  const read = <Name extends keyof Documents>(name: string, key: string): Documents[Name] | null =>
    configFields(configMapValue(name, key));
  const kubeadm = read<"kubeadm">("kubeadm-config", "ClusterConfiguration");
  const kubelet = read<"kubelet">("kubelet-config", "kubelet");
  const proxy = read<"proxy">("kube-proxy", "config.conf");
  const proxyServer = read<"proxyLogin">("kube-proxy", "kubeconfig.conf")?.clusters?.[0]?.cluster?.server;

  const names = [proxyServer, kubeadm?.controlPlaneEndpoint && `https://${kubeadm.controlPlaneEndpoint}`]
    .flatMap((url) => (url && URL.canParse(url) ? [new URL(url).hostname] : []))
    .filter((name) => !isIP(name));
  // An API server withdraws its address while it restarts, and a change of address restarts every agent.
  const listed = (apiSlice?.endpoints ?? []).flatMap(({ addresses }) => addresses).sort();
  const apiAddresses = listed.length > 0 ? listed : (previous?.apiAddresses ?? []);
  const address = apiAddresses.find((each) => each === previous?.api?.address) ?? apiAddresses[0];
  const port = apiSlice?.ports?.[0]?.port ?? previous?.api?.port;
  const caCertificate = configMapValue("kube-root-ca.crt", "ca.crt");
  const dnsAddress = dnsService?.spec?.clusterIP;
  const domain = kubelet?.clusterDomain ?? "cluster.local";
  return {
    api: address && port && caCertificate ? { address, port, names: [...new Set(names)], caCertificate } : undefined,
    apiAddresses,
    dns: {
      addresses: kubelet?.clusterDNS ?? (dnsAddress ? [dnsAddress] : []),
      domain,
      searches: homeSearches(resolvConf, domain),
    },
    podRange: kubeadm?.networking?.podSubnet || proxy?.clusterCIDR || undefined,
    serviceRange: kubeadm?.networking?.serviceSubnet,
    localRegistry: readLocalRegistry(registryHosting),
    proxySetsConntrack: proxy !== null && proxy.conntrack?.maxPerCore !== 0,
    lineage: configMapValue(INSTALL_CONFIG_MAP, "lineage"),
  };
}

/** Where the cluster does not publish its pod range, the /16s that its nodes' ranges lie in stand for it. */
export function podRangesOf(published: string | undefined, nodes: readonly Node[]): string[] {
  const ranges = published && !published.includes(":") ? [enclosing(published)] : [];
  for (const { spec } of nodes) {
    const own = spec?.podCIDR;
    if (own && !own.includes(":") && !ranges.some((range) => overlap(range, own))) ranges.push(enclosing(own, 16));
  }
  return ranges.sort();
}

export const internalAddress = (node: Node | undefined): string | undefined =>
  node?.status?.addresses?.find(({ type }) => type === "InternalIP")?.address;

/** Each is named with its namespace, so that no tenant can have an image sent to another's host. */
const NETWORK_DAEMON_SETS = [
  "kube-system/kube-proxy",
  "kube-system/kindnet",
  "kube-system/kube-flannel-ds",
  "kube-flannel/kube-flannel-ds",
];

/** The images that a node must pull before it is usable. */
export function firstImages(daemonSets: readonly DaemonSet[], pauseImage: string): string[] {
  const images = daemonSets
    .filter(({ metadata }) => NETWORK_DAEMON_SETS.includes(keyText(metadata)))
    .map(({ spec }) => spec?.template?.spec)
    .flatMap((pod) => [...(pod?.initContainers ?? []), ...(pod?.containers ?? [])])
    .map(({ image = "" }) => image);
  return [...new Set([pauseImage, ...images].flatMap((image) => fullImageName(image) ?? []))];
}
