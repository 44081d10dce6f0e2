/** `kubectl devenv run` puts a relay among a workload's pods. While it is there, the workload's own pods are stopped. */
import { WORKLOAD_LABEL } from "../../api/names.ts";
import { HOLDER_ANNOTATION, SWAP_LABEL } from "../../api/relay.ts";
import { type Deployment, hasEnded, type Pod } from "../../kube/resources.ts";
import { DEPLOYMENT, POD, type KubeObject } from "../objects.ts";
import type { Plan } from "../plan.ts";

/** On a swapped Deployment. A spec that is refused cannot say how many pods to bring back. */
const REPLICAS_BEFORE = "devenv.crossplane.io/replicas-before-swap";

/** Who runs each swapped workload. */
export function findSwaps(plan: Plan): Map<string, string> {
  const relays = plan.find<Pod>({ ...POD, namespace: plan.namespace, labels: { [SWAP_LABEL]: plan.id } });
  return new Map(
    relays
      .filter((pod) => !pod.metadata.deletionTimestamp && !hasEnded(pod))
      .map(({ metadata }) => [
        metadata.labels?.[WORKLOAD_LABEL] ?? "",
        metadata.annotations?.[HOLDER_ANNOTATION] ?? "someone",
      ]),
  );
}

/** A workload's Deployment with no pods while it is swapped, and otherwise with those that it had. */
export function withSwap(object: KubeObject, swaps: ReadonlyMap<string, string>): KubeObject {
  if (object.kind !== DEPLOYMENT.kind) return object;
  const { metadata, spec } = object as KubeObject & Deployment;
  const { [REPLICAS_BEFORE]: before, ...annotations } = metadata.annotations ?? {};
  const isSwapped = swaps.has(metadata.labels?.[WORKLOAD_LABEL] ?? "");
  if (!isSwapped && before === undefined) return object;
  const replicas = spec?.replicas || Number(before ?? 0);
  if (isSwapped) annotations[REPLICAS_BEFORE] = String(replicas);
  return { ...object, metadata: { ...metadata, annotations }, spec: { ...spec, replicas: isSwapped ? 0 : replicas } };
}
