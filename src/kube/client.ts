/** The one door to the Kubernetes API. Objects are plain JSON on both sides. */

export interface OwnerReference {
  apiVersion: string;
  kind: string;
  name: string;
  uid: string;
  controller?: boolean;
  blockOwnerDeletion?: boolean;
}

export interface ObjectMeta {
  name: string;
  namespace?: string;
  uid?: string;
  resourceVersion?: string;
  generation?: number;
  creationTimestamp?: string;
  deletionTimestamp?: string;
  labels?: Record<string, string>;
  annotations?: Record<string, string>;
  finalizers?: string[];
  ownerReferences?: OwnerReference[];
  managedFields?: { manager?: string; operation?: string; subresource?: string; fieldsV1?: Record<string, unknown> }[];
}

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

/**
 * A live copy of some objects, without their `managedFields`, which are often half their size. It lists again whenever
 * its watch breaks, until stopped.
 */
export interface Cache<T extends KubeObject> {
  /** Resolves after the first complete list. */
  readonly synced: Promise<void>;
  get(key: Key): T | undefined;
  list(): T[];
  /** `next` is undefined on deletion, `previous` on creation. Returns a function that unsubscribes. */
  onChange(listener: (next: T | undefined, previous: T | undefined) => void): () => void;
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
  /** Already gone counts as success. */
  delete(
    resource: Resource,
    key: Key,
    options?: { gracePeriodSeconds?: number; propagationPolicy?: "Foreground" | "Background"; uid?: string },
  ): Promise<void>;
  watch<T extends KubeObject>(resource: Resource<T>, selection?: Selection): Cache<T>;
  /** For what is not an object, such as `/version` or an eviction. */
  request(method: "GET" | "POST", path: string, body?: object): Promise<unknown>;
}

/** The API server's refusal. */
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
