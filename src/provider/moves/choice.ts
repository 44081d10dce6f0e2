/** Pure: where a volume goes, and whether it can. */
import { posix } from "node:path";
import type { Measure } from "../../api/copier.ts";
import { Fault } from "../../api/fault.ts";
import { onDataVolume } from "../../api/kept.ts";
import { formatBytes } from "../../api/quantity.ts";
import type { VolumeMoveParameters } from "../../api/volume-move.ts";
import { hasLabels, isHome, isReady, type Node, type NodeTaint, type Toleration } from "../../kube/resources.ts";

/** A node that is left with less evicts its pods. */
const SPARE_BYTES = 2 ** 29;

export const isAllowed = ({ nodes }: VolumeMoveParameters, node: Node): boolean =>
  nodes ? nodes.includes(node.metadata.name) : isHome(node);

const tolerates = ({ key, operator, value = "", effect }: Toleration, taint: NodeTaint): boolean =>
  (!key || key === taint.key) &&
  (!effect || effect === taint.effect) &&
  (operator === "Exists" || value === (taint.value ?? ""));

const architectureOf = ({ status }: Node): string | undefined => status?.nodeInfo?.architecture;

/** A node that could run the workload now, and if possible one of the source's architecture. */
export function chooseTarget(parameters: VolumeMoveParameters, source: Node, all: readonly Node[]): Node | undefined {
  const { nodeSelector, tolerations = [] } = parameters;
  const isTolerated = (taint: NodeTaint): boolean =>
    taint.effect === "PreferNoSchedule" || tolerations.some((each) => tolerates(each, taint));
  const fit = all
    .filter((node) => isAllowed(parameters, node) && isReady(node) && hasLabels(node.metadata.labels, nodeSelector))
    .filter(({ spec }) => !spec?.unschedulable && (spec?.taints ?? []).every(isTolerated))
    .sort((a, b) => a.metadata.name.localeCompare(b.metadata.name));
  return fit.find((node) => architectureOf(node) === architectureOf(source)) ?? fit[0];
}

export interface Route {
  readonly parameters: VolumeMoveParameters;
  readonly source: Node;
  readonly target: Node;
  readonly folder: string;
}

export const unreachable = (claim: string, node: string): Fault =>
  new Fault({
    reason: "VolumeUnreachable",
    problem: `The volume ${claim} is on the node ${node}, which does not answer, so it cannot be moved`,
    remedy: "bring that node back",
  });

/** What rules a move out before either node is asked. */
export function routeFault({ parameters, source, target, folder }: Route): Fault | undefined {
  const { claimName, portable } = parameters;
  const [from, to] = [architectureOf(source), architectureOf(target)];
  if (from !== to && !portable) {
    return new Fault({
      reason: "ArchitectureDiffers",
      problem: `The volume ${claimName} was written on ${from}, and ${target.metadata.name} is ${to}, where a database may misread it`,
      remedy:
        "set portableData: true on its workload if its files suit both, or else undo the edit and dump the database",
    });
  }
  if (isHome(target) || onDataVolume(folder)) return undefined;
  const problem = `The volume ${claimName} is in ${posix.dirname(folder)}, which a joined node does not keep`;
  return new Fault({ reason: "MoveFailed", problem, remedy: "undo the edit, and use `kubectl devenv data export`" });
}

/** What rules a move out before its workload is stopped. */
export function measureFault(
  { parameters, source, target }: Route,
  volume: Measure,
  { freeBytes }: Measure,
): Fault | undefined {
  const { claimName } = parameters;
  if (!volume.holdsData) {
    const problem = `The data of the volume ${claimName} is not on the node ${source.metadata.name}, so there is nothing to move`;
    return new Fault({
      reason: "DataMissing",
      problem,
      remedy: "bring back the host that has it, or run `kubectl devenv data reset`",
    });
  }
  if (volume.bytes + SPARE_BYTES <= freeBytes) return undefined;
  // What is free is left out, since it changes all the time.
  const problem = `The node ${target.metadata.name} has no room for the volume ${claimName}: it needs ${formatBytes(volume.bytes + SPARE_BYTES)} free`;
  return new Fault({
    reason: "NoRoom",
    problem,
    remedy: "free some space there, as `kubectl devenv data list` may help to, or undo the edit",
  });
}
