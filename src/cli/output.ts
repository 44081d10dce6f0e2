/** What commands print. Results go to standard output, and progress to standard error. */
import { DEFAULT_SCHEMA, dump, Type } from "js-yaml";
import { Fault } from "../api/fault.ts";
import { waitFor } from "../async/wait.ts";

/** Progress goes to standard error, leaving standard output to results. */
export const say = (line: string): void => void process.stderr.write(`${line}\n`);

/** Polls until `pending` lists nothing, showing each new line once. Silent if there is nothing to wait for. */
export async function waitUntilNone(pending: () => Promise<string[]>, timeoutMs: number): Promise<void> {
  const shown = new Set<string>();
  let lines: string[] = [];
  async function isDone(): Promise<boolean> {
    lines = await pending();
    for (const line of lines.filter((line) => !shown.has(line))) {
      shown.add(line);
      say(`Waiting for ${line}`);
    }
    return lines.length === 0;
  }
  if (await waitFor(isDone, { intervalMs: 1000, timeoutMs })) return;
  throw new Fault({
    reason: "InstallTimedOut",
    problem: `Gave up waiting for ${lines.join("; ")}`,
    remedy: "fix the cause and run the command again, with a longer --timeout if need be",
  });
}

const NUMBER = /^[-+]?(0[box][-+]?[\da-f_]+|[\d_]*(\.[\d_]*)?(e[-+]?[\d_]+)?)$/i;
const DATE = /^\d{4}-\d\d?-\d/;
/** Text is quoted if a type would claim it. Readers of YAML 1.1, as kubectl is, claim more than js-yaml: 1_000, 0X1F. */
const OLDER_SCALAR = new Type("!older", {
  kind: "scalar",
  resolve: (text: string): boolean => NUMBER.test(text) || DATE.test(text),
});
const schema = DEFAULT_SCHEMA.extend({ implicit: [OLDER_SCALAR] });

export const toYaml = (value: unknown): string =>
  dump(value, { schema, noRefs: true, lineWidth: -1, quotingType: '"' });

export const serialize = (value: unknown, format: "json" | "yaml"): string =>
  format === "json" ? `${JSON.stringify(value, null, 2)}\n` : toYaml(value);

export const print = (value: unknown, format: "json" | "yaml"): void =>
  void process.stdout.write(serialize(value, format));

/** Hosts and pods have a say in messages, and must have none over the terminal. */
export const printable = (text: string): string => text.replace(/\p{Cc}+/gu, " ");

/** A result, which leaves standard output to `-o` if that was given. */
export const report = (line: string, output?: string): void =>
  output ? say(printable(line)) : void process.stdout.write(`${printable(line)}\n`);
