/** Gives a claim the volume and the login that an earlier namespace or cluster had under its name. */
import {
  ADOPTED_ANNOTATION,
  EARLIER_CLUSTER,
  type KeptFolder,
  type KeptVolume,
  RECORDED_ANNOTATION,
} from "../../api/kept.ts";
import { CREDENTIALS_LABEL, ENVIRONMENT_LABEL, NAMESPACE_UID_LABEL, RESET_ANNOTATION } from "../../api/labels.ts";
import { credentialsName, digest, marksName } from "../../api/names.ts";
import { toNumber } from "../../api/quantity.ts";
import type { Kube } from "../../kube/client.ts";
import { CONFIG_MAPS, type PersistentVolume, secretData, SECRETS } from "../../kube/resources.ts";
import { nodesOfVolume, VOLUME_CLAIMS, type VolumeClaim, VOLUMES } from "../../kube/resources.ts";
import { LOCAL_PATH, onNode, PROVISIONED_BY, SELECTED_NODE, selectedNode } from "../../kube/volumes.ts";
import { folderOf, STORAGE_PROVISIONER } from "../../kube/volumes.ts";
import { COMPOSITES } from "../resources.ts";
import type { Next } from "../scheduler.ts";
import { OWN_POLICY } from "./protection.ts";
import type { KeptVolumes } from "./records.ts";

/** The function lists a workload in the status a moment after it has made its claim. */
const LISTING_MS = 30_000;

/** Makes the released PersistentVolume that this cluster would have, had the folder been its own. */
export async function recreateVolume(kube: Kube, records: KeptVolumes, kept: KeptFolder): Promise<void> {
  const { environment, namespace, claimName, node, folder, size, storageClassName, accessModes } = kept;
  const name = `kept-${digest([node, folder])}`;
  const labels = { [ENVIRONMENT_LABEL]: environment, [NAMESPACE_UID_LABEL]: EARLIER_CLUSTER };
  const annotations = { [PROVISIONED_BY]: LOCAL_PATH, [OWN_POLICY]: "Delete", [RECORDED_ANNOTATION]: "true" };
  const spec: PersistentVolume["spec"] = {
    ...{ capacity: { storage: size }, storageClassName, accessModes, nodeAffinity: onNode(node) },
    hostPath: { path: folder, type: "DirectoryOrCreate" },
    persistentVolumeReclaimPolicy: "Retain",
    claimRef: { namespace, name: claimName, uid: EARLIER_CLUSTER },
  };
  if (!(await kube.get(VOLUMES, { name })))
    await kube.create(VOLUMES, { metadata: { name, labels, annotations }, spec });
  await records.save(name, kept);
}

async function wasReset(kube: Kube, { namespace, workloads }: KeptVolume): Promise<boolean> {
  const marks = workloads.map(({ name }) => kube.get(CONFIG_MAPS, { namespace, name: marksName(name) }));
  return (await Promise.all(marks)).some((each) => each?.metadata.annotations?.[RESET_ANNOTATION] !== undefined);
}

/** False while the Secrets that are to hold them have not been made. */
async function restoreLogins(
  kube: Kube,
  claim: VolumeClaim,
  { environment, namespace, workloads }: KeptVolume,
): Promise<boolean> {
  const composites = kube.watch(COMPOSITES).list();
  const composed = composites.find(({ status }) => status?.environment === environment)?.status?.workloads;
  const isYoung = Date.now() - Date.parse(claim.metadata.creationTimestamp ?? "") < LISTING_MS;
  for (const { name, login } of workloads.filter((each) => each.login)) {
    const key = { namespace, name: credentialsName(name) };
    const listed = composed?.find((each) => each.name === name);
    if ((await kube.get(SECRETS, key))?.metadata.labels?.[CREDENTIALS_LABEL]) {
      await kube.patch(SECRETS, key, { data: secretData(login ?? {}) }, { fieldManager: "provider-nodejoin" });
    } else if (listed ? listed.credentialsSecret : isYoung || !composed) return false;
  }
  return true;
}

/** The login comes first, because the workload starts as soon as its claim is bound. */
export async function adopt(kube: Kube, volume: PersistentVolume, claim: VolumeClaim, kept: KeptVolume): Promise<Next> {
  const { uid, labels } = claim.metadata;
  const isFree = !claim.spec?.volumeName && selectedNode(claim) === undefined && !claim.metadata.deletionTimestamp;
  if (!isFree || labels?.[ENVIRONMENT_LABEL] !== kept.environment || (await wasReset(kube, kept))) return "idle";
  if (!(await restoreLogins(kube, claim, kept))) return "backoff";
  const annotations = { [ADOPTED_ANNOTATION]: kept.image ?? "" };
  await kube.patch(VOLUME_CLAIMS, claim.metadata, { metadata: { uid, annotations } });
  // A local folder has no size, but Kubernetes binds no claim to a volume that says it is smaller.
  const storage = claim.spec?.resources?.requests?.storage ?? kept.size;
  const grows = kept.folder !== undefined && toNumber(storage) > toNumber(kept.size);
  const spec = { claimRef: { uid, resourceVersion: null }, ...(grows && { capacity: { storage } }) };
  await kube.patch(VOLUMES, volume.metadata, { metadata: { uid: volume.metadata.uid }, spec });
  return "idle";
}

/** Notes on a bound claim what the provisioner would have, had it made the volume. Moves depend on it. */
export async function noteNode(kube: Kube, claim: VolumeClaim, volume: PersistentVolume): Promise<void> {
  const isBound = claim.spec?.volumeName === volume.metadata.name;
  if (!isBound || !folderOf(volume) || selectedNode(claim) !== undefined) return;
  const annotations = { [SELECTED_NODE]: nodesOfVolume(volume)[0], [STORAGE_PROVISIONER]: LOCAL_PATH };
  await kube.patch(VOLUME_CLAIMS, claim.metadata, { metadata: { uid: claim.metadata.uid, annotations } });
}
