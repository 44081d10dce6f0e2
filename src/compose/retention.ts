import { groupedBy } from "./grouped.ts";
import { resolveReferences, type Referable } from "./references.ts";

/** An object that may need others, or be needed. */
export interface Member extends Referable {
  /** Its own reclaim policy is Retain. */
  readonly retained: boolean;
  /** The spec still asks for it. */
  readonly wanted: boolean;
}

export interface Retention<Item> {
  /** What outlives the environment: retained objects, and all that they need. */
  readonly kept: ReadonlySet<Item>;
  /** What the managed resources of the spec need, and so stays even if it has left the spec. */
  readonly inUse: ReadonlySet<Item>;
  /** For each object, the kept objects and managed resources that need it. */
  readonly users: ReadonlyMap<Item, readonly Item[]>;
  /** Managed resources, each with an object that must not be deleted before it. These form no cycle. */
  readonly order: readonly { readonly user: Item; readonly used: Item }[];
}

/** `start`, and all that can be reached from it. */
function reachable<Item>(start: Iterable<Item>, next: (item: Item) => Iterable<Item>): Set<Item> {
  const seen = new Set(start);
  for (const item of seen) for (const other of next(item)) seen.add(other);
  return seen;
}

export function retentionOf<Item extends Member>(members: readonly Item[]): Retention<Item> {
  const references = resolveReferences(members);
  const needs = (member: Item): Item[] => references.get(member) ?? [];
  const managed = members.filter((member) => member.managed);
  const kept = reachable(
    members.filter(({ retained }) => retained),
    needs,
  );
  const inUse = reachable(
    managed.filter(({ wanted }) => wanted),
    needs,
  );

  // A resource needs its ProviderConfig's Secret itself: the ProviderConfig may go as soon as it is released.
  const uses = managed.flatMap((user) =>
    [...reachable(needs(user), (used) => (used.managed ? [] : needs(used)))]
      .filter((used) => used !== user)
      .map((used) => ({ user, used })),
  );
  const keeps = [...kept].flatMap((user) => (user.managed ? [] : needs(user).map((used) => ({ user, used }))));
  const byUsed = groupedBy([...uses, ...keeps], ({ used }) => used);
  const users = new Map([...byUsed].map(([used, pairs]) => [used, pairs.map(({ user }) => user)]));

  // Resources that need each other would wait for ever, so they go together.
  const below = new Map(managed.map((member) => [member, reachable([member], needs)]));
  return { kept, inUse, users, order: uses.filter(({ user, used }) => !below.get(used)?.has(user)) };
}
