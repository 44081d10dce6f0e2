import { createPrivateKey, X509Certificate } from "node:crypto";
import { mkdir, readFile, rm, symlink, writeFile } from "node:fs/promises";
import { dirname } from "node:path";

/** Gives the kubelet a certificate that the provider had signed for the key that `devenv-ctl request` made. */
export async function installCertificate(certificate: string, keyFile: string, certificateFile: string): Promise<void> {
  const key = await readFile(keyFile, "utf8");
  if (!new X509Certificate(certificate).checkPrivateKey(createPrivateKey(key))) {
    throw new Error("the certificate is for another key");
  }
  const file = `${dirname(certificateFile)}/kubelet-client-first.pem`;
  await mkdir(dirname(file), { recursive: true });
  await writeFile(file, `${certificate}\n${key}`, { mode: 0o600, flush: true });
  // The kubelet renews only a certificate that is a link.
  await rm(certificateFile, { force: true });
  await symlink(file, certificateFile);
  await rm(keyFile);
}
