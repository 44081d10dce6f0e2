/** What commands print. Results go to standard output, and progress to standard error. */
import { DEFAULT_SCHEMA, dump, Type } from "js-yaml";
import { Fault } from "../api/fault.ts";
import { waitFor } from "../async/wait.ts";

/** Prints a line of progress. */
export const say = (line: string): void => void process.stderr.write(`${line}\n`);

export const hasColours = (): boolean => process.stdout.isTTY && process.stdout.hasColors();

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
/** js-yaml quotes text that one of its types matches. This one adds what YAML 1.1 would read as a number or a date. */
const OLDER_SCALAR = new Type("!older", {
  kind: "scalar",
  resolve: (text: string): boolean => NUMBER.test(text) || DATE.test(text),
});
const schema = DEFAULT_SCHEMA.extend({ implicit: [OLDER_SCALAR] });

/** Collections from the depth `flowLevel` on are written on one line. */
export const toYaml = (value: unknown, flowLevel = -1): string =>
  dump(value, { schema, flowLevel, noRefs: true, lineWidth: -1, quotingType: '"' });

export const serialize = (value: unknown, format: "json" | "yaml"): string =>
  format === "json" ? `${JSON.stringify(value, null, 2)}\n` : toYaml(value);

export const print = (value: unknown, format: "json" | "yaml"): void =>
  void process.stdout.write(serialize(value, format));

/** Removes control characters. Messages quote hosts and pods, which must not be able to drive the terminal. */
export const printable = (text: string): string => text.replace(/\p{Cc}+/gu, " ");

/** Prints a line of the result: on standard output, or on standard error if `-o` needs that. */
export const report = (line: string, output?: string): void =>
  output ? say(printable(line)) : void process.stdout.write(`${printable(line)}\n`);

/** The lines of a table. The columns in `right` are aligned to the right. */
export function columns(rows: readonly (readonly string[])[], right: readonly number[] = []): string[] {
  const widths = (rows[0] ?? []).map((_, at) => Math.max(...rows.map((row) => row[at]?.length ?? 0)));
  const padded = (cell: string, at: number): string =>
    cell[right.includes(at) ? "padStart" : "padEnd"](widths[at] ?? 0);
  return rows.map((row) => printable(row.map(padded).join("  ")).trimEnd());
}
