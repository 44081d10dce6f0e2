import { createInterface } from "node:readline";
import { setTimeout as sleep } from "node:timers/promises";
import { hasCode, KubeError, type Cache, type KubeObject } from "./client.ts";
import { Store } from "./store.ts";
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

function slim<T extends KubeObject>(object: T): T {
  const { managedFields, ...metadata } = object.metadata;
  return { ...object, metadata };
}

/** Lists, then watches from there, and starts over after any failure. */
export class Watch<T extends KubeObject> extends Store<T> implements Cache<T> {
  readonly synced: Promise<void>;
  readonly #stopping = new AbortController();

  constructor(private readonly source: WatchSource<T>) {
    super((error) => source.onError(error));
    this.synced = new Promise((resolve) => void this.#run(resolve));
  }

  stop(): void {
    this.#stopping.abort();
  }

  async #run(markSynced: () => void): Promise<void> {
    const { signal } = this.#stopping;
    const { timing } = this.source;
    let retryMs = timing.firstRetryMs;
    let lastFailure: string | undefined;
    while (!signal.aborted) {
      try {
        const listing = await this.source.list(signal);
        this.replace(listing.items.map(slim));
        markSynced();
        for (let version = listing.resourceVersion; ;) {
          // The pause keeps a server that ends every watch at once from making us spin.
          [version] = await Promise.all([this.#follow(version), sleep(timing.firstRetryMs)]);
          retryMs = timing.firstRetryMs;
          lastFailure = undefined;
        }
      } catch (error) {
        if (signal.aborted) return;
        // A kind without a CRD has no objects yet. Those we know stay: a 404 is no proof that they went.
        if (hasCode(error, 404)) markSynced();
        if (!hasCode(error, 410) && String(error) !== lastFailure) this.source.onError(error);
        lastFailure = String(error);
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
    const lines = createInterface({ input: response });
    // Once the loop below has ended, nothing else listens, and an unheard error would end the process.
    lines.on("error", () => undefined);
    try {
      for await (const line of lines) {
        const event = JSON.parse(line) as WatchEvent<T>;
        if (event.type === "ERROR") {
          const { code = 500, reason = "", message = "the watch failed" } = event.object;
          throw new KubeError(code, reason, message);
        }
        if (event.type === "DELETED") this.remove(event.object.metadata);
        else if (event.type !== "BOOKMARK") this.put(slim(event.object));
        resourceVersion = event.object.metadata.resourceVersion ?? resourceVersion;
      }
      return resourceVersion;
    } finally {
      response.destroy();
    }
  }
}
