/** Reads the command line and the variables that a workload gives to a preset's server, as the kubelet expands them. */
import { posix } from "node:path";
import type { Container } from "../../api/container.ts";
import type { WorkloadSpec } from "../../api/workload.ts";

type CommandLine = Pick<WorkloadSpec, "command" | "args">;

const lineOf = ({ command = [], args = [] }: CommandLine): string[] => [...command, ...args];

const SHELL = /^\S*sh -\w*c$/;

/** The words of a command line, or of the script that it gives to a shell, without their quotes. */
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

export type Env = NonNullable<Container["env"]>;

/** Variables' values by name. One is left out if any part of its value comes from outside the spec. */
export type Values = ReadonlyMap<string, string>;

const REFERENCE = /\$\$|\$\(([^()]*)\)/g;

/** Linux starts no program with a longer variable. References to references could otherwise fill our memory. */
const MAX_VALUE_LENGTH = 128 * 1024;

/** The names in each `$(NAME)`. `$$(NAME)` is plain text. */
export const referencesIn = (text: string): string[] => [...text.matchAll(REFERENCE)].flatMap(([, name]) => name ?? []);

/** Expands each `$(NAME)`. Undefined if one of them has no known value. */
export function expand(text: string, values: Values): string | undefined {
  const length = referencesIn(text).reduce((sum, name) => sum + (values.get(name)?.length ?? Infinity), text.length);
  if (length > MAX_VALUE_LENGTH) return undefined;
  return text.replace(REFERENCE, (_, name?: string) => (name === undefined ? "$" : (values.get(name) ?? "")));
}

/** The values of a container's variables. Each can refer only to those before it. */
export function valuesOf(env: Env = []): Values {
  const values = new Map<string, string>();
  for (const { name, value = "", valueFrom } of env) {
    const expanded = valueFrom ? undefined : expand(value, values);
    if (expanded !== undefined) values.set(name, expanded);
  }
  return values;
}

export const isSet = (env: Env | undefined, name: string): boolean => env?.some((each) => each.name === name) ?? false;
