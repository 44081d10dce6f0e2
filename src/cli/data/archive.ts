/** An export is a plain tar: `devenv.json`, and then each volume's files under `volumes/NAME`. */
import { posix } from "node:path";
import type { Readable } from "node:stream";
import { buffer, text } from "node:stream/consumers";
import { extract, type Header, pack } from "tar-stream";
import * as z from "zod";
import { Fault, messageOf } from "../../api/fault.ts";
import { readJson } from "../../api/json.ts";
import { printable } from "../output.ts";

export const VOLUMES_FOLDER = "volumes";
const DESCRIPTION = "devenv.json";
const MAX_DESCRIPTION_BYTES = 2 ** 20;
const BLOCK = 512;
/** Two empty blocks end an archive. */
const END_BYTES = 2 * BLOCK;

const descriptionSchema = z.object({
  format: z.literal(1),
  image: z.string().optional(),
  /** The generated login's keys. */
  login: z.record(z.string(), z.string()).optional(),
});
export type Description = z.infer<typeof descriptionSchema>;

/** The start of an archive, for the volumes' own to follow. */
export async function describeArchive(description: Description): Promise<Buffer> {
  const archive = pack();
  archive.entry({ name: DESCRIPTION, mode: 0o600 }, `${JSON.stringify(description, undefined, 2)}\n`);
  archive.finalize();
  return (await buffer(archive)).subarray(0, -END_BYTES);
}

const invalid = (why: string): Fault =>
  new Fault({
    reason: "ArchiveInvalid",
    problem: printable(`The archive ${why}`),
    remedy: "give a whole file from `data export`, unpacked if it was compressed",
  });

/** The volume that a path is in. `links` are the symbolic links so far, through which nothing may be written. */
function volumeOf(path: string, links: ReadonlySet<string>): string | undefined {
  const parts = path.split("/").filter((part, index) => index === 0 || (part !== "" && part !== "."));
  const isBehindLink = parts.some((_, index) => links.has(parts.slice(0, index + 1).join("/")));
  if (parts[0] !== VOLUMES_FOLDER || parts.includes("..") || isBehindLink)
    throw invalid(`reaches outside its folder, with ${path}`);
  return parts[1];
}

function checkEntry({ name, type, linkname }: Header, links: Set<string>): string | undefined {
  const volume = volumeOf(name, links);
  const path = posix.normalize(name).replace(/\/$/, "");
  if (path.split("/").length <= 2 && type !== "directory")
    throw invalid(`has ${name}, where a volume's folder belongs`);
  if (type === "link" && volumeOf(linkname ?? "", new Set()) !== volume)
    throw invalid(`reaches outside its folder, with ${name}`);
  // A hard link to a symbolic link is one too.
  if (type === "symlink" || (type === "link" && links.has(posix.normalize(linkname ?? "")))) links.add(path);
  else if (type === "link") volumeOf(linkname ?? "", links);
  else if (!["file", "directory", "fifo"].includes(type ?? ""))
    throw invalid(`has ${name}, which is no file, folder or link`);
  return volume;
}

export interface Contents extends Description {
  readonly volumes: readonly string[];
}

/** Reads all of an archive, and throws unless it is whole and stays in its folders. */
export async function checkArchive(input: Readable): Promise<Contents> {
  const entries = extract();
  const [links, volumes] = [new Set<string>(), new Set<string>()];
  let [length, end] = [0, 0];
  let description: Description | undefined;
  input.on("data", (chunk: Buffer) => (length += chunk.length)).on("error", (error) => entries.destroy(error));
  input.pipe(entries);
  try {
    for await (const entry of entries) {
      const { header } = entry;
      const { name, size = 0 } = header;
      end = (entry as typeof entry & { offset: number }).offset + BLOCK * (1 + Math.ceil(size / BLOCK));
      if (name === DESCRIPTION && size < MAX_DESCRIPTION_BYTES) {
        description = readJson(descriptionSchema, await text(entry));
        if (!description) throw invalid(`has a ${DESCRIPTION} that is damaged, or of a newer release`);
        continue;
      }
      const volume = checkEntry(header, links);
      if (volume !== undefined) volumes.add(volume);
      entry.on("error", () => undefined).resume();
    }
  } catch (error) {
    throw error instanceof Fault ? error : invalid(`is cut short, or is no tar file (${messageOf(error)})`);
  }
  if (length < end + END_BYTES) throw invalid("is cut short");
  if (!description) throw invalid(`has no ${DESCRIPTION}`);
  return { ...description, volumes: [...volumes] };
}
