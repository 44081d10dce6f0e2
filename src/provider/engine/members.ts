import { STAYS_HOME_LABEL } from "../../api/labels.ts";
import { controllerOf, hasEnded, type Deployment, type Pod } from "../../kube/resources.ts";

/**
 * Whether a Deployment is a part of the engine: Crossplane, a package's runtime, cert-manager or Kyverno. Names and
 * namespaces are the installer's choice, so this goes by what the charts and the static manifests always set.
 */
export function isEngine(deployment: Deployment): boolean {
  if (deployment.spec?.template?.metadata?.labels?.[STAYS_HOME_LABEL] === "true") return false;
  const labels = deployment.metadata.labels ?? {};
  const label = (name: string): string => labels[`app.kubernetes.io/${name}`] ?? "";
  const owner = controllerOf(deployment);
  // A Claim's own manifests are never part of the engine, because a tenant can give them any label.
  if (owner?.kind === "XDevEnvironment") return false;
  return (
    (owner?.apiVersion.startsWith("pkg.crossplane.io/") ?? false) ||
    /^(crossplane|cert-manager|kyverno)-v?\d/.test(labels["helm.sh/chart"] ?? "") ||
    ["crossplane", "kyverno"].includes(label("part-of")) ||
    ["crossplane", "cert-manager", "kyverno"].includes(label("name")) ||
    (label("instance") === "cert-manager" && ["cainjector", "webhook"].includes(label("name")))
  );
}

/** A ReplicaSet is named after its Deployment and its template's hash. */
export function podsOf({ metadata }: Deployment, pods: readonly Pod[]): Pod[] {
  return pods.filter((pod) => {
    const owner = controllerOf(pod);
    const replicaSet = `${metadata.name}-${pod.metadata.labels?.["pod-template-hash"]}`;
    return pod.metadata.namespace === metadata.namespace && owner?.kind === "ReplicaSet" && owner.name === replicaSet;
  });
}

export const isLive = (pod: Pod): boolean => !pod.metadata.deletionTimestamp && !hasEnded(pod);
