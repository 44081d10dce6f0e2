import { execFile } from "node:child_process";
import { promisify } from "node:util";

/** Runs a local program, with no shell, and returns its output. An error's message has the command and its stderr. */
export async function run(program: string, args: readonly string[], input?: string): Promise<string> {
  const running = promisify(execFile)(program, args, { timeout: 30_000, env: { ...process.env, LC_ALL: "C" } });
  // A program that fails before reading is reported by its exit code.
  running.child.stdin?.on("error", () => undefined).end(input);
  return (await running).stdout;
}

export const runJson = async <T>(program: string, args: readonly string[]): Promise<T> =>
  JSON.parse(await run(program, args)) as T;

export const succeeds = (work: Promise<unknown>): Promise<boolean> =>
  work.then(
    () => true,
    () => false,
  );
