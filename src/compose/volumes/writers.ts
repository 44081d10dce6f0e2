/** Which folders a workload writes to, and how it is kept the only writer. */
import type { Manifest } from "../../api/environment.ts";
import { ENVIRONMENT_LABEL } from "../../api/labels.ts";
import { digest, storageName, WORKLOAD_LABEL } from "../../api/names.ts";
import type { Volume } from "../../api/workload.ts";
import { isRecord, sortedSet, VOLUME_CLAIM } from "../objects.ts";
import type { Workload } from "../workloads/preset.ts";

/** A volume that outlasts the pod, and that one of the pod's containers may write to. */
export interface WrittenVolume {
  readonly volume: Volume;
  /** The same for every volume of a namespace that leads to one folder. */
  readonly folder: string;
  /** Unset for a host path. */
  readonly claimName?: string;
  readonly subPaths: readonly string[];
  /** Several pods may write to it at once. */
  readonly shared: boolean;
}

const KERNEL_PATHS = /^\/(dev|proc|sys|run|var\/run)(\/|$)|\.sock$/;

/** Sockets, devices and the kernel's own folders store nothing. */
const storesData = ({ path, type }: NonNullable<Volume["hostPath"]>): boolean =>
  type !== "Socket" && type !== "CharDevice" && !KERNEL_PATHS.test(path);

const isMadeForMany = (manifests: readonly Manifest[], claimName: string | undefined): boolean =>
  manifests.some(
    ({ kind, metadata, spec }) =>
      kind === VOLUME_CLAIM.kind &&
      metadata.name === claimName &&
      isRecord(spec) &&
      Array.isArray(spec.accessModes) &&
      spec.accessModes.includes("ReadWriteMany"),
  );

export function writtenVolumes(workload: Workload, manifests: readonly Manifest[]): WrittenVolume[] {
  const { name, preset, volumes = [], initContainers = [], sidecars = [] } = workload;
  return volumes.flatMap((volume) => {
    const { storage, persistentVolumeClaim: claim, hostPath } = volume;
    if (!storage && (!claim || claim.readOnly) && (!hostPath || !storesData(hostPath))) return [];
    const mounts = [workload, ...initContainers, ...sidecars]
      .flatMap(({ volumeMounts = [] }) => volumeMounts)
      .filter((mount) => mount.name === volume.name && !mount.readOnly);
    if (mounts.length === 0) return [];
    const claimName = storage ? storageName(name, volume) : claim?.claimName;
    return {
      volume,
      claimName,
      folder: claimName ?? `/${hostPath?.path.split("/").filter(Boolean).join("/")}`,
      subPaths: sortedSet(mounts.map(({ subPath, subPathExpr }) => subPath ?? subPathExpr ?? "")),
      // A preset's server needs its files to itself, even on ReadWriteMany storage.
      shared: volume.shared ?? (preset === undefined && isMadeForMany(manifests, claimName)),
    };
  });
}

/** The workloads that write to each folder, except those that declare it shared. */
export function writersByFolder(written: ReadonlyMap<string, readonly WrittenVolume[]>): Map<string, string[]> {
  const writers = new Map<string, string[]>();
  for (const [name, volumes] of written) {
    for (const { folder, shared } of volumes) if (!shared) writers.set(folder, [...(writers.get(folder) ?? []), name]);
  }
  return writers;
}

export interface Exclusion {
  readonly labels: Record<string, string>;
  readonly podAntiAffinity: object;
}

/**
 * Keeps a pod from being scheduled while another still writes to one of its folders. Unlike a Deployment, the scheduler
 * counts a deleted or evicted pod until its containers have stopped, and also the pods of a workload's former name.
 */
export function exclusionOf(
  { name, preset }: Workload,
  written: readonly WrittenVolume[],
  writers: ReadonlyMap<string, readonly string[]>,
  environment: string,
): Exclusion | undefined {
  const exclusive = written.filter(({ shared }) => !shared);
  if (exclusive.length === 0) return undefined;
  const labelOf = (folder: string): string => `writer.devenv.crossplane.io/${digest(folder)}`;
  const terms = exclusive.map(({ folder, claimName }) => {
    // The Claim has given these the folder too, so they are meant to run beside this one.
    const partners = sortedSet(writers.get(folder)).filter((other) => other !== name);
    const matchExpressions = [
      { key: labelOf(folder), operator: "Exists" },
      ...(partners.length > 0 ? [{ key: WORKLOAD_LABEL, operator: "NotIn", values: partners }] : []),
    ];
    // A preset's folder is closed to other environments as well.
    const matchLabels = preset === undefined ? { [ENVIRONMENT_LABEL]: environment } : undefined;
    const labelSelector = { matchLabels, matchExpressions };
    // A claim is one folder on all nodes, which have one OS. A host path is one folder in all namespaces.
    return claimName === undefined
      ? { labelSelector, topologyKey: "kubernetes.io/hostname", namespaceSelector: {} }
      : { labelSelector, topologyKey: "kubernetes.io/os" };
  });
  return {
    labels: Object.fromEntries(exclusive.map(({ folder }) => [labelOf(folder), "true"])),
    podAntiAffinity: { requiredDuringSchedulingIgnoredDuringExecution: terms },
  };
}
