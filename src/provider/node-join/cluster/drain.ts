/** Emptying a Node and deleting it. */
import { Fault } from "../../../api/fault.ts";
import { waitFor } from "../../../async/wait.ts";
import { hasCode, type Kube, type KubeObject } from "../../../kube/client.ts";
import { controllerOf, LEASES, NODES, nodesOfVolume, PODS, VOLUME_CLAIMS, VOLUMES } from "../../../kube/resources.ts";
import { hasEnded, type Pod } from "../../../kube/resources.ts";
import { keyText } from "../../../kube/store.ts";
import type { Clock } from "../../awake-clock.ts";
import { FIELD_MANAGER } from "../types.ts";
import { removeNodePassword, removeSigningRequests } from "./bootstrap-token.ts";

const DRAIN_MS = 90_000;
const VOLUMES_MS = 60_000;
const NOTICE_MS = 10_000;
const RECHECK_MS = 500;

/** What a call that waits on the cluster needs. */
export interface Waiter {
  readonly kube: Kube;
  readonly clock: Pick<Clock, "now">;
  readonly signal: AbortSignal;
}

const namesOf = (pods: readonly Pod[]): string =>
  pods
    .map(({ metadata }) => keyText(metadata))
    .sort()
    .join(", ");

export const podsOn = (kube: Pick<Kube, "list">, nodeName: string): Promise<Pod[]> =>
  kube.list(PODS, { fieldSelector: `spec.nodeName=${nodeName}` });

/** The pods that `kubectl drain` would evict, except the provisioner's helpers, which are removing volumes for us. */
export async function podsToDrain(kube: Pick<Kube, "list">, nodeName: string): Promise<Pod[]> {
  return (await podsOn(kube, nodeName)).filter(
    ({ metadata, status }) =>
      !metadata.ownerReferences?.some(({ kind }) => kind === "DaemonSet" || kind === "Node") &&
      !metadata.name.startsWith("helper-pod-") &&
      !hasEnded({ status }),
  );
}

/** Asks to evict each pod. Gives those that were refused, such as by a PodDisruptionBudget. */
export async function evict(kube: Kube, pods: readonly Pod[]): Promise<Pod[]> {
  const refused: Pod[] = [];
  for (const pod of pods.filter(({ metadata }) => !metadata.deletionTimestamp)) {
    const { name, namespace } = pod.metadata;
    const eviction = { apiVersion: "policy/v1", kind: "Eviction", metadata: { name, namespace } };
    await kube.request("POST", `/api/v1/namespaces/${namespace}/pods/${name}/eviction`, eviction).catch((error) => {
      if (hasCode(error, 403, 429, 500)) refused.push(pod);
      else if (!hasCode(error, 404)) throw error;
    });
  }
  return refused;
}

export function drainFault(nodeName: string, refused: readonly Pod[]): Fault | undefined {
  if (refused.length === 0) return undefined;
  return new Fault({
    reason: "DrainBlocked",
    problem: `${namesOf(refused)} may not be evicted from ${nodeName}`,
    remedy: "relax the PodDisruptionBudget, or delete those pods",
  });
}

/** Volumes on the node whose folders the provisioner has yet to remove. It needs the node to do so. */
async function volumesBeingDeleted(kube: Kube, nodeName: string): Promise<KubeObject[]> {
  const deleting: KubeObject[] = [];
  for (const volume of await kube.list(VOLUMES)) {
    const { claimRef, persistentVolumeReclaimPolicy } = volume.spec;
    if (persistentVolumeReclaimPolicy !== "Delete" || !claimRef) continue;
    if (!nodesOfVolume(volume).includes(nodeName)) continue;
    const claim = (await kube.get(VOLUME_CLAIMS, claimRef))?.metadata;
    if (claim?.uid !== claimRef.uid || claim?.deletionTimestamp) deleting.push(volume);
  }
  return deleting;
}

/** Evicts the node's pods, and lets its volumes be deleted. Gives the names of the pods that would not go in time. */
export async function drain(waiter: Waiter, nodeName: string, isReachable: () => boolean): Promise<string> {
  const { kube, clock, signal } = waiter;
  const wait = { intervalMs: RECHECK_MS, clock, signal };
  let pods: Pod[] = [];
  const isEmpty = async (): Promise<boolean> => {
    pods = await podsToDrain(kube, nodeName);
    await evict(kube, pods);
    return pods.length === 0 || !isReachable();
  };
  const drained = await waitFor(isEmpty, { ...wait, timeoutMs: DRAIN_MS });
  const volumesAreGone = async (): Promise<boolean> =>
    !isReachable() || (await volumesBeingDeleted(kube, nodeName)).length === 0;
  await waitFor(volumesAreGone, { ...wait, timeoutMs: VOLUMES_MS });
  return drained ? "" : namesOf(pods);
}

const isDaemon = (pod: Pod): boolean => controllerOf(pod)?.kind === "DaemonSet";

/** Until the scheduler binds it, a DaemonSet's pod is tied to its node by affinity. */
function isMeantFor({ spec }: Pod, nodeName: string): boolean {
  const terms = spec?.affinity?.nodeAffinity?.requiredDuringSchedulingIgnoredDuringExecution?.nodeSelectorTerms ?? [];
  return terms.some(({ matchFields }) =>
    matchFields?.some(({ operator, values }) => operator === "In" && values?.includes(nodeName)),
  );
}

/**
 * Deletes a Node and its pods, for which no kubelet is left to confirm that they have ended.
 *
 * A DaemonSet that still knows the Node would replace its pod with one that stays Pending, and that nothing collects.
 * If the controller manager lags, as it does after an API server restart, those pods are left to its own collector.
 */
export async function removeNode({ kube, clock, signal }: Waiter, name: string): Promise<void> {
  const remove = async (pods: Pod[]): Promise<void> => {
    for (const { metadata } of pods) await kube.delete(PODS, metadata, { gracePeriodSeconds: 0 });
  };
  await removeSigningRequests(kube, name);
  const lease = { name, namespace: "kube-node-lease" };
  const uid = (await kube.get(NODES, { name }))?.metadata.uid;
  // A new kubelet may take 10 s to make its Lease, and a Lease that is missing would pass for collected.
  if (uid) {
    const ownerReferences = [{ apiVersion: "v1", kind: "Node", name, uid }];
    await kube.apply(LEASES, { metadata: { ...lease, ownerReferences } }, { fieldManager: FIELD_MANAGER });
  }
  await kube.delete(NODES, { name });
  await removeNodePassword(kube, name);
  await remove((await podsOn(kube, name)).filter((pod) => !isDaemon(pod)));
  // The controller manager collects a Node's Lease from the same cache that its DaemonSets read.
  const isNoticed = async (): Promise<boolean> => !(await kube.get(LEASES, lease))?.metadata.ownerReferences?.length;
  if (!(await waitFor(isNoticed, { intervalMs: RECHECK_MS, timeoutMs: NOTICE_MS, clock, signal }))) return;
  const unbound = (await podsOn(kube, "")).filter((pod) => isDaemon(pod) && isMeantFor(pod, name));
  await remove([...unbound, ...(await podsOn(kube, name))]);
}
