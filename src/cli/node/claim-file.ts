/** Pure: one environment in a user's file, and that file with a node more or less. */
import { isDeepStrictEqual } from "node:util";
import { isMap, isSeq, parseAllDocuments, type YAMLMap } from "yaml";
import * as z from "zod";
import { API_VERSION, CLAIM_KIND, COMPOSITE_KIND } from "../../api/environment.ts";
import { Fault } from "../../api/fault.ts";
import { formatPath, validate } from "../../api/validate.ts";
import { isRecord } from "../../compose/objects.ts";
import { choose, type WrittenNode, type WrittenSpec } from "../cluster/environments.ts";
import { isEnvironment } from "../files/load.ts";
import { parseObjects, type SourceObject } from "../files/read.ts";
import { toYaml } from "../output.ts";
import { checkNewName, nodeIn, withNode } from "./entry.ts";
import { Splicer } from "./splice.ts";

/** Only what an edit relies on. The rest is for `validate` to judge. */
const shapeSchema = z.looseObject({
  apiVersion: z.literal(API_VERSION),
  kind: z.enum([CLAIM_KIND, COMPOSITE_KIND]),
  metadata: z.looseObject({ name: z.string(), namespace: z.string().optional() }),
  spec: z
    .looseObject({
      ssh: z.looseObject({}).optional(),
      nodes: z.array(z.looseObject({ name: z.string(), host: z.string().optional() })).optional(),
    })
    .optional(),
});

/** The API server drops a field that is written with no value. */
const dropNulls = (value: unknown): unknown =>
  JSON.parse(JSON.stringify(value, (_key, field: unknown) => field ?? undefined));

function shapeOf(source: SourceObject): z.output<typeof shapeSchema> {
  const { value, errors } = validate(shapeSchema, dropNulls(source.value));
  if (!errors) return value;
  const [{ path = [], problem = "", remedy = "" } = {}] = errors;
  throw new Fault({ reason: "InvalidSpec", problem: `${source.locate(path)}: ${formatPath(path)} ${problem}`, remedy });
}

/** The text with a Claim added, if it has no environment at all. */
export function withEnvironment(text: string, file: string, name?: string, namespace?: string): string {
  if (name === undefined || parseObjects(text, file).some(isEnvironment)) return text;
  checkNewName(name);
  const claim = toYaml({ apiVersion: API_VERSION, kind: CLAIM_KIND, metadata: { name, namespace } });
  const added = text.trim() === "" ? claim : `${text.endsWith("\n") ? "" : "\n"}---\n${claim}`;
  return text + (text.includes("\r\n") ? added.replaceAll("\n", "\r\n") : added);
}

export class ClaimFile {
  readonly name: string;
  readonly namespace?: string;
  readonly spec: WrittenSpec;
  readonly object: Record<string, unknown>;
  readonly #objects: SourceObject[];
  readonly #index: number;

  constructor(
    readonly text: string,
    private readonly file: string,
    wanted: { readonly env?: string; readonly namespace?: string },
  ) {
    this.#objects = parseObjects(text, file);
    const environments = this.#objects
      .flatMap((source, index) => (isEnvironment(source) ? { ...shapeOf(source), source, index } : []))
      .filter(({ metadata }) => !wanted.namespace || (metadata.namespace ?? wanted.namespace) === wanted.namespace);
    const { metadata, spec = {}, source, index } = choose(environments, wanted.env, file);
    this.spec = spec;
    this.name = metadata.name;
    this.namespace = metadata.namespace ?? this.spec.namespace ?? wanted.namespace;
    this.object = source.value;
    this.#index = index;
  }

  with(entry: WrittenNode): string {
    const before = nodeIn(this.spec, entry.name);
    if (isDeepStrictEqual(before, entry)) return this.text;
    return this.#edit(withNode(this.spec.nodes, entry), (splicer, root) => {
      if (!before) return splicer.append(root, ["spec", "nodes"], entry);
      const written = root.getIn(["spec", "nodes", this.spec.nodes?.indexOf(before)], true);
      return isMap(written) ? splicer.update(written, entry) : this.text;
    });
  }

  without(name: string): string {
    const { nodes = [] } = this.spec;
    const index = nodes.findIndex((node) => node.name === name);
    return this.#edit(nodes.toSpliced(index, 1), (splicer, root) => {
      const spec = root.get("spec", true) as unknown;
      return isMap(spec) ? splicer.remove(spec, "nodes", index) : this.text;
    });
  }

  /** Reads the result back, and accepts it only if `spec.nodes` is the one difference in the whole file. */
  #edit(nodes: WrittenNode[], change: (splicer: Splicer, root: YAMLMap) => string): string {
    const objectsIn = (node: unknown): YAMLMap[] => {
      if (!isMap(node)) return [];
      const items = node.get("items");
      return String(node.get("kind")).endsWith("List") && isSeq(items) ? items.items.flatMap(objectsIn) : [node];
    };
    // The parser takes no lone CR for the end of a line.
    const newline = this.text.includes("\r") && !this.text.includes("\n") ? "\r" : "\n";
    const text = this.text.replaceAll(newline, "\n");
    // Repeated keys were refused on reading, and this parser takes quadratic time to look for them.
    const roots = parseAllDocuments(text, { uniqueKeys: false }).flatMap(({ contents }) => objectsIn(contents));
    const expected = this.#objects.map(({ value }, index) =>
      index === this.#index ? { ...value, spec: { ...(isRecord(value.spec) && value.spec), nodes } } : value,
    );
    let cause: unknown;
    try {
      const root = roots[this.#index];
      const edited = root ? change(new Splicer(text, root.flow === true), root).replaceAll("\n", newline) : this.text;
      const actual = parseObjects(edited, this.file).map(({ value }) => value);
      if (isDeepStrictEqual(dropNulls(actual), dropNulls(expected))) return edited;
    } catch (error) {
      cause = error;
    }
    throw new Fault({
      reason: "FileNotEditable",
      problem: `${this.#objects[this.#index]?.locate(["spec", "nodes"])}: the nodes of ${this.name} cannot be changed without changing something else, as when an anchor shares them`,
      remedy: "make this change by hand",
      cause,
    });
  }
}
