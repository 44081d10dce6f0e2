import { EDIT_ROLE, VIEW_ROLE } from "../../api/access.ts";
import { REGISTRY_HOSTING } from "../../api/local-registry.ts";
import { PROVIDER_GROUP } from "../../api/managed.ts";
import type { Policy } from "../../api/policy.ts";
import type { Key, Resource } from "../../kube/client.ts";
import {
  CLAIM_GROUP,
  CLUSTER_ROLE_BINDINGS,
  CLUSTER_ROLES,
  type Manifest,
  manifest,
  ROLE_BINDINGS,
  ROLES,
  SERVICE_ACCOUNTS,
} from "./kinds.ts";
import { CLAIMS } from "../status/environments.ts";

/** Crossplane would name the account after the revision, and our binding would lapse with every upgrade. */
export const PROVIDER_ACCOUNT = "provider-nodejoin";

const READ = ["get", "list", "watch"];
const MANAGE = [...READ, "create", "update", "patch", "delete"];

export const rule = (group: string, resources: string[], verbs: string[]): object => ({
  apiGroups: [group],
  resources,
  verbs,
});

export const binding = ({ kind }: Resource, role: string, account: Key): Record<string, unknown> => ({
  roleRef: { apiGroup: "rbac.authorization.k8s.io", kind, name: role },
  subjects: [{ kind: "ServiceAccount", ...account }],
});

/** Beyond what Crossplane gives every provider: its own kinds, Secrets, ConfigMaps, Events and Leases. */
const PROVIDER_RULES = [
  rule(PROVIDER_GROUP, ["providerconfigusages"], ["delete"]),
  // Joining, draining and leaving.
  rule("", ["nodes"], [...READ, "patch", "delete"]),
  rule("", ["pods"], [...READ, "delete"]),
  rule("", ["pods/eviction"], ["create"]),
  rule("", ["namespaces"], ["get"]),
  rule("certificates.k8s.io", ["certificatesigningrequests"], ["create", "get", "list", "delete"]),
  // The controller manager approves a request for a kubelet's certificate from whoever has this right.
  rule("certificates.k8s.io", ["certificatesigningrequests/nodeclient"], ["create"]),
  // Keeping retained volumes when their namespace goes.
  rule("", ["persistentvolumeclaims"], READ),
  rule("", ["persistentvolumes"], [...READ, "patch"]),
  // Learning the cluster's network.
  rule("", ["services"], READ),
  rule("apps", ["daemonsets"], ["get", "list"]),
  rule("discovery.k8s.io", ["endpointslices"], READ),
  // Moving the engine.
  rule("apps", ["deployments"], [...READ, "patch"]),
  rule("admissionregistration.k8s.io", ["validatingwebhookconfigurations", "mutatingwebhookconfigurations"], ["list"]),
  // Posting events on Claims.
  rule(CLAIM_GROUP, [CLAIMS.plural, "xdevenvironments"], READ),
];

/** What the function asks to see or composes, beyond what Crossplane's chart allows it. */
const CORE_RULES = [
  rule("", ["namespaces", "pods", "persistentvolumes"], READ),
  rule("storage.k8s.io", ["storageclasses"], READ),
  rule("", ["persistentvolumeclaims"], MANAGE),
  rule("batch", ["jobs", "cronjobs"], MANAGE),
  rule("apps", ["statefulsets", "daemonsets"], MANAGE),
  rule("networking.k8s.io", ["ingresses", "networkpolicies"], MANAGE),
  rule("policy", ["poddisruptionbudgets"], MANAGE),
  rule("autoscaling", ["horizontalpodautoscalers"], MANAGE),
];

const aggregated = (name: string, into: string[], rules: object[]): Manifest =>
  manifest(
    CLUSTER_ROLES,
    { name: `crossplane-devenv:${name}`, labels: Object.fromEntries(into.map((label) => [label, "true"])) },
    { rules },
  );

const builtInRole = (role: string): string => `rbac.authorization.k8s.io/aggregate-to-${role}`;

export function rbacObjects(namespace: string): Manifest[] {
  const account = { name: PROVIDER_ACCOUNT, namespace };
  const name = `crossplane-devenv:${PROVIDER_ACCOUNT}`;
  return [
    manifest(SERVICE_ACCOUNTS, account),
    manifest(CLUSTER_ROLES, { name }, { rules: PROVIDER_RULES }),
    manifest(CLUSTER_ROLE_BINDINGS, { name }, binding(CLUSTER_ROLES, name, account)),
    aggregated("aggregate-to-crossplane", ["rbac.crossplane.io/aggregate-to-crossplane"], CORE_RULES),
  ];
}

/** A verb of our own on Claims. Only EDIT_ROLE has it, so the admission policy can tell its holders from editors. */
export const MANAGE_NODES = "manage-nodes";

/**
 * Who may use Claims. The two aggregated roles exist even when they join no built-in role, so that applying the
 * bundle takes away what an earlier one granted, with no pruning.
 */
export function claimRoles({ edit, view }: Policy["access"]): Manifest[] {
  const onClaims = (...verbs: string[]): object[] => [rule(CLAIM_GROUP, [CLAIMS.plural], verbs)];
  const write = [...MANAGE, "deletecollection"];
  return [
    manifest(CLUSTER_ROLES, { name: EDIT_ROLE }, { rules: onClaims(...write, MANAGE_NODES) }),
    manifest(CLUSTER_ROLES, { name: VIEW_ROLE }, { rules: onClaims(...READ) }),
    aggregated("aggregate-to-edit", edit ? ["admin", "edit"].map(builtInRole) : [], onClaims(...write)),
    aggregated("aggregate-to-view", view ? [builtInRole("view")] : [], onClaims(...READ)),
  ];
}

/** Whether this is a ClusterRole that adds to `admin`, `edit` or `view`. */
export const extendsBuiltInRole = ({ metadata }: Manifest): boolean =>
  Object.keys(metadata.labels ?? {}).some((label) => label.startsWith(builtInRole("")));

/** Lets the gateways learn of the cluster's local registry. */
export function registryHostingReader(account: Key): Manifest[] {
  const metadata = { name: account.name, namespace: REGISTRY_HOSTING.namespace };
  const rules = [{ ...rule("", ["configmaps"], READ), resourceNames: [REGISTRY_HOSTING.name] }];
  return [
    manifest(ROLES, metadata, { rules }),
    manifest(ROLE_BINDINGS, metadata, binding(ROLES, metadata.name, account)),
  ];
}
