/** Pure: where the local-path provisioner keeps a volume. */
import type { PersistentVolume, VolumeClaim } from "./resources.ts";

export const SELECTED_NODE = "volume.kubernetes.io/selected-node";
const LOCAL_PATH = "rancher.io/local-path";

/** The node that has its folder. */
export const selectedNode = ({ metadata }: VolumeClaim): string | undefined => metadata.annotations?.[SELECTED_NODE];

/** Whether its volume is a folder that can be moved. */
export const isLocalPath = ({ metadata, spec }: VolumeClaim): boolean =>
  !!spec?.volumeName && metadata.annotations?.["volume.kubernetes.io/storage-provisioner"] === LOCAL_PATH;

/** Undefined unless that provisioner made it. */
export const folderOf = ({ metadata, spec }: PersistentVolume): string | undefined =>
  metadata.annotations?.["pv.kubernetes.io/provisioned-by"] === LOCAL_PATH
    ? (spec.hostPath ?? spec.local)?.path
    : undefined;
