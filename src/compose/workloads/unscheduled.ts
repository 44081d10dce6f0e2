/** Why no node takes a pod. The scheduler gives its causes only as text, and names no node. */
import { ENVIRONMENT_LABEL } from "../../api/labels.ts";
import { type Node, nodesOfVolume, type PersistentVolume, type Pod, type VolumeClaim } from "../../kube/resources.ts";
import { nodeHasJustJoined } from "../nodes.ts";
import { conditionIf, NODE, PERSISTENT_VOLUME, sortedBy, VOLUME_CLAIM } from "../objects.ts";
import type { Plan } from "../plan.ts";
import { failed, quoted, waiting, type Health } from "../report.ts";

const unschedulable = (problem: string, remedy: string): Health =>
  failed({ reason: "PodUnschedulable", problem, remedy });

const claimNamesIn = ({ spec }: Pod): string[] =>
  spec?.volumes?.flatMap(({ persistentVolumeClaim }) => persistentVolumeClaim?.claimName ?? []) ?? [];

/** The first of a pod's volumes that lives on one node. */
function localVolumeOf(plan: Plan, pod: Pod): { claim: string; node: string } | undefined {
  return claimNamesIn(pod).flatMap((claim) => {
    const name = plan.existing<VolumeClaim>(VOLUME_CLAIM, claim)?.spec?.volumeName;
    const nodes = name ? plan.find<PersistentVolume>({ ...PERSISTENT_VOLUME, name }).flatMap(nodesOfVolume) : [];
    return nodes.map((node) => ({ claim, node }));
  })[0];
}

const PRESSURES = new Map([
  ["node.kubernetes.io/memory-pressure", "memory"],
  ["node.kubernetes.io/disk-pressure", "disk space"],
  ["node.kubernetes.io/pid-pressure", "process ids"],
]);

/** A node of the pod's scope that takes no pods because it is short of something. */
function pressureOn(plan: Plan, { spec }: Pod): Health | undefined {
  const tolerated = spec?.tolerations?.flatMap(({ key, value }) => (key === ENVIRONMENT_LABEL ? [value] : [])) ?? [];
  const nodes = plan.find<Node>({ ...NODE, labels: { "kubernetes.io/os": "linux", ...spec?.nodeSelector } });
  for (const { metadata, spec: own } of sortedBy(nodes, ({ metadata }) => metadata.name)) {
    const environment = metadata.labels?.[ENVIRONMENT_LABEL];
    const lack = own?.taints?.map(({ key }) => PRESSURES.get(key)).find(Boolean);
    if (!lack || (environment !== undefined && !tolerated.includes(environment))) continue;
    const remedy =
      lack === "memory"
        ? "stop or limit what `kubectl devenv top` shows to use the most, or give the node more memory"
        : `free some ${lack} there, or give its scope another node`;
    return unschedulable(`The node ${metadata.name} is short of ${lack}, and takes no new pods`, remedy);
  }
  return undefined;
}

const CHECK_SELECTOR = "check its nodeSelector and tolerations, and the nodes of its scope";

function remedyFor(verdict: string, otherwise: string): string {
  if (verdict.includes("Insufficient")) return "ask for less, or give its scope a node that fits";
  if (verdict.includes("persistentvolumeclaim")) return "create that claim, or correct its name";
  if (verdict.includes("were unschedulable")) return "end the drain of its node, or give its scope another node";
  return otherwise;
}

/** `makesClaim` says whether the environment itself makes a PersistentVolumeClaim. */
export function whyUnscheduled(plan: Plan, pod: Pod, makesClaim: (name: string) => boolean): Health | undefined {
  const unscheduled = conditionIf(pod, "PodScheduled", "False");
  if (unscheduled?.reason !== "Unschedulable" || nodeHasJustJoined(plan)) return undefined;
  const verdict = quoted(unscheduled.message?.replace(/ (no new claims to deallocate, )?preemption:.*/s, ""));
  if (pod.spec?.affinity?.podAntiAffinity && verdict.includes("anti-affinity rules")) {
    return waiting("the pod that still writes to its volume to stop");
  }
  const absent = /persistentvolumeclaim "([^"]+)" (not found|is being deleted)/.exec(verdict)?.[1];
  // The verdict outlasts its cause until the scheduler tries again.
  if (absent && (makesClaim(absent) || plan.existing(VOLUME_CLAIM, absent))) return waiting(`its volume ${absent}`);
  if (verdict.includes("non-existent persistentvolume")) return waiting("its volume to be bound again");
  const pressure = verdict.includes("untolerated taint") ? pressureOn(plan, pod) : undefined;
  if (pressure) return pressure;
  const volume = localVolumeOf(plan, pod);
  const otherwise = /[vV]olume('s)? node affinity/.test(verdict)
    ? "bring back the node that holds its volume"
    : CHECK_SELECTOR;
  if (!volume) return unschedulable(`No node can take its pod: ${verdict}`, remedyFor(verdict, otherwise));
  const problem = `Its volume ${volume.claim} is on the node ${volume.node}, which cannot take its pod: ${verdict}`;
  return unschedulable(problem, remedyFor(verdict, "bring back that node, in the workload's scope"));
}
