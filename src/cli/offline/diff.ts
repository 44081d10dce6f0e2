import { isDeepStrictEqual } from "node:util";
import { ENVIRONMENT_LABEL } from "../../api/labels.ts";
import { RECLAIM_LABEL } from "../../api/names.ts";
import { formatPath, type FieldPath } from "../../api/validate.ts";
import { groupedBy } from "../../compose/grouped.ts";
import { isCustomKind, isProviderConfig, KEPT_FOR_ANNOTATION, NEEDED_BY_ANNOTATION } from "../../compose/managed.ts";
import { isRecord, keyOf, sortedSet, type KubeObject } from "../../compose/objects.ts";
import { isLasting } from "../../compose/plan.ts";
import { canBeNeeded, memberOf } from "../../compose/reclaim.ts";
import { retentionOf } from "../../compose/retention.ts";
import { isUsage } from "../../compose/usages.ts";
import { dataWarning } from "./data-warnings.ts";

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

/** Follows from the other changes, and would only repeat them. */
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
interface Fate {
  /** It outlives the environment. */
  readonly kept: boolean;
  /** It stays even if it has left the spec. */
  readonly stays: boolean;
  readonly note?: string;
}

/** `objects` are those of the new spec, and those that have left. */
function fatesOf(objects: readonly KubeObject[], wanted: ReadonlySet<KubeObject>): Map<KubeObject, Fate> {
  const environments = groupedBy(objects.filter(canBeNeeded), ({ metadata }) => metadata.labels?.[ENVIRONMENT_LABEL]);
  const fates = new Map<KubeObject, Fate>();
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
      fates.set(object, { kept: kept.has(member), stays: stays(member), note });
    }
  }
  return fates;
}

/** Without the record of what needs it, which follows from the other changes. */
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
  fates: ReadonlyMap<KubeObject, Fate>,
): Change[] {
  if (!before) return [{ action: "add", object }];
  if (!after) {
    const { stays = isLasting(before), note } = fates.get(before) ?? {};
    return [{ action: stays ? "retain" : "remove", object, note }];
  }
  const fields = fieldChanges(comparable(before), comparable(after, fates.get(after)?.kept), []);
  if (fields.length === 0) return [];
  const masked = fields.map((field) =>
    after.kind === "Secret" && /^(data|stringData)\b/.test(field.path)
      ? {
          path: field.path,
          from: field.from === undefined ? undefined : "***",
          to: field.to === undefined ? undefined : "***",
        }
      : field,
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
  const fates = fatesOf([...after.values(), ...leaving], new Set(after.values()));
  return sortedSet([...before.keys(), ...after.keys()]).flatMap((name) =>
    changeOf(name, before.get(name), after.get(name), fates).map((change) => {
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
