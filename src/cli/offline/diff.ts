/** Pure: what a change to a spec does to its objects, and to stored data. */
import { isDeepStrictEqual } from "node:util";
import { ENVIRONMENT_LABEL } from "../../api/labels.ts";
import { RECLAIM_LABEL, VOLUME_CHECK, WORKLOAD_LABEL } from "../../api/names.ts";
import type { NodeJoinParameters } from "../../api/node-join.ts";
import { toNumber } from "../../api/quantity.ts";
import { formatPath, type FieldPath } from "../../api/validate.ts";
import { isCustomKind, isProviderConfig, KEPT_FOR_ANNOTATION, NEEDED_BY_ANNOTATION } from "../../compose/managed.ts";
import { groupedBy, isRecord, keyOf, sortedSet, VOLUME_CLAIM, type KubeObject } from "../../compose/objects.ts";
import { isLasting } from "../../compose/plan.ts";
import { canBeNeeded, memberOf } from "../../compose/reclaim.ts";
import { retentionOf } from "../../compose/retention.ts";
import { isUsage } from "../../compose/usages.ts";
import { sizeOf } from "../../compose/volumes/claims.ts";
import type { PodSpec } from "../../compose/workloads/pod.ts";
import type { VolumeClaim } from "../../kube/resources.ts";

export interface FieldChange {
  readonly path: string;
  readonly from?: unknown;
  readonly to?: unknown;
}

export interface Change {
  /** `retain` is a removal from the spec that leaves the object in the cluster. */
  readonly action: "add" | "alter" | "remove" | "retain";
  readonly object: string;
  readonly fields?: readonly FieldChange[];
  /** Why an object is kept, or what that means. */
  readonly note?: string;
  /** What it means for stored data. */
  readonly warning?: string;
}

/** This annotation changes with every other field, so it is left out of the diff. */
const DERIVED = "devenv.crossplane.io/spec-hash";

function fieldChanges(from: unknown, to: unknown, path: FieldPath): FieldChange[] {
  if (path.at(-1) === DERIVED || isDeepStrictEqual(from, to)) return [];
  if (isRecord(from) && isRecord(to)) {
    const names = sortedSet([...Object.keys(from), ...Object.keys(to)]);
    return names.flatMap((name) => fieldChanges(from[name], to[name], [...path, name]));
  }
  if (Array.isArray(from) && Array.isArray(to)) {
    const longer: unknown[] = from.length > to.length ? from : to;
    return longer.flatMap((_, index) => fieldChanges(from[index], to[index], [...path, index]));
  }
  return [{ path: formatPath(path), from, to }];
}

/** What becomes of an object in the cluster, once all that has left the spec is taken into account. */
interface Retention {
  /** It outlives the environment. */
  readonly kept: boolean;
  /** It stays even if it has left the spec. */
  readonly stays: boolean;
  readonly note?: string;
}

/** `objects` are those of the new spec, and those that have left. */
function retentionsOf(objects: readonly KubeObject[], wanted: ReadonlySet<KubeObject>): Map<KubeObject, Retention> {
  const environments = groupedBy(objects.filter(canBeNeeded), ({ metadata }) => metadata.labels?.[ENVIRONMENT_LABEL]);
  const retentions = new Map<KubeObject, Retention>();
  for (const group of environments.values()) {
    const members = group.map((object) => memberOf(object, wanted.has(object)));
    const { kept, inUse, users } = retentionOf(members);
    const stays = (member: (typeof members)[number]): boolean => kept.has(member) || inUse.has(member);
    for (const member of members) {
      const { object, retained, managed } = member;
      const needers = (users.get(member) ?? []).filter(stays).map((user) => keyOf(user.object));
      // Only the cluster knows which other kinds are Claims and XRs.
      const unknown = isCustomKind(object) && !isProviderConfig(object) && !object.metadata.labels?.[RECLAIM_LABEL];
      const notes = [
        stays(member) && !retained && `Needed by ${sortedSet(needers).join(", ")}.`,
        stays(member) && managed && "It may cost money until you delete it.",
        !stays(member) && unknown && "If it is a Claim or an XR, it is kept unless a reclaim policy says Delete.",
      ];
      const note = notes.filter(Boolean).join(" ") || undefined;
      retentions.set(object, { kept: kept.has(member), stays: stays(member), note });
    }
  }
  return retentions;
}

/** The object without the annotations that list its dependents, which only repeat other changes. */
function comparable(object: KubeObject, kept = false): KubeObject {
  const { labels, annotations: all } = object.metadata;
  const { [NEEDED_BY_ANNOTATION]: neededBy, [KEPT_FOR_ANNOTATION]: keptFor, ...others } = all ?? {};
  const annotations = Object.keys(others).length > 0 ? others : undefined;
  const metadata = {
    ...object.metadata,
    annotations,
    labels: kept ? { ...labels, [RECLAIM_LABEL]: "Retain" } : labels,
  };
  return { ...object, metadata };
}

function changeOf(
  object: string,
  before: KubeObject | undefined,
  after: KubeObject | undefined,
  retentions: ReadonlyMap<KubeObject, Retention>,
): Change[] {
  if (!before) return [{ action: "add", object }];
  if (!after) {
    const { stays = isLasting(before), note } = retentions.get(before) ?? {};
    return [{ action: stays ? "retain" : "remove", object, note }];
  }
  const fields = fieldChanges(comparable(before), comparable(after, retentions.get(after)?.kept), []);
  if (fields.length === 0) return [];
  const mask = (value: unknown): string | undefined => (value === undefined ? undefined : "***");
  const isSecret = (path: string): boolean => after.kind === "Secret" && /^(data|stringData)\b/.test(path);
  const masked = fields.map(({ path, from, to }) =>
    isSecret(path) ? { path, from: mask(from), to: mask(to) } : { path, from, to },
  );
  return [{ action: "alter", object, fields: masked }];
}

const byName = (objects: readonly KubeObject[]): Map<string, KubeObject> =>
  new Map(
    objects
      .filter((object) => !isUsage(object))
      .map((object) => {
        const { namespace } = object.metadata;
        return [namespace ? `${keyOf(object)} -n ${namespace}` : keyOf(object), object];
      }),
  );

export function diff(oldObjects: readonly KubeObject[], newObjects: readonly KubeObject[]): Change[] {
  const [before, after] = [byName(oldObjects), byName(newObjects)];
  const leaving = [...before].filter(([name]) => !after.has(name)).map(([, object]) => object);
  const retentions = retentionsOf([...after.values(), ...leaving], new Set(after.values()));
  return sortedSet([...before.keys(), ...after.keys()]).flatMap((name) =>
    changeOf(name, before.get(name), after.get(name), retentions).map((change) => {
      const old = before.get(name);
      return { ...change, warning: old && dataWarning(old, after.get(name), oldObjects) };
    }),
  );
}

const SIGNS = { add: "+", alter: "~", remove: "-", retain: "=" };
const shown = (value: unknown): string => (value === undefined ? "(unset)" : JSON.stringify(value));

export function formatChanges(changes: readonly Change[]): string {
  if (changes.length === 0) return "No changes.\n";
  const lines = changes.flatMap(({ action, object, fields = [], note, warning }) => [
    `${SIGNS[action]} ${object}${action === "retain" ? " (leaves the spec, and is kept)" : ""}`,
    ...(note ? [`    ${note}`] : []),
    ...(warning ? [`    ! ${warning}`] : []),
    ...fields.map(({ path, from, to }) => `    ${path}: ${shown(from)} -> ${shown(to)}`),
  ]);
  const totals = Object.keys(SIGNS).map(
    (kind) => `${changes.filter(({ action }) => action === kind).length} to ${kind}`,
  );
  return `${lines.join("\n")}\n\n${totals.join(", ")}.\n`;
}

type NodeJoin = KubeObject<{ forProvider: NodeJoinParameters }>;

/** The pod of a workload that writes to a lasting volume. */
function storingPod(object: KubeObject | undefined): PodSpec | undefined {
  const pod = (object as KubeObject<{ template?: { spec?: PodSpec } }> | undefined)?.spec?.template?.spec;
  return pod?.initContainers?.[0]?.name === VOLUME_CHECK ? pod : undefined;
}

function ofClaim(before: VolumeClaim, after: VolumeClaim): string | undefined {
  const [from = 0, to = from] = [sizeOf(before), sizeOf(after)];
  const { storageClassName = before.spec?.storageClassName } = after.spec ?? {};
  if (storageClassName !== before.spec?.storageClassName) return "A volume cannot change its class: it stays as it is.";
  if (toNumber(to) < toNumber(from)) return `A volume cannot shrink: it stays at ${from}.`;
  if (toNumber(to) === toNumber(from)) return undefined;
  return `It stays at ${from} unless its StorageClass expands volumes, which local-path cannot.`;
}

function ofNode(before: NodeJoin, after: NodeJoin | undefined, objects: readonly KubeObject[]): string | undefined {
  const machineOf = (join: NodeJoin | undefined): unknown => {
    const { host, hostFrom, ssh } = join?.spec?.forProvider ?? {};
    return [host, hostFrom, ssh?.port, ssh?.jump?.host];
  };
  if (isDeepStrictEqual(machineOf(before), machineOf(after))) return undefined;
  const { labels = {}, host = "its host", reclaimPolicy } = before.spec?.forProvider ?? {};
  const mayRunHere = (object: KubeObject): boolean => {
    const selector = storingPod(object)?.nodeSelector;
    return !!selector?.[ENVIRONMENT_LABEL] && Object.entries(selector).every(([key, value]) => labels[key] === value);
  };
  const names = sortedSet(
    objects.filter(mayRunHere).flatMap(({ metadata }) => metadata.labels?.[WORKLOAD_LABEL] ?? []),
  );
  if (names.length === 0) return undefined;
  const data = `Data of ${names.join(", ")} that is on this node`;
  const rest = !after && reclaimPolicy === "Delete" ? "What does not move is deleted" : `A copy stays on ${host}`;
  return `${data} moves ${after ? "with it" : "to another node of its scope, or home"}, if the node answers. ${rest}.`;
}

/** What a change means for stored data, which its fields alone do not show. `objects` are those of the old spec. */
function dataWarning(
  before: KubeObject,
  after: KubeObject | undefined,
  objects: readonly KubeObject[],
): string | undefined {
  if (before.kind === "NodeJoin") return ofNode(before as NodeJoin, after as NodeJoin | undefined, objects);
  if (before.kind === VOLUME_CLAIM.kind) return after && ofClaim(before as VolumeClaim, after as VolumeClaim);
  const [from, to] = [storingPod(before), storingPod(after)];
  if (!from || !to || isDeepStrictEqual(from.nodeSelector, to.nodeSelector)) return undefined;
  return "It stops while its local volumes are copied, unless their node is among the new ones. Host paths stay.";
}
