import * as z from "zod";
import { API_VERSION, CLAIM_KIND, COMPOSITE_KIND, GROUP } from "../../api/environment.ts";
import { Fault } from "../../api/fault.ts";
import { POLICY_API_VERSION, POLICY_KIND, policySchema } from "../../api/policy.ts";
import { matching } from "../../api/rules.ts";
import { dnsLabel } from "../../api/scalars.ts";
import { validate } from "../../api/validate.ts";
import { admit } from "../../compose/admit.ts";
import { describeRefusal, invalid, type Refusal } from "../../compose/checks/refusal.ts";
import type { Composite } from "../../compose/identity.ts";
import { isRecord, type KubeObject } from "../../compose/objects.ts";
import type { SourceObject } from "./parse-yaml.ts";
import { readObjects } from "./read-yaml.ts";

export interface LoadOptions {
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
}

export interface Loaded {
  readonly policy: unknown;
  readonly environments: readonly LoadedEnvironment[];
  /** Every mistake in every file. */
  readonly faults: readonly Fault[];
}

const unchecked = z.unknown().optional();

const documentSchema = z.strictObject({
  apiVersion: z.literal(API_VERSION),
  kind: z.enum([CLAIM_KIND, COMPOSITE_KIND]),
  metadata: z.strictObject({
    name: matching(/^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$/, 63, "use lower-case letters, digits, '-' and '.'"),
    namespace: dnsLabel.optional(),
    ...Object.fromEntries(
      ["labels", "annotations", "uid", "resourceVersion", "generation", "generateName", "finalizers", "selfLink"]
        .concat(
          "creationTimestamp",
          "deletionTimestamp",
          "deletionGracePeriodSeconds",
          "ownerReferences",
          "managedFields",
        )
        .map((field) => [field, unchecked]),
    ),
  }),
  spec: z.looseObject({}),
  status: unchecked,
});

const faultAt = (source: SourceObject, refusal: Refusal): Fault =>
  new Fault({ ...refusal, problem: `${source.locate(refusal.path)}: ${describeRefusal(refusal)}` });

/** The API server drops a field that is written with no value. */
function withoutNulls(value: unknown): unknown {
  if (Array.isArray(value)) return value.map(withoutNulls);
  if (!isRecord(value)) return value;
  const present = Object.entries(value).filter(([, field]) => field !== null);
  return Object.fromEntries(present.map(([name, field]) => [name, withoutNulls(field)]));
}

/** Either field may be the misspelt one. */
const isMeantAsEnvironment = ({ value }: SourceObject): boolean =>
  String(value.apiVersion).startsWith(GROUP) || /^x?devenvironment$/i.test(String(value.kind));

function loadEnvironment(
  source: SourceObject,
  policy: unknown,
  fallbackNamespace: string,
): LoadedEnvironment | Fault[] {
  const { value: document, errors } = validate(documentSchema, withoutNulls(source.value));
  if (errors) return errors.map((error) => faultAt(source, invalid(error)));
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
  return { location: source.locate([]), id: environment.id, object, composite };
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

/** The environments among the objects at `paths`. Objects of other kinds are passed over. */
export async function load(paths: readonly string[], options: LoadOptions): Promise<Loaded> {
  const { namespace = "default" } = options;
  const [badNamespace] = validate(dnsLabel, namespace).errors ?? [];
  if (badNamespace)
    throw new Fault({ ...badNamespace, reason: "InvalidSpec", problem: `${namespace} is not a namespace` });
  const policy = options.policy === undefined ? undefined : await loadPolicy(options.policy);
  const sources = (await Promise.all(paths.map(readObjects))).flat().filter(isMeantAsEnvironment);

  const environments = new Map<string, LoadedEnvironment>();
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
  return { policy, environments: [...environments.values()], faults };
}

export const noEnvironment = (paths: readonly string[]): Fault =>
  new Fault({
    reason: "InvalidFile",
    problem: `There is no ${CLAIM_KIND} or ${COMPOSITE_KIND} in ${paths.join(", ")}`,
    remedy: `give a file with apiVersion ${API_VERSION} and one of those kinds`,
  });
