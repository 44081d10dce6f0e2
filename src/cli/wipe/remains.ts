/** Pure: what of ours is on a host, and what a wipe does with it. */
import { Fault } from "../../api/fault.ts";
import { nodeName } from "../../api/names.ts";
import { KEY_MARK } from "../../host/environment-key.ts";
import type { WipeOptions } from "./commands.ts";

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

export const describeKey = ({ user, environment }: AuthorizedKey, host: string): string =>
  `key of ${environment} (authorized_keys of ${user} on ${host})`;

function isNodeOf(owner: string, environment: string): boolean {
  const name = owner.replace(/-[^-]+$/, "");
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

export const ownersOf = (remains: readonly Remnant[]): string[] => [
  ...new Set(remains.flatMap(({ owner }) => owner ?? [])),
];

/** By the label's whole value, by the Node's name, or by the name in the Claim. */
function ownerNamed(owners: readonly string[], node: string, host: string): string {
  const namesOf = (owner: string): unknown[] => [owner, owner.replace(/-[^-]+$/, ""), owner.split(".")[0]];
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

export function describeRemnant({ kind, name, state }: Remnant): string {
  const remark = kind === "container" ? state : state === "data" && "holds stored data";
  return `${kind} ${name}${remark ? ` (${remark})` : ""}`;
}
