/** What a change means for stored data, which its fields alone do not show. */
import { isDeepStrictEqual } from "node:util";
import { ENVIRONMENT_LABEL } from "../../api/labels.ts";
import { VOLUME_CHECK, WORKLOAD_LABEL } from "../../api/names.ts";
import type { NodeJoinParameters } from "../../api/node-join.ts";
import { toNumber } from "../../api/quantity.ts";
import { sortedSet, VOLUME_CLAIM, type KubeObject } from "../../compose/objects.ts";
import { sizeOf, type VolumeClaim } from "../../compose/volumes/claims.ts";
import type { PodSpec } from "../../compose/workloads/pod.ts";

type NodeJoin = KubeObject<{ forProvider: NodeJoinParameters }>;

/** The pod of a workload that writes to a lasting volume. */
function storingPod(object: KubeObject | undefined): PodSpec | undefined {
  const pod = (object as KubeObject<{ template?: { spec?: PodSpec } }> | undefined)?.spec?.template?.spec;
  return pod?.initContainers?.[0]?.name === VOLUME_CHECK ? pod : undefined;
}

function ofClaim(before: VolumeClaim, after: VolumeClaim): string | undefined {
  const [from = 0, to = from] = [sizeOf(before), sizeOf(after)];
  const { storageClassName = before.spec?.storageClassName } = after.spec ?? {};
  if (storageClassName !== before.spec?.storageClassName) return "A volume cannot change its class: it stays as it is.";
  if (toNumber(to) < toNumber(from)) return `A volume cannot shrink: it stays at ${from}.`;
  if (toNumber(to) === toNumber(from)) return undefined;
  return `It stays at ${from} unless its StorageClass expands volumes, which local-path cannot.`;
}

function ofNode(before: NodeJoin, after: NodeJoin | undefined, objects: readonly KubeObject[]): string | undefined {
  const machineOf = (join: NodeJoin | undefined): unknown => {
    const { host, hostFrom, ssh } = join?.spec?.forProvider ?? {};
    return [host, hostFrom, ssh?.port, ssh?.jump?.host];
  };
  if (isDeepStrictEqual(machineOf(before), machineOf(after))) return undefined;
  const { labels = {}, host = "its host", reclaimPolicy } = before.spec?.forProvider ?? {};
  const mayRunHere = (object: KubeObject): boolean => {
    const selector = storingPod(object)?.nodeSelector;
    return !!selector?.[ENVIRONMENT_LABEL] && Object.entries(selector).every(([key, value]) => labels[key] === value);
  };
  const names = sortedSet(
    objects.filter(mayRunHere).flatMap(({ metadata }) => metadata.labels?.[WORKLOAD_LABEL] ?? []),
  );
  if (names.length === 0) return undefined;
  const data = `Data of ${names.join(", ")} that is on this node`;
  if (after)
    return `${data} stays on ${host}. On another machine, its workload is held until the host is back or you run data reset.`;
  return reclaimPolicy === "Delete"
    ? `${data} is deleted.`
    : `${data} stays on ${host}, and cannot be used without the node.`;
}

/** `objects` are all that there were before. */
export function dataWarning(
  before: KubeObject,
  after: KubeObject | undefined,
  objects: readonly KubeObject[],
): string | undefined {
  if (before.kind === "NodeJoin") return ofNode(before as NodeJoin, after as NodeJoin | undefined, objects);
  if (before.kind === VOLUME_CLAIM.kind) return after && ofClaim(before as VolumeClaim, after as VolumeClaim);
  const [from, to] = [storingPod(before), storingPod(after)];
  if (!from || !to || isDeepStrictEqual(from.nodeSelector, to.nodeSelector)) return undefined;
  return "Its data does not move: it waits if the node that has its volume is not among the new ones.";
}
