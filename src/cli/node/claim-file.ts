/** Pure: finds one environment in a user's file, and adds, changes or removes one of its nodes. */
import * as z from "zod";
import { API_VERSION, CLAIM_KIND, COMPOSITE_KIND } from "../../api/environment.ts";
import { Fault } from "../../api/fault.ts";
import { type FieldPath, formatPath, validate, withoutNulls } from "../../api/validate.ts";
import { choose, type WrittenNode, type WrittenSpec } from "../cluster/environments.ts";
import { isEnvironment } from "../files/load.ts";
import { parseObjects, parseTree, type SourceObject } from "../files/read.ts";
import { toYaml } from "../output.ts";
import { checkNewName, withNode } from "./entry.ts";
import { isSame, lineEndingOf, splice, withLeaf } from "./splice.ts";

/** Only the fields that an edit relies on. `validate` checks the rest. */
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

function shapeOf(source: SourceObject): z.output<typeof shapeSchema> {
  const { value, errors } = validate(shapeSchema, withoutNulls(source.value));
  if (!errors) return value;
  const [{ path = [], problem = "", remedy = "" } = {}] = errors;
  throw new Fault({ reason: "InvalidSpec", problem: `${source.locate(path)}: ${formatPath(path)} ${problem}`, remedy });
}

/** The text with a Claim added, if it has no environment at all. */
export function withEnvironment(text: string, file: string, name?: string, namespace?: string): string {
  if (name === undefined || parseObjects(text, file).some(isEnvironment)) return text;
  checkNewName(name);
  const claim = toYaml({ apiVersion: API_VERSION, kind: CLAIM_KIND, metadata: { name, namespace } });
  const added = text.trim() === "" ? claim : `${/[\r\n]$/.test(text) ? "" : "\n"}---\n${claim}`;
  return text + added.replaceAll("\n", lineEndingOf(text));
}

export class ClaimFile {
  readonly name: string;
  readonly namespace?: string;
  readonly spec: WrittenSpec;
  readonly object: Record<string, unknown>;
  readonly #source: SourceObject;

  constructor(
    readonly text: string,
    private readonly file: string,
    wanted: { readonly env?: string; readonly namespace?: string },
  ) {
    const environments = parseObjects(text, file)
      .flatMap((source) => (isEnvironment(source) ? { ...shapeOf(source), source } : []))
      .filter(({ metadata }) => !wanted.namespace || (metadata.namespace ?? wanted.namespace) === wanted.namespace);
    const { metadata, spec = {}, source } = choose(environments, wanted.env, file);
    this.spec = spec;
    this.name = metadata.name;
    this.namespace = metadata.namespace ?? this.spec.namespace ?? wanted.namespace;
    this.object = source.value;
    this.#source = source;
  }

  with(entry: WrittenNode): string {
    return this.#edit(["spec", "nodes", withNode(this.spec.nodes, entry).indexOf(entry)], entry);
  }

  without(name: string): string {
    const { nodes = [] } = this.spec;
    const index = nodes.findIndex((node) => node.name === name);
    return this.#edit(["spec", "nodes"], nodes.toSpliced(index, 1));
  }

  /** Reads the result back, and accepts it only if `leaf` is the one difference in the whole file. */
  #edit(path: FieldPath, leaf: object): string {
    const { document, root } = this.#source;
    const documentsIn = (text: string): unknown[] => parseTree(text, this.file).stream.parts.map(({ value }) => value);
    const expected = withLeaf(documentsIn(this.text), [document, ...root, ...path], leaf);
    let cause: unknown;
    try {
      const edited = splice(this.text, document, [...root, ...path], leaf);
      if (isSame(documentsIn(edited), expected)) return edited;
    } catch (error) {
      cause = error;
    }
    throw new Fault({
      reason: "FileNotEditable",
      problem: `${this.#source.locate(["spec", "nodes"])}: the nodes of ${this.name} cannot be changed without changing something else, as when an anchor shares them`,
      remedy: "make this change by hand",
      cause,
    });
  }
}
