import { Fault } from "../../api/fault.ts";
import type { NodeJoinParameters } from "../../api/node-join.ts";
import { withoutBrackets } from "../../host/address-guard.ts";
import { hasPassword, readCredentials, type Hop, type Login } from "../../host/login.ts";
import type { Kube } from "../../kube/client.ts";
import { SECRETS, secretText } from "../../kube/resources.ts";

async function readHost(kube: Kube, { host, hostFrom }: NodeJoinParameters): Promise<string> {
  if (!hostFrom) return host ?? "";
  const { namespace, name, key } = hostFrom.secretKeyRef;
  // Terraform writes its outputs as JSON.
  const value = secretText(await kube.get(SECRETS, { namespace, name }), key)
    ?.trim()
    .replace(/^"(.*)"$/, "$1");
  if (value && /^([\w.-]{1,253}|\[?[\da-f:.]{2,45}\]?)$/i.test(value)) return value;
  // The value is not quoted: the key may be the wrong one, and hold a secret.
  throw new Fault({
    reason: "HostFromUnavailable",
    problem: `The key ${key} of the Secret ${namespace}/${name} ${value ? "holds no host name or address" : "does not exist yet"}`,
    remedy: "correct hostFrom, or wait for whatever writes that Secret",
  });
}

export const sameMachine = (a: Hop | undefined, b: Hop | undefined): boolean =>
  a?.host === b?.host && a?.port === b?.port;

async function readHop(kube: Kube, host: string, ssh: NodeJoinParameters["ssh"], previous?: Hop): Promise<Hop> {
  const source = `the Secret ${ssh.secretRef.namespace}/${ssh.secretRef.name}`;
  const secret = await kube.get(SECRETS, ssh.secretRef);
  if (!secret) {
    throw new Fault({
      reason: "SshSecretMissing",
      problem: `The Secret ${ssh.secretRef.namespace}/${ssh.secretRef.name} does not exist`,
      remedy: `run \`kubectl -n ${ssh.secretRef.namespace} create secret generic ${ssh.secretRef.name} --from-file=ssh-privatekey=PATH\``,
    });
  }
  const hop: Hop = {
    host: withoutBrackets(host),
    port: ssh.port,
    user: ssh.user,
    credentials: readCredentials((key) => secretText(secret, key)),
    source,
    hostKeys: ssh.hostKeys ?? [],
  };
  // A key that was merely seen first is trusted with no password that it has not had already.
  const passwordsOf = (each?: Hop): string =>
    JSON.stringify([each?.credentials.password, each?.credentials.sudoPassword]);
  const keepsPin =
    sameMachine(hop, previous) && (!hasPassword(hop.credentials) || passwordsOf(hop) === passwordsOf(previous));
  return { ...hop, pinnedKey: keepsPin ? previous?.pinnedKey : undefined };
}

/** The login that a NodeJoin asks for. Keys pinned in `previous` carry over while the host is the same. */
export async function readLogin(
  kube: Kube,
  parameters: NodeJoinParameters,
  allowedRanges: readonly string[],
  previous?: Login,
): Promise<Login> {
  const { ssh } = parameters;
  const target = await readHop(kube, await readHost(kube, parameters), ssh, previous);
  const jump = ssh.jump && (await readHop(kube, ssh.jump.host, ssh.jump, previous?.jump));
  return { ...target, jump, allowedRanges };
}

export interface SeenKeys {
  host?: string;
  jump?: string;
}

export const withPins = (login: Login, seen: SeenKeys): Login => ({
  ...login,
  pinnedKey: seen.host ?? login.pinnedKey,
  jump: login.jump && { ...login.jump, pinnedKey: seen.jump ?? login.jump.pinnedKey },
});
