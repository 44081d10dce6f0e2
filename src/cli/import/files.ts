/** Pure: the ConfigMaps and Secrets that hold mounted files. */
import { isUtf8 } from "node:buffer";
import type { Manifest } from "../../api/environment.ts";
import { CONFIG_MAP } from "../../compose/objects.ts";
import { filled, type Workload } from "./draft.ts";
import type { LocalFile } from "./model.ts";
import { Names } from "./names.ts";

/** What all ConfigMaps may hold together. The rest of the 1.5 MiB that a Claim may have is for its workloads. */
const MAX_CLAIM_BYTES = 768 * 1024;
const EXECUTABLE = 0o755;

export type VolumeSource = Omit<NonNullable<Workload["volumes"]>[number], "name">;

export interface Held {
  readonly volume: VolumeSource;
  /** Set if a single file is mounted. */
  readonly subPath?: string;
}

const isText = (content: Buffer): boolean => isUtf8(content) && !content.includes(0);

export class Files {
  readonly configMaps: Manifest[] = [];
  readonly secrets = new Map<string, Record<string, Buffer>>();
  private readonly names = new Names();
  private readonly held = new Map<string, Held>();
  private bytes = 0;

  /** Gives the name that the Secret gets. */
  addSecret(wanted: string, data: Record<string, Buffer>): string {
    const name = this.names.take(wanted);
    this.secrets.set(name, data);
    return name;
  }

  /** Files of one `id` are stored once, however many services mount them. Undefined if the Claim has no room left. */
  hold(id: string, wanted: string, files: readonly LocalFile[], fileName = "file"): Held | undefined {
    const known = this.held.get(id);
    if (known) return known;
    const keys = new Names();
    const entries = files.map((file) => {
      const path = file.path || fileName;
      return { ...file, path, key: keys.take(path.replace(/[^-.\w]|^\.(?=\.)/g, "_").slice(-200)) };
    });
    const isSecret = files.some(({ isConfidential }) => isConfidential);
    const name = isSecret
      ? this.addSecret(wanted, Object.fromEntries(entries.map(({ key, content }) => [key, content])))
      : this.addConfigMap(wanted, entries);
    if (name === undefined) return undefined;

    const allExecutable = files.every(({ isExecutable }) => isExecutable);
    const items = entries.map(({ key, path, isExecutable }) => ({
      key,
      path,
      mode: isExecutable && !allExecutable ? EXECUTABLE : undefined,
    }));
    const projection = {
      defaultMode: allExecutable ? EXECUTABLE : undefined,
      items: items.some(({ key, path, mode }) => key !== path || mode) ? items : undefined,
    };
    const volume = isSecret ? { secret: { secretName: name, ...projection } } : { configMap: { name, ...projection } };
    const held = { volume, subPath: files[0]?.path === "" ? fileName : undefined };
    this.held.set(id, held);
    return held;
  }

  private addConfigMap(wanted: string, entries: readonly { key: string; content: Buffer }[]): string | undefined {
    const encoded = (asText: boolean): Record<string, string> | undefined => {
      const some = entries.filter(({ content }) => isText(content) === asText);
      return filled(
        Object.fromEntries(some.map(({ key, content }) => [key, content.toString(asText ? "utf8" : "base64")])),
      );
    };
    const contents = { data: encoded(true), binaryData: encoded(false) };
    const size = Buffer.byteLength(JSON.stringify(contents));
    if (this.bytes + size > MAX_CLAIM_BYTES) return undefined;
    this.bytes += size;
    const name = this.names.take(wanted);
    this.configMaps.push({ ...CONFIG_MAP, metadata: { name }, ...contents });
    return name;
  }
}
