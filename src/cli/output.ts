import { DEFAULT_SCHEMA, dump, Type } from "js-yaml";
import { say } from "./progress.ts";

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

export const toJson = (value: unknown): string => `${JSON.stringify(value, null, 2)}\n`;

export const serialize = (value: unknown, format: "json" | "yaml"): string =>
  format === "json" ? toJson(value) : toYaml(value);

export const print = (value: unknown, format: "json" | "yaml"): void =>
  void process.stdout.write(serialize(value, format));

/** Hosts and pods have a say in messages, and must have none over the terminal. */
export const printable = (text: string): string => text.replace(/\p{Cc}+/gu, " ");

/** A result, which leaves standard output to `-o` if that was given. */
export const report = (line: string, output?: string): void =>
  output ? say(printable(line)) : void process.stdout.write(`${printable(line)}\n`);
