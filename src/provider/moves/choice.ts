/** Pure: where a volume goes, and whether it can. */
import { posix } from "node:path";
import type { Measure } from "../../api/copier.ts";
import { Fault } from "../../api/fault.ts";
import { onDataVolume } from "../../api/kept.ts";
import { UNPROVEN_TAINT } from "../../api/labels.ts";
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

export const hostnameOf = ({ metadata }: Node): string => metadata.labels?.["kubernetes.io/hostname"] ?? metadata.name;

const architectureOf = ({ status }: Node): string | undefined => status?.nodeInfo?.architecture;

/** Taints that come and go by themselves, as while a node joins. */
const isPassing = ({ key }: NodeTaint): boolean =>
  key === UNPROVEN_TAINT || /^node\.kubernetes\.io\/(not-ready|unreachable|network-unavailable)$/.test(key);

/** Why the workload could not run on a node that is up. */
function obstacleOn({ nodeSelector, tolerations = [] }: VolumeMoveParameters, node: Node): string | undefined {
  if (node.spec?.unschedulable) return "is cordoned";
  if (!hasLabels(node.metadata.labels, nodeSelector)) return "does not match the workload's nodeSelector";
  const taint = node.spec?.taints?.find(
    (taint) => taint.effect !== "PreferNoSchedule" && !tolerations.some((each) => tolerates(each, taint)),
  );
  return taint && `has the taint ${taint.key}`;
}

/**
 * A node that could run the workload now, and if possible one of the source's architecture. Undefined while one may yet come up.
 * `others` are the nodes that the workload's other volumes are on or are going to. It follows them.
 */
export function chooseTarget(
  parameters: VolumeMoveParameters,
  source: Node,
  all: readonly Node[],
  others: readonly string[] = [],
): Node | Fault | undefined {
  const allowed = all.filter((node) => isAllowed(parameters, node));
  const followed = allowed.filter((node) => others.includes(hostnameOf(node)));
  const candidates = followed.length > 0 ? followed : allowed;
  const up = candidates
    .filter((node) => isReady(node) && !node.spec?.taints?.some(isPassing))
    .sort((a, b) => a.metadata.name.localeCompare(b.metadata.name));
  const fit = up.filter((node) => !obstacleOn(parameters, node));
  if (fit.length > 0 || up.length === 0)
    return fit.find((node) => architectureOf(node) === architectureOf(source)) ?? fit[0];
  const why = up.map((node) => `${node.metadata.name} ${obstacleOn(parameters, node)}`).join(", ");
  return new Fault({
    reason: "PodUnschedulable",
    problem: `No node can take the volume ${parameters.claimName}: ${why}`,
    remedy: "change that, or undo the edit",
  });
}

export interface Route {
  readonly parameters: VolumeMoveParameters;
  readonly source: Node;
  readonly target: Node;
  readonly folder: string;
  /** The folders of the workload's other volumes that have yet to leave the source. */
  readonly alongside: readonly string[];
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
  alongsideBytes = 0,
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
  const needed = volume.bytes + alongsideBytes + SPARE_BYTES;
  if (needed <= freeBytes) return undefined;
  const what = alongsideBytes > 0 ? `${claimName} and its workload's others` : claimName;
  // What is free is left out, since it changes all the time.
  const problem = `The node ${target.metadata.name} has no room for the volume ${what}: it needs ${formatBytes(needed)} free`;
  return new Fault({
    reason: "NoRoom",
    problem,
    remedy: "free some space there, as `kubectl devenv data list` may help to, or undo the edit",
  });
}
