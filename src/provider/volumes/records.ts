/** The record of each retained volume. It is a Secret beside the provider, which outlasts the volume's namespace. */
import { isDeepStrictEqual } from "node:util";
import { readJson } from "../../api/json.ts";
import { type KeptVolume, keptVolumeSchema } from "../../api/kept.ts";
import { type Cache, ignoreNotFound, type Key, type Kube } from "../../kube/client.ts";
import { type Secret, secretData, SECRETS, secretText } from "../../kube/resources.ts";

const VOLUME_LABEL = "devenv.crossplane.io/kept-volume";
const PREFIX = "devenv-kept-";

const read = (secret: Secret | undefined): KeptVolume | undefined =>
  readJson(keptVolumeSchema, secretText(secret, "volume"));

export class KeptVolumes {
  readonly #cache: Cache<Secret>;
  #byNode?: Map<string | undefined, KeptVolume[]>;

  constructor(
    private readonly kube: Kube,
    private readonly namespace: string,
  ) {
    this.#cache = kube.watch(SECRETS, { namespace, labelSelector: VOLUME_LABEL });
    this.#cache.onChange(() => (this.#byNode = undefined));
  }

  get synced(): Promise<void> {
    return this.#cache.synced;
  }

  /** The listener gets the PersistentVolume's name, and the nodes that it is or was on. */
  onChange(listener: (volume: string, nodes: string[]) => void): void {
    this.#cache.onChange((next, previous) => {
      const volume = (next ?? previous)?.metadata.name.slice(PREFIX.length) ?? "";
      listener(
        volume,
        [next, previous].flatMap((each) => read(each)?.node ?? []),
      );
    });
  }

  get(volume: string): KeptVolume | undefined {
    return read(this.#cache.get(this.#key(volume)));
  }

  on(node: string): readonly KeptVolume[] {
    if (!this.#byNode) {
      this.#byNode = new Map();
      const secrets = this.#cache.list().toSorted((a, b) => a.metadata.name.localeCompare(b.metadata.name));
      for (const kept of secrets.flatMap((each) => read(each) ?? []))
        this.#byNode.set(kept.node, [...(this.#byNode.get(kept.node) ?? []), kept]);
    }
    return this.#byNode.get(node) ?? [];
  }

  async save(volume: string, kept: KeptVolume): Promise<void> {
    const text = JSON.stringify(kept);
    if (isDeepStrictEqual(this.get(volume), JSON.parse(text))) return;
    const [key, data] = [this.#key(volume), secretData({ volume: text })];
    if (await this.kube.get(SECRETS, key)) await this.kube.patch(SECRETS, key, { data });
    else await this.kube.create(SECRETS, { metadata: { ...key, labels: { [VOLUME_LABEL]: "true" } }, data });
  }

  async remove(volume: string): Promise<void> {
    if (this.#cache.get(this.#key(volume))) await this.kube.delete(SECRETS, this.#key(volume)).catch(ignoreNotFound);
  }

  #key(volume: string): Key {
    return { namespace: this.namespace, name: PREFIX + volume };
  }
}
