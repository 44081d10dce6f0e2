/** Writes the files of `import -o`. None is replaced unasked, and none is left half written. */
import { randomBytes } from "node:crypto";
import { lstatSync } from "node:fs";
import { rename, rm, writeFile } from "node:fs/promises";
import { Fault, messageOf } from "../../api/fault.ts";
import { withPrompter } from "../prompt.ts";

interface Output {
  readonly path: string;
  readonly text: string;
  readonly mode: number;
}

async function mayReplace(paths: readonly string[], yes: boolean): Promise<void> {
  const existing = paths.filter((path) => lstatSync(path, { throwIfNoEntry: false }));
  const names = existing.join(" and ");
  const odd = existing.find((path) => !lstatSync(path).isFile());
  if (odd) throw new Fault({ reason: "OutputFailed", problem: `${odd} is not a plain file`, remedy: "name another" });
  if (existing.length === 0 || yes) return;
  if (process.stdin.isTTY && (await withPrompter((prompter) => prompter.confirm(`Replace ${names}?`)))) return;
  const problem = `Nothing was written, because that would replace ${names}`;
  throw new Fault({ reason: "FileExists", problem, remedy: "name another file, or pass --yes" });
}

export async function writeAll(outputs: readonly Output[], yes: boolean): Promise<void> {
  await mayReplace(
    outputs.map(({ path }) => path),
    yes,
  );
  const suffix = `.${randomBytes(4).toString("hex")}.tmp`;
  try {
    for (const { path, text, mode } of outputs) await writeFile(path + suffix, text, { mode, flag: "wx" });
    for (const { path } of outputs) await rename(path + suffix, path);
  } catch (cause) {
    await Promise.allSettled(outputs.map(({ path }) => rm(path + suffix)));
    const problem = `Cannot write the files (${messageOf(cause).replaceAll(suffix, "")})`;
    const remedy = "check their folder, its permissions and the free space";
    throw new Fault({ reason: "OutputFailed", problem, remedy, cause });
  }
}
