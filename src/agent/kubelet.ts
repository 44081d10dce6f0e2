import { installCertificate } from "./certificate.ts";
import type { Distribution } from "./distribution.ts";
import { containerdConfig, kubeletArguments, kubeletFiles, mirrorFiles } from "./node-files.ts";
import { CERTIFICATE_FILE, REQUESTED_KEY_FILE } from "./paths.ts";

/** For kind and kubeadm. The cluster's own DaemonSets bring kube-proxy and the CNI. */
export const kubelet: Distribution = {
  download({ binarySource, version }, architecture) {
    const url = `${binarySource}/${version}/bin/linux/${architecture}/kubelet`;
    return { url, checksumUrl: `${url}.sha256` };
  },
  containerd: (node) => ({ config: containerdConfig(node), mirrors: mirrorFiles(node) }),
  certificateFile: CERTIFICATE_FILE,
  async accept(_node, certificate) {
    if (certificate) await installCertificate(certificate, REQUESTED_KEY_FILE, CERTIFICATE_FILE);
  },
  files: kubeletFiles,
  arguments: kubeletArguments,
};
