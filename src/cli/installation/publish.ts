/** Builds the images and packages that a registry lacks, and pushes them. */
import { mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { describe, type Descriptor, type ImageConfig, MEDIA_TYPES } from "../../oci/manifest.ts";
import type { Repository } from "../../oci/repository.ts";
import { say } from "../output.ts";
import { findBuilder } from "../tools/tools.ts";
import { buildImages, type BuiltImage, type Target } from "./build.ts";
import { type Layer, packageLayer, savedLayer } from "./layers.ts";
import { type Artifact, ARTIFACTS, reference, type Release, repository } from "./release.ts";
import { isAbsent, pushFault, repositoryAt, withRetries } from "./remote.ts";

const LOOKUP_TIMEOUT_MS = 30_000;

/** A package with no image. It runs nowhere, so it takes the platform that registry clients ask for by default. */
const EMPTY: Omit<BuiltImage, "artifact"> = {
  architecture: "amd64",
  config: { architecture: "amd64", os: "linux", rootfs: { type: "layers", diff_ids: [] } },
  layers: [],
};

const withLayer = (config: ImageConfig, diffId: string): ImageConfig => ({
  ...config,
  rootfs: { type: "layers", diff_ids: [...config.rootfs.diff_ids, diffId] },
  history: config.history && [...config.history, { created_by: "package.yaml" }],
});

/**
 * A release's place in one registry. We push by ourselves, because Docker's daemon may sit in a virtual machine, from
 * which it cannot reach a port-forward on this machine's loopback.
 */
export class Publisher {
  private readonly repositories = new Map<Artifact, Repository>();
  /** By file. Images share layers, and each is compressed once. */
  private readonly layers = new Map<string, Promise<Layer>>();
  /** The repository that each blob went to, by its digest. */
  private readonly sent = new Map<string, string>();

  constructor(
    private readonly registry: string,
    private readonly release: Release,
  ) {}

  async missing(artifacts: readonly Artifact[] = ARTIFACTS): Promise<Target[]> {
    const lacking = async (artifact: Artifact): Promise<Target[]> => {
      const there = (await this.platformsOf(artifact)).map(({ platform }) => platform?.architecture);
      const wanted = this.release.recipes[artifact].image?.architectures ?? [EMPTY.architecture];
      return wanted.filter((each) => !there.includes(each)).map((architecture) => ({ artifact, architecture }));
    };
    return (await Promise.all(artifacts.map(lacking))).flat();
  }

  /** A tag keeps the platforms that it has, so the nodes that run them see no change. */
  async publish(targets: readonly Target[], toolSource?: string): Promise<void> {
    const { release } = this;
    const toBuild = targets.filter(({ artifact }) => release.recipes[artifact].image);
    const folder = await mkdtemp(join(tmpdir(), "devenv-build-"));
    try {
      const built =
        toBuild.length > 0 ? await buildImages(await findBuilder(toolSource), release, toBuild, folder) : [];
      // Compressing keeps every core busy while the first images are on their way. A failure shows when it is awaited.
      for (const file of built.flatMap(({ layers }) => layers)) this.layerIn(file).catch(() => undefined);
      for (const artifact of new Set(targets.map((target) => target.artifact))) {
        const images = release.recipes[artifact].image ? built.filter((each) => each.artifact === artifact) : [EMPTY];
        say(`Pushing ${repository(artifact)}:${release.tags[artifact]}`);
        await this.push(artifact, images).catch((cause: unknown) => this.fail(`push ${repository(artifact)}`, cause));
      }
    } finally {
      await Promise.allSettled(this.layers.values());
      await rm(folder, { recursive: true, force: true });
    }
  }

  private async push(artifact: Artifact, images: readonly Omit<BuiltImage, "artifact">[]): Promise<void> {
    const [target, tag] = [this.repositoryOf(artifact), this.release.tags[artifact]];
    const manifests = [...(await this.platformsOf(artifact))];
    // Crossplane looks for amd64 in an index, so a package for one other platform must not be in one.
    const isAlone = manifests.length + images.length === 1;
    for (const image of images) {
      const fields = await this.pushBlobs(artifact, image);
      const pushed = await withRetries(() =>
        target.putManifest(MEDIA_TYPES.manifest, fields, isAlone ? tag : undefined),
      );
      manifests.push({ ...pushed, platform: { os: "linux", architecture: image.architecture } });
    }
    if (!isAlone) await withRetries(() => target.putManifest(MEDIA_TYPES.index, { manifests }, tag));
  }

  /** Returns the fields of the image's manifest. */
  private async pushBlobs(artifact: Artifact, image: Omit<BuiltImage, "artifact">): Promise<object> {
    const target = this.repositoryOf(artifact);
    const { documents } = this.release.recipes[artifact];
    const added = documents && (await packageLayer(documents));
    const config = JSON.stringify(added ? withLayer(image.config, added.diffId) : image.config);
    const blobs: Layer[] = [
      { descriptor: describe(MEDIA_TYPES.config, config), content: new Blob([config]) },
      ...(await Promise.all(image.layers.map((file) => this.layerIn(file)))),
      ...(added ? [added] : []),
    ];
    for (const { descriptor, content } of blobs) {
      await withRetries(() => target.putBlob(descriptor.digest, content, this.sent.get(descriptor.digest)));
      this.sent.set(descriptor.digest, target.name.repository);
    }
    const [first, ...layers] = blobs.map(({ descriptor }) => descriptor);
    return { config: first, layers };
  }

  private layerIn(file: string): Promise<Layer> {
    const layer = this.layers.get(file) ?? savedLayer(file);
    this.layers.set(file, layer);
    return layer;
  }

  private platformsOf(artifact: Artifact): Promise<readonly Descriptor[]> {
    const [source, tag] = [this.repositoryOf(artifact), this.release.tags[artifact]];
    return withRetries(() => source.platforms(tag, AbortSignal.timeout(LOOKUP_TIMEOUT_MS))).catch((cause: unknown) =>
      isAbsent(cause) ? [] : this.fail(`look for ${repository(artifact)}`, cause),
    );
  }

  private repositoryOf(artifact: Artifact): Repository {
    const found =
      this.repositories.get(artifact) ?? repositoryAt(reference(this.registry, artifact, this.release.tags));
    this.repositories.set(artifact, found);
    return found;
  }

  private fail(doing: string, cause: unknown): never {
    throw pushFault(doing, this.registry, cause);
  }
}
