/** Pure: where each value is written in YAML text, recorded while js-yaml reads it. */
import type { EventType, State } from "js-yaml";
import type { FieldPath } from "../../api/validate.ts";

export interface YamlNode {
  /** Counted from 1. */
  readonly line: number;
  /** The offsets between which the parser read it. They may take in blanks and comments around it. */
  readonly from: number;
  to: number;
  value?: unknown;
  parts: YamlNode[];
}

/** An entry of a map, or an item of a list, which has its index as a name and no key. */
export interface YamlField {
  readonly name: string;
  readonly key?: YamlNode;
  readonly node: YamlNode;
}

const COLON = /[ \t]*:/y;

export class YamlTree {
  /** Its parts are the documents. */
  readonly stream: YamlNode = { line: 1, from: 0, to: 0, parts: [] };
  readonly #open = [this.stream];
  /** The node at which each map and list is written out, so that an alias leads to its anchor. */
  readonly #nodeOf = new Map<unknown, YamlNode>();
  #lastScalar = { from: 0, to: 0 };
  #text = "";

  readonly listener = (event: EventType, { input, line, position, result }: State): void => {
    if (event === "open") return void this.#open.push({ line: line + 1, from: position, to: position, parts: [] });
    const node = this.#open.pop() ?? this.stream;
    this.#open.at(-1)?.parts.push(node);
    this.#text = input;
    node.value = result;
    node.to = position;
    if (node.parts.length === 0) this.#lastScalar = { from: node.line, to: line + 1 };
    // A value that the parser first tried as a key is reported twice, one node inside the other.
    const [inner] = node.parts;
    if (inner && inner.value === result) node.parts = inner.parts;
    if (result instanceof Object && !this.#nodeOf.has(result)) this.#nodeOf.set(result, node);
  };

  /** The fields that are written in a map or a list. An empty item and a key that `<<` merges in are not among them. */
  fieldsOf({ value, parts }: YamlNode): YamlField[] {
    if (Array.isArray(value)) {
      const indexes = value.flatMap((item, index) => (item === null ? [] : index));
      return parts.filter((node) => node.value !== null).map((node, at) => ({ name: String(indexes[at]), node }));
    }
    return parts.flatMap((key, at) => {
      const node = parts[at + 1];
      COLON.lastIndex = key.to;
      return node && COLON.test(this.#text) ? { name: String(key.value), key, node } : [];
    });
  }

  /** The line of a field, or of the nearest enclosing one that is written in the document. */
  lineOf(document: number, path: FieldPath): number {
    let { value, line } = this.stream.parts[document] ?? this.stream;
    for (const step of path) {
      const parent = this.#nodeOf.get(value);
      const field = parent && this.fieldsOf(parent).find(({ name }) => name === String(step));
      if (!field) break;
      line = (field.key ?? field.node).line;
      value = field.node.value;
    }
    return line;
  }

  /** The line to report for a syntax error. A line that lacks its colon runs on, so the parser stops after it. */
  blameFor(stoppedAt: number): number {
    return this.#lastScalar.to === stoppedAt ? this.#lastScalar.from : stoppedAt;
  }
}
