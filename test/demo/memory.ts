// What pods and nodes use, as their kubelets report it.
import { PART_OF } from "../../src/cli/cluster/kinds.ts";
import { hasLabels, type Pod } from "../../src/kube/resources.ts";
import { eventually } from "../lab/process.ts";
import { runningPods } from "./picture.ts";
import type { Stage } from "./stage.ts";

export interface Usage {
  memory?: { workingSetBytes?: number };
  cpu?: { time: string; usageCoreNanoSeconds?: number };
}

interface Summary {
  node: Usage;
  pods: (Usage & { podRef: { uid: string } })[];
}

export const isOurs = ({ metadata }: Pod) => hasLabels(metadata.labels, PART_OF);

/** Any cluster has these: its control plane, network, DNS and volumes. */
const isKubernetes = (pod: Pod) =>
  ["kube-system", "local-path-storage"].includes(pod.metadata.namespace!) && !isOurs(pod);

export const mebibytes = (usages: Usage[]) =>
  usages.reduce((sum, usage) => sum + (usage.memory?.workingSetBytes ?? 0), 0) / 2 ** 20;

/** Those nodes, and all their pods but Kubernetes' own. */
export function usageOn(stage: Pick<Stage, "kubectl">, isCounted: (node: string) => boolean) {
  return eventually("the kubelets having measured every pod", async () => {
    const running = (await runningPods(stage)).filter((pod) => isCounted(pod.spec!.nodeName!));
    const summaries: Summary[] = [];
    for (const node of new Set(running.map((pod) => pod.spec!.nodeName))) {
      const path = `/api/v1/nodes/${node}/proxy/stats/summary?only_cpu_and_memory=true`;
      summaries.push(JSON.parse((await stage.kubectl(["get", "--raw", path])).stdout));
    }
    const usages = new Map(summaries.flatMap((summary) => summary.pods).map((usage) => [usage.podRef.uid, usage]));
    const pods = running.filter((pod) => !isKubernetes(pod)).map((pod) => ({ pod, ...usages.get(pod.metadata.uid!) }));
    return pods.every(({ memory }) => memory?.workingSetBytes) && { pods, nodes: summaries.map(({ node }) => node) };
  });
}

export const OURS = "crossplane-devenv's own pods";
export const WHOLE = "whole nodes, with Kubernetes itself";

/** Working sets in MiB. */
export async function memoryOn(stage: Stage, isCounted: (node: string) => boolean): Promise<Record<string, number>> {
  const { pods, nodes } = await usageOn(stage, isCounted);
  const of = (has: (pod: Pod) => boolean) => Math.round(mebibytes(pods.filter(({ pod }) => has(pod))));
  return {
    Crossplane: of((pod) => pod.metadata.namespace === "crossplane-system" && !isOurs(pod)),
    "the application": of((pod) => pod.metadata.namespace === "default"),
    [OURS]: of(isOurs),
    [WHOLE]: Math.round(mebibytes(nodes)),
  };
}
