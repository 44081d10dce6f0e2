/** Pure: the files that containerd and the kubelet read. */
import { EVICTION_MEMORY_MIB, type NodeConfig } from "../api/agent.ts";
import { JOINED_LABEL, UNPROVEN_TAINT } from "../api/labels.ts";
import { joinHostPort } from "../mesh/ranges.ts";
import {
  CA_FILE,
  CERTIFICATE_FILE,
  CONTAINERD_SOCKET,
  KUBECONFIG_FILE,
  KUBELET_CONFIG_FILE,
  MIRRORS_DIR,
  RESOLV_FILE,
} from "./paths.ts";

/** Eviction and image GC thresholds. The disk is the host's, and may be nearly full of other things, so they are low. */
export const THRESHOLDS = {
  evictionHard: {
    "memory.available": `${EVICTION_MEMORY_MIB}Mi`,
    "nodefs.available": "256Mi",
    "imagefs.available": "256Mi",
  },
  imageGCHighThresholdPercent: 98,
  imageGCLowThresholdPercent: 95,
};

// A JSON string is also a TOML string.
const quote = JSON.stringify;

export const containerdConfig = (node: NodeConfig): string =>
  [
    "version = 3",
    "[plugins.'io.containerd.cri.v1.images'.pinned_images]",
    `sandbox = ${quote(node.pauseImage)}`,
    "[plugins.'io.containerd.cri.v1.images'.registry]",
    `config_path = ${quote(MIRRORS_DIR)}`,
    "[plugins.'io.containerd.cri.v1.runtime']",
    // Pods must not be safer from the host's OOM killer than the agent is.
    "restrict_oom_score_adj = true",
    "",
  ].join("\n");

export const mirrorFiles = (node: NodeConfig): Record<string, string> =>
  Object.fromEntries(
    node.registryMirrors.map(({ registry, endpoints }) => [
      `${MIRRORS_DIR}/${registry}/hosts.toml`,
      endpoints.map((url) => `[host.${quote(url)}]\ncapabilities = ["pull", "resolve"]\n`).join(""),
    ]),
  );

const kubeconfig = ({ api }: NodeConfig): string =>
  JSON.stringify({
    apiVersion: "v1",
    kind: "Config",
    clusters: [
      {
        name: "home",
        cluster: { server: `https://${joinHostPort(api.address, api.port)}`, "certificate-authority": CA_FILE },
      },
    ],
    users: [{ name: "node", user: { "client-certificate": CERTIFICATE_FILE, "client-key": CERTIFICATE_FILE } }],
    contexts: [{ name: "home", context: { cluster: "home", user: "node" } }],
    "current-context": "home",
  });

export const kubeletFiles = (node: NodeConfig): Record<string, string> => ({
  [CA_FILE]: node.api.caCertificate,
  [KUBECONFIG_FILE]: kubeconfig(node),
  [KUBELET_CONFIG_FILE]: JSON.stringify({
    apiVersion: "kubelet.config.k8s.io/v1beta1",
    kind: "KubeletConfiguration",
    authentication: { anonymous: { enabled: false }, webhook: { enabled: true }, x509: { clientCAFile: CA_FILE } },
    authorization: { mode: "Webhook" },
    rotateCertificates: true,
    containerRuntimeEndpoint: `unix://${CONTAINERD_SOCKET}`,
    clusterDNS: node.dns.addresses,
    clusterDomain: node.dns.domain,
    resolvConf: RESOLV_FILE,
    cgroupDriver: "cgroupfs",
    failCgroupV1: false,
    failSwapOn: false,
    serializeImagePulls: false,
    systemReserved: node.reserved,
    ...THRESHOLDS,
    // Every edit leaves an image, which must not wait for the host's disk to fill.
    imageMaximumGCAge: "24h",
    // The provider lifts this once the node has its own taints and labels, and its path is proven.
    registerWithTaints: [{ key: UNPROVEN_TAINT, effect: "NoSchedule" }],
  }),
});

export const labelList = ({ labels }: NodeConfig): string[] =>
  Object.entries({ ...labels, [JOINED_LABEL]: "true" }).map((label) => label.join("="));

export const kubeletArguments = (node: NodeConfig, address: string, oomScoreAdjustment: string): string[] => [
  `--config=${KUBELET_CONFIG_FILE}`,
  `--kubeconfig=${KUBECONFIG_FILE}`,
  `--hostname-override=${node.name}`,
  `--node-ip=${address}`,
  `--node-labels=${labelList(node).join()}`,
  `--oom-score-adj=${oomScoreAdjustment}`,
];

/**
 * What the kubelet builds each pod's resolv.conf from. It has the search domains of the home nodes in place of the
 * host's, so that a name means the same on every node. The name servers are for pods that do not use the cluster's DNS.
 */
export const resolvFile = (hostResolvConf: string, { dns }: NodeConfig): string =>
  [
    ...hostResolvConf.split("\n").filter((line) => /^\s*nameserver\s/.test(line)),
    ...(dns.searches ? [`search ${dns.searches.join(" ")}`] : []),
    "",
  ].join("\n");

const HOSTS_MARK = "# control plane";

export const hostsFile = (current: string, { api }: NodeConfig): string =>
  [
    ...current.split("\n").filter((line) => line !== "" && !line.endsWith(HOSTS_MARK)),
    ...api.names.map((name) => `${api.address}\t${name} ${HOSTS_MARK}`),
    "",
  ].join("\n");
