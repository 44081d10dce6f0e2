import { setTimeout as sleep } from "node:timers/promises";
import { messageOf } from "../api/fault.ts";
import { linesOf } from "../async/lines.ts";
import { hasCode, KubeError, type Cache, type KubeObject } from "./client.ts";
import { cachedFields, Store } from "./store.ts";
import type { ApiStatus, Call, Transport } from "./transport.ts";

export interface WatchTiming {
  /** The server is asked to end each watch after this long. */
  readonly renewSeconds: number;
  /** A watch that outlives its end by this much has stalled. */
  readonly graceMs: number;
  readonly firstRetryMs: number;
  readonly lastRetryMs: number;
}

export const WATCH_TIMING: WatchTiming = { renewSeconds: 30, graceMs: 10_000, firstRetryMs: 200, lastRetryMs: 3000 };

export interface Listing<T> {
  readonly items: T[];
  readonly resourceVersion: string;
}

export interface WatchSource<T> {
  readonly transport: Transport;
  readonly collection: Pick<Call, "path" | "query">;
  readonly timing: WatchTiming;
  list(signal: AbortSignal): Promise<Listing<T>>;
  onError(error: unknown): void;
}

type WatchEvent<T> =
  { type: "ADDED" | "MODIFIED" | "DELETED" | "BOOKMARK"; object: T } | { type: "ERROR"; object: ApiStatus };

/** Lists, then watches from there, and starts over after any failure. */
export class Watch<T extends KubeObject> extends Store<T> implements Cache<T> {
  readonly synced: Promise<void>;
  readonly #stopping = new AbortController();
  #currentAt = performance.now();
  #failure?: string;

  constructor(private readonly source: WatchSource<T>) {
    super((error) => source.onError(error));
    this.synced = new Promise((resolve) => void this.#run(resolve));
  }

  stop(): void {
    this.#stopping.abort();
  }

  get stopped(): boolean {
    return this.#stopping.signal.aborted;
  }

  /** Why the cache is out of date, if neither a list nor a watch has ended well in the time that one watch takes. */
  get staleBecause(): string | undefined {
    const { renewSeconds, graceMs } = this.source.timing;
    const stale = !this.stopped && performance.now() - this.#currentAt > renewSeconds * 1000 + graceMs;
    return stale ? (this.#failure ?? "no answer") : undefined;
  }

  async #run(markSynced: () => void): Promise<void> {
    const { signal } = this.#stopping;
    const { timing } = this.source;
    let retryMs = timing.firstRetryMs;
    while (!signal.aborted) {
      try {
        const listing = await this.source.list(signal);
        this.replace(listing.items.map(cachedFields));
        markSynced();
        for (let version = listing.resourceVersion; ;) {
          this.#currentAt = performance.now();
          // The pause keeps a server that ends every watch at once from making us spin.
          [version] = await Promise.all([this.#follow(version), sleep(timing.firstRetryMs)]);
          retryMs = timing.firstRetryMs;
          this.#failure = undefined;
        }
      } catch (error) {
        if (signal.aborted) return;
        // A kind whose CRD is missing counts as synced. Cached objects stay, because a 404 does not prove them gone.
        if (hasCode(error, 404)) {
          this.#currentAt = performance.now();
          markSynced();
        }
        if (!hasCode(error, 410) && messageOf(error) !== this.#failure) this.source.onError(error);
        this.#failure = messageOf(error);
      }
      await sleep(retryMs * (0.5 + Math.random() / 2), undefined, { signal }).catch(() => undefined);
      retryMs = Math.min(retryMs * 2, timing.lastRetryMs);
    }
  }

  /** Follows one watch to its end, and returns the version to go on from. */
  async #follow(resourceVersion: string): Promise<string> {
    const { transport, collection, timing } = this.source;
    const response = await transport.open({
      method: "GET",
      path: collection.path,
      query: {
        ...collection.query,
        watch: true,
        allowWatchBookmarks: true,
        resourceVersion,
        timeoutSeconds: timing.renewSeconds,
      },
      timeoutMs: timing.renewSeconds * 1000 + timing.graceMs,
      signal: this.#stopping.signal,
    });
    try {
      for await (const line of linesOf(response)) {
        const event = JSON.parse(line) as WatchEvent<T>;
        if (event.type === "ERROR") {
          const { code = 500, reason = "", message = "the watch failed" } = event.object;
          throw new KubeError(code, reason, message);
        }
        if (event.type === "DELETED") this.remove(event.object.metadata);
        else if (event.type !== "BOOKMARK") this.put(cachedFields(event.object));
        resourceVersion = event.object.metadata.resourceVersion ?? resourceVersion;
      }
      return resourceVersion;
    } finally {
      response.destroy();
    }
  }
}
