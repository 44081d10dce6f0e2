import { generateKeyPairSync } from "node:crypto";
import { mkdir, rm, symlink, writeFile } from "node:fs/promises";
import { dirname } from "node:path";
import { setTimeout as delay } from "node:timers/promises";
import type { NodeConfig } from "../api/agent.ts";
import { Transport, type Call } from "../kube/transport.ts";
import { joinHostPort } from "../mesh/ranges.ts";
import { run } from "../mesh/run.ts";

const REQUESTS = "/apis/certificates.k8s.io/v1/certificatesigningrequests";
/** After that the kubelet asks by itself, and waits for as long as an approval takes. */
const PATIENCE_MS = 5000;
const FIRST_PAUSE_MS = 50;

interface SigningRequest {
  readonly metadata: { readonly name: string };
  readonly status?: { readonly certificate?: string };
}

async function haveSigned({ api }: NodeConfig, token: string, pem: string): Promise<Buffer> {
  const signal = AbortSignal.timeout(PATIENCE_MS);
  const credentials = { ca: api.caCertificate, headers: { authorization: `Bearer ${token}` } };
  const server = `https://${joinHostPort(api.address, api.port)}`;
  const transport = new Transport({ server, credentials: () => Promise.resolve(credentials) });
  const call = (request: Call): Promise<SigningRequest> =>
    transport.json({ ...request, signal }) as Promise<SigningRequest>;
  const spec = {
    request: Buffer.from(pem).toString("base64"),
    signerName: "kubernetes.io/kube-apiserver-client-kubelet",
    usages: ["digital signature", "client auth"],
  };
  try {
    const body = { metadata: { generateName: "csr-" }, spec };
    const { metadata } = await call({ method: "POST", path: REQUESTS, body });
    for (let pauseMs = FIRST_PAUSE_MS; ; pauseMs *= 1.5) {
      await delay(pauseMs, undefined, { signal });
      const certificate = (await call({ method: "GET", path: `${REQUESTS}/${metadata.name}` })).status?.certificate;
      if (certificate) return Buffer.from(certificate, "base64");
    }
  } finally {
    transport.close();
  }
}

/**
 * Gets the certificate that the kubelet would get. A kubelet that starts without one is refused its first requests,
 * and backs off for a second or two.
 */
export async function fetchCertificate(node: NodeConfig, token: string, certificateFile: string): Promise<void> {
  const file = `${dirname(certificateFile)}/kubelet-client-first.pem`;
  const key = generateKeyPairSync("ec", { namedCurve: "P-256" }).privateKey.export({ type: "sec1", format: "pem" });
  await mkdir(dirname(file), { recursive: true });
  await writeFile(file, key, { mode: 0o600 });
  const subject = `/O=system:nodes/CN=system:node:${node.name}`;
  const pem = await run("openssl", ["req", "-new", "-config", "/dev/null", "-key", file, "-subj", subject]);
  const certificate = await haveSigned(node, token, pem);
  await writeFile(file, [certificate, key], { flush: true });
  // The kubelet renews only a certificate that is a link.
  await rm(certificateFile, { force: true });
  await symlink(file, certificateFile);
}
