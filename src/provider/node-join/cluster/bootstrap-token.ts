/** k3s signs its agents' certificates itself, and only for a token. A kubelet never gets one: see certificate.ts. */
import { createHash, randomBytes } from "node:crypto";
import type { Key, Kube } from "../../../kube/client.ts";
import { secretData, SECRETS } from "../../../kube/resources.ts";
import { SIGNING_REQUESTS, signingRequestKey } from "./certificate.ts";
import { FIELD_MANAGER } from "../types.ts";

export const TOKEN_LABEL = "nodejoin.crossplane.io/bootstrap-token";
const LIFE_MS = 10 * 60_000;

// The id comes from the node's name, so that a retry replaces the last token and never adds one.
const idOf = (nodeName: string): string =>
  (createHash("sha256").update(nodeName).digest().readUInt32BE() % 36 ** 6).toString(36).padStart(6, "0");

export const tokenKey = (nodeName: string): Key => ({
  namespace: "kube-system",
  name: `bootstrap-token-${idOf(nodeName)}`,
});

/** k3s stores a password for each node. It removes that with the Node, but not if the node never registered. */
export const removeNodePassword = (kube: Kube, nodeName: string): Promise<void> =>
  kube.delete(SECRETS, { namespace: "kube-system", name: `${nodeName}.node-password.k3s` });

export async function issueToken(kube: Kube, nodeName: string): Promise<string> {
  // k3s refuses a node whose password differs from the stored one, as after its volume was lost.
  await removeNodePassword(kube, nodeName);
  const [id, secret] = [idOf(nodeName), randomBytes(8).toString("hex")];
  const data = secretData({
    description: `Registers the node ${nodeName}`,
    "token-id": id,
    "token-secret": secret,
    expiration: new Date(Date.now() + LIFE_MS).toISOString().replace(/\.\d+/, ""),
    "usage-bootstrap-authentication": "true",
    "auth-extra-groups": "system:bootstrappers:k3s:default-node-token",
  });
  const metadata = { ...tokenKey(nodeName), labels: { [TOKEN_LABEL]: "true" } };
  await kube.apply(SECRETS, { metadata, type: "bootstrap.kubernetes.io/token", data }, { fieldManager: FIELD_MANAGER });
  return `${id}.${secret}`;
}

export const revokeToken = (kube: Kube, nodeName: string): Promise<void> => kube.delete(SECRETS, tokenKey(nodeName));

export async function removeSigningRequests(kube: Kube, nodeName: string): Promise<void> {
  const requesters = [`system:bootstrap:${idOf(nodeName)}`, `system:node:${nodeName}`];
  for (const { metadata, spec } of await kube.list(SIGNING_REQUESTS)) {
    const ours = metadata.name === signingRequestKey(nodeName).name || requesters.includes(spec.username ?? "");
    if (ours) await kube.delete(SIGNING_REQUESTS, metadata);
  }
}
