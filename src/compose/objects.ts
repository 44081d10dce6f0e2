/** Kubernetes objects as Crossplane passes them: their keys, their conditions, and lists of them. */
import type { KubeObject as AnyObject } from "../kube/client.ts";
import { conditionOf, type StatusCondition } from "../kube/resources.ts";

/** A Kubernetes object as plain JSON, typed only as far as its reader needs. */
export interface KubeObject<Spec = unknown, Status = unknown> extends AnyObject {
  spec?: Spec;
  status?: Status & { conditions?: StatusCondition[]; observedGeneration?: number };
  [field: string]: unknown;
}

export interface ObjectType {
  readonly apiVersion: string;
  readonly kind: string;
}

export const NAMESPACE = { apiVersion: "v1", kind: "Namespace" } as const;
export const SECRET = { apiVersion: "v1", kind: "Secret" } as const;
export const CONFIG_MAP = { apiVersion: "v1", kind: "ConfigMap" } as const;
export const SERVICE = { apiVersion: "v1", kind: "Service" } as const;
export const VOLUME_CLAIM = { apiVersion: "v1", kind: "PersistentVolumeClaim" } as const;
export const PERSISTENT_VOLUME = { apiVersion: "v1", kind: "PersistentVolume" } as const;
export const NODE = { apiVersion: "v1", kind: "Node" } as const;
export const POD = { apiVersion: "v1", kind: "Pod" } as const;
export const DEPLOYMENT = { apiVersion: "apps/v1", kind: "Deployment" } as const;
export const JOB = { apiVersion: "batch/v1", kind: "Job" } as const;

export const groupOf = ({ apiVersion }: ObjectType): string =>
  apiVersion.slice(0, Math.max(0, apiVersion.indexOf("/")));

/** `Deployment.apps`, or `Service` in the core group. */
export function qualifiedKind(type: ObjectType): string {
  const group = groupOf(type);
  return group === "" ? type.kind : `${type.kind}.${group}`;
}

/** What Crossplane knows a composed object by. It has no version, so that a manifest can move to a newer one. */
export const keyFor = (type: ObjectType, name: string): string => `${qualifiedKind(type).toLowerCase()}/${name}`;
export const keyOf = (object: AnyObject): string => keyFor(object, object.metadata.name);

type WithStatus = AnyObject & Pick<KubeObject, "status">;

/** The condition, if it has this status and does not describe an older spec. */
export function conditionIf(
  object: WithStatus | undefined,
  type: string,
  status: "True" | "False",
): StatusCondition | undefined {
  const condition = conditionOf(object, type);
  const stale = (condition?.observedGeneration ?? Infinity) < (object?.metadata.generation ?? 0);
  return condition?.status === status && !stale ? condition : undefined;
}

export const isRecord = (value: unknown): value is Record<string, unknown> =>
  typeof value === "object" && value !== null && !Array.isArray(value);

export const entriesOf = (value: unknown): [string, unknown][] => (isRecord(value) ? Object.entries(value) : []);

/** Sorted by code point, which no locale changes. */
export const sortedBy = <Item>(items: readonly Item[] | undefined, key: (item: Item) => string): Item[] =>
  (items ?? []).toSorted((a, b) => (key(a) < key(b) ? -1 : Number(key(a) > key(b))));

export const sortedSet = (values: Iterable<string> = []): string[] => [...new Set(values)].sort();

/** The entries whose key an earlier one has. */
export function repeats<Item>(items: readonly Item[], key: (item: Item) => unknown): Item[] {
  const seen = new Set<unknown>();
  return items.filter((item) => seen.size === seen.add(key(item)).size);
}

/** `Map.groupBy`, which Node 20 lacks. */
export function groupedBy<Item, Key>(items: Iterable<Item>, keyOf: (item: Item) => Key): Map<Key, Item[]> {
  const groups = new Map<Key, Item[]>();
  for (const item of items) {
    const group = groups.get(keyOf(item));
    if (group) group.push(item);
    else groups.set(keyOf(item), [item]);
  }
  return groups;
}
