// The settings of a bare node. Its kubelet and containerd get the very files that the agent would write.
import { containerdConfig, hostsFile, resolvFile } from "../../../src/agent/node-files.ts";
import { kubeletArguments, kubeletFiles, mirrorFiles } from "../../../src/agent/node-files.ts";
import { CONTAINERD_CONFIG_FILE, KUBECONFIG_FILE, RESOLV_FILE } from "../../../src/agent/paths.ts";
import type { NodeConfig } from "../../../src/api/agent.ts";
import { JOINED_LABEL } from "../../../src/api/labels.ts";
import { providerConfigSpecSchema } from "../../../src/api/provider-config.ts";
import {
  clusterDns,
  controlPlane,
  podRange,
  providerSettings,
  servicesAddress,
  versions,
} from "../../lab/addresses.ts";

const { pauseImage, tunnelRange } = providerConfigSpecSchema.parse({});

/** Inside the tunnel range, which the CNI finds on-link on our nodes too, but far from any address that they get. */
export const BARE_PREFIX = "10.222.100";
export const PROGRAMS_FOLDER = "bench";

/** A bare node has no provider to get its certificate, so it registers with a token. */
const BOOTSTRAP_FILE = "/run/bare/bootstrap-kubeconfig";

export interface BareNode {
  name: string;
  address: string;
  privateKey: string;
  homeKey: string;
  token: string;
  caCertificate: string;
}

export function bareFiles({ name, address, privateKey, homeKey, token, caCertificate }: BareNode) {
  const node: NodeConfig = {
    name,
    version: `v${versions.kubernetes}`,
    binarySource: `http://${servicesAddress}/${PROGRAMS_FOLDER}`,
    pauseImage,
    registryMirrors: providerSettings.registryMirrors,
    api: { address: controlPlane.address, port: controlPlane.port, names: [controlPlane.name], caCertificate },
    dns: { addresses: [clusterDns], domain: "cluster.local" },
    reserved: {},
  };
  const home = [`${controlPlane.address}/32`, tunnelRange];
  const lines = (...all: string[]) => `${all.join("\n")}\n`;
  return {
    ...kubeletFiles(node),
    ...mirrorFiles(node),
    [CONTAINERD_CONFIG_FILE]: containerdConfig(node),
    [RESOLV_FILE]: resolvFile(`nameserver ${servicesAddress}`, node),
    [BOOTSTRAP_FILE]: JSON.stringify({
      ...JSON.parse(kubeletFiles(node)[KUBECONFIG_FILE]!),
      users: [{ name: "node", user: { token } }],
    }),
    "/run/bare/hosts": hostsFile("", node),
    "/run/bare/source": node.binarySource,
    "/run/bare/wireguard.conf": lines(
      ...["[Interface]", `PrivateKey = ${privateKey}`, "ListenPort = 51820"],
      ...["[Peer]", `PublicKey = ${homeKey}`, `AllowedIPs = ${[...home, podRange].join()}`],
    ),
    "/run/bare/routes": lines(
      `address add ${address}/32 dev wg0`,
      "link set wg0 mtu 1420 up",
      ...home.map((range) => `route add ${range} dev wg0`),
    ),
    "/run/bare/kubelet-flags": lines(
      ...kubeletArguments(node, address, "0"),
      `--bootstrap-kubeconfig=${BOOTSTRAP_FILE}`,
    ),
    "/run/bare/kubeadm-flags": lines(
      "--config=/var/lib/kubelet/config.yaml",
      "--kubeconfig=/etc/kubernetes/kubelet.conf",
      "--bootstrap-kubeconfig=/etc/kubernetes/bootstrap-kubelet.conf",
      `--node-ip=${address}`,
      // Or it would count as a home node, and be given a gateway.
      `--node-labels=${JOINED_LABEL}=true`,
      // The cluster publishes kind's settings, which need systemd.
      ...["--cgroup-driver=cgroupfs", "--cgroup-root=/", "--serialize-image-pulls=false"],
    ),
    "/run/bare/kubeadm.json": JSON.stringify({
      apiVersion: "kubeadm.k8s.io/v1beta4",
      kind: "JoinConfiguration",
      discovery: {
        bootstrapToken: {
          apiServerEndpoint: `${controlPlane.name}:${controlPlane.port}`,
          token,
          unsafeSkipCAVerification: true,
        },
      },
      nodeRegistration: { name, ignorePreflightErrors: ["all"] },
    }),
  };
}
