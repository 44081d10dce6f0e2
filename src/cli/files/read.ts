/** Reads users' files as the objects that kubectl would see in them. */
import { createReadStream } from "node:fs";
import { readdir, stat } from "node:fs/promises";
import { join } from "node:path";
import type { Readable } from "node:stream";
import { FAILSAFE_SCHEMA, loadAll, Type, YAMLException } from "js-yaml";
import { Fault, messageOf } from "../../api/fault.ts";
import type { FieldPath } from "../../api/validate.ts";
import { isRecord } from "../../compose/objects.ts";
import { YamlTree } from "./yaml-tree.ts";

const BOOLEAN = /^([yYnN]|[yY]es|YES|[nN]o|NO|[oO]n|ON|[oO]ff|OFF|[tT]rue|TRUE|[fF]alse|FALSE)$/;
const INTEGER = /^([-+]?\d+|0o[0-7]+|0x[\da-fA-F]+)$/;
const FLOAT = /^([-+]?((\.\d+|\d+(\.\d*)?)([eE][-+]?\d+)?|\.[iI]nf|\.INF)|\.nan|\.NaN|\.NAN)$/;

const scalar = (name: string, pattern: RegExp, construct: (text: string) => unknown): Type =>
  new Type(`tag:yaml.org,2002:${name}`, { kind: "scalar", resolve: (text: string) => pattern.test(text), construct });

/** YAML 1.2 with what kubectl keeps of 1.1 (`yes`, `0644`, `<<`), so that a file means the same here as there. */
const KUBECTL_SCHEMA = FAILSAFE_SCHEMA.extend({
  implicit: [
    scalar("null", /^(~|[nN]ull|NULL)?$/, () => null),
    scalar("bool", BOOLEAN, (text) => /^(y|t|on)/i.test(text)),
    scalar("int", INTEGER, (text) => (/^0[0-7]+$/.test(text) ? parseInt(text, 8) : Number(text))),
    scalar("float", FLOAT, Number),
    scalar("merge", /^<<$/, String),
  ],
  // Any other tag is skipped.
  explicit: (["scalar", "sequence", "mapping"] as const).map((kind) => new Type("", { kind, multi: true })),
});

/** Twice the size that etcd stores in one object. */
const MAX_FILE_BYTES = 3 * 1024 * 1024;

/** One object of a user's file. */
export interface SourceObject {
  readonly value: Record<string, unknown>;
  /** The index of its document in the file, and its path there, which is empty unless it is in a List. */
  readonly document: number;
  readonly root: FieldPath;
  /** `file:line` of a field, or of the nearest enclosing one that the file has. */
  locate(path: FieldPath): string;
}

const badFile = (where: string, problem: string, remedy: string, cause?: unknown): Fault =>
  new Fault({ reason: "InvalidFile", problem: `${where}: ${problem}`, remedy, cause });

/** js-yaml's own limits are lower than what a file of our size may need. */
const LIMITS = { maxDepth: 500, maxTotalMergeKeys: 1_000_000 };

const SYNTAX_REMEDY =
  "correct that line or one next to it; in pasted text, remove the Markdown fence and no-break spaces";

export function parseTree(text: string, file: string): YamlTree {
  const tree = new YamlTree();
  try {
    loadAll(text, null, { schema: KUBECTL_SCHEMA, listener: tree.listener, ...LIMITS });
    return tree;
  } catch (error) {
    if (!(error instanceof YAMLException)) throw error;
    const stoppedAt = error.mark.line + 1;
    // js-yaml has no error codes. A tab is on the very line where it stops.
    const line = error.reason.startsWith("tab ") ? stoppedAt : tree.blameFor(stoppedAt);
    throw badFile(`${file}:${line}`, `not valid YAML: ${error.reason}`, SYNTAX_REMEDY, error);
  }
}

/** Copies documents through JSON as kubectl does, and gives up as soon as their aliases make them too large. */
function expander(): (document: unknown) => unknown {
  let size = 0;
  function count(this: unknown, key: string, value: unknown): unknown {
    size += 1 + (Array.isArray(this) ? 0 : key.length) + (typeof value === "string" ? value.length : 0);
    if (size > MAX_FILE_BYTES) throw new Error("it grows past 3 MiB");
    return value;
  }
  return (document) => JSON.parse(JSON.stringify(document, count)) as unknown;
}

export function parseObjects(text: string, file: string): SourceObject[] {
  const tree = parseTree(text, file);
  const expand = expander();

  return tree.stream.parts.flatMap(({ value: written }, document) => {
    const locate = (path: FieldPath): string => `${file}:${tree.lineOf(document, path)}`;

    function objectsIn(value: unknown, root: FieldPath): SourceObject[] {
      if (value === null) return [];
      if (!isRecord(value)) throw badFile(locate(root), "not a Kubernetes object", "start it with apiVersion and kind");
      if (String(value.kind).endsWith("List") && Array.isArray(value.items)) {
        return value.items.flatMap((item, index) => objectsIn(item, [...root, "items", index]));
      }
      return [{ value, document, root, locate: (path) => locate([...root, ...path]) }];
    }

    let value: unknown;
    try {
      value = expand(written);
    } catch (cause) {
      const problem = `its aliases cannot be expanded: ${messageOf(cause).split("\n", 1).join()}`;
      throw badFile(locate([]), problem, "use fewer of them, and no anchor inside itself", cause);
    }
    return objectsIn(value, []);
  });
}

export async function readText(stream: Readable, file: string): Promise<string> {
  const chunks: Buffer[] = [];
  let size = 0;
  for await (const chunk of stream as AsyncIterable<Buffer>) {
    size += chunk.length;
    if (size > MAX_FILE_BYTES) throw badFile(file, "larger than 3 MiB", "split it into several files");
    chunks.push(chunk);
  }
  try {
    return new TextDecoder("utf-8", { fatal: true }).decode(Buffer.concat(chunks));
  } catch (cause) {
    throw badFile(file, "not UTF-8 text", "save it as UTF-8", cause);
  }
}

async function filesAt(path: string): Promise<string[]> {
  if (!(await stat(path)).isDirectory()) return [path];
  const names = (await readdir(path)).filter((name) => /^[^.].*\.(ya?ml|json)$/i.test(name));
  return names.sort().map((name) => join(path, name));
}

/** The objects in a file, in a directory's files, or on standard input for `-`. */
export async function readObjects(path: string): Promise<SourceObject[]> {
  try {
    if (path === "-") return parseObjects(await readText(process.stdin, "stdin"), "stdin");
    const objects: SourceObject[] = [];
    for (const file of await filesAt(path))
      objects.push(...parseObjects(await readText(createReadStream(file), file), file));
    return objects;
  } catch (cause) {
    if (cause instanceof Fault) throw cause;
    throw badFile(path, `cannot be read: ${messageOf(cause)}`, "check the path and its permissions", cause);
  }
}
