import { WORKLOAD_LABEL } from "../../api/names.ts";
import type { Pod } from "../../kube/resources.ts";
import { containerProblems, currentPods, type ContainerProblem } from "../../kube/workloads.ts";
import { nodeHasJustJoined } from "../nodes.ts";
import { conditionIf, POD } from "../objects.ts";
import type { Plan } from "../plan.ts";
import { failed, quoted, waiting, type Health } from "../report.ts";
import { selectorOf } from "./companions.ts";
import { isJob, type Workload } from "./preset.ts";

interface Subject {
  readonly workload: Workload;
  /** The command that shows its logs. */
  readonly logs: string;
  /** How many times a Job that restarts no container has been tried. */
  readonly failedPods: number;
}

/** The words are the same in every phase of a back-off, so that the Claim's status does not change with the pod's. */
function containerFault({ kind, container, exit }: ContainerProblem, subject: Subject): Health | undefined {
  const { name, image, restartCount = 0, state } = container;
  const { workload, logs, failedPods } = subject;
  if (kind === "image") {
    const remedy =
      workload.build && name === workload.name
        ? "build and send it with `kubectl devenv up`"
        : `check its name and tag, imagePullSecrets, and that the node reaches its registry. If only your own Docker has it, run \`kubectl devenv load ${image} --scope ${workload.scope}\``;
    return failed({ reason: "ImagePullFailed", problem: `The node cannot pull the image ${image}`, remedy });
  }
  if (kind === "config") {
    const problem = `Container ${name} cannot be created: ${quoted(state?.waiting?.message)}`;
    return failed({ reason: "ContainerFailing", problem, remedy: "correct the workload, or what it refers to" });
  }
  // A program often exits once or twice while what it needs is still starting.
  if (restartCount + failedPods < 2) return undefined;
  const problem = `Container ${name} keeps exiting with code ${exit?.exitCode} (${exit?.reason})`;
  return failed({ reason: "ContainerFailing", problem, remedy: `read ${logs} -c ${name}` });
}

/** The remedy for an unschedulable pod. The scheduler gives its causes only as text. */
function remedyFor(verdict: string): string {
  if (verdict.includes("Insufficient")) return "ask for less, or give its scope a node that fits";
  if (/volume node affinity|PersistentVolume's node affinity/.test(verdict)) {
    return "bring back the node that holds its volume, in the workload's scope";
  }
  if (verdict.includes("were unschedulable")) return "end the drain of its node, or give its scope another node";
  return "check its nodeSelector and tolerations, and the nodes of its scope";
}

function podFault(plan: Plan, pod: Pod, subject: Subject): Health | undefined {
  const unscheduled = conditionIf(pod, "PodScheduled", "False");
  if (unscheduled?.reason === "Unschedulable" && !nodeHasJustJoined(plan)) {
    const verdict = quoted(unscheduled.message?.replace(/ (no new claims to deallocate, )?preemption:.*/s, ""));
    if (pod.spec?.affinity?.podAntiAffinity && verdict.includes("anti-affinity rules")) {
      return waiting("the pod that still writes to its volume to stop");
    }
    const problem = `No node can take its pod: ${verdict}`;
    return failed({ reason: "PodUnschedulable", problem, remedy: remedyFor(verdict) });
  }
  return containerProblems(pod)
    .map((problem) => containerFault(problem, subject))
    .find(Boolean);
}

/** A workload's pods, except those that are being deleted. */
export const podsOf = (plan: Plan, name: string): Pod[] =>
  plan
    .find<Pod>({ ...POD, namespace: plan.namespace, labels: selectorOf(plan, name) })
    .filter(({ metadata }) => metadata.deletionTimestamp === undefined);

/** Whether a workload's main container has run in any of its pods. */
export function hasRun(plan: Plan, name: string): boolean {
  const ran = podsOf(plan, name)
    .flatMap(({ status }) => status?.containerStatuses ?? [])
    .some(
      (each) => each.name === name && (each.state?.running ?? each.state?.terminated ?? each.lastState?.terminated),
    );
  // Crossplane does not watch pods, and nothing that it does watch changes when one starts.
  plan.polling ||= !ran;
  return ran;
}

/** Why an unready workload's pods do not run, which only the pods themselves say. */
export function diagnose(plan: Plan, workload: Workload): Health | undefined {
  const logs = `kubectl logs -n ${plan.namespace} -l ${WORKLOAD_LABEL}=${workload.name}`;
  const pods = currentPods(podsOf(plan, workload.name));
  const failedPods = isJob(workload) ? pods.filter(({ status }) => status?.phase === "Failed").length : 0;
  return pods.map((pod) => podFault(plan, pod, { workload, logs, failedPods })).find(Boolean);
}
