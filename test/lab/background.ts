import { eventually, type RunOptions } from "./process.ts";

type Exec = (command: string[], options?: RunOptions) => Promise<{ exitCode?: number }>;

/** Starts a command that runs until it is stopped. */
export function inBackground(exec: Exec, words: string[]) {
  let [output, seen, hasEnded] = ["", 0, false];
  const collect = () => new WritableStream({ write: (chunk) => void (output += Buffer.from(chunk)) });
  // In a process group of its own, whose number is its first line.
  const command = ["setsid", "sh", "-c", 'echo $$; exec "$@"', "sh", ...words];
  const child = exec(command, { reject: false, stdio: ["ignore", collect(), collect()] }).finally(
    () => (hasEnded = true),
  );
  const pid = async () => Number(await eventually("its number", async () => /^\d+(?=\n)/.exec(output)?.[0] ?? false));
  /** Signals it and its children, as a terminal does. */
  async function signal(name: NodeJS.Signals) {
    try {
      if (!hasEnded) process.kill(-(await pid()), name);
    } catch (error) {
      // It has ended by itself, and its output is still being read.
      if ((error as NodeJS.ErrnoException).code !== "ESRCH") throw error;
    }
  }
  return {
    pid,
    signal,
    output: () => output,
    /** Waits for a match that comes after the last one. */
    async says(pattern: RegExp, timeoutMs = 400_000) {
      const found = () => {
        const match = pattern.exec(output.slice(seen));
        if (match) return Promise.resolve(match);
        return hasEnded ? Promise.resolve(undefined) : Promise.reject(new Error(output));
      };
      const match = await eventually(`the command saying ${pattern}`, found, timeoutMs);
      if (!match) throw new Error(`The command ended before it said ${pattern}:\n${output}`);
      seen += match.index + match[0].length;
      return match;
    },
    async stop(name: NodeJS.Signals = "SIGINT") {
      await signal(name);
      return (await child).exitCode;
    },
  };
}
export type Background = ReturnType<typeof inBackground>;
