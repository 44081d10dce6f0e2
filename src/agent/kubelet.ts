import { createPrivateKey, X509Certificate } from "node:crypto";
import { mkdir, readFile, rm, symlink, writeFile } from "node:fs/promises";
import { dirname } from "node:path";
import type { Distribution } from "./distribution.ts";
import { containerdConfig, kubeletArguments, kubeletFiles, mirrorFiles } from "./node-files.ts";
import { CERTIFICATE_FILE, REQUESTED_KEY_FILE } from "./paths.ts";

/** Stores the kubelet's first certificate, together with its key, which `devenv-ctl request` made. */
async function installCertificate(certificate: string): Promise<void> {
  const key = await readFile(REQUESTED_KEY_FILE, "utf8");
  if (!new X509Certificate(certificate).checkPrivateKey(createPrivateKey(key))) {
    throw new Error("the certificate is for another key");
  }
  const file = `${dirname(CERTIFICATE_FILE)}/kubelet-client-first.pem`;
  await mkdir(dirname(file), { recursive: true });
  await writeFile(file, `${certificate}\n${key}`, { mode: 0o600, flush: true });
  // The kubelet rotates its certificate by moving this symlink, and refuses to if it is a plain file.
  await rm(CERTIFICATE_FILE, { force: true });
  await symlink(file, CERTIFICATE_FILE);
  await rm(REQUESTED_KEY_FILE);
}

/** For kind and kubeadm. The cluster's own DaemonSets bring kube-proxy and the CNI. */
export const kubelet: Distribution = {
  download({ binarySource, version }, architecture) {
    const url = `${binarySource}/${version}/bin/linux/${architecture}/kubelet`;
    return { url, checksumUrl: `${url}.sha256` };
  },
  containerd: (node) => ({ config: containerdConfig(node), mirrors: mirrorFiles(node) }),
  certificateFile: CERTIFICATE_FILE,
  async storeCredential(_node, certificate) {
    if (certificate) await installCertificate(certificate);
  },
  files: kubeletFiles,
  arguments: kubeletArguments,
};
