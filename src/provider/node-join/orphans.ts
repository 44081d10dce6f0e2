import type { Kube } from "../../kube/client.ts";
import { controllerOf, LEASES, PODS, type Pod } from "../../kube/resources.ts";
import type { Clock } from "../awake-clock.ts";
import { podsOn, untilNone } from "./drain.ts";

const NOTICE_MS = 10_000;

const isDaemon = (pod: Pod): boolean => controllerOf(pod)?.kind === "DaemonSet";

/** How a DaemonSet ties a pod to its node until the scheduler binds it. */
function isMeantFor({ spec }: Pod, nodeName: string): boolean {
  const terms = spec?.affinity?.nodeAffinity?.requiredDuringSchedulingIgnoredDuringExecution?.nodeSelectorTerms ?? [];
  return terms.some(({ matchFields }) =>
    matchFields?.some(({ operator, values }) => operator === "In" && values?.includes(nodeName)),
  );
}

/** The controller manager collects a Node's Lease from the same cache that its DaemonSets read. */
async function deletionIsNoticed(kube: Kube, name: string, clock: Clock, signal: AbortSignal): Promise<boolean> {
  const owned = async (): Promise<object[]> =>
    (await kube.get(LEASES, { name, namespace: "kube-node-lease" }))?.metadata.ownerReferences ?? [];
  return (await untilNone(owned, { clock, signal, timeoutMs: NOTICE_MS, hopeless: () => false })).length === 0;
}

/**
 * Deletes the pods of a deleted Node, where no kubelet is left to confirm that they have ended.
 *
 * A DaemonSet that still knows the Node would replace its pod with one that stays Pending, and that nothing collects.
 * If the controller manager lags, as it does after an API server restart, those pods are left to its own collector.
 */
export async function removeOrphans(kube: Kube, nodeName: string, clock: Clock, signal: AbortSignal): Promise<void> {
  const remove = async (pods: Pod[]): Promise<void> => {
    for (const { metadata } of pods) await kube.delete(PODS, metadata, { gracePeriodSeconds: 0 });
  };
  await remove((await podsOn(kube, nodeName)).filter((pod) => !isDaemon(pod)));
  if (!(await deletionIsNoticed(kube, nodeName, clock, signal))) return;
  const unbound = (await podsOn(kube, "")).filter((pod) => isDaemon(pod) && isMeantFor(pod, nodeName));
  await remove([...unbound, ...(await podsOn(kube, nodeName))]);
}
