import { createHash, X509Certificate } from "node:crypto";
import { rm, writeFile } from "node:fs/promises";
import { UNPROVEN_TAINT } from "../api/labels.ts";
import { LINK } from "../mesh/plan.ts";
import { joinHostPort } from "../mesh/ranges.ts";
import type { Distribution } from "./distribution.ts";
import { labelList, THRESHOLDS } from "./node-files.ts";
import { RESOLV_FILE, RUN_DIR, STATE_DIR } from "./paths.ts";

/** k3s refuses to start without this file, even when the token in it is long revoked. */
export const TOKEN_FILE = `${STATE_DIR}/k3s-token`;
const CERTIFICATE_FILE = "/var/lib/rancher/k3s/agent/client-kubelet.crt";
const REGISTRIES_FILE = `${RUN_DIR}/k3s-registries.json`;

/** By default k3s evicts every pod once the disk is 95% full, and goes on until 15% is free. */
const DISK_SETTINGS = [
  `eviction-hard=${Object.entries(THRESHOLDS.evictionHard)
    .map((limit) => limit.join("<"))
    .join()}`,
  "eviction-minimum-reclaim=nodefs.available=256Mi,imagefs.available=256Mi",
  `image-gc-high-threshold=${THRESHOLDS.imageGCHighThresholdPercent}`,
  `image-gc-low-threshold=${THRESHOLDS.imageGCLowThresholdPercent}`,
];

/** The CA hash in a k3s token: of the file's bytes for a single certificate, and of the root's DER for a chain. */
function caHash(bundle: string): string {
  const chain = (bundle.match(/-----BEGIN CERTIFICATE-----[^-]+-----END CERTIFICATE-----/g) ?? []).map(
    (pem) => new X509Certificate(pem),
  );
  let [root] = chain;
  for (let depth = 1; depth < chain.length; depth++) {
    root = chain.slice(1).find((issuer) => root?.checkIssued(issuer)) ?? root;
  }
  const rooted = root !== undefined && root !== chain[0] && root.checkIssued(root);
  return createHash("sha256")
    .update(rooted && root ? root.raw : bundle)
    .digest("hex");
}

export const tokenFileContent = (caCertificate: string, token: string): string =>
  `K10${caHash(caCertificate)}::${token}\n`;

/** For k3s and k3d. One program is containerd, the kubelet, kube-proxy and flannel. */
export const k3s: Distribution = {
  download({ binarySource, version }, architecture) {
    const release = `${binarySource}/${encodeURIComponent(version)}`;
    return {
      url: `${release}/${architecture === "amd64" ? "k3s" : `k3s-${architecture}`}`,
      checksumUrl: `${release}/sha256sum-${architecture}.txt`,
    };
  },
  containerd: "/run/k3s/containerd/containerd.sock",
  refusal: /Node password rejected|token CA hash does not match|401 Unauthorized/,
  certificateFile: CERTIFICATE_FILE,
  async storeCredential({ api }, token) {
    // k3s no longer honours a certificate whose Node has been deleted.
    await rm(CERTIFICATE_FILE, { force: true });
    await writeFile(TOKEN_FILE, tokenFileContent(api.caCertificate, token), { mode: 0o600 });
  },
  tokenFile: TOKEN_FILE,
  files: ({ registryMirrors }) => ({
    [REGISTRIES_FILE]: JSON.stringify({
      mirrors: Object.fromEntries(
        registryMirrors.map(({ registry, endpoints }) => [registry, { endpoint: endpoints }]),
      ),
    }),
  }),
  arguments(node, address, oomScoreAdjustment) {
    const { name, api, pauseImage, reserved, version } = node;
    const reservations = Object.entries(reserved).flatMap(([kind, amount]) => (amount ? [`${kind}=${amount}`] : []));
    return [
      "agent",
      `--server=https://${joinHostPort(api.address, api.port)}`,
      `--token-file=${TOKEN_FILE}`,
      `--node-name=${name}`,
      `--node-ip=${address}`,
      `--flannel-iface=${LINK}`,
      ...labelList(node).map((label) => `--node-label=${label}`),
      `--node-taint=${UNPROVEN_TAINT}:NoSchedule`,
      `--pause-image=${pauseImage}`,
      `--private-registry=${REGISTRIES_FILE}`,
      `--resolv-conf=${RESOLV_FILE}`,
      `--kubelet-arg=oom-score-adj=${oomScoreAdjustment}`,
      // kube-proxy shares the process, and would make it the last thing that the host's OOM killer takes.
      `--kube-proxy-arg=oom-score-adj=${oomScoreAdjustment}`,
      ...DISK_SETTINGS.map((setting) => `--kubelet-arg=${setting}`),
      ...(reservations.length > 0 ? [`--kubelet-arg=system-reserved=${reservations.join()}`] : []),
      // Older kubelets lack the flag, and do not need it.
      ...(Number(version.split(".")[1]) >= 35 ? ["--kubelet-arg=fail-cgroupv1=false"] : []),
    ];
  },
};
