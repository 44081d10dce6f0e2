/** `down`: removes an environment, and with `--volumes` its stored data. */
import { randomUUID } from "node:crypto";
import { Fault } from "../../api/fault.ts";
import { NAMESPACE_UID_LABEL, REVISION_ANNOTATION } from "../../api/labels.ts";
import { WORKLOAD_LABEL } from "../../api/names.ts";
import type { Key, Kube, Resource } from "../../kube/client.ts";
import { CONFIG_MAPS, NODES, SECRETS, VOLUME_CLAIMS, type VolumeClaim, VOLUMES } from "../../kube/resources.ts";
import { CLAIMS, choose, type Cluster, type Environment, notFound, unlessForbidden } from "../cluster/environments.ts";
import { withProject } from "../cluster/project-folder.ts";
import { selectedNode } from "../../kube/volumes.ts";
import { describeVolume } from "../cluster/volumes.ts";
import { report, say, waitUntilNone } from "../output.ts";
import { withPrompter } from "../prompt.ts";
import { deleteUnnamed, ownedBy, secretsApplied } from "./apply.ts";
import type { DownOptions } from "./commands.ts";
import { awaitJoins, nodesFromFile, restoreHosts, settledClaim } from "./hosts.ts";
import { readRecord, recordKey, updateRecord } from "./record.ts";

/** The environment's volumes, and the marks and logins that go with them. */
async function deleteStored(kube: Kube, key: Key): Promise<void> {
  const ofWorkloads = `${ownedBy(key)},${WORKLOAD_LABEL}`;
  const kinds: [Resource, string][] = [
    [VOLUME_CLAIMS, ownedBy(key)],
    [CONFIG_MAPS, ofWorkloads],
    [SECRETS, ofWorkloads],
  ];
  for (const [kind, labelSelector] of kinds) {
    for (const { metadata } of await kube.list(kind, { namespace: key.namespace, labelSelector })) {
      await kube.delete(kind, metadata, { uid: metadata.uid });
    }
  }
}

/** A volume's folder can be deleted only while its node is joined. */
async function deleteData(
  cluster: Cluster,
  key: Key,
  claims: readonly VolumeClaim[],
  options: DownOptions,
): Promise<void> {
  const { kube } = cluster;
  const { timeout } = options;
  if (!(await settledClaim(cluster, key, timeout))) {
    const { left, fromFile } = await readRecord(kube, key);
    const nodes = [...(left.nodes ?? []), ...fromFile];
    if (nodes.length > 0) await restoreHosts(cluster, key, { ssh: left.ssh, nodes: fromFile }, options);
  }
  if (await awaitJoins(cluster, key, timeout)) {
    const revision = randomUUID();
    const annotations = { [REVISION_ANNOTATION]: revision };
    await kube.patch(CLAIMS, key, { metadata: { annotations }, spec: { workloads: null, manifests: null } });
    const isSeen = async (): Promise<boolean> => (await kube.get(CLAIMS, key))?.status?.observedRevision === revision;
    await waitUntilNone(async () => ((await isSeen()) ? [] : ["the workloads to stop"]), timeout);
  }
  await deleteStored(kube, key);
  const nodes = await unlessForbidden(kube.list(NODES));
  const stranded = claims.filter(
    (claim) => selectedNode(claim) && nodes?.every(({ metadata }) => metadata.name !== selectedNode(claim)),
  );
  for (const claim of stranded)
    say(
      `The data of ${claim.metadata.name} stays on the host of ${selectedNode(claim)}: \`wipe --delete-data\` deletes it.`,
    );
  async function pending({ metadata, spec }: VolumeClaim): Promise<string[]> {
    const volume = spec?.volumeName ? await unlessForbidden(kube.get(VOLUMES, { name: spec.volumeName })) : undefined;
    // A StorageClass that retains its volumes is left to do so.
    const isToGo =
      volume?.metadata.labels?.[NAMESPACE_UID_LABEL] ?? volume?.spec.persistentVolumeReclaimPolicy === "Delete";
    return isToGo ? [`the data of ${metadata.name} to be deleted`] : [];
  }
  await waitUntilNone(
    async () => (await Promise.all(claims.filter((claim) => !stranded.includes(claim)).map(pending))).flat(),
    timeout,
  );
}

async function removeClaim(cluster: Cluster, key: Key, claim: Environment, timeoutMs: number): Promise<void> {
  const { kube } = cluster;
  const { ssh, nodes = [] } = claim.spec ?? {};
  const listed = nodesFromFile(claim);
  const [fromFile, added] = [true, false].map((is) => nodes.filter(({ name }) => listed.includes(name) === is));
  const { keptResources = [] } = claim.status ?? {};
  for (const kept of keptResources) say(`${kept} is kept, and may cost money.`);
  const left = nodes.length > 0 ? { ssh, nodes: added } : {};
  await updateRecord(kube, key, () => ({ left, fromFile, keepsResources: keptResources.length > 0 }));
  await kube.delete(CLAIMS, key, { uid: claim.metadata.uid });
  const waitingFor = nodes.length > 0 ? `${nodes.map(({ name }) => name).join(", ")} to leave` : `${key.name} to stop`;
  await waitUntilNone(async () => ((await kube.get(CLAIMS, key)) ? [waitingFor] : []), timeoutMs);
}

async function removeEnvironment(cluster: Cluster, key: Key, options: DownOptions): Promise<void> {
  const { kube } = cluster;
  const stored = await kube.list(VOLUME_CLAIMS, { namespace: key.namespace, labelSelector: ownedBy(key) });
  const traces = [...stored, await kube.get(CLAIMS, key), await kube.get(CONFIG_MAPS, recordKey(key))];
  const where = `${kube.context}, namespace ${key.namespace}`;
  if (!traces.some(Boolean)) throw notFound(await kube.list(CLAIMS, { namespace: key.namespace }), key.name, where);
  async function forgetHosts(): Promise<void> {
    if (options.forgetHosts) await updateRecord(kube, key, () => ({ left: {}, fromFile: [] }));
  }
  const deletesData = options.volumes === true && stored.length > 0;
  if (deletesData) {
    for (const claim of stored) report(`delete   ${describeVolume(claim)}`);
    const agrees =
      options.yes ?? (await withPrompter((prompter) => prompter.confirm(`Delete the data of ${key.name}?`)));
    if (!agrees) throw new Error("Nothing was changed.");
    await forgetHosts();
    await deleteData(cluster, key, stored, options);
  }
  const claim = await kube.get(CLAIMS, key);
  if (claim) await removeClaim(cluster, key, claim, options.timeout);
  // The function may have put an empty one back.
  if (deletesData) await deleteStored(kube, key);
  await forgetHosts();
  // Hosts that `down --volumes` must join again may log in with them.
  const { left, fromFile, keepsResources } = await readRecord(kube, key);
  if (!keepsResources) await deleteUnnamed(kube, await secretsApplied(kube, key), [left, fromFile]);
  const kept = await kube.list(VOLUME_CLAIMS, { namespace: key.namespace, labelSelector: ownedBy(key) });
  const names = kept.flatMap(({ metadata }) => (metadata.deletionTimestamp ? [] : metadata.name)).join(", ");
  report(`${key.name} is down in ${where}.${names && ` Its data is kept (${names}): \`down --volumes\` deletes it.`}`);
}

export const down = (given: string | undefined, options: DownOptions): Promise<void> =>
  withProject(options, async (cluster, own) => {
    const { kube, namespace } = cluster;
    if (given === undefined && own === undefined && options.namespace === undefined) {
      const remedy = "go to the project's folder, or name the environment, as in `down NAME -n NAMESPACE`";
      throw new Fault({ reason: "EnvironmentNotFound", problem: "`up` has not been run in this folder", remedy });
    }
    const only = async (): Promise<string> =>
      choose(await kube.list(CLAIMS, { namespace }), undefined, `the namespace ${namespace}`).metadata.name;
    await removeEnvironment(cluster, { name: given ?? own ?? (await only()), namespace }, options);
  });
