import { setMaxListeners } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import { execa, type Options } from "execa";

/** A failure whose message says all that the user needs. */
export class LabError extends Error {}

/** Aborted on Ctrl-C: running commands end, and no new one starts. */
export const interruption = new AbortController();
setMaxListeners(0, interruption.signal);

export type RunOptions = Pick<
  Options,
  "input" | "env" | "extendEnv" | "cwd" | "timeout" | "reject" | "stdio" | "buffer" | "cancelSignal"
>;

export function run([program, ...args]: string[], options: RunOptions = {}) {
  interruption.signal.throwIfAborted();
  const stdin = options.input === undefined && options.stdio === undefined ? { stdin: "ignore" as const } : {};
  const cancelSignal = AbortSignal.any([interruption.signal, options.cancelSignal ?? interruption.signal]);
  return execa(program!, args, { ...stdin, ...options, cancelSignal }) as ReturnType<
    typeof execa<{ encoding: "utf8" }>
  >;
}

/** Repeats `check` until it neither throws nor returns false, and gives its result. */
export async function eventually<T>(what: string, check: () => Promise<T | false>, timeoutMs = 180_000): Promise<T> {
  const deadline = Date.now() + timeoutMs;
  for (let pauseMs = 50; ; pauseMs = Math.min(pauseMs * 2, 500)) {
    const started = Date.now();
    let lastFailure = "";
    try {
      const result = await check();
      if (result !== false) return result;
    } catch (error) {
      lastFailure = `\n${(error as Error).message}`;
    }
    if (Date.now() > deadline) throw new LabError(`Gave up after ${timeoutMs / 1000} s on: ${what}${lastFailure}`);
    // A costly check must not starve what it is waiting for.
    await sleep(Math.max(pauseMs, Math.min(3 * (Date.now() - started), 3000)), undefined, {
      signal: interruption.signal,
    });
  }
}

/** Like `Promise.all`, but a failure waits for the rest, so that cleaning up never races with them. */
export async function together<T extends readonly unknown[] | []>(work: T) {
  await Promise.allSettled(work);
  return Promise.all(work);
}

export function once<T>(make: () => T): () => T {
  let made: T | undefined;
  return () => (made ??= make());
}

/** Shows a slow step on standard error, when it starts and when it ends. */
export async function step<T>(title: string, work: () => Promise<T>): Promise<T> {
  const started = Date.now();
  console.error(`  … ${title}`);
  const result = await work();
  console.error(`  ✓ ${title} (${Math.round((Date.now() - started) / 1000)} s)`);
  return result;
}
