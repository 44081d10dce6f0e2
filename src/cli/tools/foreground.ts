/** Runs the user's command as if the shell had: with the terminal, each signal once, and its exit status. */
import { spawn } from "node:child_process";
import { isatty } from "node:tty";
import { Fault } from "../../api/fault.ts";
import { handleSignals, statusAfter } from "../signals.ts";

const SIGNALS = ["SIGINT", "SIGQUIT", "SIGTERM", "SIGHUP", "SIGUSR1", "SIGUSR2"] as const;
const FROM_THE_KEYBOARD: readonly string[] = ["SIGINT", "SIGQUIT"];

/** Gives the status as a shell would: 128 more than the number of a signal that ended it. */
export function runProcess([program = "", ...args]: readonly string[], env: NodeJS.ProcessEnv): Promise<number> {
  // On a terminal it shares our process group, and so gets the keyboard's signals itself. Elsewhere it gets only ours.
  const isOnTerminal = [0, 1, 2].some((descriptor) => isatty(descriptor));
  const child = spawn(program, args, { env, stdio: "inherit", detached: !isOnTerminal });
  handleSignals(SIGNALS, (signal) => {
    if (child.pid === undefined || (child.exitCode ?? child.signalCode) !== null) return;
    if (!isOnTerminal) process.kill(-child.pid, signal);
    else if (!FROM_THE_KEYBOARD.includes(signal)) child.kill(signal);
  });
  return new Promise((resolve, reject) => {
    child.on("exit", (code, signal) => resolve(code ?? statusAfter(signal ?? "SIGKILL")));
    child.on("error", (cause: NodeJS.ErrnoException) => {
      const problem = `Cannot run ${program} (${cause.code === "ENOENT" ? "it is not on PATH" : cause.message})`;
      reject(new Fault({ reason: "ToolMissing", problem, remedy: "check its name, and that it is installed", cause }));
    });
  });
}
