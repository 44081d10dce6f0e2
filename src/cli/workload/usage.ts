/** Pure: the kubelets' figures as a table. */
import { WORKLOAD_LABEL } from "../../api/names.ts";
import { toNumber } from "../../api/quantity.ts";
import { RELAY_LABEL } from "../../api/relay.ts";
import { groupedBy, sortedBy } from "../../compose/objects.ts";
import { hasLabels, isHome, type Node, type Pod } from "../../kube/resources.ts";
import { keyText } from "../../kube/store.ts";
import { PART_OF } from "../cluster/kinds.ts";
import { columns } from "../output.ts";

interface Usage {
  readonly cpu?: { usageNanoCores?: number };
  readonly memory?: { workingSetBytes?: number };
}

/** A kubelet's /stats/summary. */
export interface Stats {
  readonly node: Usage;
  readonly pods?: (Usage & { podRef: { name: string; namespace: string } })[];
}

export interface Reading {
  readonly node: Node;
  /** Or why there are none. */
  readonly stats: Stats | string;
}

const mebibytes = (bytes: number): string => `${Math.round(bytes / 2 ** 20)} MiB`;
const sum = (values: readonly (number | undefined)[]): number => values.reduce((a: number, b = 0) => a + b, 0);
const memoryOf = (usages: readonly Usage[]): number => sum(usages.map(({ memory }) => memory?.workingSetBytes));
const cpuOf = (usages: readonly Usage[]): string =>
  `${Math.round(sum(usages.map(({ cpu }) => cpu?.usageNanoCores)) / 1e6)}m`;

const PRODUCT = "(crossplane-devenv)";

/** `pods` are those whose labels are known. Workloads of `namespace` get a row each, and other namespaces one. */
export function usageTable(readings: readonly Reading[], pods: readonly Pod[], namespace: string): string {
  const labelsOf = new Map(pods.map(({ metadata }) => [keyText(metadata), metadata.labels]));
  function groupOf({ podRef }: NonNullable<Stats["pods"]>[number]): string {
    const labels = labelsOf.get(keyText(podRef));
    if (hasLabels(labels, PART_OF) || labels?.[RELAY_LABEL]) return PRODUCT;
    if (podRef.namespace !== namespace) return `(${podRef.namespace})`;
    return labels?.[WORKLOAD_LABEL] ?? `pod/${podRef.name}`;
  }

  const rows = sortedBy(readings, ({ node }) => `${Number(!isHome(node))}${node.metadata.name}`).flatMap(
    ({ node, stats }) => {
      const name = `${node.metadata.name}${isHome(node) ? " (home)" : ""}`;
      if (typeof stats === "string") return [[name, "-", "-", stats]];
      const groups = [...groupedBy(stats.pods ?? [], groupOf)].sort(([, a], [, b]) => memoryOf(b) - memoryOf(a));
      const capacity = `of ${mebibytes(toNumber(node.status?.allocatable?.memory ?? 0))}`;
      return [
        [name, cpuOf([stats.node]), mebibytes(memoryOf([stats.node])), capacity],
        ...groups.map(([group, usages]) => [`  ${group}`, cpuOf(usages), mebibytes(memoryOf(usages))]),
      ];
    },
  );
  const lines = columns([["NAME", "CPU", "MEMORY"], ...rows], [1, 2]);

  const home = readings.flatMap(({ node, stats }) => (isHome(node) && typeof stats !== "string" ? stats : []));
  const whole = home.map(({ node }) => node);
  const own = home.flatMap((stats) => stats.pods ?? []).filter((pod) => !groupOf(pod).startsWith("("));
  const laptop = `On the laptop: ${mebibytes(memoryOf(whole))} and ${cpuOf(whole)}, of which this namespace's workloads take ${mebibytes(memoryOf(own))} and ${cpuOf(own)}.`;
  return [...lines, ...(home.length > 0 ? ["", laptop] : []), ""].join("\n");
}
