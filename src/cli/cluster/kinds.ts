/** The kinds that commands read and write, and helpers for objects of any kind. */
import { GROUP } from "../../api/environment.ts";
import { ignoreNotFound, type Kube, type KubeObject, type Resource, type Selection } from "../../kube/client.ts";
import { OWN_KINDS } from "../../kube/own-kinds.ts";
import {
  CONFIG_MAPS,
  DAEMON_SETS,
  DEPLOYMENTS,
  resource,
  SERVICES,
  type StatusCondition,
} from "../../kube/resources.ts";

/** An object to write, with whatever fields its kind has. */
export type Manifest = KubeObject & Record<string, unknown>;

export interface Package extends KubeObject {
  spec: { package: string };
  status?: { currentIdentifier?: string; currentRevision?: string; conditions?: StatusCondition[] };
}

export interface Definition extends KubeObject {
  spec: { group: string; names: { kind: string; plural: string }; versions: { name: string; storage?: boolean }[] };
  status?: { conditions?: StatusCondition[] };
}

const RBAC = "rbac.authorization.k8s.io/v1";
const ADMISSION = "admissionregistration.k8s.io/v1";
const PKG = "pkg.crossplane.io";
const EXTENSIONS = "apiextensions.crossplane.io/v1";

export const SERVICE_ACCOUNTS = resource("v1", "ServiceAccount", "serviceaccounts");
export const ROLES = resource(RBAC, "Role", "roles");
export const ROLE_BINDINGS = resource(RBAC, "RoleBinding", "rolebindings");
export const CLUSTER_ROLES = resource(RBAC, "ClusterRole", "clusterroles");
export const CLUSTER_ROLE_BINDINGS = resource(RBAC, "ClusterRoleBinding", "clusterrolebindings");
export const ADMISSION_POLICIES = resource(ADMISSION, "ValidatingAdmissionPolicy", "validatingadmissionpolicies");
export const ADMISSION_BINDINGS = resource(
  ADMISSION,
  "ValidatingAdmissionPolicyBinding",
  "validatingadmissionpolicybindings",
);
export const WEBHOOKS = resource(ADMISSION, "ValidatingWebhookConfiguration", "validatingwebhookconfigurations");
export const CRDS = resource<Definition>(
  "apiextensions.k8s.io/v1",
  "CustomResourceDefinition",
  "customresourcedefinitions",
);
export const XRDS = resource<Definition>(EXTENSIONS, "CompositeResourceDefinition", "compositeresourcedefinitions");
export const RUNTIME_CONFIGS = resource(`${PKG}/v1beta1`, "DeploymentRuntimeConfig", "deploymentruntimeconfigs");
export const CONFIGURATIONS = resource<Package>(`${PKG}/v1`, "Configuration", "configurations");
export const FUNCTIONS = resource<Package>(`${PKG}/v1`, "Function", "functions");
export const PROVIDERS = resource<Package>(`${PKG}/v1`, "Provider", "providers");
export const PROVIDER_CONFIGS: Resource = OWN_KINDS.providerConfigs;
export const PLACEMENTS: Resource = OWN_KINDS.placements;
export const POD_PLACEMENTS: Resource = OWN_KINDS.podPlacements;
export const VOLUME_MOVES: Resource = OWN_KINDS.volumeMoves;
export const XRD_NAME = `xdevenvironments.${GROUP}`;

export const PACKAGE_KINDS = [CONFIGURATIONS, FUNCTIONS, PROVIDERS];

/** The kinds that `install` writes beside the packages and the ProviderConfig. */
export const SUPPORT_KINDS: Resource[] = [
  DAEMON_SETS,
  DEPLOYMENTS,
  SERVICES,
  RUNTIME_CONFIGS,
  ADMISSION_BINDINGS,
  ADMISSION_POLICIES,
  CLUSTER_ROLE_BINDINGS,
  CLUSTER_ROLES,
  ROLE_BINDINGS,
  ROLES,
  SERVICE_ACCOUNTS,
  CONFIG_MAPS,
];

export function resourceOf({ kind }: KubeObject): Resource {
  const found = [...PACKAGE_KINDS, ...SUPPORT_KINDS].find((candidate) => candidate.kind === kind);
  if (!found) throw new Error(`${kind} is not a kind that install writes`);
  return found;
}

export const PART_OF = { "app.kubernetes.io/part-of": "crossplane-devenv" };

export const manifest = (
  { apiVersion, kind }: Resource,
  metadata: KubeObject["metadata"],
  fields: Record<string, unknown> = {},
): Manifest => ({ apiVersion, kind, metadata: { ...metadata, labels: { ...PART_OF, ...metadata.labels } }, ...fields });

/** As kubectl prints it: `clusterrole/name`. */
export const nameOf = ({ kind, metadata }: KubeObject): string => `${kind.toLowerCase()}/${metadata.name}`;

/** A kind that the cluster does not serve has no objects. */
export const listIfServed = async <T extends KubeObject>(
  kube: Kube,
  kind: Resource<T>,
  only?: Selection,
): Promise<T[]> => (await kube.list(kind, only).catch(ignoreNotFound)) ?? [];
