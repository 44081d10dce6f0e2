/** The interface through which all code reaches the Kubernetes API. Objects are plain JSON on both sides. */
import type { IPod } from "kubernetes-models/v1";

/** Kubernetes' own definition, narrowed to what the API server returns: a name, and no null times. */
export interface ObjectMeta extends NonNullable<IPod["metadata"]> {
  name: string;
  creationTimestamp?: string;
  deletionTimestamp?: string;
}

export type OwnerReference = NonNullable<ObjectMeta["ownerReferences"]>[number];

export interface KubeObject {
  apiVersion: string;
  kind: string;
  metadata: ObjectMeta;
}

/** A kind and its place in the API. `T` only types the results. */
export interface Resource<T extends KubeObject = KubeObject> {
  readonly apiVersion: string;
  readonly kind: string;
  readonly plural: string;
  readonly _type?: T;
}

export interface Key {
  readonly name: string;
  readonly namespace?: string;
}

export interface Selection {
  readonly namespace?: string;
  readonly labelSelector?: string;
  readonly fieldSelector?: string;
}

/** An object to write. The client fills in `apiVersion` and `kind`. */
export type Draft<T extends KubeObject> = Partial<T> & { metadata: ObjectMeta };

/** A live copy of some objects, with only the fields that `cachedFields` keeps. It recovers from any failed watch. */
export interface Cache<T extends KubeObject> {
  /** Resolves after the first complete list. */
  readonly synced: Promise<void>;
  get(key: Key): T | undefined;
  list(): T[];
  /** `next` is undefined on deletion, `previous` on creation. Returns a function that unsubscribes. */
  onChange(listener: (next: T | undefined, previous: T | undefined) => void): () => void;
  /** Stops the watch for everyone who shares it. */
  stop(): void;
}

export interface Kube {
  /** Undefined if there is no such object. */
  get<T extends KubeObject>(resource: Resource<T>, key: Key): Promise<T | undefined>;
  list<T extends KubeObject>(resource: Resource<T>, selection?: Selection): Promise<T[]>;
  create<T extends KubeObject>(resource: Resource<T>, object: Draft<T>): Promise<T>;
  /** Server-side apply, forced unless `force` is false. */
  apply<T extends KubeObject>(
    resource: Resource<T>,
    object: Draft<T>,
    options: { fieldManager: string; force?: boolean; subresource?: "status"; dryRun?: boolean },
  ): Promise<T>;
  /** A JSON merge patch. Put `metadata.resourceVersion` in it to make it conditional. */
  patch<T extends KubeObject>(
    resource: Resource<T>,
    key: Key,
    patch: object,
    options?: { fieldManager?: string; subresource?: "status" },
  ): Promise<T>;
  /** Succeeds also if the object is already gone. */
  delete(
    resource: Resource,
    key: Key,
    options?: { gracePeriodSeconds?: number; propagationPolicy?: "Foreground" | "Background"; uid?: string },
  ): Promise<void>;
  /** The same resource and selection share one cache. A listener hears only of changes after it was added. */
  watch<T extends KubeObject>(resource: Resource<T>, selection?: Selection): Cache<T>;
  /** For what is not an object, such as `/version` or an eviction. */
  request(method: "GET" | "POST", path: string, body?: object): Promise<unknown>;
}

/** An error status from the API server. */
export class KubeError extends Error {
  constructor(
    readonly code: number,
    readonly reason: string,
    message: string,
  ) {
    super(message);
    this.name = "KubeError";
  }
}

export const hasCode = (error: unknown, ...codes: number[]): error is KubeError =>
  error instanceof KubeError && codes.includes(error.code);

/** For `catch`: turns "not found" into undefined, and throws any other error again. */
export function ignoreNotFound(error: unknown): undefined {
  if (!hasCode(error, 404)) throw error;
  return undefined;
}
