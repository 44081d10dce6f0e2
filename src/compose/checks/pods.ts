import type { Policy } from "../../api/policy.ts";
import type { ValueFrom } from "../../api/values-from.ts";
import { configReferences, containersOf, type PodContainer, type PodSpec } from "../workloads/pod.ts";
import { forbidden, type Refusal } from "./refusal.ts";

export interface PodRules {
  readonly policy: Policy;
  readonly sshSecrets: ReadonlySet<string>;
}

/** Whether a pod's or a container's security context lifts a default restriction. */
function loosens(context: PodContainer["securityContext"]): boolean {
  const { privileged, capabilities, procMount, seccompProfile, appArmorProfile, seLinuxOptions } = context ?? {};
  return (
    privileged === true ||
    procMount === "Unmasked" ||
    seLinuxOptions?.type !== undefined ||
    [seccompProfile, appArmorProfile].some((profile) => profile?.type === "Unconfined") ||
    (capabilities?.add ?? []).some((capability) => capability !== "NET_BIND_SERVICE")
  );
}

const isPrivileged = (pod: PodSpec): boolean =>
  [pod.hostNetwork, pod.hostPID, pod.hostIPC].includes(true) ||
  loosens(pod.securityContext as PodContainer["securityContext"]) ||
  containersOf(pod).some(
    ({ securityContext, ports }) => loosens(securityContext) || ports?.some((port) => port.hostPort),
  );

/** Checks a pod against the policy, whether it is a workload's or in `manifests`. */
export function* checkPod(pod: PodSpec, { policy, sshSecrets }: PodRules): Iterable<Refusal> {
  const secrets = [...configReferences(pod).filter(({ kind }) => kind === "Secret"), ...(pod.imagePullSecrets ?? [])];
  const exposed = secrets.find(({ name }) => sshSecrets.has(name));
  if (exposed) {
    const problem = `refers to the Secret ${exposed.name}, which logs in to the hosts`;
    yield { reason: "SshSecretExposed", path: [], problem, remedy: "give the pod a Secret of its own" };
  }
  const { allowPrivileged, allowHostPaths, allowTolerations } = policy.workloads;
  if (!allowPrivileged && isPrivileged(pod)) yield forbidden([], "asks for privileges", "workloads.allowPrivileged");
  if (!allowHostPaths && pod.volumes?.some(({ hostPath }) => hostPath)) {
    yield forbidden([], "mounts a host path", "workloads.allowHostPaths");
  }
  if (!allowTolerations && (pod.tolerations?.length || pod.nodeName)) {
    yield forbidden([], "sets tolerations or names its node", "workloads.allowTolerations");
  }
}

/** Whoever can read an object can read what its `valuesFrom` put there. */
export function* checkValueSources(valuesFrom: readonly ValueFrom[] = [], { sshSecrets }: PodRules): Iterable<Refusal> {
  for (const [index, { secretKeyRef }] of valuesFrom.entries()) {
    if (!sshSecrets.has(secretKeyRef.name)) continue;
    const problem = `refers to the Secret ${secretKeyRef.name}, which logs in to the hosts`;
    const remedy = "keep the value in a Secret of its own";
    yield { reason: "SshSecretExposed", path: ["valuesFrom", index], problem, remedy };
  }
}
