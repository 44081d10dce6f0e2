import type { Readable } from "node:stream";
import { hasCode, ignoreNotFound, KubeError } from "./client.ts";
import type { Cache, Draft, Key, Kube, KubeObject, Resource, Selection } from "./client.ts";
import { Transport, type Call, type Endpoint } from "./transport.ts";
import { Watch, WATCH_TIMING, type Listing, type WatchTiming } from "./watch.ts";

const PAGE_SIZE = 500;
const STREAM_MS = 7 * 24 * 3_600_000;

export interface WatchOptions {
  /** Called once for each new failure. The watch retries by itself. */
  readonly onWatchError?: (error: unknown, resource: Resource) => void;
  readonly watchTiming?: WatchTiming;
}

type Page<T> = { items: T[] | null; metadata: { resourceVersion: string; continue?: string } };

/** The client for a real API server. */
export class HttpKube implements Kube {
  readonly #transport: Transport;
  readonly #watches = new Map<string, Pick<Watch<KubeObject>, "stop" | "stopped" | "staleBecause">>();

  constructor(
    endpoint: Endpoint,
    private readonly options: WatchOptions = {},
  ) {
    this.#transport = new Transport(endpoint);
  }

  async get<T extends KubeObject>(resource: Resource<T>, key: Key): Promise<T | undefined> {
    return this.#transport.json<T>({ method: "GET", path: objectPath(resource, key) }).catch(ignoreNotFound);
  }

  async list<T extends KubeObject>(resource: Resource<T>, selection: Selection = {}): Promise<T[]> {
    return (await this.#list(resource, selection)).items;
  }

  async create<T extends KubeObject>(resource: Resource<T>, object: Draft<T>): Promise<T> {
    const path = collectionPath(resource, object.metadata.namespace);
    return this.#transport.json({ method: "POST", path, body: withKind(resource, object) });
  }

  async apply<T extends KubeObject>(
    resource: Resource<T>,
    object: Draft<T>,
    { fieldManager, force = true, subresource, dryRun }: Parameters<Kube["apply"]>[2],
  ): Promise<T> {
    return this.#transport.json({
      method: "PATCH",
      path: objectPath(resource, object.metadata, subresource),
      query: { fieldManager, force, dryRun: dryRun ? "All" : undefined },
      contentType: "application/apply-patch+yaml",
      body: withKind(resource, object),
    });
  }

  async patch<T extends KubeObject>(
    resource: Resource<T>,
    key: Key,
    patch: object,
    { fieldManager, subresource }: Parameters<Kube["patch"]>[3] = {},
  ): Promise<T> {
    return this.#transport.json({
      method: "PATCH",
      path: objectPath(resource, key, subresource),
      query: { fieldManager },
      contentType: "application/merge-patch+json",
      body: patch,
    });
  }

  async delete(resource: Resource, key: Key, { uid, ...options }: Parameters<Kube["delete"]>[2] = {}): Promise<void> {
    const body = { ...options, ...(uid && { preconditions: { uid } }) };
    await this.#transport.json({ method: "DELETE", path: objectPath(resource, key), body }).catch((error: unknown) => {
      // Another object under the same name means that ours is gone.
      const replaced = hasCode(error, 409) && error.message.includes("UID in");
      if (!replaced) ignoreNotFound(error);
    });
  }

  watch<T extends KubeObject>(resource: Resource<T>, selection: Selection = {}): Cache<T> {
    const { namespace, ...query } = selection;
    const path = collectionPath(resource, namespace);
    const { labelSelector: labels, fieldSelector: fields } = query;
    const id = `${path}${labels ? ` with labels ${labels}` : ""}${fields ? ` with fields ${fields}` : ""}`;
    const shared = this.#watches.get(id);
    if (shared && !shared.stopped) return shared as Watch<T>;
    const watch = new Watch<T>({
      transport: this.#transport,
      collection: { path, query },
      timing: this.options.watchTiming ?? WATCH_TIMING,
      list: (signal) => this.#list(resource, selection, signal),
      onError: (error) => this.options.onWatchError?.(error, resource),
    });
    this.#watches.set(id, watch);
    return watch;
  }

  /** The watches whose caches are out of date now, for the health check. */
  staleWatches(): { what: string; cause: string }[] {
    return [...this.#watches].flatMap(([id, { staleBecause: cause }]) =>
      cause ? { what: `The watch of ${id} is dead`, cause } : [],
    );
  }

  async request(method: "GET" | "POST", path: string, body?: object): Promise<unknown> {
    return this.#transport.json({ method, path, body });
  }

  /** A response that may last for days, such as a log that is followed. */
  stream(path: string, query: Call["query"]): Promise<Readable> {
    return this.#transport.open({ method: "GET", path, query, timeoutMs: STREAM_MS });
  }

  /** Stops every watch and drops the connections. */
  close(): void {
    for (const watch of this.#watches.values()) watch.stop();
    this.#transport.close();
  }

  async #list<T extends KubeObject>(
    resource: Resource<T>,
    { namespace, ...selectors }: Selection,
    signal?: AbortSignal,
  ): Promise<Listing<T>> {
    const path = collectionPath(resource, namespace);
    const items: T[] = [];
    for (let next: string | undefined; ;) {
      const query = { ...selectors, limit: PAGE_SIZE, continue: next };
      const page: Page<T> = await this.#transport.json({ method: "GET", path, query, signal });
      items.push(...(page.items ?? []).map((item) => withKind(resource, item)));
      next = page.metadata.continue;
      if (!next) return { items, resourceVersion: page.metadata.resourceVersion };
    }
  }
}

const withKind = <T extends object>({ apiVersion, kind }: Resource, object: T): T => ({ ...object, apiVersion, kind });

function collectionPath({ apiVersion, plural }: Resource, namespace: string | undefined): string {
  const root = apiVersion.includes("/") ? "/apis" : "/api";
  return `${root}/${apiVersion}${namespace ? `/namespaces/${segment(namespace)}` : ""}/${plural}`;
}

function objectPath(resource: Resource, { namespace, name }: Key, subresource?: string): string {
  return `${collectionPath(resource, namespace)}/${segment(name)}${subresource ? `/${subresource}` : ""}`;
}

/** Refuses names that would address something else: an empty name, for one, would delete the whole collection. */
function segment(name: string): string {
  if (/^\.{0,2}$|[/%]/.test(name)) throw new KubeError(400, "BadRequest", `"${name}" cannot name an object`);
  return encodeURIComponent(name);
}
