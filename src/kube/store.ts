import type { Key, KubeObject } from "./client.ts";
import type { Deployment, Node, Pod } from "./resources.ts";

type Listener<T> = (next: T | undefined, previous: T | undefined) => void;

/** `namespace/name`, or the bare name at cluster scope. */
export const keyText = ({ namespace, name }: Key): string => (namespace ? `${namespace}/${name}` : name);

export function keyFromText(text: string): Key {
  const [name = "", namespace] = text.split("/").reverse();
  return { namespace, name };
}

/** For kinds that are large or many, the only fields that are cached. Code that needs another must add it here. */
const CACHED_FIELDS: Readonly<Record<string, (object: never) => object>> = {
  Deployment: ({ metadata: { annotations, ...metadata }, spec }: Deployment) => ({
    metadata,
    spec: { template: { metadata: { labels: spec?.template?.metadata?.labels } } },
  }),
  Node: ({ spec, status }: Node) => ({
    spec,
    status: status && { addresses: status.addresses, conditions: status.conditions, nodeInfo: status.nodeInfo },
  }),
  Pod: ({ spec, status }: Pod) => ({
    spec: { nodeName: spec?.nodeName },
    status: { initContainerStatuses: status?.initContainerStatuses, containerStatuses: status?.containerStatuses },
  }),
  XDevEnvironment: ({ spec, status }: { spec?: { claimRef?: Key }; status?: object }) => ({
    spec: { claimRef: spec?.claimRef },
    status,
  }),
};

/** What a cache keeps of an object. No kind keeps its `managedFields`, which are often half its size. */
export function cachedFields<T extends KubeObject>(object: T): T {
  const { managedFields, ...metadata } = object.metadata;
  const { apiVersion, kind } = object;
  const whole = { ...object, metadata };
  return { apiVersion, kind, metadata, ...(CACHED_FIELDS[kind]?.(whole as never) ?? whole) } as T;
}

/** The objects behind a Cache. Listeners are called only when an object has really changed. */
export class Store<T extends KubeObject> {
  readonly #objects = new Map<string, T>();
  readonly #listeners = new Set<Listener<T>>();

  constructor(private readonly onListenerError: (error: unknown) => void) {}

  get(key: Key): T | undefined {
    return this.#objects.get(keyText(key));
  }

  list(): T[] {
    return [...this.#objects.values()];
  }

  onChange(listener: Listener<T>): () => void {
    this.#listeners.add(listener);
    return () => this.#listeners.delete(listener);
  }

  put(object: T): void {
    const previous = this.get(object.metadata);
    if (previous && previous.metadata.uid !== object.metadata.uid) {
      this.remove(previous.metadata);
      this.put(object);
    } else if (!previous || previous.metadata.resourceVersion !== object.metadata.resourceVersion) {
      this.#objects.set(keyText(object.metadata), object);
      this.#notify(object, previous);
    }
  }

  remove(key: Key): void {
    const previous = this.get(key);
    if (this.#objects.delete(keyText(key))) this.#notify(undefined, previous);
  }

  /** Replaces every object before calling any listener, so that none of them acts on half a list. */
  replace(objects: readonly T[]): void {
    const before = new Map(this.#objects);
    this.#objects.clear();
    for (const object of objects) this.#objects.set(keyText(object.metadata), object);
    for (const [key, previous] of before) {
      if (this.#objects.get(key)?.metadata.uid === previous.metadata.uid) continue;
      before.delete(key);
      this.#notify(undefined, previous);
    }
    for (const object of objects) {
      const previous = before.get(keyText(object.metadata));
      if (previous?.metadata.resourceVersion !== object.metadata.resourceVersion) this.#notify(object, previous);
    }
  }

  #notify(next: T | undefined, previous: T | undefined): void {
    for (const listener of this.#listeners) {
      try {
        listener(next, previous);
      } catch (error) {
        this.onListenerError(error);
      }
    }
  }
}
