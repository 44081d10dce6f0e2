// The last step of a pass. It keeps what kept objects need, and orders the deletion of the rest.
import { CREDENTIALS_LABEL, ENVIRONMENT_LABEL } from "../api/labels.ts";
import { isKeptForOthers, isManaged, KEPT_FOR_ANNOTATION, NEEDED_BY_ANNOTATION, reclaimPolicyOf } from "./managed.ts";
import { isBuiltIn, isDefined } from "./manifests.ts";
import { lastApplied } from "./last-applied.ts";
import { hasArrived, hostSecretOf, isNodeJoin } from "./nodes.ts";
import { keyFor, keyOf, sortedBy, sortedSet, type KubeObject } from "./objects.ts";
import { isLasting, isManifest, type Desired, type Lookup, type Plan } from "./plan.ts";
import { retentionOf, type Member, type Retention } from "./retention.ts";
import { isProtected, isUsage, usageOf, type UsageEnd } from "./usages.ts";

interface Tracked extends Member {
  readonly key: string;
  readonly live?: KubeObject;
  /** False if it is being deleted, or was left by an earlier environment of this name. It is then only read. */
  readonly composed: boolean;
}

export interface Reclaimed {
  readonly desired: Map<string, Desired>;
  /** The keys of objects that have left the spec, and were put back. */
  readonly held: string[];
  /** The keys of the managed resources that outlive the environment. */
  readonly keptResources: string[];
}

/** Manifests, packages and workloads' logins. */
export const canBeNeeded = (object: KubeObject): boolean =>
  object.metadata.labels?.[CREDENTIALS_LABEL] !== undefined || (isManifest(object) && !isUsage(object));

/** A node needs the machine that it is on, if a managed resource made that and wrote its address to a Secret. */
const joinsFromSecret = (object: KubeObject): boolean => isNodeJoin(object) && hostSecretOf(object) !== undefined;

/** Describes an object for `retentionOf`. One with no label yet is judged by its manifest, and is kept by default. */
export function memberOf(object: KubeObject, wanted: boolean, live?: KubeObject): Member {
  const retained =
    !isNodeJoin(object) && !isKeptForOthers(object) && reclaimPolicyOf(object, live, "Retain") === "Retain";
  return { object, wanted, retained, managed: isManaged(object, live) };
}

function composedMembers(plan: Plan, desired: ReadonlyMap<string, Desired>): Tracked[] {
  const recorded = new Set([...plan.world.observed.values()].flatMap((live) => recordedKeys(plan, live)));
  const isMember = (object: KubeObject): boolean =>
    canBeNeeded(object) || joinsFromSecret(object) || (isNodeJoin(object) && recorded.has(keyOf(object)));
  const wanted = [...desired]
    .filter(([, { object }]) => isMember(object))
    .map(([key, { object }]) => {
      const live = plan.live(object);
      return { ...memberOf(object, true, live), key, live, composed: true };
    });
  const leaving = [...plan.world.observed]
    .filter(([key, live]) => !desired.has(key) && isMember(live))
    .map(([key, live]) => {
      const member = memberOf(lastApplied(live), false, live);
      const composed = live.metadata.deletionTimestamp === undefined;
      return { ...member, retained: member.retained && composed, key, live, composed };
    });
  return [...wanted, ...leaving];
}

/** A line of the needed-by annotation: `apiVersion kind name`, then `namespaced` if it is. */
const describeUser = ({ object, live = object }: Tracked): string =>
  `${object.apiVersion} ${object.kind} ${object.metadata.name}${live.metadata.namespace ? " namespaced" : ""}`;

function recordedUsers(plan: Plan, live: KubeObject | undefined): (Lookup & { name: string })[] {
  return (live?.metadata.annotations?.[NEEDED_BY_ANNOTATION] ?? "").split("\n").flatMap((line) => {
    const [apiVersion, kind, name, namespaced] = line.split(" ");
    return apiVersion && kind && name ? { apiVersion, kind, name, namespace: namespaced && plan.namespace } : [];
  });
}

const recordedKeys = (plan: Plan, live: KubeObject | undefined): string[] =>
  recordedUsers(plan, live).map((user) => keyFor(user, user.name));

/** Gives what a node that is changing its host still needs: the machine that it and its volumes have not left yet. */
function earlierNeeds(plan: Plan, members: readonly Tracked[]): (member: Tracked) => Tracked[] {
  return ({ key, object, live, wanted }) =>
    !isNodeJoin(object) || !live || (wanted && hasArrived(object, live))
      ? []
      : members.filter((used) => recordedKeys(plan, used.live).includes(key));
}

/** Objects that Crossplane no longer sends, as it is deleting them. They are found in the needed-by annotations. */
function formerMembers(plan: Plan, members: readonly Tracked[]): Tracked[] {
  const known = new Set(members.map(({ key }) => key));
  const recorded = members.flatMap(({ live }) => recordedUsers(plan, live));
  const lookups = new Map(recorded.map((lookup) => [keyFor(lookup, lookup.name), lookup]));
  return [...lookups].flatMap(([key, lookup]) => {
    if (known.has(key)) return [];
    // Looking up a kind that has gone would fail the pass. Both are asked at once, as Crossplane allows few rounds.
    const served = isBuiltIn(lookup) || [plan.hasSchema(lookup), isDefined(plan, lookup)].includes(true);
    const [live] = served ? plan.find(lookup) : [];
    if (live?.metadata.labels?.[ENVIRONMENT_LABEL] !== plan.id) return [];
    const retained = isLasting(live) && live.metadata.deletionTimestamp === undefined;
    return { ...memberOf(lastApplied(live), false, live), retained, key, live, composed: false };
  });
}

/** The object with its final reclaim policy, and a record of what needs it. */
function marked(plan: Plan, member: Tracked, { kept, users }: Retention<Tracked>): KubeObject {
  const { object, live, retained } = member;
  const needers = users.get(member) ?? [];
  const keptFor = retained ? [] : needers.filter((user) => kept.has(user)).map(({ key }) => key);
  const notes = {
    [NEEDED_BY_ANNOTATION]: sortedSet(needers.map(describeUser)).join("\n"),
    [KEPT_FOR_ANNOTATION]: sortedSet(keptFor).join("\n"),
  };
  const entries = Object.entries({ ...object.metadata.annotations, ...notes }).filter(
    // A stale note is emptied before it is left out, because an earlier XR's field manager may still hold it.
    ([name, value]) => !(name in notes) || value !== "" || live?.metadata.annotations?.[name],
  );
  const annotations = entries.length > 0 ? Object.fromEntries(entries) : undefined;
  const noted = { ...object, metadata: { ...object.metadata, annotations } };
  if (kept.has(member)) return isLasting(noted) ? noted : plan.withReclaimPolicy(noted, "Retain");
  return live && isKeptForOthers(live) ? plan.withReclaimPolicy(noted, "Delete") : noted;
}

export function reclaim(plan: Plan, planned: ReadonlyMap<string, Desired>): Reclaimed {
  const own = composedMembers(plan, planned);
  const members = sortedBy([...own, ...formerMembers(plan, own)], ({ key }) => key);
  const retention = retentionOf(members, earlierNeeds(plan, members));
  const { kept, inUse, order } = retention;
  const awaitingUsers = new Set(order.map(({ used }) => used));

  const desired = new Map(planned);
  const held: string[] = [];
  for (const member of own.filter(({ composed }) => composed)) {
    const { key, wanted, live } = member;
    if (!wanted && !kept.has(member) && !inUse.has(member)) {
      if (!awaitingUsers.has(member) && !(live && isProtected(plan, live))) continue;
      plan.polling = true;
    }
    if (!wanted) held.push(key);
    desired.set(key, { object: marked(plan, member, retention), ready: planned.get(key)?.ready ?? true });
  }

  // Only the live object tells for certain whether its kind is namespaced.
  const endOf = (member: Tracked): UsageEnd => {
    const { namespace, uid } = (member.live ?? member.object).metadata;
    const object = { ...member.object, metadata: { name: member.object.metadata.name, namespace, uid } };
    return { object, kept: kept.has(member) };
  };
  for (const { user, used } of order) {
    const usage = desired.has(used.key) ? usageOf(plan, endOf(user), endOf(used)) : undefined;
    if (usage) desired.set(keyOf(usage), { object: usage, ready: true });
  }
  const keptResources = [...kept].filter(({ managed }) => managed).map(({ key }) => key);
  return { desired, held, keptResources: keptResources.sort() };
}
