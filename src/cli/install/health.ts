import { isRoutine } from "../../api/routine-messages.ts";
import type { Kube } from "../../kube/client.ts";
import { conditionOf, DAEMON_SETS, type Pod, PODS, type StatusCondition } from "../../kube/resources.ts";
import { objectName } from "./artifacts.ts";
import { GATEWAY } from "./gateway.ts";
import { APP_LABEL, SYSTEM_NAMESPACE } from "./home-pod.ts";
import {
  CLAIM_GROUP,
  CRDS,
  DEPLOYMENTS,
  type Manifest,
  nameOf,
  type Package,
  PACKAGE_KINDS,
  type Workload,
  XRD_NAME,
  XRDS,
} from "./kinds.ts";
import { CLAIMS } from "../status/environments.ts";

const STARTING = ["ContainerCreating", "PodInitializing"];

/** Why a pod does not run, if more than patience is needed. */
export function podTrouble({ status }: Pod): string | undefined {
  const scheduled = conditionOf({ status }, "PodScheduled");
  if (scheduled?.status === "False") return scheduled.message;
  for (const { state, lastState } of [...(status?.initContainerStatuses ?? []), ...(status?.containerStatuses ?? [])]) {
    if (!state?.waiting?.reason || STARTING.includes(state.waiting.reason)) continue;
    const detail = lastState?.terminated?.message?.trim().slice(-400) ?? state.waiting.message ?? "";
    return `${state.waiting.reason} ${detail}`.replace(/\s+/g, " ").trim();
  }
  return undefined;
}

export function isRolledOut({ kind, metadata, spec, status = {} }: Workload): boolean {
  const [wanted, ...counts] =
    kind === DAEMON_SETS.kind
      ? [status.desiredNumberScheduled, status.updatedNumberScheduled, status.numberAvailable]
      : [spec?.replicas, status.replicas, status.updatedReplicas, status.availableReplicas];
  return status.observedGeneration === metadata.generation && !!wanted && counts.every((count) => count === wanted);
}

/** Each `…Pending` gives a line for everything that is still to be waited for. */
export async function workloadPending(kube: Kube, workload: Workload | undefined, label: string): Promise<string[]> {
  if (!workload) return [label];
  if (isRolledOut(workload)) return [];
  const labelSelector = Object.entries(workload.spec?.selector?.matchLabels ?? {})
    .map((pair) => pair.join("="))
    .join();
  const pods = await kube.list(PODS, { namespace: workload.metadata.namespace, labelSelector });
  const trouble = pods.map(podTrouble).find(Boolean);
  return [trouble ? `${label}: ${trouble}` : label];
}

export function conditionsPending(
  object: { status?: { conditions?: StatusCondition[] } } | undefined,
  types: readonly string[],
  label: string,
): string[] {
  const unmet = types.map((type) => conditionOf(object, type)).filter((condition) => condition?.status !== "True");
  if (unmet.length === 0) return [];
  const message = unmet.find((condition) => condition?.message && !isRoutine(condition.message))?.message;
  return [message ? `${label}: ${message}` : label];
}

/** Until Crossplane has seen the new reference, the conditions still describe the old one. */
export function packagePending(object: Package | undefined, label: string): string[] {
  const unmet = conditionsPending(object, ["Installed", "Healthy"], label);
  return unmet.length === 0 && object?.status?.currentIdentifier !== object?.spec.package ? [label] : unmet;
}

export const crdPending = async (kube: Kube, name: string): Promise<string[]> =>
  conditionsPending(await kube.get(CRDS, { name }), ["Established"], `the ${name} API`);

async function runtimePending(
  kube: Kube,
  namespace: string,
  artifact: "function" | "provider",
  revision?: string,
): Promise<string[]> {
  const deployments = (await kube.list(DEPLOYMENTS, { namespace })).filter(
    ({ spec }) => spec?.template?.metadata?.labels?.[APP_LABEL] === objectName(artifact),
  );
  const current = deployments.find(({ metadata }) => metadata.ownerReferences?.some(({ name }) => name === revision));
  return workloadPending(kube, current, `the ${artifact}'s pod`);
}

/** Empty once the bundle is healthy and Claims can be applied. */
export async function bundlePending(kube: Kube, namespace: string, objects: readonly Manifest[]): Promise<string[]> {
  const packages = PACKAGE_KINDS.flatMap((kind) =>
    objects
      .filter((object) => object.kind === kind.kind)
      .map(async (object) => {
        const current = await kube.get(kind, object.metadata);
        const artifact = (["function", "provider"] as const).find((name) => objectName(name) === object.metadata.name);
        return [
          ...packagePending(current, nameOf(object)),
          ...(artifact ? await runtimePending(kube, namespace, artifact, current?.status?.currentRevision) : []),
        ];
      }),
  );
  const lines = await Promise.all([
    ...packages,
    kube
      .get(DAEMON_SETS, { name: GATEWAY, namespace: SYSTEM_NAMESPACE })
      .then((set) => workloadPending(kube, set, "the gateway")),
    kube
      .get(XRDS, { name: XRD_NAME })
      .then((xrd) => conditionsPending(xrd, ["Established", "Offered"], `xrd/${XRD_NAME}`)),
    crdPending(kube, `${CLAIMS.plural}.${CLAIM_GROUP}`),
  ]);
  return lines.flat();
}
