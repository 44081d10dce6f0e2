/** Pure: the line of each field of YAML text, gathered while js-yaml reads it. */
import type { EventType, State } from "js-yaml";
import type { FieldPath } from "../../api/validate.ts";

interface ReadNode {
  readonly line: number;
  readonly parts: ReadNode[];
  value?: unknown;
  /** Where its text ends. */
  end?: number;
}

const COLON = /[ \t]*:/y;

/** Lines count from 1. */
export class YamlLines {
  private readonly stream: ReadNode = { line: 1, parts: [] };
  private readonly open = [this.stream];
  /** By the map or list that was read, so that an alias leads to its anchor. */
  private readonly partsOf = new Map<unknown, readonly ReadNode[]>();
  private lastScalar = { from: 0, to: 0 };

  constructor(private readonly text: string) {}

  readonly listener = (event: EventType, state: State): void => {
    if (event === "open") return void this.open.push({ line: state.line + 1, parts: [] });
    const node = this.open.pop() ?? this.stream;
    node.value = state.result;
    node.end = state.position;
    this.open.at(-1)?.parts.push(node);
    if (node.parts.length === 0) this.lastScalar = { from: node.line, to: state.line + 1 };
    // A value that was first tried as a key is reported twice, the inner node first.
    if (node.value instanceof Object && !this.partsOf.has(node.value)) this.partsOf.set(node.value, node.parts);
  };

  /** The line of a field, or of the nearest enclosing one that the document spells out. */
  lineOf(document: number, path: FieldPath): number {
    let { value, line } = this.stream.parts[document] ?? this.stream;
    for (const step of path) {
      const part = Array.isArray(value) ? this.itemOf(value, Number(step)) : this.keyOf(value, step);
      if (!part) break;
      line = part.line;
      value = Reflect.get(value as object, step);
    }
    return line;
  }

  /** A line that lacks its colon runs on into the next, and only there does the parser stop. */
  blameFor(stoppedAt: number): number {
    return this.lastScalar.to === stoppedAt ? this.lastScalar.from : stoppedAt;
  }

  private keyOf(map: unknown, name: PropertyKey): ReadNode | undefined {
    return this.partsOf.get(map)?.find(({ value, end = 0 }) => {
      COLON.lastIndex = end;
      return String(value) === name && COLON.test(this.text);
    });
  }

  /** An item that is left empty may have no node. */
  private itemOf(list: readonly unknown[], index: number): ReadNode | undefined {
    if (list[index] === null) return undefined;
    const position = list.slice(0, index).filter((item) => item !== null).length;
    return this.partsOf.get(list)?.filter(({ value }) => value !== null)[position];
  }
}
