/** `import`: writes a Claim for a Compose project, an Overlock file, or both. */
import { existsSync, statSync } from "node:fs";
import { readdir } from "node:fs/promises";
import { basename, dirname, join, resolve } from "node:path";
import { Fault } from "../../api/fault.ts";
import type { ImportOptions } from "../commands.ts";
import { readObjects, type SourceObject } from "../files/read.ts";
import { printable, say } from "../output.ts";
import { translateCompose } from "./compose.ts";
import type { Draft, Spec } from "./draft.ts";
import { toLabel } from "./names.ts";
import { isOverlock, translateOverlock } from "./overlock.ts";
import { composeFilesIn, projectOnStandardInput, readProject } from "./project.ts";
import { mistakesIn, secretsOf, writeClaim } from "./write.ts";

async function overlockFilesIn(folder: string): Promise<string[]> {
  const layers = (await readdir(folder)).filter((name) => /^\.overlock\..+\.yaml$/.test(name)).sort();
  return ["overlock.yaml", ".overlock.yaml", ...layers].map((name) => join(folder, name)).filter(existsSync);
}

/** A file's objects, if it is Overlock's. Compose is left to say what is wrong with any other. */
async function asOverlock(file: string): Promise<SourceObject[] | undefined> {
  if (/^\.?overlock\./.test(basename(file))) return readObjects(file);
  const objects = await readObjects(file).catch(() => []);
  return objects.some(isOverlock) ? objects : undefined;
}

async function translate(paths: readonly string[], options: ImportOptions): Promise<Draft[]> {
  const { output } = options;
  const isFolder = (path: string): boolean => statSync(path, { throwIfNoEntry: false })?.isDirectory() === true;
  const alone = paths.find((path) => path === "-" || isFolder(path));
  if (alone !== undefined && paths.length > 1) {
    const problem = `${alone} is given together with other paths`;
    throw new Fault({ reason: "InvalidFile", problem, remedy: "give one folder, or -, or only files" });
  }
  // Where the Claim is, or is likely to be saved.
  const folder = resolve(
    output === undefined && alone !== undefined && alone !== "-" ? alone : dirname(output ?? paths[0] ?? "."),
  );
  if (alone === "-") return [translateCompose(await projectOnStandardInput(), folder)];

  const composeFiles: string[] = [];
  const overlock: SourceObject[] = [];
  for (const file of alone === undefined ? paths : await overlockFilesIn(alone)) {
    const objects = await asOverlock(file);
    if (objects) overlock.push(...objects);
    else composeFiles.push(file);
  }
  const hasCompose = overlock.length === 0 || (alone === undefined ? composeFiles : composeFilesIn(alone)).length > 0;
  return [
    ...(overlock.length > 0 ? [translateOverlock(overlock)] : []),
    ...(hasCompose ? [translateCompose(await readProject(alone ?? ".", composeFiles, options), folder)] : []),
  ];
}

export async function importProject(given: readonly string[], options: ImportOptions): Promise<void> {
  const paths = given.length > 0 ? given : ["."];
  const drafts = await translate(paths, options);
  const name = options.name ?? toLabel(drafts.find((draft) => draft.name)?.name ?? basename(resolve()));
  const parts = Object.assign({}, ...drafts.map((draft) => draft.spec)) as Spec;
  // `node add` makes this Secret.
  const spec = { ssh: parts.nodes && { secretName: `${name}-ssh` }, ...parts };
  const secrets = drafts.flatMap((draft) => secretsOf(draft.secrets));
  for (const note of drafts.flatMap(({ notes }) => notes)) say(printable(note));

  await writeClaim({ metadata: { name }, spec, secrets }, options);
  const mistakes = mistakesIn(name, spec, secrets).map(({ message }) => message);
  if (mistakes.length > 0)
    throw new Error(["The Claim needs changes before it can be applied:", ...mistakes].join("\n"));
}
