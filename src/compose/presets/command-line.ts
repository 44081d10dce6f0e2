// Reads and completes the command line that a workload gives to a preset's server.
import { posix } from "node:path";
import type { WorkloadSpec } from "../../api/workload.ts";

type CommandLine = Pick<WorkloadSpec, "command" | "args">;

const lineOf = ({ command = [], args = [] }: CommandLine): string[] => [...command, ...args];

const SHELL = /^\S*sh -\w*c$/;

/** Its words, or those of the script that it gives to a shell, without their quotes. */
export const wordsOf = (line: CommandLine): string[] =>
  lineOf(line)
    .slice(SHELL.test(lineOf(line).slice(0, 2).join(" ")) ? 2 : 0)
    .flatMap((argument) => argument.trim().split(/\s+/))
    .map((word) => word.replace(/^["']+|["']+$/g, ""));

/** The value that is last given to any of these flags, with one dash or two. Empty for a flag with no value. */
export function flagValue(words: readonly string[], ...names: readonly string[]): string | undefined {
  const values = words.flatMap((word, index) => {
    const [, name = "", joined] = /^--?([^=]+)(?:=(.*))?$/.exec(word) ?? [];
    const next = words[index + 1] ?? "";
    return names.includes(name) ? (joined ?? (next.startsWith("--") ? "" : next)) : [];
  });
  return values.at(-1);
}

/** Whether the arguments reach the server itself, and not a shell or some other program. */
export function startsServer(line: CommandLine, program: RegExp): boolean {
  const [first, second] = lineOf(line);
  const start = first?.endsWith("docker-entrypoint.sh") ? second : first;
  return start === undefined || /^-|\.conf$/.test(start) || program.test(posix.basename(start));
}

/** The flags of `defaults` that `line` does not give, with their values. `spellings` lists the names of one flag. */
export function missingFlags(defaults: CommandLine, line: CommandLine, spellings: readonly string[][] = []): string[] {
  const words = wordsOf(line);
  let missing = false;
  return (defaults.args ?? []).filter((argument) => {
    const name = /^--?([^=]+)/.exec(argument)?.[1];
    if (name !== undefined) {
      missing = flagValue(words, ...(spellings.find((names) => names.includes(name)) ?? [name])) === undefined;
    }
    return missing;
  });
}
