// Pure: which pods to delete. Kubernetes stops evicting pods when most of a small cluster is NotReady.
import { controllerOf, hasLabels, isReady, type Pod } from "../../kube/resources.ts";
import { containerProblems } from "../../kube/workloads.ts";
import { isEngine, isLive, podsOf } from "./members.ts";
import { DEAD_TAINTS, type EngineNode } from "./nodes.ts";
import type { BlockingWebhook, Survey } from "./survey.ts";

/** How long other pods wait for admission webhooks. A pod that they refused would put its ReplicaSet in backoff. */
const WEBHOOK_WAIT_MS = 45_000;
/** For this long after a node is reachable again, a crash there is blamed on the lost connection. */
const RECONNECTED_MS = 5 * 60_000;

export interface Removals {
  readonly pods: Pod[];
  /** Whether we are waiting for a change in pods, which are not watched and must be polled. */
  readonly waiting: boolean;
}

const enginePods = ({ deployments, pods }: Survey): Pod[] =>
  deployments.filter(isEngine).flatMap((deployment) => podsOf(deployment, pods));

const isOn = (nodes: readonly EngineNode[], pod: Pod): boolean => nodes.some(({ name }) => name === pod.spec?.nodeName);

/** Creation times are cut to whole seconds. */
const predates = ({ metadata }: Pod, time: number): boolean =>
  Date.parse(metadata.creationTimestamp ?? "") + 1000 < time;

const serves = (pod: Pod, { namespace, selector }: BlockingWebhook): boolean =>
  pod.metadata.namespace === namespace && hasLabels(pod.metadata.labels, selector);

const toleratesDeadNode = ({ spec }: Pod): boolean =>
  (spec?.tolerations ?? []).some(
    ({ key, effect }) => (!key || DEAD_TAINTS.includes(key)) && (!effect || effect === "NoSchedule"),
  );

/** Whether a replacement would come, could run at home, and would share no volume with a pod that may still run. */
function canRestartAtHome(pod: Pod, { homeNodes }: Survey): boolean {
  return (
    controllerOf(pod)?.kind === "ReplicaSet" &&
    !pod.spec?.volumes?.some((volume) => volume.persistentVolumeClaim) &&
    homeNodes.some(({ metadata }) => hasLabels(metadata.labels, pod.spec?.nodeSelector))
  );
}

/** The dead nodes whose pods are to be brought home. There is no wait if the node or the placement is going away. */
export const lostNodes = ({ nodes, timing, deleting }: Survey): EngineNode[] =>
  nodes.filter(
    ({ ready, taintedDead, awakeMs, closing }) =>
      !ready && taintedDead && (deleting || closing || awakeMs >= timing.homeAfterMs),
  );

/** The pods to restart at home now: admission webhooks first, and the rest once those serve again. */
export function stranded(survey: Survey): Removals {
  const { pods, webhooks, nodes, timing } = survey;
  const lost = lostNodes(survey);
  const webhookPods = pods.filter((pod) => webhooks.some((webhook) => serves(pod, webhook)));
  // If a pod tolerates a dead node, its replacement may land there too. So it is deleted only if older than the outage.
  const isStranded = (pod: Pod): boolean =>
    lost.some(({ name, since }) => name === pod.spec?.nodeName && (!toleratesDeadNode(pod) || predates(pod, since)));
  const all = [...new Set([...webhookPods, ...enginePods(survey)])].filter(
    (pod) => isStranded(pod) && canRestartAtHome(pod, survey),
  );

  const down = nodes.filter(({ ready }) => !ready);
  const isServed = (webhook: BlockingWebhook): boolean =>
    pods.some((pod) => serves(pod, webhook) && isReady(pod) && !isOn(down, pod));
  const unserved = webhooks.filter((webhook) => webhook.blocksPods && !isServed(webhook));
  const mayWait = lost.some(({ awakeMs }) => awakeMs < timing.homeAfterMs + WEBHOOK_WAIT_MS);
  const first = all.filter((pod) => unserved.some((webhook) => serves(pod, webhook)));
  if (mayWait && unserved.length > 0) return { pods: first, waiting: all.length > 0 };
  return { pods: [...new Set([...first, ...all])], waiting: false };
}

const isBackingOff = (pod: Pod): boolean =>
  containerProblems(pod).some(({ exit, container }) => exit && container.restartCount > 0 && !container.state?.running);

/**
 * The pods to replace on a node that is reachable again. While cut off from the API server, a controller keeps losing
 * its lease and exiting, until the kubelet waits five minutes between restarts. A new pod starts at once. Only pods
 * from before the node returned are replaced, so none is replaced twice.
 */
export function backedOff(survey: Survey): Removals {
  const reconnected = survey.nodes.filter(({ usable, awakeMs }) => usable && awakeMs < RECONNECTED_MS);
  const survivors = enginePods(survey).filter((pod) => {
    const node = reconnected.find(({ name }) => name === pod.spec?.nodeName);
    return node && isLive(pod) && predates(pod, node.since);
  });
  return { pods: survivors.filter(isBackingOff), waiting: survivors.some((pod) => !isReady(pod)) };
}
