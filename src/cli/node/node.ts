/** `node add` and `node remove`, on a Claim in the cluster. With -f they hand over to in-file.ts. */
import { isDeepStrictEqual } from "node:util";
import { Fault } from "../../api/fault.ts";
import { HOLDS_VOLUMES_ANNOTATION } from "../../api/volume-move.ts";
import { hasCode, type Kube } from "../../kube/client.ts";
import {
  choose,
  CLAIMS,
  type Cluster,
  type Environment,
  findEnvironment,
  idOf,
  listEnvironments,
  NODE_JOINS,
  type NodeJoin,
  resourceOf,
  unlessForbidden,
  type WrittenNode,
  type WrittenSpec,
} from "../cluster/environments.ts";
import { withProject } from "../cluster/project-folder.ts";
import { nameOf } from "../cluster/kinds.ts";
import { print, report, say, waitUntilNone } from "../output.ts";
import { type Prompter, withPrompter } from "../prompt.ts";
import { readRoute, rethrowLocally, type SshRoute } from "../ssh/config.ts";
import { Access } from "./access.ts";
import type { AddOptions, EditOptions } from "./commands.ts";
import { checkNewName, describeRoute, loginIn, nodeEntry, nodeIn, noSuchNode, secretsOf, withNode } from "./entry.ts";
import { followJoin, followLeave, joinNameOf, type Left } from "./follow.ts";
import { addToFile, removeFromFile } from "./in-file.ts";
import {
  arrangeLogin,
  type NodeLogin,
  pruneSecrets,
  revokeKey,
  SecretPlan,
  type Source,
  type Target,
} from "./login.ts";

const FIELD_MANAGER = "kubectl-devenv";
const MAX_ATTEMPTS = 10;

type Edit = (spec: WrittenSpec) => WrittenNode[];
type Write = (edit: Edit) => Promise<Environment>;

export const EXPORT_HINT = "To keep this environment in Git: kubectl devenv export -o devenv.yaml";

/** Patches `spec.nodes` alone, on condition that nobody has written since it was read. */
async function writeNodes(kube: Kube, environment: Environment, edit: Edit, attempt = 1): Promise<Environment> {
  const { metadata, spec = {} } = environment;
  const nodes = edit(spec);
  if (isDeepStrictEqual(nodes, spec.nodes ?? [])) return environment;
  try {
    if (!metadata.uid) return await kube.create(CLAIMS, { metadata, spec: { nodes } });
    const patch = { metadata: { resourceVersion: metadata.resourceVersion }, spec: { nodes } };
    return await kube.patch(resourceOf(environment), metadata, patch, { fieldManager: FIELD_MANAGER });
  } catch (error) {
    const fresh = hasCode(error, 409) && attempt < MAX_ATTEMPTS && (await kube.get(resourceOf(environment), metadata));
    if (!fresh) throw error;
    return writeNodes(kube, fresh, edit, attempt + 1);
  }
}

const preview = (environment: Environment, edit: Edit): Environment => ({
  ...environment,
  spec: { ...environment.spec, nodes: edit(environment.spec ?? {}) },
});

function announce(environment: Environment, verb: string, { output, dryRun }: EditOptions): void {
  const { managedFields, ...metadata } = environment.metadata;
  report(`${nameOf(environment)} ${verb}${dryRun ? " (dry run)" : ""}`, output);
  if (output) print({ ...environment, metadata }, output);
}

async function openOrDraft({ kube, namespace }: Target, name: string | undefined): Promise<Environment> {
  const all = await listEnvironments(kube, namespace);
  if (name !== undefined && !all.some(({ metadata }) => metadata.name === name)) {
    checkNewName(name);
    return { apiVersion: CLAIMS.apiVersion, kind: CLAIMS.kind, metadata: { name, namespace } };
  }
  const environment = choose(all, name, `the namespace ${namespace}`);
  if (!environment.metadata.deletionTimestamp) return environment;
  const problem = `The environment ${environment.metadata.name} is being deleted`;
  throw new Fault({ reason: "EnvironmentDeleting", problem, remedy: "wait until it is gone, and add the node again" });
}

/** Waits for nodes that are leaving the same hosts, because they would remove the key that we are about to add. */
async function waitForLeavingNodes(
  { kube }: Target,
  environment: Environment,
  route: SshRoute,
  timeoutMs: number,
): Promise<void> {
  const id = idOf(environment);
  const isOnRoute = (host?: string): boolean =>
    host !== undefined && (host === route.host || host === route.jump?.host);
  const sharesHost = ({ spec }: NodeJoin): boolean =>
    spec?.forProvider.environment === id &&
    (isOnRoute(spec.forProvider.host) || isOnRoute(spec.forProvider.ssh.jump?.host));
  await waitUntilNone(async () => {
    const joins = (await unlessForbidden(kube.list(NODE_JOINS))) ?? [];
    const { spec } = (await kube.get(resourceOf(environment), environment.metadata)) ?? {};
    const staying = new Set(spec?.nodes?.map(({ name }) => joinNameOf(environment, name)));
    return joins
      .filter((join) => sharesHost(join) && !staying.has(join.metadata.name))
      .map(({ metadata }) => `${metadata.name} to leave`);
  }, timeoutMs);
}

interface Outcome {
  readonly written: Environment;
  readonly changed: boolean;
}

/** Writes the Secrets and the node's entry, or in a dry run only describes them. */
async function writeNode(
  target: Target,
  environment: Environment,
  addition: { node: string; login: NodeLogin; options: AddOptions; write: Write },
  attempt = 1,
): Promise<Outcome> {
  const { node, login, options, write } = addition;
  const { kube, namespace } = target;
  const { spec = {}, metadata } = environment;
  const plan = new SecretPlan(kube, namespace, metadata.name, secretsOf(spec));
  async function nameOf(source: Source): Promise<string> {
    if ("hop" in source) return plan.secretFor(source.hop, source.preferred);
    plan.notes.add(`Using the Secret ${namespace}/${source.given} as it is.`);
    return source.given;
  }
  const secrets = { host: await nameOf(login.host), jump: login.jump && (await nameOf(login.jump)) };
  const edit: Edit = (now) => withNode(now.nodes, nodeEntry(now, node, login.route, secrets, options));
  const entry = nodeEntry(spec, node, login.route, secrets, options);
  const asksSsh = "hop" in login.host && !options.identity;
  [...describeRoute(login.route, entry, spec, asksSsh), ...plan.notes].forEach(say);

  const changed = !isDeepStrictEqual(entry, nodeIn(spec, node));
  if (options.dryRun) return { written: preview(environment, edit), changed };
  try {
    return { written: await plan.around(() => write(edit)), changed };
  } catch (error) {
    // Another `node add` took the Secret's name first.
    if (!hasCode(error, 409) || attempt === MAX_ATTEMPTS) throw error;
    return writeNode(target, environment, addition, attempt + 1);
  }
}

/** Sets up the login to the host, and calls `write`. If that fails, the host is left as it was. */
async function logInAndWrite(
  target: Target,
  environment: Environment,
  { node, options, write }: { node: string; options: AddOptions; write: Write },
  prompter: Prompter,
): Promise<Outcome & { readonly join?: NodeJoin }> {
  const { spec = {}, metadata } = environment;
  const joinName = joinNameOf(environment, node);
  const route = await readRoute(options.host, options, loginIn(spec, node));
  // Validate the entry now, so that a mistake is reported before any prompt.
  nodeEntry(spec, node, route, { host: options.secret ?? metadata.name }, options);
  const join = await unlessForbidden(target.kube.get(NODE_JOINS, { name: joinName }));
  if (join?.metadata.deletionTimestamp) {
    const problem = `The node ${joinName} is still leaving`;
    throw new Fault({ reason: "NodeLeaving", problem, remedy: `wait for it with \`node remove ${node}\`` });
  }

  if (!options.dryRun && !options.secret) await waitForLeavingNodes(target, environment, route, options.timeout);

  const access = new Access(options, prompter, target.allowedRanges ?? []);
  return access.around(async () => {
    const login = await arrangeLogin(target, environment, { node, route, options }, access).catch(rethrowLocally);
    return { ...(await writeNode(target, environment, { node, login, options, write })), join };
  });
}

/** For a node of a Claim that is about to be applied: makes its Secret, and adds the key to its host. */
export async function authorize(
  target: Target,
  environment: Environment,
  node: string,
  options: AddOptions,
  prompter: Prompter,
): Promise<void> {
  await logInAndWrite(target, environment, { node, options, write: () => Promise.resolve(environment) }, prompter);
}

export async function addToCluster(
  target: Target,
  node: string,
  options: AddOptions,
  prompter: Prompter,
): Promise<void> {
  const { kube, namespace } = target;
  const environment = await openOrDraft(target, options.env);
  const { spec = {}, metadata } = environment;
  const joinName = joinNameOf(environment, node);
  const write: Write = (edit) => writeNodes(kube, environment, edit);
  const { written, changed, join } = await logInAndWrite(target, environment, { node, options, write }, prompter);
  announce(written, metadata.uid ? (changed ? "configured" : "unchanged") : "created", options);
  if (options.dryRun || !options.wait) return;

  const followed = { kube, environment: written, node, join, timeoutMs: options.timeout };
  const { address, path, hostKey } = await followJoin(followed, changed, async (architecture) =>
    target.provideAgent?.(joinName, architecture),
  );
  await pruneSecrets(kube, namespace, secretsOf({ nodes: spec.nodes?.filter(({ name }) => name === node) }));
  report(`node/${joinName} is Ready (address ${address}, over ${path}, host key ${hostKey})`, options.output);
}

export async function removeFromCluster(target: Target, node: string, options: EditOptions): Promise<void> {
  const { kube, namespace } = target;
  const environment = await findEnvironment(kube, namespace, options.env);
  const { spec = {}, metadata } = environment;
  const entry = nodeIn(spec, node);
  const name = joinNameOf(environment, node);
  const readable = await unlessForbidden(kube.get(NODE_JOINS, { name }).then((join) => ({ join })));
  const join = readable?.join;
  // If only the NodeJoin is left, this resumes the wait of an earlier run.
  if (!entry && !join) throw noSuchNode(node, metadata.name, spec);

  const { reclaimPolicy = "Retain", host = "its host" } = join?.spec?.forProvider ?? entry ?? {};
  const keeps = reclaimPolicy === "Retain";
  if (join?.metadata.annotations?.[HOLDS_VOLUMES_ANNOTATION])
    say("If it answers, it first hands over its workloads' volumes.");
  say(keeps ? `Any stored data stays on ${host}.` : `Stored data is deleted from ${host} (reclaimPolicy: Delete).`);
  const edit: Edit = ({ nodes = [] }) => nodes.filter((other) => other.name !== node);
  const written = options.dryRun ? preview(environment, edit) : await writeNodes(kube, environment, edit);
  announce(written, entry ? "configured" : "unchanged", options);
  if (options.dryRun) return;
  // The provider removes the key only for a node that has a NodeJoin. Otherwise we must.
  const seen = readable ? join?.status?.atProvider : environment.status?.nodes?.find((each) => each.name === node);
  if (!join && !seen?.step) await revokeKey(target, spec, node);
  if (!options.wait) return;
  if (!readable) return say("You may not read NodeJoins, so the leave is not followed. Its faults show in `status`.");

  const followed = { kube, environment: written, node, timeoutMs: options.timeout };
  const { kept, keyIsLeft }: Left = join ? await followLeave({ ...followed, join }) : {};
  if (keyIsLeft || (join && !seen?.hostKey)) await revokeKey(target, spec, node);
  const login = join?.spec?.forProvider.ssh;
  const secrets = [login?.secretRef.name, login?.jump?.secretRef.name].filter((secret) => secret !== undefined);
  await pruneSecrets(kube, namespace, [...secrets, ...secretsOf({ nodes: entry && [entry] })]);
  report(`node/${name} ${join ? `has left, and ${host} is handed back` : "had not begun to join"}`, options.output);
  for (const line of kept ?? []) report(`${line}.`, options.output);
  if (kept?.length === 0 && keeps) report("The provider reported no stored data there.", options.output);
  if (kept?.length)
    say(`A node of the same name gets it back. To delete it: kubectl devenv wipe ${host} --node ${name} --delete-data`);
}

export const targetOf = (cluster: Cluster, timeoutMs: number): Target => ({
  ...cluster,
  provideAgent: async (joinName, architecture) =>
    (await import("./agent.ts")).provideAgent(cluster.kube, { joinName, architecture, timeoutMs }),
});

async function addWith(cluster: Cluster, name: string, options: AddOptions): Promise<void> {
  await withPrompter((prompter) => addToCluster(targetOf(cluster, options.timeout), name, options, prompter));
  if (!options.dryRun) say(EXPORT_HINT);
}

export const add = (name: string, options: AddOptions): Promise<void> =>
  options.filename === undefined
    ? withProject(options, (cluster) => addWith(cluster, name, options))
    : addToFile(options.filename, name, options);

export const remove = (name: string, options: EditOptions): Promise<void> =>
  options.filename === undefined
    ? withProject(options, (cluster) => removeFromCluster(cluster, name, options))
    : removeFromFile(options.filename, name, options);
