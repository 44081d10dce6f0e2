/**
 * What a signal does to this program. Each has one listener, which stays: Node drops a signal that is on its way
 * when its last listener is removed, as execa's is whenever a child ends.
 */
import { constants } from "node:os";

type Handler = (signal: NodeJS.Signals) => void;

const ENDING: readonly NodeJS.Signals[] = ["SIGINT", "SIGTERM", "SIGHUP"];

/** How long a command that has been interrupted may take to clean up. */
const CLEAN_UP_MS = 6000;

const handlers = new Map<NodeJS.Signals, Handler>();
const dispatch: Handler = (signal) => handlers.get(signal)?.(signal);

/** Replaces what these signals do. */
export function handleSignals(signals: readonly NodeJS.Signals[], handler: Handler): void {
  for (const signal of signals) {
    const isNew = !handlers.has(signal);
    handlers.set(signal, handler);
    if (isNew) process.prependListener(signal, dispatch);
  }
}

/** The exit status that a shell gives a command which this signal ended. */
export const statusAfter = (signal: NodeJS.Signals): number => 128 + constants.signals[signal];

/** If a child runs, execa's listener comes next, and ends that too. */
const die: Handler = (signal) => process.off(signal, dispatch).kill(process.pid, signal);

/** Ctrl-C or a signal to end kills the program. Listeners wait for busy code, so ours comes only when execa's does. */
export function dieWhenInterrupted(): void {
  process.on("newListener", (event: NodeJS.Signals) => {
    if (ENDING.includes(event) && !handlers.has(event)) handleSignals([event], die);
  });
}

const exit: Handler = (signal) => process.exit(statusAfter(signal));

/** Ctrl-C or a signal to end makes the program exit, so that the listeners of `exit` run. */
export const exitWhenInterrupted = (): void => handleSignals(ENDING, exit);

/** Aborts on Ctrl-C or a signal to end, so that the command can clean up. A second one ends it at once. */
export function untilInterrupted(): AbortSignal {
  const stop = new AbortController();
  handleSignals(ENDING, (signal) => {
    handleSignals([signal], exit);
    stop.abort();
    setTimeout(exit, CLEAN_UP_MS, signal).unref();
  });
  return stop.signal;
}
