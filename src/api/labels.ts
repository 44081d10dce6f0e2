/** Label and NoSchedule taint whose value is the environment's id. */
export const ENVIRONMENT_LABEL = "devenv.crossplane.io/environment";

/** "true" on every joined node. A node without it is a home node. */
export const JOINED_LABEL = "nodejoin.crossplane.io/joined";

/** Keeps pods off a joined node until full-size packets have crossed its tunnel. */
export const UNPROVEN_TAINT = "nodejoin.crossplane.io/path-unproven";

/** "true" on those pods of the product itself that stay on home nodes. */
export const STAYS_HOME_LABEL = "devenv.crossplane.io/stays-home";

/** "true" on an empty Secret that the provider is to fill once. */
export const CREDENTIALS_LABEL = "devenv.crossplane.io/credentials";

/** On that Secret: a JSON map of key to value, in which PASSWORD_PLACEHOLDER stands for one generated password. */
export const CREDENTIALS_TEMPLATE_ANNOTATION = "devenv.crossplane.io/credentials-template";
export const PASSWORD_PLACEHOLDER = "{{password}}";

export const scopeLabel = (scope: string): string => `scope.devenv.crossplane.io/${scope}`;

/** The node affinity term that selects home nodes. */
export const HOME_NODES_TERM = { matchExpressions: [{ key: JOINED_LABEL, operator: "DoesNotExist" }] } as const;

/** The term that selects engine nodes. */
export const ENGINE_NODES_TERM = { matchExpressions: [{ key: scopeLabel("engine"), operator: "Exists" }] } as const;

/** On a PersistentVolume that the provider retains: the namespace that its claim was in. */
export const NAMESPACE_UID_LABEL = "devenv.crossplane.io/namespace-uid";

/** On the record of a workload's volume marks. A new value makes the workload accept its volumes as they are. */
export const RESET_ANNOTATION = "devenv.crossplane.io/reset";

/** On the Service of a workload whose ports come from a Secret: the JSON of the `endpoints` that its status leaves out. */
export const ENDPOINTS_ANNOTATION = "devenv.crossplane.io/endpoints";

/** On a Claim. A new value has it composed again at once, and then shows in `status.observedRevision`. */
export const REVISION_ANNOTATION = "devenv.crossplane.io/revision";
