import { fetchCertificate } from "./certificate.ts";
import type { Distribution } from "./distribution.ts";
import { bootstrapKubeconfig, containerdConfig, kubeletArguments, kubeletFiles, mirrorFiles } from "./node-files.ts";
import { BOOTSTRAP_FILE, CERTIFICATE_FILE } from "./paths.ts";

/** For kind and kubeadm. The cluster's own DaemonSets bring kube-proxy and the CNI. */
export const kubelet: Distribution = {
  download({ binarySource, version }, architecture) {
    const url = `${binarySource}/${version}/bin/linux/${architecture}/kubelet`;
    return { url, checksumUrl: `${url}.sha256` };
  },
  containerd: (node) => ({ config: containerdConfig(node), mirrors: mirrorFiles(node) }),
  certificateFile: CERTIFICATE_FILE,
  certificateOutlivesNode: true,
  certify: (node, token) => fetchCertificate(node, token, CERTIFICATE_FILE),
  tokenFile: BOOTSTRAP_FILE,
  keepsTokenFile: false,
  tokenFileContent: bootstrapKubeconfig,
  files: kubeletFiles,
  arguments: kubeletArguments,
};
