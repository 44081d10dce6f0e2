/** Pure: Overlock's configuration file as a Claim's nodes and packages. */
import * as z from "zod";
import { SSH_DEFAULTS } from "../../api/environment.ts";
import { Fault } from "../../api/fault.ts";
import { formatPath, validate, withoutNulls } from "../../api/validate.ts";
import type { SourceObject } from "../files/read.ts";
import { type Draft, filled, listed, type Note, Notes, type Spec } from "./draft.ts";
import { toLabel } from "./names.ts";

const texts = z.array(z.string()).optional();

const nodeSchema = z.looseObject({
  name: z.string(),
  host: z.string().optional(),
  user: z.string().optional(),
  port: z.int().optional(),
  key: z.string().optional(),
  scopes: texts,
  taints: texts,
  cpu: z.union([z.string(), z.number()]).optional(),
});

const configSchema = z.looseObject({
  name: z.string().optional(),
  providers: texts,
  configurations: texts,
  functions: texts,
  nodes: z.array(nodeSchema).optional(),
});
type Config = z.infer<typeof configSchema>;

/** Whether an object has only fields that a Compose file would not start with. */
export const isOverlock = ({ value }: SourceObject): boolean =>
  !("services" in value) && ["engine", "nodes", "providers", "configurations", "functions"].some((key) => key in value);

const isSet = (value: unknown): boolean => (Array.isArray(value) ? value.length > 0 : Boolean(value));

/** As in Overlock, a later file replaces each field that it sets. */
function merged(sources: readonly SourceObject[]): Config {
  const entries = sources.flatMap((source) => {
    const { value, errors: [error] = [] } = validate(configSchema, withoutNulls(source.value));
    if (!error) return Object.entries(value ?? {}).filter(([, field]) => isSet(field));
    const problem = `${source.locate(error.path)}: ${formatPath(error.path)} ${error.problem}`;
    throw new Fault({ reason: "InvalidFile", problem, remedy: error.remedy });
  });
  return Object.fromEntries(entries);
}

function nodeOf(node: z.infer<typeof nodeSchema>, note: Note): NonNullable<Spec["nodes"]> {
  const { name, host, user, port, key, scopes, taints = [], cpu, ...others } = node;
  if (!host) {
    note("left out, because it has no host. The cluster's own nodes run every scope that no node declares");
    return [];
  }
  note("once the Claim is applied, give the host a key with kubectl devenv node add");
  for (const [field, value] of Object.entries(others)) if (isSet(value)) note(`${field} is left out`);
  const isShare = String(cpu).endsWith("%");
  if (isShare) note("cpu is left out, because it is a percentage. Set cpu to a number of cores");
  // Overlock gives a node each of its taints as a label too.
  const pairs = taints.map((taint) => taint.split(/:(.*)/, 2) as [string, string?]);
  return [
    {
      name: toLabel(name),
      host,
      ssh: filled({
        user: user === SSH_DEFAULTS.user ? undefined : user,
        port: port === SSH_DEFAULTS.port ? undefined : port,
      }),
      scopes: scopes?.join() === "workloads" ? undefined : listed(scopes),
      cpu: isShare || Number(cpu) === 0 ? undefined : cpu,
      labels: filled(Object.fromEntries(pairs.map(([label, value = ""]) => [label, value]))),
      taints: listed(pairs.map(([key, value]) => ({ key, value, effect: "NoSchedule" as const }))),
    },
  ];
}

export function translateOverlock(sources: readonly SourceObject[]): Draft {
  const { name, nodes = [], providers, configurations, functions, ...others } = merged(sources);
  const notes = new Notes();
  for (const field of Object.keys(others)) notes.about(field)("left out, because a Claim does not make its cluster");
  const packages = (names: readonly string[] = []): { package: string }[] | undefined =>
    listed(names.map((each) => ({ package: each })));
  const spec = {
    nodes: listed(nodes.flatMap((node) => nodeOf(node, notes.about(node.name)))),
    providers: packages(providers),
    functions: packages(functions),
    configurations: packages(configurations),
  };
  return { name, spec, secrets: new Map(), notes: notes.lines() };
}
