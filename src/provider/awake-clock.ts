const TICK_MS = 5000;
/** A gap this long between ticks means that the machine slept. One that is merely busy is never this late. */
const SLEEP_MS = 15_000;

export interface Clock {
  /** Milliseconds spent awake since the provider started. */
  now(): number;
  /** Returns a function that unsubscribes. */
  onWake(listener: () => void): () => void;
}

/** Time that stands still while the laptop sleeps, so that sleeping expires no timer. */
export class AwakeClock implements Clock {
  readonly #listeners = new Set<() => void>();
  #awakeMs = 0;
  // The monotonic clock jumps in a paused virtual machine and stops in a suspended one. The wall clock shows both.
  #lastTick = Date.now();

  constructor(signal: AbortSignal) {
    const ticker = setInterval(() => this.now(), TICK_MS).unref();
    signal.addEventListener("abort", () => clearInterval(ticker));
  }

  now(): number {
    const elapsed = Date.now() - this.#lastTick;
    this.#lastTick += elapsed;
    if (elapsed < SLEEP_MS) this.#awakeMs += Math.max(elapsed, 0);
    else for (const listener of this.#listeners) listener();
    return this.#awakeMs;
  }

  onWake(listener: () => void): () => void {
    this.#listeners.add(listener);
    return () => this.#listeners.delete(listener);
  }
}
