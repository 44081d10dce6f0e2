/** What only the pods of a workload or a manifest can say of it. */
import { WORKLOAD_LABEL } from "../../api/names.ts";
import { RELAY_LABEL } from "../../api/relay.ts";
import { conditionOf, type Deployment, isReady, type Pod } from "../../kube/resources.ts";
import { containerProblems, currentPods } from "../../kube/workloads.ts";
import { nodeHasJustJoined } from "../nodes.ts";
import { POD, type KubeObject } from "../objects.ts";
import type { Plan } from "../plan.ts";
import { waiting, type Health } from "../report.ts";
import { claimNamesOf } from "../volumes/claims.ts";
import { selectorOf } from "./companions.ts";
import { type Advice, containerFault, probeFault, restartWarning } from "./containers.ts";
import { isJob, type Workload } from "./preset.ts";
import { whyUnscheduled } from "./unscheduled.ts";

const podsWith = (plan: Plan, labels: Record<string, string>): Pod[] =>
  plan
    .find<Pod>({ ...POD, namespace: plan.namespace, labels })
    .filter(({ metadata }) => metadata.deletionTimestamp === undefined && !metadata.labels?.[RELAY_LABEL]);

/** A workload's pods, except a relay and those that are being deleted. */
export const podsOf = (plan: Plan, name: string): Pod[] => podsWith(plan, selectorOf(plan, name));

/** Whether a workload's main container has run in any of its pods. */
export function hasRun(plan: Plan, name: string): boolean {
  const ran = podsOf(plan, name)
    .flatMap(({ status }) => status?.containerStatuses ?? [])
    .some(
      (each) => each.name === name && (each.state?.running ?? each.state?.terminated ?? each.lastState?.terminated),
    );
  plan.polling ||= !ran;
  return ran;
}

interface Subject extends Advice {
  readonly isJob: boolean;
  readonly makesClaim: (name: string) => boolean;
}

/** Only the node controller marks a pod unready while its last report says that every container is ready. */
const lostWithNode = (pod: Pod): Health | undefined =>
  !isReady(pod) && !pod.spec?.readinessGates && conditionOf(pod, "ContainersReady")?.status === "True"
    ? waiting(`the node ${pod.spec?.nodeName}, which has its pod and does not answer`)
    : undefined;

/** A new node reaches the built-in registry, on its loopback, only once its kube-proxy runs. The kubelet tries again. */
const awaitsRegistry = (plan: Plan, pod: Pod): Health | undefined =>
  containerProblems(pod).some(({ kind, container }) => kind === "image" && container.image.startsWith("127.0.0.1:")) &&
  nodeHasJustJoined(plan)
    ? waiting("a new node to reach the registry")
    : undefined;

function diagnosePods(plan: Plan, pods: readonly Pod[], subject: Subject): Health | undefined {
  const failedPods = subject.isJob ? pods.filter(({ status }) => status?.phase === "Failed").length : 0;
  const findings = pods.map(
    (pod) =>
      whyUnscheduled(plan, pod, subject.makesClaim) ??
      awaitsRegistry(plan, pod) ??
      containerFault(pod, failedPods, subject) ??
      probeFault(pod, plan.world.now, subject) ??
      lostWithNode(pod),
  );
  return findings.find((finding) => finding?.reason) ?? findings.find(Boolean);
}

const CHECK_IMAGE = "check its name and tag, imagePullSecrets, and that the node reaches its registry";

const adviceFor = (plan: Plan, { name, build, scope }: Workload): Advice => ({
  logs: `kubectl logs -n ${plan.namespace} -l ${WORKLOAD_LABEL}=${name}`,
  forImage: (container) =>
    build && container.name === name
      ? "build and send it with `kubectl devenv up`"
      : `${CHECK_IMAGE}. If only your own Docker has it, run \`kubectl devenv load ${container.image} --scope ${scope}\``,
});

/** Why an unready workload's pods do not run. */
export const diagnose = (plan: Plan, workload: Workload): Health | undefined =>
  diagnosePods(plan, currentPods(podsOf(plan, workload.name)), {
    ...adviceFor(plan, workload),
    isJob: isJob(workload),
    makesClaim: (name) => claimNamesOf(workload).includes(name),
  });

/** A warning for a ready workload whose containers keep restarting. */
export const diagnoseRestarts = (plan: Plan, workload: Workload): Health | undefined =>
  podsOf(plan, workload.name)
    .map((pod) => restartWarning(pod, plan.world.now, adviceFor(plan, workload)))
    .find(Boolean);

/** Why an unready Pod of `manifests` does not run, or the pods of a Deployment, a StatefulSet or a Job there. */
export function diagnoseManifest(
  plan: Plan,
  observed: KubeObject,
  makesClaim: Subject["makesClaim"],
): Health | undefined {
  const { kind, metadata, spec } = observed as KubeObject & Deployment;
  const labels = /^(apps|batch)\//.test(observed.apiVersion) ? spec?.template?.metadata?.labels : undefined;
  const isPod = kind === POD.kind && observed.apiVersion === POD.apiVersion;
  const pods = isPod ? [observed as Pod] : labels ? currentPods(podsWith(plan, labels)) : [];
  const logs = `kubectl logs -n ${plan.namespace} ${kind.toLowerCase()}/${metadata.name}`;
  return diagnosePods(plan, pods, { logs, forImage: () => CHECK_IMAGE, isJob: kind === "Job", makesClaim });
}
