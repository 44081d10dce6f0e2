/** Layers as a registry stores them. */
import { createHash } from "node:crypto";
import { createReadStream, createWriteStream, openAsBlob } from "node:fs";
import { pipeline } from "node:stream/promises";
import { createGzip, gzipSync } from "node:zlib";
import { describe, type Descriptor, digestOf, MEDIA_TYPES } from "../../oci/manifest.ts";
import { archiveOf } from "./build.ts";

export interface Layer {
  readonly descriptor: Descriptor;
  readonly content: Blob;
}

const CHUNK_BYTES = 1024 * 1024;

/** Docker's containerd store gives layers as they were pulled, and its older store gives plain archives. */
const COMPRESSIONS = { gzip: "1f8b", zstd: "28b52ffd" };

/** A layer from a file of `docker save`. It is compressed into a file beside that one, unless it is already. */
export async function savedLayer(file: string): Promise<Layer> {
  const start = Buffer.from(await (await openAsBlob(file)).slice(0, 4).arrayBuffer()).toString("hex");
  const [compression] = Object.entries(COMPRESSIONS).find(([, magic]) => start.startsWith(magic)) ?? [];
  const stored = compression ? file : `${file}.gz`;
  if (!compression) {
    const source = createReadStream(file, { highWaterMark: CHUNK_BYTES });
    await pipeline(source, createGzip({ chunkSize: CHUNK_BYTES }), createWriteStream(stored));
  }
  const hash = createHash("sha256");
  await pipeline(createReadStream(stored), hash);
  const content = await openAsBlob(stored);
  const mediaType = `${MEDIA_TYPES.layer}+${compression ?? "gzip"}`;
  return { descriptor: { mediaType, digest: `sha256:${hash.digest("hex")}`, size: content.size }, content };
}

/** The layer that makes an image a Crossplane package, as the xpkg specification has it. */
export async function packageLayer(documents: readonly string[]): Promise<Layer & { diffId: string }> {
  const archive = await archiveOf([["package.yaml", documents.map((text) => `${text.trimEnd()}\n`).join("---\n")]]);
  const compressed = gzipSync(archive);
  const annotations = { "io.crossplane.xpkg": "base" };
  return {
    descriptor: { ...describe(`${MEDIA_TYPES.layer}+gzip`, compressed), annotations },
    content: new Blob([compressed]),
    diffId: digestOf(archive),
  };
}
