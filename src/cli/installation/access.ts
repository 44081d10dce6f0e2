/** Who may do what: the roles of our own pods and of users, and the admission policy on Claims. */
import { EDIT_ROLE, VIEW_ROLE } from "../../api/access.ts";
import { GROUP } from "../../api/environment.ts";
import { REGISTRY_HOSTING } from "../../api/local-registry.ts";
import { PROVIDER_GROUP } from "../../api/managed.ts";
import type { Policy } from "../../api/policy.ts";
import type { Key, Resource } from "../../kube/client.ts";
import { CLAIMS } from "../cluster/environments.ts";
import {
  ADMISSION_BINDINGS,
  ADMISSION_POLICIES,
  CLUSTER_ROLE_BINDINGS,
  CLUSTER_ROLES,
  manifest,
  type Manifest,
  ROLE_BINDINGS,
  ROLES,
  SERVICE_ACCOUNTS,
} from "../cluster/kinds.ts";

/** A fixed ServiceAccount. Crossplane would name one after each revision, and an upgrade would break our binding. */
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
  rule("", ["persistentvolumeclaims"], [...READ, "patch"]),
  rule("", ["persistentvolumes"], [...READ, "patch"]),
  // Moving volumes.
  rule("", ["pods"], ["create"]),
  rule("", ["persistentvolumes"], ["create", "delete"]),
  // Learning the cluster's network.
  rule("", ["services"], READ),
  rule("apps", ["daemonsets"], ["get", "list"]),
  rule("discovery.k8s.io", ["endpointslices"], READ),
  // Moving the engine.
  rule("apps", ["deployments"], [...READ, "patch"]),
  rule("admissionregistration.k8s.io", ["validatingwebhookconfigurations", "mutatingwebhookconfigurations"], ["list"]),
  // Placing other tools' pods.
  rule("admissionregistration.k8s.io", ["mutatingwebhookconfigurations"], ["get", "create", "patch", "delete"]),
  // Resuming a function after `run --function`.
  rule("pkg.crossplane.io", ["functionrevisions"], [...READ, "patch"]),
  // Posting events on Claims.
  rule(GROUP, [CLAIMS.plural, "xdevenvironments"], READ),
];

/** What the function asks to see or composes, beyond what Crossplane's chart allows it. */
const CORE_RULES = [
  rule("", ["namespaces", "nodes", "pods", "persistentvolumes"], READ),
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
const MANAGE_NODES = "manage-nodes";

/**
 * Who may use Claims. The two aggregated roles exist even when they join no built-in role, so that applying the
 * bundle takes away what an earlier one granted, with no pruning.
 */
export function claimRoles({ edit, view }: Policy["access"]): Manifest[] {
  const onClaims = (...verbs: string[]): object[] => [rule(GROUP, [CLAIMS.plural], verbs)];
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

const NAME = "crossplane-devenv-claims";

const isNew = (field: string): string =>
  `(has(object.spec.${field}) && (oldObject == null || !has(oldObject.spec.${field}) || oldObject.spec.${field} != object.spec.${field}))`;

const unlessAdministrator = (forbidden: string, message: string): object => ({
  expression: `!(${forbidden}) || authorizer.group('${GROUP}').resource('xdevenvironments').check('update').allowed()`,
  reason: "Forbidden",
  message,
});

const SPEC_CHANGED = "(oldObject == null || !has(oldObject.spec) || oldObject.spec != object.spec)";

/** The extra validations for a policy that opens Claims to the built-in `edit` or `view` role. */
function* sharingRules({ access, nodes }: Policy): Iterable<object> {
  const trusted = [...new Set([...nodes.namespaces, ...nodes.engineNamespaces])];
  if (access.edit && trusted.length > 0) {
    const holdsRole = `authorizer.group('${GROUP}').resource('${CLAIMS.plural}').namespace(request.namespace).check('${MANAGE_NODES}').allowed()`;
    yield {
      expression: `!(request.namespace in ${JSON.stringify(trusted)}) || !${SPEC_CHANGED} || ${holdsRole}`,
      reason: "Forbidden",
      message: `Claims in this namespace may add nodes or use the engine, so editing the namespace is not enough. Ask an administrator for the ClusterRole ${EDIT_ROLE}`,
    };
  }
  // The function would refuse the Secret too, but only once the Claim is stored and can be read.
  if (access.view) {
    yield {
      expression: `!${isNew("manifests")} || object.spec.manifests.all(each, !has(each.kind) || each.kind != 'Secret')`,
      reason: "Forbidden",
      message:
        "Whoever may view this namespace can read its Claims. Take the Secret out of spec.manifests, and create it separately",
    };
  }
}

/** Guards Crossplane's own fields on a Claim. They can bypass its namespace and the policy before the function runs. */
export function admissionObjects(policy: Policy): Manifest[] {
  const claims = { apiGroups: [GROUP], apiVersions: ["*"], resources: [CLAIMS.plural] };
  const spec = {
    matchConstraints: { resourceRules: [{ ...claims, operations: ["CREATE", "UPDATE"] }] },
    matchConditions: [{ name: "has-spec", expression: "has(object.spec)" }],
    validations: [
      unlessAdministrator(
        isNew("resourceRef"),
        "spec.resourceRef would bind this Claim to an existing environment, and delete that with it. Leave it out",
      ),
      unlessAdministrator(
        `${isNew("compositionRevisionSelector")} || (object.spec.?compositionUpdatePolicy.orValue('') == 'Manual' && (${isNew("compositionUpdatePolicy")} || ${isNew("compositionRevisionRef")}))`,
        "A Claim may not choose a revision of the Composition, as an earlier one may hold a looser policy. Leave out spec.compositionUpdatePolicy and spec.compositionRevisionSelector",
      ),
      ...sharingRules(policy),
    ],
  };
  return [
    manifest(ADMISSION_POLICIES, { name: NAME }, { spec }),
    manifest(ADMISSION_BINDINGS, { name: NAME }, { spec: { policyName: NAME, validationActions: ["Deny"] } }),
  ];
}
