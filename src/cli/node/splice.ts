/** Pure: changes values in YAML text, and leaves every other character as it is. */
import { isDeepStrictEqual } from "node:util";
import { type FieldPath, withoutNulls } from "../../api/validate.ts";
import { parseTree } from "../files/read.ts";
import type { YamlField, YamlNode, YamlTree } from "../files/yaml-tree.ts";
import { toYaml } from "../output.ts";

/** Far more than one node's entry needs. It ends an edit that makes no progress. */
const MAX_EDITS = 100;
/** Blanks, comments, anchors and tags. */
const BEFORE_VALUE = /(?:\s+|#.*|[&!]\S*)*/y;

/** The API server drops a field that has no value, so such a field makes no difference. */
export const isSame = (a: unknown, b: unknown): boolean =>
  isDeepStrictEqual(withoutNulls(a ?? null), withoutNulls(b ?? null));

const hasMaps = (value: unknown): boolean => value instanceof Object && (!Array.isArray(value) || value.some(hasMaps));

class Splicer {
  constructor(
    private readonly text: string,
    private readonly tree: YamlTree,
    private readonly root: YamlNode,
  ) {}

  /** The text with the first difference between a map or list and `wanted` removed. `key` is the collection's own. */
  edit(collection: YamlNode, wanted: object, key?: YamlNode): string {
    const had = collection.value as object;
    const name = Object.keys({ ...had, ...wanted }).find(
      (at) => !isSame(Reflect.get(had, at), Reflect.get(wanted, at)),
    );
    const value: unknown = Reflect.get(wanted, name ?? "");
    const fields = this.tree.fieldsOf(collection);
    const field = fields.find((each) => each.name === name);
    if (!field) return this.#append(collection, fields.at(-1), Array.isArray(had) ? [value] : { [name ?? ""]: value });
    if (value === undefined || (Array.isArray(had) && had.length > (wanted as unknown[]).length)) {
      return this.#remove(collection, fields, field, key);
    }
    const { node } = field;
    if (node.parts.length > 0 && value instanceof Object) return this.edit(node, value, field.key);

    // What is written there is a scalar, an alias, or empty.
    const [start, end] = [this.#start(node.from), this.#end(field)];
    if (field.key && hasMaps(value) && !this.#isFlow(collection)) {
      const lineEnd = this.#lineEnd(end);
      const rest = this.text.slice(end, lineEnd) + this.#lines(toYaml(value), this.#column(collection) + 2);
      return this.#replace(this.#afterColon(field.key), lineEnd, rest);
    }
    return start < end
      ? this.#replace(start, end, this.#inline([value]))
      : this.#replace(end, end, ` ${this.#inline([value])}`);
  }

  /** Adds the one entry or item of `added`, in the style of the last one. */
  #append(collection: YamlNode, last: YamlField | undefined, added: object): string {
    const end = last ? this.#end(last) : 0;
    if (this.#isFlow(collection)) return this.#replace(end, end, `, ${this.#inline(added)}`);
    const oneLine = Array.isArray(added) ? last && this.#isFlow(last.node) : !Object.values(added).some(hasMaps);
    const at = this.#lineEnd(end);
    return this.#replace(at, at, this.#lines(toYaml(added, oneLine ? 1 : -1), this.#column(collection)));
  }

  /** In a block collection the field's own lines go, and the comments above them stay. */
  #remove(collection: YamlNode, fields: YamlField[], field: YamlField, key?: YamlNode): string {
    const [previous, end] = [fields[fields.indexOf(field) - 1], this.#end(field)];
    if (this.#isFlow(collection)) {
      const start = (field.key ?? field.node).from;
      const comma = /^\s*,[ \t]*/.exec(this.text.slice(end))?.[0];
      if (comma !== undefined || !previous) return this.#replace(start, end + (comma?.length ?? 0), "");
      const between = this.text.slice(this.#end(previous), start).replace(",", "");
      return this.#replace(this.#end(previous), end, between.trim() ? between : "");
    }
    const start = this.#start(previous ? this.#end(previous) : collection.from);
    const without = this.#replace(this.text.slice(0, start).search(/(\r\n?|\n) *$/), this.#lineEnd(end), "");
    if (fields.length > 1 || !key || !Array.isArray(collection.value)) return without;
    return `${without.slice(0, this.#afterColon(key))} []${without.slice(this.#afterColon(key))}`;
  }

  /** The offset of the first character of a value, at or after `offset`. */
  #start(offset: number): number {
    BEFORE_VALUE.lastIndex = offset;
    return offset + (BEFORE_VALUE.exec(this.text)?.[0].length ?? 0);
  }

  /** The offset after a field's last character, before any comment or blank line. */
  #end({ key, node }: YamlField): number {
    if (key && this.#start(node.from) >= Math.min(node.to, this.text.length)) return this.#afterColon(key);
    const last = this.#isFlow(node) ? undefined : this.tree.fieldsOf(node).at(-1);
    return last ? this.#end(last) : this.text.slice(0, node.to).trimEnd().length;
  }

  #afterColon = (key: YamlNode): number => this.text.indexOf(":", key.to) + 1;
  #isFlow = (node: YamlNode): boolean => /[[{]/.test(this.text.charAt(this.#start(node.from)));
  #lineEnd = (offset: number): number => offset + this.text.slice(offset).search(/[\r\n]|$/);
  #replace = (start: number, end: number, text: string): string =>
    this.text.slice(0, start) + text + this.text.slice(end);

  #column(node: YamlNode): number {
    const start = this.#start(node.from);
    return start - 1 - Math.max(this.text.lastIndexOf("\n", start), this.text.lastIndexOf("\r", start));
  }

  /** The contents of a flow collection, without its brackets. A document that is JSON stays JSON. */
  #inline(value: object): string {
    return (this.#isFlow(this.root) ? JSON.stringify(value) : toYaml(value, 0).trim()).slice(1, -1);
  }

  /** A block of YAML to insert at the end of a line. */
  #lines(block: string, indent: number): string {
    return `\n${block.trimEnd()}`.replaceAll("\n", lineEndingOf(this.text) + " ".repeat(indent));
  }
}

export const lineEndingOf = (text: string): string => /\r\n?|\n/.exec(text)?.[0] ?? "\n";

/** A copy of `value` that has `leaf` at `path`. */
export function withLeaf(value: unknown, [step, ...rest]: FieldPath, leaf: object): object {
  if (step === undefined) return leaf;
  const inner = withLeaf(Reflect.get(value ?? {}, step), rest, leaf);
  if (typeof step === "number") return ((value ?? []) as unknown[]).toSpliced(step, 1, inner);
  return { ...(value as object), [step]: inner };
}

/** Edits a document until it has `leaf` at `path`. An anchor can carry that further, so the caller checks the result. */
export function splice(original: string, document: number, path: FieldPath, leaf: object): string {
  // The parser's offsets count from after a byte-order mark.
  const mark = original.startsWith("\uFEFF") ? "\uFEFF" : "";
  let text = original.slice(mark.length);
  for (let edits = 0; edits < MAX_EDITS; edits++) {
    const tree = parseTree(text, "the edited file");
    const root = tree.stream.parts[document];
    const wanted = withLeaf(root?.value, path, leaf);
    if (!root || isSame(root.value, wanted)) break;
    text = new Splicer(text, tree, root).edit(root, wanted);
  }
  return mark + text;
}
