/** What `install` waits for. Each `…Pending` function gives a line for everything that is not ready yet. */
import { GROUP } from "../../api/environment.ts";
import { isRoutine } from "../../api/status.ts";
import type { Kube } from "../../kube/client.ts";
import { conditionOf, DAEMON_SETS, DEPLOYMENTS, type DaemonSet, type Deployment } from "../../kube/resources.ts";
import type { StatusCondition } from "../../kube/resources.ts";
import { isRolledOut } from "../../kube/workloads.ts";
import { CLAIMS } from "../cluster/environments.ts";
import {
  CONFIGURATIONS,
  CRDS,
  type Manifest,
  nameOf,
  type Package,
  PACKAGE_KINDS,
  RUNTIME_CONFIGS,
  XRD_NAME,
  XRDS,
} from "../cluster/kinds.ts";
import { APP_LABEL, podsWith, podTrouble, SYSTEM_NAMESPACE } from "../cluster/pods.ts";
import { GATEWAY } from "../../mesh/plan.ts";
import { findCrossplane } from "./crossplane.ts";

/** It has at least one pod, and all of them are current and available. */
export function isRunning(workload: Deployment | DaemonSet): boolean {
  if (workload.kind !== DAEMON_SETS.kind) {
    return (workload as Deployment).spec?.replicas !== 0 && isRolledOut(workload);
  }
  const { metadata, status } = workload as DaemonSet;
  if (!status?.desiredNumberScheduled || status.observedGeneration !== metadata.generation) return false;
  return [status.updatedNumberScheduled, status.numberAvailable].every((n) => n === status.desiredNumberScheduled);
}

export async function workloadPending(kube: Kube, label: string, workload?: Deployment | DaemonSet): Promise<string[]> {
  if (!workload) return [label];
  if (isRunning(workload)) return [];
  const pods = await podsWith(kube, workload.metadata.namespace, workload.spec?.selector.matchLabels);
  const trouble = pods.map(podTrouble).find(Boolean);
  return [trouble ? `${label}: ${trouble}` : label];
}

function conditionsPending(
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

/** The pod that runs a package's current revision. */
async function runtimePending(kube: Kube, namespace: string, object?: Package): Promise<string[]> {
  if (!object || object.kind === CONFIGURATIONS.kind) return [];
  const current = (await kube.list(DEPLOYMENTS, { namespace })).find(
    ({ metadata, spec }) =>
      spec?.template.metadata?.labels?.[APP_LABEL] === object.metadata.name &&
      metadata.ownerReferences?.some(({ name }) => name === object.status?.currentRevision),
  );
  return workloadPending(kube, `the ${object.kind.toLowerCase()}'s pod`, current);
}

/** Empty once the bundle is healthy and Claims can be applied. */
export async function bundlePending(kube: Kube, namespace: string, objects: readonly Manifest[]): Promise<string[]> {
  const lines: string[] = [];
  for (const kind of PACKAGE_KINDS) {
    for (const object of objects.filter((object) => object.kind === kind.kind)) {
      const current = await kube.get(kind, object.metadata);
      lines.push(...packagePending(current, nameOf(object)), ...(await runtimePending(kube, namespace, current)));
    }
  }
  const gateway = await kube.get(DAEMON_SETS, { name: GATEWAY, namespace: SYSTEM_NAMESPACE });
  return [
    ...lines,
    ...(await workloadPending(kube, "the gateway", gateway)),
    ...conditionsPending(await kube.get(XRDS, { name: XRD_NAME }), ["Established", "Offered"], `xrd/${XRD_NAME}`),
    ...(await crdPending(kube, `${CLAIMS.plural}.${GROUP}`)),
  ];
}

export async function crossplanePending(kube: Kube): Promise<string[]> {
  const pod = await workloadPending(kube, "Crossplane", (await findCrossplane(kube))?.deployment);
  if (pod.length > 0) return pod;
  const kinds = [...PACKAGE_KINDS, RUNTIME_CONFIGS];
  return (await Promise.all(kinds.map(({ plural }) => crdPending(kube, `${plural}.pkg.crossplane.io`)))).flat();
}
