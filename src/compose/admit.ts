/** Admission: reads an XR's identity, spec and policy, and refuses what is wrong without looking at the cluster. */
import { CROSSPLANE_FIELDS, environmentSpecSchema } from "../api/environment.ts";
import { environmentId } from "../api/names.ts";
import { matchesAny, policySchema } from "../api/policy.ts";
import type { EnvironmentStatus } from "../api/status.ts";
import { validate } from "../api/validate.ts";
import { checkEnvironment, type Environment } from "./checks/environment.ts";
import { invalid, invalidField, type Refusal } from "./checks/refusal.ts";
import type { KubeObject } from "./objects.ts";
import { packagesOf } from "./packages.ts";
import { applyPreset, presetsOf } from "./workloads/preset.ts";

export interface CompositeSpec {
  claimRef?: { name: string; namespace: string };
  namespace?: string;
  [field: string]: unknown;
}

export type Composite = KubeObject<CompositeSpec, EnvironmentStatus>;

export interface Identity {
  readonly id: string;
  readonly namespace: string;
}

/** The environment's id and namespace. They come from `claimRef`, because a Claim's author could forge a label. */
export function identityOf({ metadata, spec }: Composite): Identity | undefined {
  const { name, namespace } = spec?.claimRef ?? { name: metadata.name, namespace: spec?.namespace };
  return namespace === undefined ? undefined : { id: environmentId(name, namespace), namespace };
}

export interface Admission {
  /** Absent if the spec or the policy cannot even be read. */
  readonly environment?: Environment & Identity;
  readonly refusals: readonly Refusal[];
}

const NO_NAMESPACE = invalidField(
  ["spec", "namespace"],
  "is missing",
  "set it, because an XR with no Claim has no namespace of its own",
);

/** Parses and checks the XR's spec, under the policy that the Composition gives as input. */
export function admit(composite: Composite, input: unknown): Admission {
  const { value: policy, errors: policyErrors } = validate(policySchema, input ?? {}, ["input"]);
  if (policyErrors) return { refusals: policyErrors.map((error) => ({ ...error, reason: "InvalidPolicy" })) };

  const ownFields = Object.entries(composite.spec ?? {}).filter(([field]) => !CROSSPLANE_FIELDS.has(field));
  const { value: spec, errors } = validate(environmentSpecSchema, Object.fromEntries(ownFields), ["spec"]);
  if (errors) return { refusals: errors.map(invalid) };

  const identity = identityOf(composite);
  if (!identity) return { refusals: [NO_NAMESPACE] };

  const presets = presetsOf(policy);
  const workloads = (spec.workloads ?? []).map((workload) => applyPreset(workload, presets));
  const mayUseEngine = matchesAny(policy.nodes.engineNamespaces, identity.namespace);
  const environment = { ...identity, spec, policy, mayUseEngine, workloads, packages: packagesOf(spec) };
  return { environment, refusals: checkEnvironment(environment) };
}
