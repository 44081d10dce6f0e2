/** Finds the environments and the policy in users' files, and checks them as the function would. */
import * as z from "zod";
import { API_VERSION, CLAIM_KIND, COMPOSITE_KIND, GROUP } from "../../api/environment.ts";
import { Fault } from "../../api/fault.ts";
import { environmentId } from "../../api/names.ts";
import { POLICY_API_VERSION, POLICY_KIND, policySchema } from "../../api/policy.ts";
import { dnsLabel, labelMap } from "../../api/scalars.ts";
import { validate, withoutNulls } from "../../api/validate.ts";
import { admit, type Composite, type Identity } from "../../compose/admit.ts";
import type { Environment } from "../../compose/checks/environment.ts";
import { describeRefusal, invalid, type Refusal } from "../../compose/checks/refusal.ts";
import { checkScopes } from "../../compose/checks/scopes.ts";
import { subdomain } from "../../compose/kubernetes/formats.ts";
import { checkAs } from "../../compose/kubernetes/objects.ts";
import { under } from "../../compose/kubernetes/rule.ts";
import { isRecord, type KubeObject } from "../../compose/objects.ts";
import { readObjects, type SourceObject } from "./read.ts";

export interface FileOptions {
  /** For Claims that name none. */
  readonly namespace?: string;
  /** A file with a Policy, or with a Composition that has one as its input. */
  readonly policy?: string;
}

export interface LoadedEnvironment {
  /** `file:line`. */
  readonly location: string;
  readonly id: string;
  /** The Claim or XR, with its defaults. */
  readonly object: KubeObject;
  /** The XR that Crossplane would compose from. */
  readonly composite: Composite;
  /** Its spec, with presets applied. */
  readonly environment: Environment & Identity;
}

export interface Loaded {
  readonly policy: unknown;
  readonly environments: readonly LoadedEnvironment[];
  /** Every mistake in every file. */
  readonly faults: readonly Fault[];
}

const unchecked = z.unknown().optional();

const reference = z.strictObject({ name: z.string() }).optional();
const selector = z.strictObject({ matchLabels: labelMap }).optional();

/** The fields of Crossplane's own that people write. */
const crossplaneFields = {
  compositeDeletePolicy: z.enum(["Background", "Foreground"]).optional(),
  compositionUpdatePolicy: z.enum(["Automatic", "Manual"]).optional(),
  ...{ compositionRef: reference, compositionRevisionRef: reference },
  ...{ compositionSelector: selector, compositionRevisionSelector: selector },
  writeConnectionSecretToRef: z.strictObject({ name: z.string(), namespace: z.string().optional() }).optional(),
};

const documentSchema = z.strictObject({
  apiVersion: z.literal(API_VERSION),
  kind: z.enum([CLAIM_KIND, COMPOSITE_KIND]),
  metadata: z.looseObject({
    name: z
      .string()
      .max(63)
      .refine((name) => !subdomain(name), "use lower-case letters, digits, '-' and '.'"),
    namespace: dnsLabel.optional(),
  }),
  spec: z.looseObject(crossplaneFields),
  status: unchecked,
});

const faultAt = (source: SourceObject, refusal: Refusal): Fault =>
  new Fault({ ...refusal, problem: `${source.locate(refusal.path)}: ${describeRefusal(refusal)}` });

/** Either of apiVersion and kind is enough, so that a typo in the other is reported and not skipped. */
export const isEnvironment = ({ value }: SourceObject): boolean =>
  String(value.apiVersion).startsWith(GROUP) || /^x?devenvironment$/i.test(String(value.kind));

/** An environment that has passed every check that needs no other environment. */
interface Admitted extends LoadedEnvironment {
  readonly source: SourceObject;
}

function loadEnvironment(source: SourceObject, policy: unknown, fallbackNamespace: string): Admitted | Fault[] {
  const written = withoutNulls(source.value) as Record<string, unknown>;
  const { value: document, errors = [] } = validate(documentSchema, written);
  const inMetadata = under(
    ["metadata"],
    isRecord(written.metadata) ? checkAs("meta/v1/ObjectMeta", written.metadata) : [],
  );
  // The name and namespace have been checked already.
  const mistakes = [...inMetadata.filter(({ path }) => path[1] !== "name" && path[1] !== "namespace"), ...errors];
  if (!document || mistakes.length > 0) return mistakes.map((error) => faultAt(source, invalid(error)));
  const { kind, spec, metadata } = document;
  const { name, namespace = fallbackNamespace } = metadata;
  const claimRef = kind === CLAIM_KIND ? { name, namespace } : undefined;
  const composite: Composite = {
    apiVersion: API_VERSION,
    kind: COMPOSITE_KIND,
    metadata: { name },
    spec: claimRef ? { ...spec, claimRef } : spec,
  };
  const { environment, refusals } = admit(composite, policy);
  if (!environment || refusals.length > 0) return refusals.map((refusal) => faultAt(source, refusal));
  const object = { apiVersion: API_VERSION, kind, metadata: claimRef ?? { name }, spec: environment.spec };
  return { location: source.locate([]), id: environment.id, object, composite, source, environment };
}

/** A borrower's scopes are judged by its own nodes, and by those of its lenders that are in the files too. */
function borrowedScopeFaults({ source, environment }: Admitted, all: ReadonlyMap<string, Admitted>): Fault[] {
  const { nodesFrom = [] } = environment.spec;
  const borrowed = nodesFrom.flatMap(
    ({ name, namespace = environment.namespace }) =>
      all.get(environmentId(name, namespace))?.environment.spec.nodes ?? [],
  );
  return nodesFrom.length === 0 ? [] : checkScopes(environment, borrowed).map((refusal) => faultAt(source, refusal));
}

const pipelineSchema = z.object({ spec: z.object({ pipeline: z.array(z.object({ input: unchecked })) }) });

async function loadPolicy(file: string): Promise<unknown> {
  for (const source of await readObjects(file)) {
    const steps = pipelineSchema.safeParse(source.value).data?.spec.pipeline ?? [];
    const candidates = [
      { value: source.value as unknown, root: [] },
      ...steps.map(({ input }, index) => ({ value: input, root: ["spec", "pipeline", index, "input"] })),
    ];
    const found = candidates.find(({ value }) => isRecord(value) && value.kind === POLICY_KIND);
    if (!found) continue;
    const { value, errors: [error] = [] } = validate(policySchema, withoutNulls(found.value), found.root);
    if (error) throw faultAt(source, { ...error, reason: "InvalidPolicy" });
    return value;
  }
  const remedy = `give a ${POLICY_KIND} of ${POLICY_API_VERSION}, or a Composition that has one as its input`;
  throw new Fault({ reason: "InvalidPolicy", problem: `${file} holds no policy`, remedy });
}

/** The environments among the objects at `paths`. Objects of other kinds are skipped. */
export async function load(paths: readonly string[], options: FileOptions): Promise<Loaded> {
  const { namespace = "default" } = options;
  const [badNamespace] = validate(dnsLabel, namespace).errors ?? [];
  if (badNamespace)
    throw new Fault({ ...badNamespace, reason: "InvalidSpec", problem: `${namespace} is not a namespace` });
  const policy = options.policy === undefined ? undefined : await loadPolicy(options.policy);
  const sources = (await Promise.all(paths.map(readObjects))).flat().filter(isEnvironment);

  const environments = new Map<string, Admitted>();
  const faults: Fault[] = [];
  for (const loaded of sources.map((source) => loadEnvironment(source, policy, namespace))) {
    if (Array.isArray(loaded)) {
      faults.push(...loaded);
      continue;
    }
    const first = environments.get(loaded.id);
    const problem = `${loaded.location}: environment ${loaded.id} is already defined at ${first?.location}`;
    if (first) faults.push(new Fault({ reason: "DuplicateName", problem, remedy: "rename one of the two" }));
    else environments.set(loaded.id, loaded);
  }
  const valid = [...environments.values()].filter((admitted) => {
    const misspelt = borrowedScopeFaults(admitted, environments);
    faults.push(...misspelt);
    return misspelt.length === 0;
  });
  return { policy, environments: valid, faults };
}

export const noEnvironment = (paths: readonly string[]): Fault =>
  new Fault({
    reason: "InvalidFile",
    problem: `There is no ${CLAIM_KIND} or ${COMPOSITE_KIND} in ${paths.join(", ")}`,
    remedy: `give a file with apiVersion ${API_VERSION} and one of those kinds`,
  });
