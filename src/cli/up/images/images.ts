/** Builds a project's images for its nodes, and stores them under their digests. */
import { execa } from "execa";
import pLimit from "p-limit";
import { digest } from "../../../api/names.ts";
import type { Key } from "../../../kube/client.ts";
import type { Connection } from "../../../kube/connect.ts";
import { type Descriptor, MEDIA_TYPES } from "../../../oci/manifest.ts";
import type { Repository } from "../../../oci/repository.ts";
import { withRetries } from "../../installation/remote.ts";
import { say } from "../../output.ts";
import { type CommandLine, findBuilder, requireDocker } from "../../tools/tools.ts";
import { readRecord, updateRecord } from "../record.ts";
import { buildImage, type LocalImage, type Recipe } from "./build.ts";
import { layersOf, pushBlobs, readManifest } from "./push.ts";
import { findStore, type Store } from "./store.ts";

const BUILDS_AT_ONCE = 4;

export interface Wanted {
  readonly workload: string;
  readonly recipe: Recipe;
  readonly architectures: readonly string[];
}

/** One recipe for one architecture. */
interface Target {
  readonly key: string;
  readonly recipe: Recipe;
  readonly architecture: string;
}

const targetsOf = ({ recipe, architectures }: Wanted): Target[] =>
  architectures.map((architecture) => ({ key: digest([recipe, architecture]), recipe, architecture }));

const size = (bytes: number): string => (bytes < 1e6 ? `${Math.ceil(bytes / 1e3)} kB` : `${Math.ceil(bytes / 1e6)} MB`);

export class Images {
  /** By a target's key: its manifest, while its context has not changed. */
  private readonly current = new Map<string, { context: string; manifest: Descriptor }>();
  private readonly changed = new Set<string>();
  private inUse = new Set<string>();
  private builder?: CommandLine;

  constructor(
    private readonly kube: Connection,
    private readonly claim: Key,
    private readonly options: { readonly pushTo?: string; readonly toolSource?: string },
  ) {}

  /** Has the images of this context built again next time. */
  forget(context: string): void {
    this.changed.add(context);
  }

  /** Gives each workload's image. */
  async provide(wanted: readonly Wanted[]): Promise<Map<string, string>> {
    for (const [key, { context }] of this.current) if (this.changed.has(context)) this.current.delete(key);
    this.changed.clear();
    this.inUse = new Set();
    if (wanted.length === 0) return new Map();
    const store = await findStore(this.kube, this.claim, this.options.pushTo);
    await this.buildMissing(wanted, store);

    const images = new Map<string, string>();
    for (const each of wanted) {
      const manifests = targetsOf(each).flatMap(({ key }) => this.current.get(key)?.manifest ?? []);
      const [only] = manifests;
      const top = only && manifests.length === 1 ? only : await store.use((to) => this.index(store, to, manifests));
      for (const manifest of [top, ...manifests]) this.inUse.add(manifest.digest);
      // Nodes ignore the tag. It tells people which image this is.
      images.set(each.workload, `${store.name}:${each.workload}@${top.digest}`);
    }
    return images;
  }

  /** Deletes the images that the last `provide` did not give. Call it once nothing runs them. */
  async collect(): Promise<void> {
    const stored = Object.entries((await readRecord(this.kube, this.claim)).images);
    const [kept, old] = [true, false].map((keep) => stored.filter(([, each]) => this.inUse.has(each.digest) === keep));
    if (!old?.length) return;
    for (const [key, { manifest }] of this.current) if (!this.inUse.has(manifest.digest)) this.current.delete(key);
    const store = await findStore(this.kube, this.claim, this.options.pushTo);
    await store.remove(old.map(([, manifest]) => manifest.digest));
    await updateRecord(this.kube, this.claim, () => ({ images: Object.fromEntries(kept ?? []) }));
  }

  private async buildMissing(wanted: readonly Wanted[], store: Store): Promise<void> {
    const missing = new Map<string, Target & { users: string[] }>();
    for (const each of wanted) {
      for (const target of targetsOf(each).filter(({ key }) => !this.current.has(key))) {
        missing.set(target.key, { ...target, users: [...(missing.get(target.key)?.users ?? []), each.workload] });
      }
    }
    if (missing.size === 0) return;
    const builder = (this.builder ??= await requireDocker().then(() => findBuilder(this.options.toolSource)));
    const tagOf = ({ users, architecture }: { users: string[]; architecture: string }): string =>
      `devenv-build/${this.claim.namespace}/${this.claim.name}:${users[0]}-${architecture}`;
    const limit = pLimit(BUILDS_AT_ONCE);
    const builds = [...missing.values()].map((target) =>
      limit(async () => {
        const { recipe, architecture, users } = target;
        const title = users.join(", ");
        say(`Building ${title} for linux/${architecture}`);
        return { target, image: await buildImage(builder, recipe, { tag: tagOf(target), architecture, title }) };
      }),
    );
    try {
      await Promise.allSettled(builds);
      const built = await Promise.all(builds);
      const images = built.map(({ image }) => image);
      const manifests = await store.use((repository) => this.send(store, repository, images));
      for (const { target, image } of built) {
        const manifest = manifests.get(image.id);
        if (manifest) this.current.set(target.key, { context: target.recipe.context, manifest });
      }
    } finally {
      // Docker's build cache keeps what the next build needs.
      await execa("docker", ["image", "rm", ...[...missing.values()].map(tagOf)], { reject: false });
    }
  }

  /** Gives the manifest of each image, by its id. */
  private async send(store: Store, to: Repository, images: readonly LocalImage[]): Promise<Map<string, Descriptor>> {
    const stored = (await readRecord(this.kube, this.claim)).images;
    const manifests = new Map<string, Descriptor>();
    for (const { id } of images) {
      const manifest = stored[id];
      if (manifest && (await readManifest(to, manifest.digest))) manifests.set(id, manifest);
    }
    const lacking = [...new Map(images.map((image) => [image.id, image])).values()].filter(
      ({ id }) => !manifests.has(id),
    );
    if (lacking.length === 0) return manifests;

    await store.alone(async () => {
      const earlier = Object.values(stored).map((manifest) => manifest.digest);
      const pushed = await pushBlobs(to, lacking, await layersOf(to, earlier));
      for (const [index, { id, architecture }] of lacking.entries()) {
        const fields = pushed.manifests[index] ?? {};
        const tag = store.takesTags ? digest(fields) : undefined;
        const manifest = await withRetries(() => to.putManifest(MEDIA_TYPES.manifest, fields, tag));
        manifests.set(id, { ...manifest, platform: { os: "linux", architecture } });
      }
      say(`Sent ${size(pushed.bytes)}`);
    });
    await this.note(Object.fromEntries(manifests));
    return manifests;
  }

  private async index(store: Store, to: Repository, manifests: readonly Descriptor[]): Promise<Descriptor> {
    const key = digest(manifests);
    const known = (await readRecord(this.kube, this.claim)).images[key];
    if (known && (await readManifest(to, known.digest))) return known;
    const tag = store.takesTags ? key : undefined;
    const index = await withRetries(() => to.putManifest(MEDIA_TYPES.index, { manifests }, tag));
    await this.note({ [key]: index });
    return index;
  }

  private note(added: Record<string, Descriptor>): Promise<void> {
    return updateRecord(this.kube, this.claim, ({ images }) => ({ images: { ...images, ...added } }));
  }
}
