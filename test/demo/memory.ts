import { STAYS_HOME_LABEL } from "../../src/api/labels.ts";
import type { Pod } from "../../src/kube/resources.ts";
import { eventually } from "../lab/process.ts";
import { runningPods } from "./picture.ts";
import type { Stage } from "./stage.ts";

interface Usage {
  memory?: { workingSetBytes?: number };
}

interface Summary {
  node: Usage;
  pods: (Usage & { podRef: { uid: string } })[];
}

const isOurs = ({ metadata }: Pod) => metadata.labels?.[STAYS_HOME_LABEL] === "true";

const GROUPS: Record<string, (pod: Pod) => boolean> = {
  Crossplane: (pod) => pod.metadata.namespace === "crossplane-system" && !isOurs(pod),
  "the application": (pod) => pod.metadata.namespace === "default",
  "crossplane-devenv's own pods": isOurs,
};

const mebibytes = (usages: (Usage | undefined)[]) =>
  Math.round(usages.reduce((sum, usage) => sum + (usage?.memory?.workingSetBytes ?? 0), 0) / 2 ** 20);

/** Working sets in MiB, as the kubelets of those nodes report them. */
export function memoryOn(stage: Stage, isCounted: (node: string) => boolean) {
  return eventually("the kubelets having measured every pod", async () => {
    const pods = (await runningPods(stage)).filter((pod) => isCounted(pod.spec!.nodeName!));
    const summaries: Summary[] = [];
    for (const node of new Set(pods.map((pod) => pod.spec!.nodeName))) {
      const path = `/api/v1/nodes/${node}/proxy/stats/summary?only_cpu_and_memory=true`;
      summaries.push(JSON.parse((await stage.kubectl(["get", "--raw", path])).stdout));
    }
    const usages = new Map(summaries.flatMap((summary) => summary.pods).map((usage) => [usage.podRef.uid, usage]));
    const usageOf = (pod: Pod) => usages.get(pod.metadata.uid!);
    // Not every pod, since a kubelet knows the static pods of kind's control plane by other UIDs.
    const counted = Object.values(GROUPS).flatMap((has) => pods.filter(has));
    if (counted.some((pod) => !usageOf(pod)?.memory?.workingSetBytes)) return false;
    return {
      ...Object.fromEntries(
        Object.entries(GROUPS).map(([name, has]) => [name, mebibytes(pods.filter(has).map(usageOf))]),
      ),
      "whole nodes, with Kubernetes itself": mebibytes(summaries.map((summary) => summary.node)),
    } as Record<string, number>;
  });
}
