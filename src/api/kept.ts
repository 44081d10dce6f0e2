/** What is recorded of a retained volume, so that a later claim of its name gets it back. A host stores its node's part. */
import { posix } from "node:path";
import * as z from "zod";
import type { ObjectMeta } from "../kube/client.ts";
import { NAMESPACE_UID_LABEL } from "./labels.ts";
import { dnsLabel, objectName, quantity } from "./scalars.ts";

/** On a PersistentVolume whose record has been stored. */
export const RECORDED_ANNOTATION = "devenv.crossplane.io/recorded";
/** On a claim that was given an earlier volume. It holds the image that wrote the data, if that is known. */
export const ADOPTED_ANNOTATION = "devenv.crossplane.io/adopted";
/** On the objects of a preset: the image that wrote its data. */
export const IMAGE_ANNOTATION = "devenv.crossplane.io/image";
/** Stands for the UIDs of the namespace and the claim that a volume had in another cluster. */
export const EARLIER_CLUSTER = "earlier-cluster";

/** Sorts the volumes that one claim has had, the latest last. One that was found on a host is older than any made here. */
export const ageRank = ({ labels, creationTimestamp = "" }: ObjectMeta): string =>
  `${Number(labels?.[NAMESPACE_UID_LABEL] !== EARLIER_CLUSTER)} ${creationTimestamp}`;

/** In kube-system. It has the cluster's lineage. */
export const INSTALL_CONFIG_MAP = "devenv-install";

/** The provisioner's usual folders, and where each is on a node's data volume. See package/agent/entrypoint.sh. */
const LASTING_FOLDERS: Readonly<Record<string, string>> = {
  "/var/local-path-provisioner": "kind",
  "/var/lib/rancher/k3s/storage": "k3s",
  "/opt/local-path-provisioner": "upstream",
};

/** A folder's path on the data volume. Undefined if it would not outlast a joined node's container. */
export function onDataVolume(folder: string): string | undefined {
  const [parent, name] = [posix.dirname(folder), posix.basename(folder)];
  return Object.hasOwn(LASTING_FOLDERS, parent) && /^\w[-\w.]*$/.test(name)
    ? `${LASTING_FOLDERS[parent]}/${name}`
    : undefined;
}

export const keptVolumeSchema = z.object({
  environment: z.string(),
  namespace: dnsLabel,
  claimName: objectName,
  node: z.string().optional(),
  /** Set for a volume of the local-path provisioner. */
  folder: z.string().optional(),
  size: quantity,
  storageClassName: z.string().optional(),
  accessModes: z.array(z.enum(["ReadWriteOnce", "ReadWriteMany", "ReadOnlyMany", "ReadWriteOncePod"])),
  image: z.string().optional(),
  /** The workloads that mount it, each with its generated login if it has one. */
  workloads: z.array(z.object({ name: dnsLabel, login: z.record(z.string(), z.string()).optional() })),
});
export type KeptVolume = z.infer<typeof keptVolumeSchema>;
export type KeptFolder = KeptVolume & { node: string; folder: string };

export const keptRecordSchema = z.object({
  format: z.literal(1),
  /** The same for every cluster that one user installs under one kubeconfig context. */
  lineage: z.string().optional(),
  volumes: z.array(keptVolumeSchema),
});
export type KeptRecord = z.infer<typeof keptRecordSchema>;
