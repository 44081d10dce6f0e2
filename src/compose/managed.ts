import { RECLAIM_LABEL } from "../api/names.ts";
import type { ReclaimPolicy } from "../api/scalars.ts";
import { groupOf, isRecord, qualifiedKind, VOLUME_CLAIM, type KubeObject, type ObjectType } from "./objects.ts";

export const RUNTIME_CONFIG = "DeploymentRuntimeConfig.pkg.crossplane.io";

/** The managed resources and kept objects that need this object, one to a line. */
export const NEEDED_BY_ANNOTATION = "devenv.crossplane.io/needed-by";

/** On an object that is retained only because others are: their keys, one to a line. */
export const KEPT_FOR_ANNOTATION = "devenv.crossplane.io/kept-for";

export const isKeptForOthers = ({ metadata }: KubeObject): boolean =>
  Boolean(metadata.annotations?.[KEPT_FOR_ANNOTATION]);

/** Fields of a spec that mark one of Crossplane's managed resources. */
const MANAGED_FIELDS = ["forProvider", "initProvider", "providerConfigRef", "managementPolicies", "deletionPolicy"];

/** Fields that mark a Claim or an XR. A manifest may have none, but Crossplane adds some to the live object. */
const COMPOSITE_FIELDS = [
  "compositeDeletePolicy",
  "compositionRef",
  "compositionSelector",
  "compositionUpdatePolicy",
  "crossplane",
  "writeConnectionSecretToRef",
];

export const specOf = (object: KubeObject | undefined): Record<string, unknown> =>
  isRecord(object?.spec) ? object.spec : {};

/** Whether a CRD from outside Kubernetes defines the kind. */
export const isCustomKind = (type: ObjectType): boolean =>
  groupOf(type).includes(".") && !groupOf(type).endsWith(".k8s.io");

export const isProviderConfig = ({ kind }: ObjectType): boolean => /^(Cluster)?ProviderConfig$/.test(kind);

/** Whether deleting the object deletes something outside the cluster: a managed resource, or a Claim or XR of some. */
export const isManaged = (object: KubeObject, live?: KubeObject): boolean =>
  isCustomKind(object) &&
  !isProviderConfig(object) &&
  [...MANAGED_FIELDS, ...COMPOSITE_FIELDS].some((field) => field in specOf(object) || field in specOf(live));

/**
 * The reclaim policy that a manifest's own fields imply. A live object cannot tell, as its `deletionPolicy` is
 * defaulted.
 */
function providerPolicyOf(manifest: KubeObject): ReclaimPolicy | undefined {
  const { deletionPolicy, managementPolicies } = specOf(manifest);
  if (deletionPolicy !== undefined) return deletionPolicy === "Delete" ? "Delete" : "Retain";
  // A namespaced resource has no deletionPolicy. It says Orphan by letting the provider create, but not delete.
  const actions: unknown[] = Array.isArray(managementPolicies) ? managementPolicies : [];
  return actions.includes("Create") && !actions.includes("Delete") && !actions.includes("*") ? "Retain" : undefined;
}

/** A manifest's own reclaim policy, whatever needs it. Undefined for kinds that are deleted with their entry. */
export function reclaimPolicyOf(
  manifest: KubeObject,
  live: KubeObject | undefined,
  claimPolicy: ReclaimPolicy,
): ReclaimPolicy | undefined {
  const label = manifest.metadata.labels?.[RECLAIM_LABEL];
  if (label !== undefined) return label === "Delete" ? "Delete" : "Retain";
  if (isManaged(manifest, live)) return providerPolicyOf(manifest) ?? claimPolicy;
  // Packages are never uninstalled, and cannot run without their runtime config.
  if (qualifiedKind(manifest) === RUNTIME_CONFIG) return "Retain";
  return qualifiedKind(manifest) === VOLUME_CLAIM.kind ? claimPolicy : undefined;
}

export function connectionSecretOf(object: KubeObject): unknown {
  const reference = specOf(object).writeConnectionSecretToRef;
  return isRecord(reference) ? reference.name : undefined;
}

/** The object that writes its connection details to the Secret of this name. */
export const writerOf = <Item extends KubeObject>(
  objects: readonly Item[] | undefined,
  secret: string,
): Item | undefined => objects?.find((object) => connectionSecretOf(object) === secret);
