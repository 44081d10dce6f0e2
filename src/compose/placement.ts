/** Composes `spec.placement`: where the namespace's other pods run. The provider applies it as they are admitted. */
import { PROVIDER_API_VERSION } from "../api/managed.ts";
import { digest } from "../api/names.ts";
import type { PlacementRule } from "../api/pod-placement.ts";
import { isReady, type ItemStatus } from "../api/status.ts";
import type { Environment } from "./checks/environment.ts";
import { managedHealth, managedSpec } from "./nodes.ts";
import type { KubeObject } from "./objects.ts";
import type { Plan } from "./plan.ts";
import type { Scopes } from "./scopes.ts";
import { NEVER_EVICT } from "./workloads/pod.ts";

const POD_PLACEMENT = { apiVersion: PROVIDER_API_VERSION, kind: "PodPlacement" };

export function composePlacement(plan: Plan, { spec, policy }: Environment, scopes: Scopes): ItemStatus | undefined {
  if (!spec.placement?.length) return undefined;
  const rules = spec.placement.map(({ selector = {}, scope }): PlacementRule => {
    const { status, nodeAffinity } = scopes.get(scope);
    const tolerations = [...(status.tolerations ?? []), ...NEVER_EVICT];
    return { selector, nodeSelector: status.nodeSelector, nodeAffinity, tolerations };
  });
  const forProvider = { namespace: plan.namespace, rules };
  const observed = plan.observed<KubeObject<{ forProvider?: object }>>(POD_PLACEMENT, plan.id);
  const isCurrent = digest(observed?.spec?.forProvider) === digest(forProvider);
  const health = managedHealth(isCurrent ? observed : undefined, "Waiting for provider-nodejoin to apply the rules");
  const object = { ...POD_PLACEMENT, metadata: plan.clusterMetadata(plan.id), spec: managedSpec(forProvider, policy) };
  return { name: "rules", ...(plan.emit([object], isReady(health)) ?? health) };
}
