/** The SSH key that `node add` makes for an environment. Its comment marks it as ours, in a Secret and on a host. */
import sshpk from "sshpk";
import { Fault } from "../api/fault.ts";
import type { Credentials } from "./login.ts";
import { parsePrivateKey } from "./private-key.ts";

export const KEY_MARK = "crossplane-devenv:";

/** `environment` is the environment's id. */
export function generateKey(environment: string): string {
  const key = sshpk.generatePrivateKey("ed25519");
  key.comment = KEY_MARK + environment;
  return key.toString("openssh").trim();
}

/** The key's line in authorized_keys. Undefined unless `generateKey` made the key. */
export function authorizedLine({ privateKey }: Credentials): string | undefined {
  if (!privateKey) return undefined;
  try {
    const key = parsePrivateKey(privateKey, undefined, "");
    if (!key.comment.startsWith(KEY_MARK)) return undefined;
    return `${key.type} ${key.getPublicSSH().toString("base64")} ${key.comment}`;
  } catch (error) {
    if (error instanceof Fault) return undefined;
    throw error;
  }
}
