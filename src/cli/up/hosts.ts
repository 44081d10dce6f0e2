/** Gives an environment its hosts: those of its file, those that `down` handed back, and those of `--host`. */
import { isIP } from "node:net";
import { ENGINE_SCOPE } from "../../api/environment.ts";
import { Fault } from "../../api/fault.ts";
import type { Key } from "../../kube/client.ts";
import { isHome, type Node, NODES, VOLUME_CLAIMS } from "../../kube/resources.ts";
import { CLAIMS, type Cluster, type Environment, unlessForbidden, type WrittenSpec } from "../cluster/environments.ts";
import { PLACEMENTS } from "../cluster/kinds.ts";
import type { Spec } from "../import/draft.ts";
import { Names, toLabel } from "../import/names.ts";
import type { AddOptions } from "../node/commands.ts";
import { loginIn, nodeIn } from "../node/entry.ts";
import { followJoin, joinNameOf } from "../node/follow.ts";
import { isSecretName } from "../node/login.ts";
import { addToCluster, authorize, targetOf } from "../node/node.ts";
import type { Destination, SshOptions } from "../options.ts";
import { say, waitUntilNone } from "../output.ts";
import { withPrompter } from "../prompt.ts";
import { readRoute } from "../ssh/config.ts";
import { KIND_CONTEXT } from "./kind.ts";
import { readRecord, updateRecord } from "./record.ts";
import { allScopes, scopesWithDataAtHome } from "./scopes.ts";

/** It has a field manager of its own, since hosts join before the images are built and the rest is applied. */
const MANAGER = "kubectl-devenv-up-hosts";

export interface HostOptions extends SshOptions {
  readonly host?: readonly Destination[];
  readonly timeout: number;
}

/** The names of the nodes that a file lists, as of the last `up`. */
export function nodesFromFile({ metadata, spec }: Environment): string[] {
  const fields = JSON.stringify(metadata.managedFields?.find(({ manager }) => manager === MANAGER)?.fieldsV1 ?? {});
  const isOwned = (name: string): boolean => fields.includes(JSON.stringify(`k:${JSON.stringify({ name })}`));
  return (spec?.nodes ?? []).map(({ name }) => name).filter(isOwned);
}

/** The Claim, once an earlier one of its name has gone. */
export async function settledClaim({ kube }: Cluster, key: Key, timeoutMs: number): Promise<Environment | undefined> {
  let claim: Environment | undefined;
  await waitUntilNone(async () => {
    claim = await kube.get(CLAIMS, key);
    return claim?.metadata.deletionTimestamp ? [`the earlier ${key.name} to go`] : [];
  }, timeoutMs);
  return claim;
}

export async function scopesStayingHome(
  { kube, namespace }: Cluster,
  spec: Spec,
  nodes: readonly Node[] = [],
): Promise<string[]> {
  const claims = await kube.list(VOLUME_CLAIMS, { namespace });
  const home = nodes.filter(isHome).map(({ metadata }) => metadata.name);
  return scopesWithDataAtHome(spec, claims, home);
}

/** The hosts of `--host`, by the names that a Claim has for them. */
async function resolveHosts(options: HostOptions): Promise<Map<string, Destination>> {
  const entries = (options.host ?? []).map(async (given) => [(await readRoute(given, options)).host, given] as const);
  return new Map((await Promise.all(entries)).map(([host, given]) => [host.toLowerCase(), given]));
}

/** Lets the environment's key into each host that is not yet in the Claim, as `node add` would. */
async function authorizeNew(
  cluster: Cluster,
  wanted: Environment,
  existing: Environment | undefined,
  options: HostOptions,
): Promise<void> {
  const { metadata, spec = {} } = wanted;
  const given = await resolveHosts(options);
  const { destinations } = await readRecord(cluster.kube, metadata);
  for (const { name, host } of spec.nodes ?? []) {
    const { secretName = "", user, port } = loginIn(spec, name) ?? {};
    if (!host || nodeIn(existing?.spec ?? {}, name) || !isSecretName(metadata.name, secretName)) continue;
    const named = given.get(host.toLowerCase());
    const flags = named ? options : { sshConfig: options.sshConfig, timeout: options.timeout };
    const add = { ...flags, host: named ?? destinations[name] ?? { name: host, user, port }, wait: false };
    await withPrompter((prompter) => authorize(cluster, wanted, name, add, prompter));
  }
}

/** `file` is undefined for a project that cannot list hosts. */
export async function restoreHosts(
  cluster: Cluster,
  key: Key,
  file: WrittenSpec | undefined,
  options: HostOptions,
): Promise<void> {
  const { kube } = cluster;
  const existing = await settledClaim(cluster, key, options.timeout);
  const { left } = existing ? { left: {} as WrittenSpec } : await readRecord(kube, key);
  const returning = left.nodes?.filter(({ name }) => !nodeIn(file ?? {}, name)) ?? [];
  const spec = { ssh: file?.ssh ?? left.ssh, nodes: [...(file?.nodes ?? []), ...returning] };
  await authorizeNew(cluster, { ...CLAIMS, metadata: key, spec }, existing, options).catch((error: unknown) => {
    if (returning.length > 0)
      say("If a host is gone for good, `kubectl devenv down --forget-hosts` goes on without it.");
    throw error;
  });

  if (returning.length > 0) await kube.create(CLAIMS, { metadata: key, spec: { ...spec, nodes: returning } });
  await updateRecord(kube, key, () => ({ left: {}, fromFile: [] }));
  if (!file) return;
  const applied = await kube.apply(CLAIMS, { metadata: key, spec: file }, { fieldManager: MANAGER });
  // A node that `node add` made, and that the file then took over, has two managers. So it outlives that apply.
  const dropped = (existing ? nodesFromFile(existing) : []).filter((name) => !nodeIn(file, name));
  const nodes = applied.spec?.nodes?.filter(({ name }) => !dropped.includes(name));
  if (nodes?.length !== applied.spec?.nodes?.length) await kube.patch(CLAIMS, key, { spec: { nodes } });
}

/** A host takes the engine only in our own cluster, because its owner then has an administrator's rights there. */
async function mayTakeEngine({ kube }: Cluster, { nodes = [] }: WrittenSpec): Promise<boolean> {
  if (kube.context !== KIND_CONTEXT || nodes.some(({ scopes }) => scopes?.includes(ENGINE_SCOPE))) return false;
  return (await kube.list(PLACEMENTS)).length === 0;
}

export const nodeNameFor = ({ name }: Destination): string =>
  toLabel(isIP(name) ? `host-${name}` : name.replace(/\..*/, ""));

/** Adds the hosts of `--host` that the Claim lacks, and says whether there were any. */
export async function addHosts(cluster: Cluster, key: Key, project: Spec, options: HostOptions): Promise<boolean> {
  const { kube } = cluster;
  let added = false;
  for (const [address, host] of await resolveHosts(options)) {
    const { spec = {} } = (await kube.get(CLAIMS, key)) ?? {};
    if (spec.nodes?.some((node) => node.host?.toLowerCase() === address)) continue;
    const names = new Names();
    spec.nodes?.forEach(({ name }) => names.reserve(name));
    const node = names.take(nodeNameFor(host));

    const staying = await scopesStayingHome(cluster, project, await unlessForbidden(kube.list(NODES)));
    for (const scope of staying) say(`The scope ${scope} stays at home, where its data is.`);
    const scopes = allScopes(project).filter((scope) => !staying.includes(scope));
    if (await mayTakeEngine(cluster, spec)) scopes.push(ENGINE_SCOPE);
    if (scopes.length === 0) {
      const problem = `Every scope has its data at home, so ${host.name} would run nothing`;
      throw new Fault({
        reason: "ScopeHasNoNodes",
        problem,
        remedy: "start empty with `kubectl devenv down --volumes`",
      });
    }
    const add: AddOptions = { ...options, host, env: key.name, scopes, wait: false };
    await withPrompter((prompter) => addToCluster(cluster, node, add, prompter));
    await updateRecord(kube, key, ({ destinations }) => ({ destinations: { ...destinations, [node]: host } }));
    added = true;
  }
  return added;
}

/** Follows each join that has not finished, and gives the Claim once it shows every node's architecture. */
export async function awaitJoins(cluster: Cluster, key: Key, timeoutMs: number): Promise<Environment | undefined> {
  const { kube } = cluster;
  let claim = await kube.get(CLAIMS, key);
  const unknown = (): string[] =>
    (claim?.spec?.nodes ?? [])
      // Its host may come from a manifest, which is applied only afterwards.
      .flatMap(({ name, hostFrom }) => (hostFrom ? [] : name))
      .filter((name) => !claim?.status?.nodes?.some((node) => node.name === name && node.architecture && node.path));
  for (const node of unknown()) {
    if (!claim) break;
    say(`Joining ${node}`);
    const [{ provideAgent }, joinName] = [targetOf(cluster, timeoutMs), joinNameOf(claim, node)];
    const followed = { kube, environment: claim, node, timeoutMs };
    await followJoin(followed, false, async (architecture) => provideAgent?.(joinName, architecture));
  }
  await waitUntilNone(async () => {
    if (unknown().length > 0) claim = await kube.get(CLAIMS, key);
    return unknown().map((node) => `the Claim to show ${node}`);
  }, timeoutMs);
  return claim;
}
