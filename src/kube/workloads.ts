/** Pure: what the status of a Deployment or a pod says. */
import type { ContainerStatus, Deployment, Pod } from "./resources.ts";

/** Every pod has the current template, and there are as many as the spec asks for. They may not be ready yet. */
export function isUpdated({ metadata, spec, status = {} }: Pick<Deployment, "metadata" | "spec" | "status">): boolean {
  const wanted = spec?.replicas ?? 1;
  const { observedGeneration = 0, replicas = 0, updatedReplicas = 0 } = status;
  return observedGeneration >= (metadata.generation ?? 0) && replicas === wanted && updatedReplicas === wanted;
}

/** As `kubectl rollout status` has it: updated, and every pod is available. */
export const isRolledOut = (deployment: Pick<Deployment, "metadata" | "spec" | "status">): boolean =>
  isUpdated(deployment) && (deployment.status?.availableReplicas ?? 0) >= (deployment.spec?.replicas ?? 1);

export interface ContainerProblem {
  /** Its image cannot be pulled, it cannot be created from its spec, or its program exits. */
  readonly kind: "image" | "config" | "crash";
  readonly container: ContainerStatus;
  /** For a crash, how it last ended. */
  readonly exit?: NonNullable<ContainerStatus["state"]>["terminated"];
}

function problemOf(container: ContainerStatus): ContainerProblem[] {
  const { ready, state, lastState } = container;
  const reason = state?.waiting?.reason ?? "";
  if (/^(ErrImage|ImagePullBackOff|InvalidImageName)/.test(reason)) return [{ kind: "image", container }];
  if (reason.startsWith("CreateContainer")) return [{ kind: "config", container }];
  const exit = state?.terminated ?? lastState?.terminated;
  // The runtime gives the reason Unknown, and the code 255, to a container that was running when its node went down.
  return ready || !exit || exit.reason === "Unknown" ? [] : [{ kind: "crash", container, exit }];
}

/** What keeps each of a pod's containers from being ready, init containers first. */
export const containerProblems = ({ status }: Pick<Pod, "status">): ContainerProblem[] =>
  [...(status?.initContainerStatuses ?? []), ...(status?.containerStatuses ?? [])].flatMap(problemOf);
