/** `wipe`: lists what we left on a host, and removes it without a cluster. */
import { Fault } from "../../api/fault.ts";
import { nodeName } from "../../api/names.ts";
import { NODE_LABEL } from "../../host/container.ts";
import { KEY_MARK } from "../../host/environment-key.ts";
import { Host } from "../../host/host.ts";
import { removeKey, runChecked, scriptText, type Shell } from "../../host/shell.ts";
import type { WipeOptions } from "../commands.ts";
import type { Destination } from "../options.ts";
import { report, say } from "../output.ts";
import { type Prompter, withPrompter } from "../prompt.ts";
import { readRoute, rethrowLocally, type SshRoute } from "../ssh/config.ts";
import { withShell } from "../ssh/shell.ts";

export interface Remnant {
  readonly kind: "container" | "volume" | "image";
  readonly name: string;
  /** A container's state, whether a volume holds `data`, or whether an image is `used`. */
  readonly state: string;
  /** The value of its node label: the Node's name and its cluster's id. Images have none. */
  readonly owner?: string;
}

export const parseRemains = (listing: string): Remnant[] =>
  listing.split("\n").flatMap((line) => {
    const [, kind, name = "", state = "", owner] = /^(container|volume|image) (\S+) (\S+)(?: (.+))?$/.exec(line) ?? [];
    return kind ? { kind: kind as Remnant["kind"], name, state, owner } : [];
  });

/** An environment's key in a user's authorized_keys. */
export interface AuthorizedKey {
  readonly user: string;
  readonly environment: string;
  readonly line: string;
}

export const parseKeys = (listing: string): AuthorizedKey[] =>
  listing.split("\n").flatMap((text) => {
    const [, user, environment = "", key] = /^key (\S+) ([-a-z0-9.]+) (\S+ \S+)$/.exec(text) ?? [];
    return user ? { user, environment, line: `${key} ${KEY_MARK}${environment}` } : [];
  });

const describeKey = ({ user, environment }: AuthorizedKey, host: string): string =>
  `key of ${environment} (authorized_keys of ${user} on ${host})`;

/** The value of a node label without the id of its cluster. */
const nodeOf = (owner: string): string => owner.replace(/-[^-]+$/, "");

function isNodeOf(owner: string, environment: string): boolean {
  const name = nodeOf(owner);
  return name === nodeName(name.split(".", 1).join(), environment);
}

/** With --node, only its environment's key goes, and only if no other node of that environment is on the host. */
export function keysToRemove(
  keys: readonly AuthorizedKey[],
  remains: readonly Remnant[],
  host: string,
  { node }: WipeOptions,
): AuthorizedKey[] {
  if (node === undefined) return [...keys];
  const only = ownerNamed(ownersOf(remains), node, host);
  const others = ownersOf(remains.filter(({ kind, owner }) => kind === "container" && owner !== only));
  return keys.filter(
    ({ environment }) => isNodeOf(only, environment) && !others.some((owner) => isNodeOf(owner, environment)),
  );
}

const ownersOf = (remains: readonly Remnant[]): string[] => [...new Set(remains.flatMap(({ owner }) => owner ?? []))];

/** Finds the node that --node names: by its label's whole value, by the Node's name, or by its name in the Claim. */
function ownerNamed(owners: readonly string[], node: string, host: string): string {
  const namesOf = (owner: string): unknown[] => [owner, nodeOf(owner), owner.split(".")[0]];
  const fitting = owners.filter((owner) => namesOf(owner).includes(node));
  if (fitting.length === 1) return fitting.join();
  const choices = (fitting.length > 0 ? fitting : owners).join(", ");
  throw new Fault({
    reason: "NodeNotFound",
    problem: `${host} has ${fitting.length > 0 ? "more than one" : "no"} node ${node}`,
    remedy: choices ? `name one of ${choices}` : "check the host, since it has no node at all",
  });
}

export interface WipePlan {
  readonly remove: Remnant[];
  /** Volumes that are kept because they hold data. */
  readonly keep: Remnant[];
}

export function planWipe(remains: readonly Remnant[], host: string, { node, deleteData }: WipeOptions): WipePlan {
  const only = node === undefined ? undefined : ownerNamed(ownersOf(remains), node, host);
  const chosen = ({ owner }: Remnant): boolean => only === undefined || owner === only;
  const othersStay = remains.some((each) => each.kind === "container" && !chosen(each));
  const ours = remains.filter((each) => (each.kind === "image" ? each.state !== "used" || !othersStay : chosen(each)));
  const kept = ({ state }: Remnant): boolean => state === "data" && !deleteData;
  return { remove: ours.filter((each) => !kept(each)), keep: ours.filter(kept) };
}

function describeRemnant({ kind, name, state }: Remnant): string {
  const remark = kind === "container" ? state : state === "data" && "holds stored data";
  return `${kind} ${name}${remark ? ` (${remark})` : ""}`;
}

function listHost(shell: Shell, ...flags: string[]): Promise<string> {
  const remedy = "start Docker there, and run the command again";
  return runChecked(shell, "wipe", [NODE_LABEL, ...flags], { doing: "list what is on", remedy });
}

/** Removes a key as the user whose authorized_keys has it, who need not be the one that is logged in. */
function removeUsersKey(root: Shell, { user, line }: AuthorizedKey): Promise<void> {
  const run: Shell["run"] = (script, args) => root.run("as-user", [user, ...args], { input: scriptText(script) });
  return removeKey({ host: root.host, run }, line);
}

export interface JumpHost {
  readonly host: string;
  readonly user: string;
  removeKeys(lines: readonly string[]): Promise<void>;
}

export async function wipeHost(shell: Shell, options: WipeOptions, prompter: Prompter, jump?: JumpHost): Promise<void> {
  const { host } = shell;
  const listing = await listHost(shell);
  const remains = parseRemains(listing);
  const { remove, keep } = planWipe(remains, host, options);
  const keys = keysToRemove(parseKeys(listing), remains, host, options);
  // With --node the cluster may live on, and its other nodes may need the jump host.
  const onJump = jump && options.node === undefined ? keys.map((key) => ({ ...key, user: jump.user })) : [];
  if (remove.length + keep.length + keys.length === 0) return report(`Nothing of crossplane-devenv is on ${host}.`);
  for (const remnant of remove) report(`remove  ${describeRemnant(remnant)}`);
  for (const key of keys) report(`remove  ${describeKey(key, host)}`);
  for (const key of onJump) report(`remove  ${describeKey(key, jump?.host ?? "")}, if it is there`);
  for (const remnant of keep) report(`keep    ${describeRemnant(remnant)}`);
  if (keep.length > 0) say("Stored data is deleted only with --delete-data.");
  if (remove.length + keys.length === 0) return;
  if (remove.some(({ state }) => state === "running")) {
    say("If a running node's cluster still exists, it will put the node back. Use `node remove` there instead.");
  }
  if (options.dryRun) return report("Nothing was removed (dry run).");
  if (!options.yes && !(await prompter.confirm(`Remove these from ${host}?`))) throw new Error("Nothing was removed.");

  for (const owner of ownersOf(remove)) {
    const node = new Host(shell, { label: `${NODE_LABEL}=${owner}`, container: "" });
    await node.removeAgent(options.deleteData ? "Delete" : "Retain");
  }
  const left = parseRemains(await listHost(shell, "--remove-images"));
  // The host's list is what tells a second run which keys to take off the jump host, so it goes last.
  if (onJump.length > 0) await jump?.removeKeys(onJump.map(({ line }) => line));
  for (const key of keys) await removeUsersKey(shell, key);
  const stays = left.filter(({ name }) => [...remove, ...keep].some((planned) => planned.name === name));
  report(`Wiped ${options.node ? `${options.node} from ` : ""}${host}.`);
  for (const remnant of stays) report(`stays   ${describeRemnant(remnant)}`);
}

const jumpHost = (jump: SshRoute, prompter: Prompter): JumpHost => ({
  host: jump.host,
  user: jump.user,
  removeKeys: (lines) =>
    withShell(jump, {}, prompter, async (shell) => {
      for (const line of lines) await removeKey(shell, line);
    }).catch((error: unknown) => {
      // An account that runs no commands was given no key, and must not stop the wipe.
      if (!(error instanceof Fault)) throw error;
      say(`Warning: the jump host's authorized_keys was not changed. ${error.problem}.`);
    }),
});

export async function wipe(destination: Destination, options: WipeOptions): Promise<void> {
  const route = await readRoute(destination, options);
  await withPrompter((prompter) =>
    withShell(route, options, prompter, (shell) =>
      wipeHost(shell, options, prompter, route.jump && jumpHost(route.jump, prompter)),
    ),
  ).catch(rethrowLocally);
}
