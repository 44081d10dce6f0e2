/** Sends a built image to a registry, without the layers that its earlier images have. */
import { rmSync } from "node:fs";
import { mkdtemp, readFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { basename, join } from "node:path";
import { describe, type Descriptor, type ImageConfig, type Manifest, MEDIA_TYPES } from "../../../oci/manifest.ts";
import type { Repository } from "../../../oci/repository.ts";
import { save } from "../../installation/build.ts";
import { type Layer, savedLayer } from "../../installation/layers.ts";
import { isAbsent, withRetries } from "../../installation/remote.ts";
import type { LocalImage } from "./build.ts";

export const readManifest = (repository: Repository, digest: string): Promise<Partial<Manifest> | undefined> =>
  withRetries(() => repository.read<Manifest>(`manifests/${digest}`)).catch((error: unknown) =>
    isAbsent(error) ? undefined : Promise.reject(error as Error),
  );

/** The layers of these manifests, by their digests before compression. */
export async function layersOf(repository: Repository, digests: readonly string[]): Promise<Map<string, Descriptor>> {
  const known = new Map<string, Descriptor>();
  for (const digest of digests) {
    const { config, layers } = (await readManifest(repository, digest)) ?? {};
    if (!config) continue;
    const { rootfs } = await withRetries(() => repository.read<ImageConfig>(`blobs/${config.digest}`));
    layers?.forEach((layer, index) => known.set(rootfs.diff_ids[index] ?? "", layer));
  }
  return known;
}

async function inScratchFolder<T>(work: (folder: string) => Promise<T>): Promise<T> {
  const folder = await mkdtemp(join(tmpdir(), "devenv-image-"));
  const remove = (): void => rmSync(folder, { recursive: true, force: true });
  process.once("exit", remove);
  try {
    return await work(folder);
  } finally {
    process.off("exit", remove);
    remove();
  }
}

export interface Pushed {
  /** The fields of each image's manifest, in the order given. */
  readonly manifests: readonly Manifest[];
  readonly bytes: number;
}

/** Sends all but the manifests. `known` has the layers that the repository has. */
export const pushBlobs = (
  repository: Repository,
  images: readonly LocalImage[],
  known: Map<string, Descriptor>,
): Promise<Pushed> =>
  inScratchFolder(async (folder) => {
    // Docker names a layer's file after one of its two digests, depending on its image store.
    const skipped = new Set([...known].flatMap(([diffId, { digest }]) => [diffId, digest]));
    const isNew = (path: string): boolean => !skipped.has(`sha256:${basename(path)}`);
    const tags = images.map(({ tag }) => tag);
    const saved = await save(tags, folder, isNew);
    let bytes = 0;
    async function send({ descriptor, content }: Layer): Promise<Descriptor> {
      if (await withRetries(() => repository.putBlob(descriptor.digest, content))) bytes += descriptor.size;
      return descriptor;
    }
    const sending = new Map<string, Promise<Descriptor>>();
    function layer(diffId: string, path: string): Promise<Descriptor> {
      const there = known.get(diffId);
      const sent = there ? Promise.resolve(there) : (sending.get(diffId) ?? savedLayer(join(folder, path)).then(send));
      sending.set(diffId, sent);
      return sent;
    }

    const manifests: Manifest[] = [];
    for (const { Config, Layers } of saved) {
      const text = await readFile(join(folder, Config));
      const { diff_ids } = (JSON.parse(text.toString()) as ImageConfig).rootfs;
      const layers = await Promise.all(diff_ids.map((diffId, index) => layer(diffId, Layers[index] ?? "")));
      const config = await send({ descriptor: describe(MEDIA_TYPES.config, text), content: new Blob([text]) });
      manifests.push({ config, layers });
    }
    return { manifests, bytes };
  });
