import { setTimeout as delay } from "node:timers/promises";
import { hasCode, type Kube, type KubeObject } from "../../kube/client.ts";
import { nodesOfVolume, PODS, VOLUME_CLAIMS, VOLUMES, type Pod } from "../../kube/resources.ts";
import type { Clock } from "../awake-clock.ts";

const RECHECK_MS = 500;

export const nameOf = ({ metadata }: KubeObject): string => `${metadata.namespace}/${metadata.name}`;

export const podsOn = (kube: Kube, nodeName: string): Promise<Pod[]> =>
  kube.list(PODS, { fieldSelector: `spec.nodeName=${nodeName}` });

/** As `kubectl drain` has it, but for the provisioner's helpers, which are removing volumes for us. */
export async function podsToDrain(kube: Kube, nodeName: string): Promise<Pod[]> {
  return (await podsOn(kube, nodeName)).filter(
    ({ metadata, status }) =>
      !metadata.ownerReferences?.some(({ kind }) => kind === "DaemonSet" || kind === "Node") &&
      !metadata.name.startsWith("helper-pod-") &&
      !["Succeeded", "Failed"].includes(status?.phase ?? ""),
  );
}

/** Gives the pods that may not go yet, such as those that a disruption budget protects. */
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

/** Volumes on the node whose folders the provisioner has yet to remove. It needs the node to do so. */
export async function volumesBeingDeleted(kube: Kube, nodeName: string): Promise<KubeObject[]> {
  const doomed: KubeObject[] = [];
  for (const volume of await kube.list(VOLUMES)) {
    const { claimRef, persistentVolumeReclaimPolicy } = volume.spec;
    if (persistentVolumeReclaimPolicy !== "Delete" || !claimRef) continue;
    if (!nodesOfVolume(volume).includes(nodeName)) continue;
    const claim = (await kube.get(VOLUME_CLAIMS, claimRef))?.metadata;
    if (claim?.uid !== claimRef.uid || claim?.deletionTimestamp) doomed.push(volume);
  }
  return doomed;
}

/** Gives what is left when the time is up, or when `hopeless` comes true. */
export async function untilNone<T>(
  remaining: () => Promise<T[]>,
  wait: { clock: Clock; timeoutMs: number; signal: AbortSignal; hopeless: () => boolean },
): Promise<T[]> {
  const deadline = wait.clock.now() + wait.timeoutMs;
  for (;;) {
    const left = await remaining();
    if (left.length === 0 || wait.clock.now() >= deadline || wait.hopeless()) return left;
    await delay(RECHECK_MS, undefined, { signal: wait.signal });
  }
}
