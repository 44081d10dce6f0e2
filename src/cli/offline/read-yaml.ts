import { createReadStream } from "node:fs";
import { readdir, stat } from "node:fs/promises";
import { join } from "node:path";
import type { Readable } from "node:stream";
import { Fault, messageOf } from "../../api/fault.ts";
import { badFile, MAX_FILE_BYTES, parseObjects, type SourceObject } from "./parse-yaml.ts";

async function readText(stream: Readable, file: string): Promise<string> {
  const chunks: Buffer[] = [];
  let size = 0;
  for await (const chunk of stream as AsyncIterable<Buffer>) {
    size += chunk.length;
    if (size > MAX_FILE_BYTES) throw badFile(file, "larger than 3 MiB", "split it into several files");
    chunks.push(chunk);
  }
  try {
    return new TextDecoder("utf-8", { fatal: true }).decode(Buffer.concat(chunks));
  } catch (cause) {
    throw badFile(file, "not UTF-8 text", "save it as UTF-8", cause);
  }
}

async function filesAt(path: string): Promise<string[]> {
  if (!(await stat(path)).isDirectory()) return [path];
  const names = (await readdir(path)).filter((name) => /^[^.].*\.(ya?ml|json)$/i.test(name));
  return names.sort().map((name) => join(path, name));
}

/** The objects in a file, in a directory's files, or on standard input for `-`. */
export async function readObjects(path: string): Promise<SourceObject[]> {
  try {
    if (path === "-") return parseObjects(await readText(process.stdin, "stdin"), "stdin");
    const objects: SourceObject[] = [];
    for (const file of await filesAt(path))
      objects.push(...parseObjects(await readText(createReadStream(file), file), file));
    return objects;
  } catch (cause) {
    if (cause instanceof Fault) throw cause;
    throw badFile(path, `cannot be read: ${messageOf(cause)}`, "check the path and its permissions", cause);
  }
}
