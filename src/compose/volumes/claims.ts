/** What becomes of a PersistentVolumeClaim, and which changes it can take. */
import { ageRank, RECORDED_ANNOTATION } from "../../api/kept.ts";
import { ENVIRONMENT_LABEL, NAMESPACE_UID_LABEL } from "../../api/labels.ts";
import { storageName } from "../../api/names.ts";
import { toNumber } from "../../api/quantity.ts";
import type { Volume, WorkloadSpec } from "../../api/workload.ts";
import { nodesOfVolume, type PersistentVolume, type VolumeClaim } from "../../kube/resources.ts";
import { PERSISTENT_VOLUME, qualifiedKind, sortedBy, VOLUME_CLAIM, type KubeObject } from "../objects.ts";
import { isLasting, type Plan } from "../plan.ts";
import { failed, type Health, progressing } from "../report.ts";

const STORAGE_CLASS = { apiVersion: "storage.k8s.io/v1", kind: "StorageClass" };

/** The names of the PersistentVolumeClaims that are made for a workload. */
export const claimNamesOf = ({ name, volumes = [] }: WorkloadSpec): string[] =>
  volumes.filter(({ storage }) => storage).map((volume) => storageName(name, volume));

export function outlastsEnvironment(plan: Plan, { storage, persistentVolumeClaim, hostPath }: Volume): boolean {
  if (storage) return (storage.reclaimPolicy ?? plan.reclaimPolicy) === "Retain";
  if (!persistentVolumeClaim) return hostPath !== undefined;
  const ours = plan.observed(VOLUME_CLAIM, persistentVolumeClaim.claimName);
  return !ours || isLasting(ours);
}

export const isUnbound = (plan: Plan, claimName: string): boolean =>
  !plan.existing<VolumeClaim>(VOLUME_CLAIM, claimName)?.spec?.volumeName;

/** A volume that was kept when an earlier namespace or cluster was deleted. The provider gives back one that it has recorded. */
export function formerVolume(
  plan: Plan,
  volumes: readonly { readonly claimName?: string }[],
): { description: string; isRecorded: boolean } | undefined {
  const uid = plan.findNamespace()?.metadata.uid;
  const kept = plan.find<PersistentVolume>({ ...PERSISTENT_VOLUME, labels: { [ENVIRONMENT_LABEL]: plan.id } });
  const former = sortedBy(kept, ({ metadata }) => ageRank(metadata)).findLast(
    ({ metadata, spec }) =>
      metadata.labels?.[NAMESPACE_UID_LABEL] !== uid &&
      spec.persistentVolumeReclaimPolicy === "Retain" &&
      volumes.some(
        ({ claimName }) => claimName !== undefined && claimName === spec.claimRef?.name && isUnbound(plan, claimName),
      ),
  );
  if (!former) return undefined;
  // Crossplane does not watch it.
  plan.polling = true;
  const [node] = nodesOfVolume(former);
  const description = `the PersistentVolume ${former.metadata.name}${node ? ` on the node ${node}` : ""}`;
  return { description, isRecorded: former.metadata.annotations?.[RECORDED_ANNOTATION] !== undefined };
}

/** A pod that only reads a claim would have an empty volume made for it too, so it waits like the writer. */
export function awaitedVolume(plan: Plan, { name, volumes = [] }: WorkloadSpec): Health | undefined {
  const claims = volumes
    .map((volume) => ({
      claimName: volume.storage ? storageName(name, volume) : volume.persistentVolumeClaim?.claimName,
    }))
    .filter(({ claimName }) => claimName !== undefined);
  const former = claims.length > 0 ? formerVolume(plan, claims) : undefined;
  return former?.isRecorded ? progressing(`Taking back its earlier data, in ${former.description}`) : undefined;
}

export const sizeOf = (claim: VolumeClaim): string | number | undefined => claim.spec?.resources?.requests?.storage;

function whyNot(plan: Plan, wanted: VolumeClaim, existing: VolumeClaim): string | undefined {
  const [from = 0, to = from] = [sizeOf(existing), sizeOf(wanted)];
  const name = existing.spec?.storageClassName;
  const other = wanted.spec?.storageClassName ?? name;
  if (other !== name) return `cannot move to the StorageClass ${other}`;
  if (toNumber(to) === toNumber(from)) return undefined;
  if (toNumber(to) < toNumber(from)) return `cannot shrink from ${from} to ${to}`;
  if (!existing.spec?.volumeName) return `cannot grow from ${from} to ${to} before it is bound`;
  const expands = name && plan.find({ ...STORAGE_CLASS, name })[0]?.allowVolumeExpansion === true;
  return expands ? undefined : `cannot grow from ${from} to ${to}, because its StorageClass does not expand volumes`;
}

/**
 * Removes from a volume claim any change of size or class that the API server would refuse, since Crossplane would then
 * apply nothing else either. The warning names the change. Other objects are returned as they are.
 */
export function withPossibleChanges(plan: Plan, object: KubeObject): { object: KubeObject; warning?: Health } {
  if (qualifiedKind(object) !== VOLUME_CLAIM.kind) return { object };
  const wanted = object as KubeObject & VolumeClaim;
  const { name } = wanted.metadata;
  const existing = plan.existing<VolumeClaim>(VOLUME_CLAIM, name);
  const why = existing && whyNot(plan, wanted, existing);
  if (!why) return { object };
  // It has no volume yet, and so no data.
  if (!existing.spec?.volumeName && plan.observed(VOLUME_CLAIM, name)) plan.replace(wanted);
  const { storageClassName } = existing.spec ?? {};
  const resources = { ...wanted.spec?.resources, requests: { storage: sizeOf(existing) } };
  const remedy = "undo that change, or move the data to a volume of another name";
  return {
    object: { ...wanted, spec: { ...wanted.spec, storageClassName, resources } },
    warning: failed({ reason: "VolumeUnchanged", problem: `The volume ${name} ${why}`, remedy }, "Ready"),
  };
}
