import { setTimeout as sleep } from "node:timers/promises";

export interface WaitOptions {
  readonly intervalMs: number;
  /** By default there is no limit. */
  readonly timeoutMs?: number;
  /** Ends the wait by throwing. */
  readonly signal?: AbortSignal;
  /** Measures the timeout. The provider passes one that stands still while the laptop sleeps. */
  readonly clock?: { now(): number };
}

/** Calls `check` at once and then at each interval. Returns its first truthy result, or undefined when time is up. */
export async function waitFor<T>(
  check: () => T | false | undefined | Promise<T | false | undefined>,
  { intervalMs, timeoutMs = Infinity, signal, clock = performance }: WaitOptions,
): Promise<T | undefined> {
  const deadline = clock.now() + timeoutMs;
  for (;;) {
    const result = await check();
    if (result) return result;
    if (clock.now() >= deadline) return undefined;
    await sleep(intervalMs, undefined, { signal });
  }
}
