/** Pure: where the local-path provisioner keeps a volume. */
import type { PersistentVolume, VolumeClaim } from "./resources.ts";

export const SELECTED_NODE = "volume.kubernetes.io/selected-node";
export const STORAGE_PROVISIONER = "volume.kubernetes.io/storage-provisioner";
export const PROVISIONED_BY = "pv.kubernetes.io/provisioned-by";
export const LOCAL_PATH = "rancher.io/local-path";

export const onNode = (node: string): PersistentVolume["spec"]["nodeAffinity"] => ({
  required: {
    nodeSelectorTerms: [{ matchExpressions: [{ key: "kubernetes.io/hostname", operator: "In", values: [node] }] }],
  },
});

/** The node that has its folder. */
export const selectedNode = ({ metadata }: VolumeClaim): string | undefined => metadata.annotations?.[SELECTED_NODE];

/** Whether its volume is a folder that can be moved. */
export const isLocalPath = ({ metadata, spec }: VolumeClaim): boolean =>
  !!spec?.volumeName && metadata.annotations?.[STORAGE_PROVISIONER] === LOCAL_PATH;

/** Undefined unless that provisioner made it. */
export const folderOf = ({ metadata, spec }: PersistentVolume): string | undefined =>
  metadata.annotations?.[PROVISIONED_BY] === LOCAL_PATH ? (spec.hostPath ?? spec.local)?.path : undefined;
