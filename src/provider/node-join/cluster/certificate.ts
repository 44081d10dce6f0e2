/** A kubelet's first certificate. The host keeps the key, and the provider decides whose name the certificate bears. */
import { Pkcs10CertificateRequest } from "@peculiar/x509";
import type { ICertificateSigningRequest } from "kubernetes-models/certificates.k8s.io/v1";
import { Fault } from "../../../api/fault.ts";
import { waitFor } from "../../../async/wait.ts";
import type { Key } from "../../../kube/client.ts";
import { resource, type Stored } from "../../../kube/resources.ts";
import type { Waiter } from "./drain.ts";

export const SIGNING_REQUESTS = resource<Stored<ICertificateSigningRequest>>(
  "certificates.k8s.io/v1",
  "CertificateSigningRequest",
  "certificatesigningrequests",
);

const SIGN_MS = 60_000;
const RECHECK_MS = 100;
const LONGEST_REQUEST = 4096;

/** The name comes from the node's, so that a retry replaces the last request and never adds one. */
export const signingRequestKey = (nodeName: string): Key => ({ name: `devenv-${nodeName}` });

function parse(text: string): { request: Pkcs10CertificateRequest; subject: string; plain: boolean } | undefined {
  if (text.length > LONGEST_REQUEST) return undefined;
  try {
    const request = new Pkcs10CertificateRequest(text);
    return { request, subject: request.subject, plain: request.attributes.length === 0 };
  } catch {
    return undefined;
  }
}

/**
 * Refuses a request for anything but this node's own identity. Gives the request encoded anew, so that the cluster
 * sees only what was checked. The API server verifies its signature.
 */
export function checkedRequest(text: string, nodeName: string, host: string): string {
  const own = `O=system:nodes, CN=system:node:${nodeName}`;
  const found = parse(text);
  if (found?.subject === own && found.plain) return found.request.toString("pem");
  const asked = !found
    ? "sent a certificate request that cannot be read"
    : found.subject === own
      ? "asked for a certificate with extensions"
      : `asked for the certificate of ${JSON.stringify(found.subject.slice(0, 200))}`;
  throw new Fault({
    reason: "CertificateRefused",
    problem: `${host} ${asked}, and may have only that of the node ${nodeName}`,
    remedy:
      "the agent there has been changed; remove the node, and find out who did that before you join the host again",
  });
}

/** The controller manager approves the request, because the provider may create `certificatesigningrequests/nodeclient`. */
export async function signCertificate(
  { kube, clock, signal }: Waiter,
  nodeName: string,
  request: string,
): Promise<string> {
  const key = signingRequestKey(nodeName);
  const spec = {
    request: Buffer.from(request).toString("base64"),
    signerName: "kubernetes.io/kube-apiserver-client-kubelet",
    usages: ["digital signature" as const, "client auth" as const],
  };
  await kube.delete(SIGNING_REQUESTS, key);
  await kube.create(SIGNING_REQUESTS, { metadata: key, spec });
  const answer = async (): Promise<{ certificate?: string; refusal?: string } | undefined> => {
    const { certificate, conditions } = (await kube.get(SIGNING_REQUESTS, key))?.status ?? {};
    const refusal = conditions?.find(({ type }) => type === "Denied" || type === "Failed");
    return certificate ? { certificate } : refusal && { refusal: refusal.message ?? refusal.type };
  };
  const { certificate, refusal } =
    (await waitFor(answer, { intervalMs: RECHECK_MS, timeoutMs: SIGN_MS, clock, signal })) ?? {};
  if (!certificate) {
    throw new Fault({
      reason: "CertificateNotIssued",
      problem: `The cluster has not signed the certificate of ${nodeName}${refusal ? `: ${refusal}` : ""}`,
      remedy: `see \`kubectl describe csr ${key.name}\`, and check that the controller manager approves and signs requests`,
    });
  }
  await kube.delete(SIGNING_REQUESTS, key);
  return Buffer.from(certificate, "base64").toString();
}
