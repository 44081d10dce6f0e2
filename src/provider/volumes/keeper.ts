/** Keeps retained volumes and their logins when their namespace is deleted, and gives them to the next of its name. */
import { ageRank, IMAGE_ANNOTATION, type KeptVolume, RECORDED_ANNOTATION } from "../../api/kept.ts";
import { CREDENTIALS_LABEL, ENVIRONMENT_LABEL, NAMESPACE_UID_LABEL } from "../../api/labels.ts";
import { credentialsName, RECLAIM_LABEL, WORKLOAD_LABEL } from "../../api/names.ts";
import { COPY_LABEL } from "../../api/volume-move.ts";
import { ignoreNotFound, type Kube } from "../../kube/client.ts";
import { DEPLOYMENTS, NAMESPACES, nodesOfVolume, type PersistentVolume, SECRETS } from "../../kube/resources.ts";
import { secretText, VOLUME_CLAIMS, type VolumeClaim, VOLUMES } from "../../kube/resources.ts";
import { folderOf } from "../../kube/volumes.ts";
import type { ProviderContext } from "../managed/controller.ts";
import { type Next, Scheduler } from "../scheduler.ts";
import { adopt, noteNode } from "./adoption.ts";
import { protectionPatch } from "./protection.ts";
import { KeptVolumes } from "./records.ts";

/** A workload that is gone keeps its place, since the data still has its login. */
async function workloadsOf(
  kube: Kube,
  { metadata: { namespace, name: claimName } }: VolumeClaim,
  before: KeptVolume["workloads"],
): Promise<KeptVolume["workloads"]> {
  const logins = new Map(before.map(({ name, login }) => [name, login]));
  for (const { metadata, spec } of await kube.list(DEPLOYMENTS, { namespace, labelSelector: WORKLOAD_LABEL })) {
    if (!spec?.template.spec?.volumes?.some((each) => each.persistentVolumeClaim?.claimName === claimName)) continue;
    const secret = await kube.get(SECRETS, { namespace, name: credentialsName(metadata.name) });
    const keys = secret?.metadata.labels?.[CREDENTIALS_LABEL] ? Object.keys(secret.data ?? {}) : [];
    const login = Object.fromEntries(keys.map((key) => [key, secretText(secret, key) ?? ""]));
    logins.set(metadata.name, keys.length > 0 ? login : logins.get(metadata.name));
  }
  return [...logins].map(([name, login]) => ({ name, login }));
}

const recordOf = (volume: PersistentVolume, claim: VolumeClaim, workloads: KeptVolume["workloads"]): KeptVolume => ({
  environment: volume.metadata.labels?.[ENVIRONMENT_LABEL] ?? "",
  namespace: claim.metadata.namespace ?? "",
  claimName: claim.metadata.name,
  node: nodesOfVolume(volume)[0],
  folder: folderOf(volume),
  size: volume.spec.capacity?.storage ?? 0,
  storageClassName: volume.spec.storageClassName,
  accessModes: volume.spec.accessModes ?? [],
  image: claim.metadata.annotations?.[IMAGE_ANNOTATION],
  workloads,
});

export function keepVolumes({ kube, log, namespace: own }: ProviderContext, signal: AbortSignal): void {
  const records = new KeptVolumes(kube, own);
  const volumes = kube.watch(VOLUMES, { labelSelector: NAMESPACE_UID_LABEL });
  const volumesIn = (namespace?: string): PersistentVolume[] =>
    volumes.list().filter(({ spec }) => spec.claimRef?.namespace === namespace);

  /** During a move a volume is absent, and a copy that is named after it stands for it. */
  async function forget(name: string): Promise<Next> {
    if (!records.get(name)) return "idle";
    const sources = await kube.list(VOLUMES, { labelSelector: `${COPY_LABEL}=source` });
    if (sources.some(({ metadata }) => metadata.name.startsWith(`${name}-`))) return "idle";
    if (!(await kube.get(VOLUMES, { name }))) await records.remove(name);
    return "idle";
  }

  async function record(volume: PersistentVolume, claim: VolumeClaim): Promise<Next> {
    const { name, annotations } = volume.metadata;
    const kept = recordOf(volume, claim, await workloadsOf(kube, claim, records.get(name)?.workloads ?? []));
    await records.save(name, kept);
    if (annotations?.[RECORDED_ANNOTATION] === undefined)
      await kube.patch(VOLUMES, { name }, { metadata: { annotations: { [RECORDED_ANNOTATION]: "true" } } });
    return "idle";
  }

  const isNewest = ({ metadata, spec }: PersistentVolume): boolean =>
    volumesIn(spec.claimRef?.namespace)
      .filter((other) => other.spec.claimRef?.name === spec.claimRef?.name)
      .filter((other) => other.metadata.labels?.[ENVIRONMENT_LABEL] === metadata.labels?.[ENVIRONMENT_LABEL])
      .every((other) => ageRank(other.metadata) <= ageRank(metadata));

  async function keep(name: string): Promise<Next> {
    await Promise.all([records.synced, volumes.synced]);
    const volume = await kube.get(VOLUMES, { name });
    const reference = volume?.spec.claimRef;
    if (!reference) return forget(name);
    // Read the claim first. Otherwise one deleted with its namespace could seem deleted alone, and lose its data.
    const claim = await kube.get(VOLUME_CLAIMS, reference);
    const namespace = await kube.get(NAMESPACES, { name: reference.namespace });
    if (claim) await noteNode(kube, claim, volume);
    const patch = protectionPatch(volume, claim, namespace);
    // The watch of volumes then asks again.
    if (patch)
      return kube
        .patch(VOLUMES, { name }, patch)
        .catch(ignoreNotFound)
        .then(() => "idle");
    const retainedFor = volume.metadata.labels?.[NAMESPACE_UID_LABEL];
    if (retainedFor === undefined) return records.remove(name).then(() => "idle");
    if (!claim || !namespace || namespace.metadata.deletionTimestamp) return "idle";
    if (retainedFor === namespace.metadata.uid) return record(volume, claim);
    const kept = records.get(name);
    const isWanted = kept && volume.spec.persistentVolumeReclaimPolicy === "Retain" && isNewest(volume);
    return isWanted ? adopt(kube, volume, claim, kept) : "idle";
  }

  const scheduler = new Scheduler(keep, {
    signal,
    onError: (err, volume) => log.warn({ err, volume }, "Cannot keep a volume"),
  });
  const requestAll = (found: PersistentVolume[]): void =>
    found.forEach(({ metadata }) => scheduler.request(metadata.name));
  kube.watch(VOLUME_CLAIMS, { labelSelector: RECLAIM_LABEL }).onChange((claim, previous) => {
    const name = (claim ?? previous)?.spec?.volumeName;
    if (name) scheduler.request(name);
    else if (claim)
      requestAll(volumesIn(claim.metadata.namespace).filter(({ spec }) => spec.claimRef?.name === claim.metadata.name));
  });
  kube
    .watch(SECRETS, { labelSelector: `${CREDENTIALS_LABEL}=true` })
    .onChange((secret) => secret && requestAll(volumesIn(secret.metadata.namespace)));
  // These also find what changed while the provider was not running.
  volumes.onChange((volume, previous) => scheduler.request((volume ?? previous)?.metadata.name ?? ""));
  records.onChange((name) => scheduler.request(name));
}
