/**
 * Points a claim at another folder, by replacing its PersistentVolume with one of the same name. The claim stays bound
 * throughout, so no empty volume is ever made for it. While the PersistentVolume is absent, no pod can mount either folder.
 *
 * Each folder also has a PersistentVolume of its own, bound to nothing. The source's holds the original, so `settle`
 * can finish or undo a move from any point.
 */
import { randomUUID } from "node:crypto";
import { posix } from "node:path";
import { digest } from "../../api/names.ts";
import {
  BYTES_ANNOTATION,
  COPY_LABEL,
  COPY_OF_LABEL,
  HOST_ANNOTATION,
  HOST_KEY_ANNOTATION,
} from "../../api/volume-move.ts";
import type { VolumeMoveParameters } from "../../api/volume-move.ts";
import { waitFor } from "../../async/wait.ts";
import { type Draft, ignoreNotFound, type Kube } from "../../kube/client.ts";
import { nodesOfVolume, type PersistentVolume, VOLUME_CLAIMS, VOLUMES } from "../../kube/resources.ts";
import { folderOf, onNode, SELECTED_NODE, selectedNode } from "../../kube/volumes.ts";

/** On both copies until the move is settled. */
const MOVE_LABEL = "devenv.crossplane.io/move";
const ORIGINAL_ANNOTATION = "devenv.crossplane.io/original";
const NUDGE_ANNOTATION = "devenv.crossplane.io/bound-at";
const BIND_MS = 20_000;

type Volume = Draft<PersistentVolume> & Pick<PersistentVolume, "spec">;

export interface Place {
  readonly node: string;
  readonly folder: string;
}

/** A folder beside the volume's that no earlier copy has. */
export const newFolder = (folder: string): string =>
  posix.join(
    posix.dirname(folder),
    `${posix.basename(folder).replace(/\.moved-\w+$/, "")}.moved-${randomUUID().slice(0, 8)}`,
  );

function relocated({ metadata, spec }: Volume, { node, folder: path }: Place): Volume {
  const { name, labels, finalizers } = metadata;
  const noted = "local.path.provisioner/selected-node";
  const annotations = { ...metadata.annotations, ...(metadata.annotations?.[noted] && { [noted]: node }) };
  const source = spec.local ? { local: { ...spec.local, path } } : { hostPath: { ...spec.hostPath, path } };
  const nodeAffinity = onNode(node);
  return { metadata: { name, labels, annotations, finalizers }, spec: { ...spec, ...source, nodeAffinity } };
}

export const placeOf = (volume: PersistentVolume): Place => ({
  node: nodesOfVolume(volume)[0] ?? "",
  folder: folderOf(volume) ?? "",
});

const isAt = (one: PersistentVolume, other: PersistentVolume): boolean =>
  digest(placeOf(one)) === digest(placeOf(other));

export class Binding {
  readonly #id: string;

  constructor(
    private readonly kube: Kube,
    private readonly parameters: VolumeMoveParameters,
  ) {
    this.#id = digest([parameters.namespace, parameters.claimName]);
  }

  /** The copies of a move that has not been settled. */
  copies(): Promise<PersistentVolume[]> {
    return this.kube.list(VOLUMES, { labelSelector: `${MOVE_LABEL}=${this.#id}` });
  }

  /** Records both folders, and then takes the volume away from its claim. */
  async lock(
    volume: PersistentVolume,
    target: Place,
    { host, hostKey, bytes }: { host?: string; hostKey?: string; bytes: number },
  ): Promise<void> {
    const original = JSON.stringify(relocated(volume, placeOf(volume)));
    const notes = {
      [ORIGINAL_ANNOTATION]: original,
      [BYTES_ANNOTATION]: String(bytes),
      ...(host && { [HOST_ANNOTATION]: host }),
      ...(hostKey && { [HOST_KEY_ANNOTATION]: hostKey }),
    };
    await this.#record(volume, placeOf(volume), "source", notes);
    await this.#record(volume, target, "target", {});
    await this.#remove(volume);
  }

  /** The one write that makes the copy the volume. */
  async commit(volume: PersistentVolume, target: Place): Promise<void> {
    await this.kube.create(VOLUMES, relocated(volume, target));
  }

  /** Gives the claim its source back unless the move was committed, and says of each folder what it now is. */
  async settle(): Promise<void> {
    const { kube } = this;
    const copies = await this.copies();
    const [source, target] = ["source", "target"].map((role) =>
      copies.find(({ metadata }) => metadata.labels?.[COPY_LABEL] === role),
    );
    if (!source) return;
    const original = JSON.parse(source.metadata.annotations?.[ORIGINAL_ANNOTATION] ?? "") as Volume;
    const found = await kube.get(VOLUMES, original.metadata);
    if (found?.metadata.deletionTimestamp) await this.#remove(found);
    const volume = found && !found.metadata.deletionTimestamp ? found : await kube.create(VOLUMES, original);
    // A record says Retain, so deleting it deletes no folder.
    if (target && isAt(volume, target)) await kube.delete(VOLUMES, target.metadata);
    else if (target) await this.#release(target, "partial", "Delete");
    const hasMoved = !isAt(volume, source);
    // Before the announcement, after which its node may leave.
    if (hasMoved && this.parameters.deleteSource) await this.#release(source, "old", "Delete");
    await this.announce(volume);
    if (!hasMoved) await kube.delete(VOLUMES, source.metadata);
    else if (!this.parameters.deleteSource) await this.#release(source, "old", "Retain");
  }

  /** Has Kubernetes bind the claim again, and then notes its node there, which is where the function reads it. */
  async announce(volume: PersistentVolume): Promise<void> {
    const key = { namespace: this.parameters.namespace, name: this.parameters.claimName };
    const annotate = (annotations: object): Promise<unknown> =>
      this.kube.patch(VOLUME_CLAIMS, key, { metadata: { annotations } }).catch(ignoreNotFound);
    const isBound = async (): Promise<boolean> => {
      if ((await this.kube.get(VOLUME_CLAIMS, key))?.status?.phase !== "Lost") return true;
      // Left alone, the controller looks at a lost claim only every 15 s.
      await annotate({ [NUDGE_ANNOTATION]: new Date().toISOString() });
      return false;
    };
    await waitFor(isBound, { intervalMs: 200, timeoutMs: BIND_MS });
    const [claim, { node }] = [await this.kube.get(VOLUME_CLAIMS, key), placeOf(volume)];
    if (claim?.spec?.volumeName === volume.metadata.name && selectedNode(claim) !== node)
      await annotate({ [SELECTED_NODE]: node });
  }

  async #record(volume: PersistentVolume, place: Place, role: string, notes: Record<string, string>): Promise<void> {
    const { metadata, spec } = relocated(volume, place);
    const { namespace, claimName: name, environment } = this.parameters;
    await this.kube.create(VOLUMES, {
      metadata: {
        name: `${metadata.name}-${randomUUID().slice(0, 8)}`,
        labels: { [COPY_LABEL]: role, [COPY_OF_LABEL]: environment, [MOVE_LABEL]: this.#id },
        annotations: { ...metadata.annotations, ...notes },
      },
      // With a UID that no claim has, it is Released, and nothing binds to it.
      spec: { ...spec, persistentVolumeReclaimPolicy: "Retain", claimRef: { namespace, name, uid: randomUUID() } },
    });
  }

  /** With `Delete`, the provisioner removes the folder. */
  async #release({ metadata }: PersistentVolume, role: string, policy: "Retain" | "Delete"): Promise<void> {
    await this.kube.patch(VOLUMES, metadata, {
      metadata: { labels: { [COPY_LABEL]: role, [MOVE_LABEL]: null }, annotations: { [ORIGINAL_ANNOTATION]: null } },
      spec: { persistentVolumeReclaimPolicy: policy },
    });
  }

  /** The provisioner deletes only the folders of released volumes, and this one is bound. */
  async #remove({ metadata }: PersistentVolume): Promise<void> {
    await this.kube.delete(VOLUMES, metadata, { uid: metadata.uid });
    await this.kube
      .patch(VOLUMES, metadata, { metadata: { uid: metadata.uid, finalizers: null } })
      .catch(ignoreNotFound);
  }
}
