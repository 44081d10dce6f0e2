/** Pure: YAML text as the objects that kubectl would see in it. */
import { loadAll, YAMLException } from "js-yaml";
import { Fault, messageOf } from "../../api/fault.ts";
import type { FieldPath } from "../../api/validate.ts";
import { isRecord } from "../../compose/objects.ts";
import { KUBECTL_SCHEMA } from "./kubectl-schema.ts";
import { YamlLines } from "./yaml-lines.ts";

/** Twice what the API server stores in one object. */
export const MAX_FILE_BYTES = 3 * 1024 * 1024;

/** One object of a user's file. */
export interface SourceObject {
  readonly value: Record<string, unknown>;
  /** `file:line` of a field, or of the nearest enclosing one that the file has. */
  locate(path: FieldPath): string;
}

export const badFile = (where: string, problem: string, remedy: string, cause?: unknown): Fault =>
  new Fault({ reason: "InvalidFile", problem: `${where}: ${problem}`, remedy, cause });

/** js-yaml's own limits are lower than what a file of our size may need. */
const LIMITS = { maxDepth: 500, maxTotalMergeKeys: 1_000_000 };

/** What comes along when YAML is copied from a web page gets no clear word from the parser. */
function remedyFor(suspects: readonly string[]): string {
  if (suspects.some((line) => line.includes("\u00a0"))) return "replace its no-break spaces with plain ones";
  if (suspects.some((line) => line.startsWith("```")))
    return "remove the Markdown fence, the lines that start with ```";
  return "correct that line, or one next to it";
}

function parse(text: string, file: string, lines: YamlLines): unknown[] {
  try {
    return loadAll(text, null, { schema: KUBECTL_SCHEMA, listener: lines.listener, ...LIMITS });
  } catch (error) {
    if (!(error instanceof YAMLException)) throw error;
    const stoppedAt = error.mark.line + 1;
    const line = error.reason.startsWith("tab ") ? stoppedAt : lines.blameFor(stoppedAt);
    const suspects = text.split("\n", stoppedAt).slice(Math.max(line - 2, 0));
    throw badFile(`${file}:${line}`, `not valid YAML: ${error.reason}`, remedyFor(suspects), error);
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

export function parseObjects(source: string, file: string): SourceObject[] {
  const text = source.replace(/^\uFEFF/, "").replace(/\r\n?/g, "\n");
  const lines = new YamlLines(text);
  const expand = expander();

  return parse(text, file, lines).flatMap((document, index) => {
    const locate = (path: FieldPath): string => `${file}:${lines.lineOf(index, path)}`;

    function objectsIn(value: unknown, root: FieldPath): SourceObject[] {
      if (value === null) return [];
      if (!isRecord(value)) throw badFile(locate(root), "not a Kubernetes object", "start it with apiVersion and kind");
      if (String(value.kind).endsWith("List") && Array.isArray(value.items)) {
        return value.items.flatMap((item, index) => objectsIn(item, [...root, "items", index]));
      }
      return [{ value, locate: (path) => locate([...root, ...path]) }];
    }

    let value: unknown;
    try {
      value = expand(document);
    } catch (cause) {
      const problem = `its aliases cannot be expanded: ${messageOf(cause).split("\n", 1).join()}`;
      throw badFile(locate([]), problem, "use fewer of them, and no anchor inside itself", cause);
    }
    return objectsIn(value, []);
  });
}
