// An in-memory stand-in for the API server. It keeps versions, generations, finalizers, selectors, merge patches and
// field ownership (with every list atomic). It validates nothing and collects no garbage.
import { randomUUID } from "node:crypto";
import { isDeepStrictEqual } from "node:util";
import { KubeError } from "../../../src/kube/client.ts";
import type { Cache, Draft, Key, Kube, KubeObject, Resource, Selection } from "../../../src/kube/client.ts";
import { cachedFields, keyText, Store } from "../../../src/kube/store.ts";
import { applyFields, mergePatch, recordUpdate, valueAt } from "./fields.ts";

export interface Call {
  verb: "get" | "list" | "create" | "apply" | "patch" | "delete" | "request";
  kind: string;
  name: string;
  subresource?: string;
  body?: unknown;
}

const plain = <T>(value: T): T => JSON.parse(JSON.stringify(value));
const idOf = (resource: Resource, key: Key) => `${resource.kind} ${keyText(key)}`;

function matches(object: KubeObject, { namespace, labelSelector, fieldSelector }: Selection = {}) {
  const holds = (selector: string | undefined, read: (key: string) => unknown) =>
    (selector?.split(",") ?? []).every((term) => {
      const [, not, key, operator, value] = /^(!?)([^!=]+)(!=|==?)?(.*)$/.exec(term)!;
      if (!operator) return (read(key!) === undefined) === Boolean(not);
      return (String(read(key!) ?? "") === value) === (operator !== "!=");
    });
  return (
    (!namespace || object.metadata.namespace === namespace) &&
    holds(labelSelector, (key) => object.metadata.labels?.[key]) &&
    holds(fieldSelector, (key) => valueAt(object, key.split(".")))
  );
}

export class MemoryKube implements Kube {
  /** Every write made through the `Kube` interface, in order. */
  readonly writes: Call[] = [];
  /** Runs before each call. Throw to fail it, or wait to delay it. */
  intercept: (call: Call) => unknown = () => undefined;
  /** Answers `request`. */
  respond: (method: string, path: string, body?: object) => unknown = (_method, path) => {
    throw new KubeError(404, "NotFound", `nothing at ${path}`);
  };

  readonly #objects = new Map<string, KubeObject>();
  readonly #watchers = new Set<(object: KubeObject, gone: boolean) => void>();
  readonly #caches = new Map<string, unknown>();
  #version = 0;

  /** Creates or replaces an object, status included, without counting as a write. */
  put<T extends KubeObject>(resource: Resource<T>, object: Draft<T>): T {
    return this.#save(resource, plain(object) as T);
  }

  /** Merge-patches an object, status included, without counting as a write. */
  edit<T extends KubeObject>(resource: Resource<T>, key: Key, patch: object, fieldManager = "test"): T {
    const before = this.#existing(resource, key);
    return this.#save(resource, recordUpdate(before, mergePatch(before, plain(patch)) as T, fieldManager));
  }

  peek<T extends KubeObject>(resource: Resource<T>, key: Key): T | undefined {
    return structuredClone(this.#objects.get(idOf(resource, key))) as T | undefined;
  }

  all<T extends KubeObject>(resource: Resource<T>, selection?: Selection): T[] {
    const found = [...this.#objects.values()].filter((item) => item.kind === resource.kind && matches(item, selection));
    return structuredClone(found) as T[];
  }

  async get<T extends KubeObject>(resource: Resource<T>, key: Key) {
    await this.intercept({ verb: "get", kind: resource.kind, name: key.name });
    return this.peek(resource, key);
  }

  async list<T extends KubeObject>(resource: Resource<T>, selection?: Selection) {
    await this.intercept({ verb: "list", kind: resource.kind, name: "" });
    return this.all(resource, selection);
  }

  async create<T extends KubeObject>(resource: Resource<T>, object: Draft<T>) {
    await this.#write({ verb: "create", kind: resource.kind, name: object.metadata.name, body: object });
    if (this.peek(resource, object.metadata)) throw new KubeError(409, "AlreadyExists", "already exists");
    return this.put(resource, object);
  }

  async apply<T extends KubeObject>(resource: Resource<T>, object: Draft<T>, options: Parameters<Kube["apply"]>[2]) {
    const { fieldManager, force = true, subresource, dryRun } = options;
    const call: Call = { verb: "apply", kind: resource.kind, name: object.metadata.name, subresource, body: object };
    await (dryRun ? this.intercept(call) : this.#write(call));
    const before = this.peek(resource, object.metadata);
    checkVersion(before, object);
    const { name, namespace } = object.metadata;
    const next = applyFields(before ?? { metadata: { name, namespace } }, plain(object), fieldManager, force) as T;
    return dryRun ? next : this.#save(resource, next);
  }

  async patch<T extends KubeObject>(
    resource: Resource<T>,
    key: Key,
    patch: object,
    options: Parameters<Kube["patch"]>[3] = {},
  ) {
    const { subresource, fieldManager = "crossplane-devenv" } = options;
    await this.#write({ verb: "patch", kind: resource.kind, name: key.name, subresource, body: patch });
    checkVersion(this.#existing(resource, key), patch);
    const { status, ...rest } = patch as { status?: unknown };
    return this.edit(resource, key, subresource ? { status } : rest, fieldManager);
  }

  async delete(resource: Resource, key: Key, options: Parameters<Kube["delete"]>[2] = {}) {
    await this.#write({ verb: "delete", kind: resource.kind, name: key.name, body: options });
    const object = this.peek(resource, key);
    if (!object || (options.uid && options.uid !== object.metadata.uid)) return;
    object.metadata.deletionTimestamp ??= new Date().toISOString();
    this.#save(resource, object);
  }

  watch<T extends KubeObject>(resource: Resource<T>, selection?: Selection): Cache<T> {
    const id = JSON.stringify([
      resource.kind,
      selection?.namespace,
      selection?.labelSelector,
      selection?.fieldSelector,
    ]);
    if (this.#caches.has(id)) return this.#caches.get(id) as Cache<T>;
    const store = new Store<T>((error) => {
      throw error;
    });
    // As with a real watch, the list and every change arrive after the call that caused them has returned.
    const later = (deliver: () => void) => new Promise(setImmediate).then(deliver);
    const watcher = (object: KubeObject, gone: boolean) => {
      if (object.kind !== resource.kind) return;
      const copy = structuredClone(object) as T;
      void later(() =>
        gone || !matches(copy, selection) ? store.remove(copy.metadata) : store.put(cachedFields(copy)),
      );
    };
    const listed = this.all(resource, selection).map(cachedFields);
    this.#watchers.add(watcher);
    const cache = Object.assign(store, {
      synced: later(() => store.replace(listed)),
      stop: () => void (this.#watchers.delete(watcher) && this.#caches.get(id) === cache && this.#caches.delete(id)),
    });
    this.#caches.set(id, cache);
    return cache;
  }

  /** As for a new process: later watches list afresh, and share nothing with earlier ones. */
  unshareWatches() {
    this.#caches.clear();
  }

  async request(method: "GET" | "POST", path: string, body?: object) {
    const call: Call = { verb: "request", kind: method, name: path, body };
    await (method === "GET" ? this.intercept(call) : this.#write(call));
    return this.respond(method, path, body);
  }

  async #write(call: Call) {
    await this.intercept(call);
    this.writes.push(plain(call));
  }

  #existing<T extends KubeObject>(resource: Resource<T>, key: Key) {
    const object = this.peek(resource, key);
    if (!object) throw new KubeError(404, "NotFound", `${idOf(resource, key)} not found`);
    return object;
  }

  #save<T extends KubeObject>(resource: Resource<T>, draft: T): T {
    const id = idOf(resource, draft.metadata);
    const before = this.#objects.get(id);
    const { stringData, ...object } = {
      ...draft,
      apiVersion: resource.apiVersion,
      kind: resource.kind,
    } as KubeObject & {
      stringData?: Record<string, string>;
      data?: object;
    };
    for (const [key, value] of Object.entries(stringData ?? {})) {
      object.data = { ...object.data, [key]: Buffer.from(value).toString("base64") };
    }
    const bumped = [["spec"], ["metadata", "deletionTimestamp"]].some(
      (path) => !isDeepStrictEqual(valueAt(before, path), valueAt(object, path)),
    );
    object.metadata = plain({
      uid: before?.metadata.uid ?? randomUUID(),
      creationTimestamp: before?.metadata.creationTimestamp ?? new Date().toISOString(),
      ...object.metadata,
      generation: before ? before.metadata.generation! + Number(bumped) : 1,
      resourceVersion: before?.metadata.resourceVersion,
    });
    if (!isDeepStrictEqual(before, object)) {
      object.metadata.resourceVersion = String(++this.#version);
      const gone = Boolean(object.metadata.deletionTimestamp) && !object.metadata.finalizers?.length;
      if (gone) this.#objects.delete(id);
      else this.#objects.set(id, object);
      for (const watcher of this.#watchers) watcher(object, gone);
    }
    return structuredClone(object) as T;
  }
}

function checkVersion(current: KubeObject | undefined, sent: object) {
  for (const field of ["resourceVersion", "uid"] as const) {
    const expected = valueAt(sent, ["metadata", field]);
    if (expected && expected !== current?.metadata[field])
      throw new KubeError(409, "Conflict", "the object has been modified");
  }
}
