/** Chooses how a node logs in, from the flags and the Secrets that its Claim names, and undoes that for one that never joined. */
import { Fault, messageOf } from "../../api/fault.ts";
import { environmentId } from "../../api/names.ts";
import { authorizedLine, generateKey } from "../../host/environment-key.ts";
import { type Credentials, type Hop, type Login, sameAccount } from "../../host/login.ts";
import { removeKey, SshShell } from "../../host/shell.ts";
import type { Kube } from "../../kube/client.ts";
import { SECRETS } from "../../kube/resources.ts";
import { type Environment, unlessForbidden, type WrittenSpec } from "../cluster/environments.ts";
import { say } from "../output.ts";
import { type SshRoute, withJump } from "../ssh/config.ts";
import { bare } from "../ssh/credentials.ts";
import type { Access, EnvironmentKey } from "./access.ts";
import type { AddOptions } from "./commands.ts";
import { loginIn, nodeIn } from "./entry.ts";
import { credentialsIn, isSecretName, SSH_SECRET_LABEL } from "./secrets.ts";

export interface Place {
  readonly kube: Kube;
  readonly namespace: string;
  /** Narrows the addresses that this machine dials, as `allowedHostRanges` does for the provider. */
  readonly allowedRanges?: readonly string[];
}

/** A Secret that is used as it is, or a login that needs one: by preference the one that the Claim names. */
export type Source = { readonly given: string } | { readonly hop: Hop; readonly preferred?: string };

export interface NodeLogin {
  /** With the host keys that were accepted. */
  readonly route: SshRoute;
  readonly host: Source;
  /** Absent if the jump host shares the host's Secret. */
  readonly jump?: Source;
}

interface Named {
  readonly name: string;
  /** It holds no key of the environment's, or may not be read. */
  readonly isUsers: boolean;
  readonly credentials: Credentials;
}

/** With `fillable`, an absent Secret is one that `node add -f` named and left for us to make. */
async function readNamed({ kube, namespace }: Place, name: string, fillable: boolean): Promise<Named> {
  const read = await unlessForbidden(kube.get(SECRETS, { namespace, name }).then((secret) => ({ secret })));
  const credentials = credentialsIn(read?.secret);
  if (!read || read.secret) return { name, credentials, isUsers: !authorizedLine(credentials) };
  if (fillable) return { name, credentials, isUsers: false };
  throw new Fault({
    reason: "SshSecretMissing",
    problem: `The Secret ${namespace}/${name} does not exist`,
    remedy: "create it, or pass a key with --identity",
  });
}

async function environmentKey({ kube, namespace }: Place, environment: string, named?: Named): Promise<EnvironmentKey> {
  const ours = await unlessForbidden(
    kube.list(SECRETS, { namespace, labelSelector: `${SSH_SECRET_LABEL}=${environment}` }),
  );
  const { privateKey } = [named?.credentials ?? {}, ...(ours ?? []).map(credentialsIn)].find(authorizedLine) ?? {};
  return { privateKey: privateKey ?? generateKey(environmentId(environment, namespace)), isNew: !privateKey };
}

export async function arrangeLogin(
  place: Place,
  { metadata, spec = {} }: Environment,
  { node, route: asked, options }: { node: string; route: SshRoute; options: AddOptions },
  access: Access,
): Promise<NodeLogin> {
  const inherited = loginIn(spec, node);
  const own = nodeIn(spec, node)?.ssh;
  const read = async (name?: string): Promise<Named | undefined> =>
    name === undefined ? undefined : readNamed(place, name, !options.secret && isSecretName(metadata.name, name));
  const asks = options.askPassword || options.askSudoPassword;
  const shared = asked.keysChosen || asks ? undefined : inherited?.secretName;
  const named = await read(options.secret ?? (options.identity ? undefined : (own?.secretName ?? shared)));
  const given = named && (options.secret || (named.isUsers && !asks)) ? { given: named.name } : undefined;
  const jumpName = inherited?.jump?.secretName;
  if (given && !options.jumpIdentity)
    return { route: asked, host: given, jump: jumpName ? { given: jumpName } : undefined };

  // The provider goes through the Claim's jump host, whether or not `ssh` would.
  const route = given || options.identity ? asked : await withJump(asked, inherited?.jump, options);
  let key: Promise<EnvironmentKey> | undefined;
  const ourKey = (): Promise<EnvironmentKey> => (key ??= environmentKey(place, metadata.name, named));
  const identified = options.identity ? await access.byIdentity(route, options.identity) : undefined;

  async function arrangeJump(jump: SshRoute): Promise<{ hop: Hop; source?: Source }> {
    const before = inherited?.jump?.host === jump.host ? inherited.jump : undefined;
    if (options.jumpIdentity) {
      const hop = await access.byIdentity(jump, options.jumpIdentity, { isJump: true });
      return { hop, source: { hop } };
    }
    const secret = await read(before?.secretName);
    if (secret?.isUsers) {
      const hostKeys = before?.hostKeys ?? jump.hostKeys;
      const hop = { ...bare(jump), hostKeys, credentials: secret.credentials, source: `the Secret ${secret.name}` };
      return { hop, source: { given: secret.name } };
    }
    const hop =
      (identified && (await access.jumpByKeyOf(identified, jump))) ??
      (await access.jumpByEnvironmentKey(jump, await ourKey(), { hostKeys: before?.hostKeys }));
    return { hop, source: { hop, preferred: secret?.name } };
  }
  const jump = route.jump && (await arrangeJump(route.jump));

  const ours = named?.isUsers ? undefined : named;
  const earlier = {
    hostKeys: own?.hostKeys,
    sudoPassword: own?.secretName ? ours?.credentials.sudoPassword : undefined,
  };
  const hop = given
    ? bare(route)
    : (identified ?? (await access.hostByEnvironmentKey(route, await ourKey(), earlier, jump?.hop)));
  return {
    route: {
      ...route,
      hostKeys: hop.hostKeys,
      jump: route.jump && { ...route.jump, hostKeys: jump?.hop.hostKeys ?? [] },
    },
    host: given ?? { hop, preferred: ours?.name },
    jump: jump?.source,
  };
}

/** A node's host and then its jump host, each with the name of its Secret as `source`. */
function hopsIn(spec: WrittenSpec, node: string): Hop[] {
  const [host, login] = [nodeIn(spec, node)?.host, loginIn(spec, node)];
  if (!login) return [];
  const { user, port, secretName: source = "", hostKeys = [], jump } = login;
  const hop = { host: host ?? "", user, port, source, hostKeys, credentials: {} };
  if (!jump?.host) return [hop];
  const { user: jumpUser = user, port: jumpPort = 22, secretName = source, hostKeys: jumpKeys = [] } = jump;
  return [hop, { ...hop, host: jump.host, user: jumpUser, port: jumpPort, source: secretName, hostKeys: jumpKeys }];
}

/** For a node whose key the provider did not remove. `spec` still lists the node. */
export async function takeKeyBack(
  { kube, namespace, allowedRanges = [] }: Place,
  spec: WrittenSpec,
  node: string,
): Promise<void> {
  const others = (spec.nodes ?? []).flatMap(({ name }) => (name === node ? [] : hopsIn(spec, name)));
  const [host, jump] = await Promise.all(
    hopsIn(spec, node).map(async (hop): Promise<Login> => {
      const secret = await unlessForbidden(kube.get(SECRETS, { namespace, name: hop.source }));
      return { ...hop, credentials: credentialsIn(secret), allowedRanges };
    }),
  );
  for (const login of [host && { ...host, jump }, jump]) {
    const line = login?.host && authorizedLine(login.credentials);
    if (!line || others.some((other) => sameAccount(login, other))) continue;
    const where = `the authorized_keys of ${login.user} on ${login.host}`;
    try {
      const shell = await SshShell.open(login);
      const usedElsewhere = others.some(({ user }) => user === login.user);
      await removeKey(shell, line, { usedElsewhere }).finally(() => shell.close());
      say(`Removed the environment's key from ${where}.`);
    } catch (error) {
      if (error instanceof Fault && error.reason === "AuthenticationFailed") continue;
      const why = error instanceof Fault ? error.problem : messageOf(error);
      say(`Warning: the environment's key may still be in ${where} (${why}). \`wipe\` removes it.`);
    }
  }
}
