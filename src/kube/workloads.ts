/** Pure: what the status of a Deployment or a pod says. */
import { conditionOf, controllerOf, type ContainerStatus, type Deployment, type Pod } from "./resources.ts";

/** Every pod has the current template, and there are as many as the spec asks for. They may not be ready yet. */
export function isUpdated({ metadata, spec, status = {} }: Pick<Deployment, "metadata" | "spec" | "status">): boolean {
  const wanted = spec?.replicas ?? 1;
  const { observedGeneration = 0, replicas = 0, updatedReplicas = 0 } = status;
  return observedGeneration >= (metadata.generation ?? 0) && replicas === wanted && updatedReplicas === wanted;
}

/** As `kubectl rollout status` has it: updated, and every pod is available. */
export const isRolledOut = (deployment: Pick<Deployment, "metadata" | "spec" | "status">): boolean =>
  isUpdated(deployment) && (deployment.status?.availableReplicas ?? 0) >= (deployment.spec?.replicas ?? 1);

/** Of one workload's pods, those of its latest ReplicaSet or Job, the newest first. The rest are being replaced. */
export function currentPods(pods: readonly Pod[]): Pod[] {
  const age = ({ metadata }: Pod): string => metadata.creationTimestamp ?? "";
  const sorted = pods.toSorted((a, b) => age(b).localeCompare(age(a)));
  const [owner] = sorted.map((pod) => controllerOf(pod)?.name);
  return sorted.filter((pod) => controllerOf(pod)?.name === owner);
}

/** Of all a pod's containers, init containers first. */
export const statusesOf = ({ status }: Pick<Pod, "status">): ContainerStatus[] => [
  ...(status?.initContainerStatuses ?? []),
  ...(status?.containerStatuses ?? []),
];

export type Exit = NonNullable<NonNullable<ContainerStatus["state"]>["terminated"]>;

export interface ContainerProblem {
  /** Its image cannot be pulled, it cannot be created from its spec, or its program exits. */
  readonly kind: "image" | "config" | "crash";
  readonly container: ContainerStatus;
  /** For a crash, how it last ended. */
  readonly exit?: Exit;
}

/**
 * Whether a container ended because its node restarted. Its exit code cannot tell, since a program may answer a stop
 * signal with any. But the pod's sandbox ends with the node and outlives a crash, so only exits in the current one count.
 */
function endedWithNode(pod: Pick<Pod, "status">, { reason, finishedAt }: Exit): boolean {
  // The runtime and the kubelet give these reasons to a container that they have lost, as in a power cut.
  if (reason === "Unknown" || reason === "ContainerStatusUnknown") return true;
  const sandbox = conditionOf(pod, "PodReadyToStartContainers");
  // A pod that has failed for good has no sandbox either.
  if (!sandbox || pod.status?.phase === "Failed") return false;
  return sandbox.status !== "True" || Date.parse(finishedAt ?? "") < Date.parse(sandbox.lastTransitionTime ?? "");
}

function problemOf(pod: Pick<Pod, "status">, container: ContainerStatus): ContainerProblem[] {
  const { ready, state, lastState } = container;
  const reason = state?.waiting?.reason ?? "";
  if (/^(ErrImage|ImagePullBackOff|InvalidImageName)/.test(reason)) return [{ kind: "image", container }];
  if (reason.startsWith("CreateContainer")) return [{ kind: "config", container }];
  const exit = state?.terminated ?? lastState?.terminated;
  return ready || !exit || endedWithNode(pod, exit) ? [] : [{ kind: "crash", container, exit }];
}

/** What keeps each of a pod's containers from being ready, init containers first. */
export const containerProblems = (pod: Pick<Pod, "status">): ContainerProblem[] =>
  statusesOf(pod).flatMap((container) => problemOf(pod, container));

export const describeExit = ({ exitCode, reason }: Exit): string => `code ${exitCode} (${reason})`;

/** Of the containers that have been restarted, the one that last ended by itself, and how. */
export function lastCrash(pods: readonly Pod[]): { container: ContainerStatus; exit: Exit } | undefined {
  const crashes = pods.flatMap((pod) =>
    statusesOf(pod).flatMap((container) => {
      const exit = container.lastState?.terminated;
      return exit && !endedWithNode(pod, exit) ? { container, exit } : [];
    }),
  );
  return crashes.sort((a, b) => (b.exit.finishedAt ?? "").localeCompare(a.exit.finishedAt ?? ""))[0];
}
