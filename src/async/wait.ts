export interface WaitOptions {
  readonly intervalMs: number;
  /** By default there is no limit. */
  readonly timeoutMs?: number;
  /** Ends the wait by throwing. */
  readonly signal?: AbortSignal;
  /** Measures the timeout. The provider passes one that stands still while the laptop sleeps. */
  readonly clock?: { now(): number };
  /** Subscribes to events that end an interval early, and returns a function that unsubscribes. */
  readonly wakeOn?: (wake: () => void) => () => void;
}

async function pause({ intervalMs, signal, wakeOn }: WaitOptions): Promise<void> {
  signal?.throwIfAborted();
  await new Promise<void>((resolve) => {
    const wake = (): void => {
      clearTimeout(timer);
      unsubscribe?.();
      signal?.removeEventListener("abort", wake);
      resolve();
    };
    const timer = setTimeout(wake, intervalMs);
    const unsubscribe = wakeOn?.(wake);
    signal?.addEventListener("abort", wake);
  });
  signal?.throwIfAborted();
}

/** Calls `check` at once and then at each interval. Returns its first truthy result, or undefined when time is up. */
export async function waitFor<T>(
  check: () => T | false | undefined | Promise<T | false | undefined>,
  options: WaitOptions,
): Promise<T | undefined> {
  const { timeoutMs = Infinity, clock = performance } = options;
  const deadline = clock.now() + timeoutMs;
  for (;;) {
    const result = await check();
    if (result) return result;
    if (clock.now() >= deadline) return undefined;
    await pause(options);
  }
}
