/** The local volumes that an environment's workloads mount, and the node that has each. */
import { HEALTHY_CONDITION, PROVIDER_API_VERSION } from "../../api/managed.ts";
import { storageName, withDigest } from "../../api/names.ts";
import type { VolumeClaim } from "../../kube/resources.ts";
import { isLocalPath, selectedNode } from "../../kube/volumes.ts";
import { conditionIf, groupedBy, VOLUME_CLAIM } from "../objects.ts";
import type { Plan } from "../plan.ts";
import type { Workload } from "../workloads/preset.ts";

export const VOLUME_MOVE = { apiVersion: PROVIDER_API_VERSION, kind: "VolumeMove" };

export const moveName = ({ id, namespace }: Plan, claimName: string): string =>
  withDigest(`${claimName}.${id}`, [namespace, claimName]);

export interface StoredVolume {
  readonly claimName: string;
  readonly node: string;
  /** A move has found that the node lacks its data. */
  readonly isMissing: boolean;
  /** They all have one scope. */
  readonly users: readonly [Workload, ...Workload[]];
}

/** A volume whose workloads are in different scopes is left out, since it cannot follow them all. */
export function findStored(plan: Plan, workloads: readonly Workload[]): StoredVolume[] {
  const mounts = workloads.flatMap((workload) =>
    (workload.volumes ?? []).flatMap((volume) => {
      const claimName = volume.storage ? storageName(workload.name, volume) : volume.persistentVolumeClaim?.claimName;
      return claimName === undefined ? [] : { claimName, workload };
    }),
  );
  return [...groupedBy(mounts, ({ claimName }) => claimName)].flatMap(([claimName, group]) => {
    const claim = plan.existing<VolumeClaim>(VOLUME_CLAIM, claimName);
    const node = claim && isLocalPath(claim) && !claim.metadata.deletionTimestamp ? selectedNode(claim) : undefined;
    const [first, ...others] = group.map(({ workload }) => workload);
    if (!node || !first || others.some(({ scope }) => scope !== first.scope)) return [];
    const fault = conditionIf(plan.observed(VOLUME_MOVE, moveName(plan, claimName)), HEALTHY_CONDITION, "False");
    return { claimName, node, isMissing: fault?.reason === "DataMissing", users: [first, ...others] };
  });
}
