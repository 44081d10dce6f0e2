import { setTimeout as sleep } from "node:timers/promises";

const FIRST_BACKOFF_MS = 1000;
const SHORTEST_DELAY_MS = 50;
/** Node.js fires a timer at once if its delay is longer than this. */
const LONGEST_DELAY_MS = 2 ** 31 - 1;
/** As in Crossplane, a burst may use up ten seconds of the rate. */
const BURST_MS = 10_000;

/** When to work on a key again: after so many milliseconds, after a delay that grows, or only when asked. */
export type Next = number | "backoff" | "idle";

export interface SchedulerOptions {
  readonly signal: AbortSignal;
  /** A failure is retried with backoff. */
  readonly onError: (error: unknown, key: string) => void;
  readonly startsPerSecond?: number;
  readonly maxBackoffMs?: number;
}

interface Entry {
  running?: Promise<void>;
  askedAgain: boolean;
  backoffMs: number;
  timer?: NodeJS.Timeout;
}

/** A work queue that never runs one key twice at once. It has no pool of workers, so a hung key blocks no other. */
export class Scheduler {
  readonly #entries = new Map<string, Entry>();
  #rateUsedUntil = 0;

  constructor(
    private readonly work: (key: string) => Promise<Next>,
    private readonly options: SchedulerOptions,
  ) {
    options.signal.addEventListener("abort", () => this.#entries.forEach(({ timer }) => clearTimeout(timer)));
  }

  /** Works on the key now, or as soon as its current run ends. */
  request(key: string): void {
    if (this.options.signal.aborted) return;
    const entry = this.#entries.get(key) ?? { askedAgain: false, backoffMs: FIRST_BACKOFF_MS };
    this.#entries.set(key, entry);
    clearTimeout(entry.timer);
    if (entry.running) entry.askedAgain = true;
    else entry.running = this.#run(key, entry);
  }

  /** Resolves when every current run has ended. */
  async settled(): Promise<void> {
    await Promise.all([...this.#entries.values()].flatMap(({ running }) => running ?? []));
  }

  async #run(key: string, entry: Entry): Promise<void> {
    const { signal, onError, maxBackoffMs = 30_000 } = this.options;
    let next: Next = "backoff";
    try {
      await this.#awaitRateLimit();
      entry.askedAgain = false;
      next = await this.work(key);
    } catch (error) {
      if (!signal.aborted) onError(error, key);
    }
    entry.running = undefined;
    const delayMs = next === "backoff" ? Math.min(entry.backoffMs, maxBackoffMs) : next;
    entry.backoffMs = next === "backoff" ? entry.backoffMs * 2 : FIRST_BACKOFF_MS;

    if (entry.askedAgain) this.request(key);
    else if (delayMs === "idle" || signal.aborted) this.#entries.delete(key);
    else {
      const boundedMs = Math.min(Math.max(delayMs, SHORTEST_DELAY_MS), LONGEST_DELAY_MS);
      entry.timer = setTimeout(() => this.request(key), boundedMs);
    }
  }

  async #awaitRateLimit(): Promise<void> {
    const { signal, startsPerSecond = Infinity } = this.options;
    const now = performance.now();
    this.#rateUsedUntil = Math.max(this.#rateUsedUntil, now) + 1000 / startsPerSecond;
    const waitMs = this.#rateUsedUntil - now - BURST_MS;
    if (waitMs > 0) await sleep(waitMs, undefined, { signal });
  }
}
