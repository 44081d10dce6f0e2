/** Chooses how a node logs in, from the flags and its Claim, and keeps the Secrets for that. */
import { isDeepStrictEqual } from "node:util";
import { Fault, messageOf } from "../../api/fault.ts";
import { environmentId } from "../../api/names.ts";
import { authorizedLine, generateKey } from "../../host/environment-key.ts";
import { type Credentials, hasPassword, type Hop, type Login, readCredentials, sameAccount } from "../../host/login.ts";
import { removeKey, SshShell } from "../../host/shell.ts";
import type { Draft, Kube } from "../../kube/client.ts";
import { type Secret, secretData, SECRETS, secretText } from "../../kube/resources.ts";
import {
  type Environment,
  listEnvironments,
  NODE_JOINS,
  unlessForbidden,
  type WrittenSpec,
} from "../cluster/environments.ts";
import { say } from "../output.ts";
import { bare, type SshRoute, withJump } from "../ssh/config.ts";
import type { Access, EnvironmentKey } from "./access.ts";
import type { AddOptions } from "./commands.ts";
import { loginIn, nodeIn, secretsOf } from "./entry.ts";

/** Its value is the name of the environment that the Secret was made for. */
const SSH_SECRET_LABEL = "devenv.crossplane.io/ssh-secret-for";

export const secretName = (environment: string, attempt: number): string =>
  `${environment}-ssh${attempt > 1 ? `-${attempt}` : ""}`;

export const isSecretName = (environment: string, name: string): boolean =>
  name.replace(/-\d+$/, "") === secretName(environment, 1);

const credentialsIn = (secret: Secret | undefined): Credentials => readCredentials((key) => secretText(secret, key));

function dataOf({ credentials }: Hop): Record<string, string> {
  const { privateKey, passphrase, password, sudoPassword } = credentials;
  const values = Object.entries({ "ssh-privatekey": privateKey, passphrase, password, "sudo-password": sudoPassword });
  return secretData(Object.fromEntries(values.filter((pair): pair is [string, string] => pair[1] !== undefined)));
}

function contentsOf({ credentials, source }: Hop): string {
  const parts = [
    credentials.privateKey &&
      (authorizedLine(credentials) ? "the key made for this environment" : `the private key ${source}`),
    credentials.passphrase && "its passphrase",
    credentials.password && "the password",
    credentials.sudoPassword && "the sudo password",
  ];
  return new Intl.ListFormat("en").format(parts.filter((part) => typeof part === "string"));
}

export class SecretPlan {
  /** What to tell the user. It quotes no secret. */
  readonly notes = new Set<string>();
  readonly #drafts: Draft<Secret>[] = [];

  constructor(
    private readonly kube: Kube,
    private readonly namespace: string,
    private readonly environment: string,
    /** The Secrets that the Claim names. One that does not exist yet is reserved for some other key. */
    private readonly referenced: readonly string[],
  ) {}

  /** The name of a Secret that holds, or will hold, exactly these credentials. No existing Secret is ever changed. */
  async secretFor(hop: Hop, preferred?: string): Promise<string> {
    const { namespace, environment } = this;
    const data = dataOf(hop);
    // A password is for one host, so it goes into no Secret that other nodes name too.
    const isShared = this.referenced.filter((name) => name === preferred).length > 1;
    const mayFill = isShared && hasPassword(hop.credentials) ? undefined : preferred;
    for (let attempt = preferred ? 0 : 1; ; attempt++) {
      const name = preferred && attempt === 0 ? preferred : secretName(environment, attempt);
      const planned = this.#drafts.find(({ metadata }) => metadata.name === name);
      const found = planned ?? (await this.kube.get(SECRETS, { namespace, name }));
      const mayUse = name === preferred || found?.metadata.labels?.[SSH_SECRET_LABEL] === environment;
      if (found && mayUse && isDeepStrictEqual(found.data, data)) {
        if (!planned) this.notes.add(`The Secret ${namespace}/${name} already holds ${contentsOf(hop)}.`);
        return name;
      }
      if (found || (this.referenced.includes(name) && name !== mayFill)) continue;
      const type = hop.credentials.privateKey ? "kubernetes.io/ssh-auth" : "Opaque";
      this.#drafts.push({ metadata: { name, namespace, labels: { [SSH_SECRET_LABEL]: environment } }, type, data });
      this.notes.add(`Into the cluster, as the Secret ${namespace}/${name}: ${contentsOf(hop)}.`);
      return name;
    }
  }

  /** Creates the planned Secrets and calls `write`. If that fails, it deletes them again. */
  async around<T>(write: () => Promise<T>): Promise<T> {
    const created: Secret[] = [];
    try {
      for (const draft of this.#drafts) created.push(await this.kube.create(SECRETS, draft));
      return await write();
    } catch (error) {
      await Promise.allSettled(
        created.map(({ metadata }) => this.kube.delete(SECRETS, metadata, { uid: metadata.uid })),
      );
      throw error;
    }
  }
}

/** Deletes those of `names` that `node add` made, and that nothing logs in with any more. */
export async function pruneSecrets(kube: Kube, namespace: string, names: readonly string[]): Promise<void> {
  if (names.length === 0) return;
  const environments = await listEnvironments(kube, namespace);
  const joins = (await unlessForbidden(kube.list(NODE_JOINS))) ?? [];
  const references = joins.flatMap(({ spec }) => [spec?.forProvider.ssh, spec?.forProvider.ssh.jump]);
  const used = [
    ...environments.flatMap(({ spec = {} }) => secretsOf(spec)),
    ...references.flatMap((login) => (login?.secretRef.namespace === namespace ? login.secretRef.name : [])),
  ];
  for (const name of new Set(names.filter((name) => !used.includes(name)))) {
    const secret = await unlessForbidden(kube.get(SECRETS, { namespace, name }));
    if (!secret?.metadata.labels?.[SSH_SECRET_LABEL]) continue;
    await kube.delete(SECRETS, secret.metadata, { uid: secret.metadata.uid });
    say(`Deleted the Secret ${namespace}/${name}, which no node uses any more.`);
  }
}

export interface Target {
  readonly kube: Kube;
  readonly namespace: string;
  /** Narrows the addresses that this machine dials, as `allowedHostRanges` does for the provider. */
  readonly allowedRanges?: readonly string[];
  readonly provideAgent?: (joinName: string, architecture: string) => Promise<void>;
}

/** An existing Secret to use as it is, or a login to store in one, if possible under the `preferred` name. */
export type Source = { readonly given: string } | { readonly hop: Hop; readonly preferred?: string };

export interface NodeLogin {
  /** With the host keys that were accepted. */
  readonly route: SshRoute;
  readonly host: Source;
  /** Absent if the jump host shares the host's Secret. */
  readonly jump?: Source;
}

interface NamedSecret {
  readonly name: string;
  /** The user made it: it does not hold the environment's key, or we may not read it. */
  readonly isUserManaged: boolean;
  readonly credentials: Credentials;
}

/** With `fillable`, an absent Secret is one that `node add -f` named and left for us to make. */
async function readNamed({ kube, namespace }: Target, name: string, fillable: boolean): Promise<NamedSecret> {
  const read = await unlessForbidden(kube.get(SECRETS, { namespace, name }).then((secret) => ({ secret })));
  const credentials = credentialsIn(read?.secret);
  if (!read || read.secret) return { name, credentials, isUserManaged: !authorizedLine(credentials) };
  if (fillable) return { name, credentials, isUserManaged: false };
  throw new Fault({
    reason: "SshSecretMissing",
    problem: `The Secret ${namespace}/${name} does not exist`,
    remedy: "create it, or pass a key with --identity",
  });
}

async function environmentKey(
  { kube, namespace }: Target,
  environment: string,
  named?: NamedSecret,
): Promise<EnvironmentKey> {
  const ours = await unlessForbidden(
    kube.list(SECRETS, { namespace, labelSelector: `${SSH_SECRET_LABEL}=${environment}` }),
  );
  const { privateKey } = [named?.credentials ?? {}, ...(ours ?? []).map(credentialsIn)].find(authorizedLine) ?? {};
  return { privateKey: privateKey ?? generateKey(environmentId(environment, namespace)), isNew: !privateKey };
}

export async function arrangeLogin(
  target: Target,
  { metadata, spec = {} }: Environment,
  { node, route: asked, options }: { node: string; route: SshRoute; options: AddOptions },
  access: Access,
): Promise<NodeLogin> {
  const inherited = loginIn(spec, node);
  const own = nodeIn(spec, node)?.ssh;
  const read = async (name?: string): Promise<NamedSecret | undefined> =>
    name === undefined ? undefined : readNamed(target, name, !options.secret && isSecretName(metadata.name, name));
  const asks = options.askPassword || options.askSudoPassword;
  const shared = asked.keysChosen || asks ? undefined : inherited?.secretName;
  const named = await read(options.secret ?? (options.identity ? undefined : (own?.secretName ?? shared)));
  const given = named && (options.secret || (named.isUserManaged && !asks)) ? { given: named.name } : undefined;
  const jumpName = inherited?.jump?.secretName;
  const inClaim = { host: inherited?.hostKeys, jump: inherited?.jump?.hostKeys };
  const checked = given ? await access.withKnownKeys(asked, inClaim) : asked;
  if (given && !options.jumpIdentity)
    return { route: checked, host: given, jump: jumpName ? { given: jumpName } : undefined };

  // The provider goes through the Claim's jump host, whether or not `ssh` would.
  const route = given || options.identity ? checked : await withJump(asked, inherited?.jump, options);
  let key: Promise<EnvironmentKey> | undefined;
  const ourKey = (): Promise<EnvironmentKey> => (key ??= environmentKey(target, metadata.name, named));
  const identified = options.identity ? await access.byIdentity(route, options.identity) : undefined;

  async function arrangeJump(jump: SshRoute): Promise<{ hop: Hop; source?: Source }> {
    const before = inherited?.jump?.host === jump.host ? inherited.jump : undefined;
    if (options.jumpIdentity) {
      const hop = await access.byIdentity(jump, options.jumpIdentity, { isJump: true });
      return { hop, source: { hop } };
    }
    const secret = await read(before?.secretName);
    if (secret?.isUserManaged) {
      const hostKeys = before?.hostKeys ?? (await access.withKnownKeys(jump, {})).hostKeys;
      const hop = { ...bare(jump), hostKeys, credentials: secret.credentials, source: `the Secret ${secret.name}` };
      return { hop, source: { given: secret.name } };
    }
    const hop =
      (identified && (await access.jumpByKeyOf(identified, jump))) ??
      (await access.byEnvironmentKey(jump, await ourKey(), { hostKeys: before?.hostKeys }));
    return { hop, source: { hop, preferred: secret?.name } };
  }
  const jump = route.jump && (await arrangeJump(route.jump));

  const ours = named?.isUserManaged ? undefined : named;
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

/** Removes the environment's key from a node's hosts, when the provider has not. `spec` still lists the node. */
export async function revokeKey(
  { kube, namespace, allowedRanges = [] }: Target,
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
