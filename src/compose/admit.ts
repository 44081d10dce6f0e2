import { CROSSPLANE_FIELDS, environmentSpecSchema } from "../api/environment.ts";
import { policySchema } from "../api/policy.ts";
import { validate } from "../api/validate.ts";
import { checkEnvironment, type Environment } from "./checks/environment.ts";
import { invalid, invalidField, type Refusal } from "./checks/refusal.ts";
import { identityOf, type Composite, type Identity } from "./identity.ts";
import { packagesOf } from "./packages.ts";
import { applyPreset, presetsOf } from "./workloads/preset.ts";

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

/** Reads the XR's spec and judges it, under the policy that the Composition gives as input. */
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
  const environment = { ...identity, spec, policy, workloads, packages: packagesOf(spec) };
  return { environment, refusals: checkEnvironment(environment) };
}
