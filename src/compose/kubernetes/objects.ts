/** What the API server would refuse in an object, as far as that does not depend on the cluster. */
import type * as Core from "kubernetes-models/v1";
import type { Manifest } from "../../api/environment.ts";
import { likelyName, withoutNulls, type FieldError } from "../../api/validate.ts";
import { groupOf, type ObjectType } from "../objects.ts";
import { configRules, rbacRules } from "./config.ts";
import { containerRules } from "./containers.ts";
import { controllerRules } from "./controllers.ts";
import { dnsLabel, fileMode, serviceName, subdomain } from "./formats.ts";
import { metadataRules } from "./metadata.ts";
import { networkRules } from "./network.ts";
import { podRules } from "./pods.ts";
import { checkAmounts, resourceRules } from "./resources.ts";
import { checked, rule, under, wrong, type Format, type Rules } from "./rule.ts";
import { scalingRules } from "./scaling.ts";
import { BUILT_IN_KINDS, inspect } from "./schema.ts";
import { volumeRules } from "./volumes.ts";

export const RULES: Rules = {
  ...{ ...metadataRules, ...podRules, ...containerRules, ...resourceRules, ...volumeRules },
  ...{ ...controllerRules, ...scalingRules, ...networkRules, ...configRules, ...rbacRules },
};

/** `type` is a name in schemas.json, such as `v1/PodSpec`. */
export function checkAs(type: string, value: unknown): FieldError[] {
  const { malformed, broken } = inspect(value, type, RULES);
  return [...malformed, ...broken];
}

const shortName =
  (most: number): Format<string> =>
  (name) =>
    name.length > most ? `use at most ${most} characters` : subdomain(name);

/** Kinds whose names become labels or host names. Any other kind takes a subdomain. */
const NAMES = new Map([
  ["v1/Service", serviceName],
  ["v1/Namespace", dnsLabel],
  ["apps/v1/StatefulSet", dnsLabel],
  ["batch/v1/Job", shortName(63)],
  ["batch/v1/CronJob", shortName(52)],
]);

const typeOf = ({ apiVersion, kind }: ObjectType): string => `${apiVersion}/${kind}`;

export const isBuiltInKind = (type: ObjectType): boolean => BUILT_IN_KINDS.includes(typeOf(type));

/** Checks a manifest. If its kind is not built in, only the metadata can be checked. */
export function checkObject(manifest: Manifest): FieldError[] {
  const name = checked(["metadata", "name"], manifest.metadata.name, NAMES.get(typeOf(manifest)) ?? subdomain);
  const rest = isBuiltInKind(manifest)
    ? checkAs(typeOf(manifest), withoutNulls(manifest))
    : under(["metadata"], checkAs("meta/v1/ObjectMeta", withoutNulls(manifest.metadata)));
  return [...name, ...rest];
}

/** A CRD's group must have a dot, so no cluster has a kind of its own in a group that has none, nor in these. */
const CLOSED_GROUPS = ["networking.k8s.io", "rbac.authorization.k8s.io"];

/** A kind that no cluster serves, such as a misspelt one or one of a removed version. */
export function checkKind(type: ObjectType): FieldError | undefined {
  const { apiVersion, kind } = type;
  const group = groupOf(type);
  if (isBuiltInKind(type) || (group.includes(".") && !CLOSED_GROUPS.includes(group))) return undefined;
  const kinds = BUILT_IN_KINDS.map((name) => name.slice(name.lastIndexOf("/") + 1));
  const version = BUILT_IN_KINDS[kinds.lastIndexOf(kind)]?.replace(/\/\w+$/, "");
  if (version) return wrong(["apiVersion"], `is ${apiVersion}, which has no ${kind}`, `use ${version}`);
  const likely = likelyName(kind, kinds);
  const remedy = likely ? `change it to ${likely}` : "correct it, or give its group in apiVersion";
  return wrong(["kind"], `is ${kind}, which ${apiVersion} does not have`, remedy);
}

const withMode = rule<{ defaultMode?: number; mode?: number }>({ formats: { defaultMode: fileMode, mode: fileMode } });

const AMOUNT_RULES: Rules = {
  "v1/ResourceRequirements": rule<Core.IResourceRequirements>({ check: checkAmounts }),
  "v1/ConfigMapVolumeSource": withMode,
  "v1/SecretVolumeSource": withMode,
  "v1/ProjectedVolumeSource": withMode,
  "v1/KeyToPath": withMode,
};

/** A custom kind's pod may be partial or have further fields, so only its amounts and file modes are judged. */
export const checkCustomPod = (pod: unknown): FieldError[] =>
  inspect(withoutNulls(pod), "v1/PodSpec", AMOUNT_RULES).broken;
