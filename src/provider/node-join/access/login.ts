/** Reads the login that a NodeJoin asks for from its Secrets. */
import { Fault } from "../../../api/fault.ts";
import type { NodeJoinParameters } from "../../../api/node-join.ts";
import { withoutBrackets } from "../../../host/address-guard.ts";
import { hasPassword, readCredentials, sameMachine, type Hop, type Login } from "../../../host/login.ts";
import type { Kube } from "../../../kube/client.ts";
import { SECRETS, secretText } from "../../../kube/resources.ts";

type Ssh = NodeJoinParameters["ssh"];

async function readHost(kube: Pick<Kube, "get">, { host, hostFrom }: NodeJoinParameters): Promise<string> {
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

/** A hop as the spec gives it, without its credentials. */
export const hopOf = (host: string, { port, user, secretRef, hostKeys = [] }: Ssh): Hop => ({
  host: withoutBrackets(host),
  port,
  user,
  credentials: {},
  source: `the Secret ${secretRef.namespace}/${secretRef.name}`,
  hostKeys,
});

async function readHop(kube: Pick<Kube, "get">, host: string, ssh: Ssh, previous?: Hop): Promise<Hop> {
  const secret = await kube.get(SECRETS, ssh.secretRef);
  if (!secret) {
    throw new Fault({
      reason: "SshSecretMissing",
      problem: `The Secret ${ssh.secretRef.namespace}/${ssh.secretRef.name} does not exist`,
      remedy: `run \`kubectl -n ${ssh.secretRef.namespace} create secret generic ${ssh.secretRef.name} --from-file=ssh-privatekey=PATH\``,
    });
  }
  const hop = { ...hopOf(host, ssh), credentials: readCredentials((key) => secretText(secret, key)) };
  // Nobody has confirmed a pinned key, so its host gets no password that it has not had already.
  const passwordsOf = (each?: Hop): string =>
    JSON.stringify([each?.credentials.password, each?.credentials.sudoPassword]);
  const keepsPin =
    sameMachine(hop, previous) && (!hasPassword(hop.credentials) || passwordsOf(hop) === passwordsOf(previous));
  return { ...hop, pinnedKey: keepsPin ? previous?.pinnedKey : undefined };
}

/** Keys pinned in `previous` carry over while the host is the same. */
export async function readLogin(
  kube: Pick<Kube, "get">,
  parameters: NodeJoinParameters,
  allowedRanges: readonly string[],
  previous?: Login,
): Promise<Login> {
  const { ssh } = parameters;
  const target = await readHop(kube, await readHost(kube, parameters), ssh, previous);
  const jump = ssh.jump && (await readHop(kube, ssh.jump.host, ssh.jump, previous?.jump));
  return { ...target, jump, allowedRanges };
}
