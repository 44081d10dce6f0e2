/** Who may use Claims, and which policies are safe enough to open them to Kubernetes' built-in roles. */
import type { Policy } from "./policy.ts";

/** The ClusterRoles to bind. Nobody holds them by default. */
export const EDIT_ROLE = "crossplane-devenv:edit";
export const VIEW_ROLE = "crossplane-devenv:view";

/** What the built-in `view` role can read, and `edit` can make, without a Claim. */
const VIEWABLE_KINDS = [
  "ConfigMap",
  "PersistentVolumeClaim",
  "Pod",
  "Service",
  "ServiceAccount",
  "DaemonSet.apps",
  "Deployment.apps",
  "StatefulSet.apps",
  "HorizontalPodAutoscaler.autoscaling",
  "CronJob.batch",
  "Job.batch",
  "Ingress.networking.k8s.io",
  "NetworkPolicy.networking.k8s.io",
  "PodDisruptionBudget.policy",
];

function* narrowKinds({ allowedKinds }: Policy["manifests"], safe: readonly string[]): Iterable<string> {
  const others = allowedKinds.filter((kind) => !safe.includes(kind));
  if (others.length > 0) yield `take ${others.join(", ")} out of manifests.allowedKinds`;
}

/** The changes that a policy needs before a Claim gives an editor nothing that `edit` lacks. */
export function* neededForEditors({ nodes, packages, manifests, workloads }: Policy): Iterable<string> {
  for (const field of ["namespaces", "engineNamespaces"] as const) {
    if (nodes[field].some((name) => name.includes("*"))) yield `list nodes.${field} without *`;
  }
  if (packages.allowed.length > 0) yield "set packages.allowed to []";
  yield* narrowKinds(manifests, [...VIEWABLE_KINDS, "Secret"]);
  for (const field of ["allowPrivileged", "allowHostPaths", "allowTolerations"] as const) {
    if (workloads[field]) yield `set workloads.${field} to false`;
  }
}

/** The changes that a policy needs before a Claim's `manifests` show a viewer nothing that `view` hides. */
export const neededForViewers = ({ manifests }: Policy): Iterable<string> => narrowKinds(manifests, VIEWABLE_KINDS);
