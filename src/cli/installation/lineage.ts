import { randomUUID } from "node:crypto";
import { mkdir, readFile, writeFile } from "node:fs/promises";
import { dirname } from "node:path";
import { digest } from "../../api/names.ts";
import { stateFile } from "../cluster/project-folder.ts";

/**
 * The same for every cluster that this user installs on this machine under one context's name. So a new cluster knows
 * which agents on a host belonged to the one that it replaces. Undefined if there is nowhere to keep it.
 */
export async function lineageOf(context: string): Promise<string | undefined> {
  const file = stateFile("user-id");
  await mkdir(dirname(file), { recursive: true })
    .then(() => writeFile(file, randomUUID(), { flag: "wx" }))
    .catch(() => undefined);
  const id = await readFile(file, "utf8").catch(() => undefined);
  return id ? digest([id, context]) : undefined;
}
