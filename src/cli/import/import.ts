/** `import`: writes a Claim for a Compose project, an Overlock file, or both. */
import { existsSync, statSync } from "node:fs";
import { readdir } from "node:fs/promises";
import { basename, join, resolve } from "node:path";
import { API_VERSION, CLAIM_KIND, COMPOSITE_KIND } from "../../api/environment.ts";
import { Fault } from "../../api/fault.ts";
import { admit } from "../../compose/admit.ts";
import { describeRefusal } from "../../compose/checks/refusal.ts";
import { SECRET } from "../../compose/objects.ts";
import type { ImportOptions } from "../commands.ts";
import { readObjects, type SourceObject } from "../files/read.ts";
import { printable, report, say, toYaml } from "../output.ts";
import { translateCompose } from "./compose.ts";
import type { Draft, Spec } from "./draft.ts";
import { toLabel } from "./names.ts";
import { isOverlock, translateOverlock } from "./overlock.ts";
import { composeFilesIn, projectOnStandardInput, readProject } from "./project.ts";
import { writeAll } from "./write.ts";

/** The depth of an entry of `env` or `ports`, which is written on one line. */
const FLOW_LEVEL = 5;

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

async function translate(paths: readonly string[], profiles: readonly string[]): Promise<Draft[]> {
  const isFolder = (path: string): boolean => statSync(path, { throwIfNoEntry: false })?.isDirectory() === true;
  const alone = paths.find((path) => path === "-" || isFolder(path));
  if (alone !== undefined && paths.length > 1) {
    const problem = `${alone} is given together with other paths`;
    throw new Fault({ reason: "InvalidFile", problem, remedy: "give one folder, or -, or only files" });
  }
  if (alone === "-") return [translateCompose(await projectOnStandardInput())];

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
    ...(hasCompose ? [translateCompose(await readProject(alone ?? ".", composeFiles, profiles))] : []),
  ];
}

/** What the function would refuse, such as a package with no registry. */
function mistakesIn(name: string, spec: Spec): string[] {
  const claimRef = { name, namespace: "default" };
  const written = JSON.parse(JSON.stringify(spec)) as object;
  const composite = {
    apiVersion: API_VERSION,
    kind: COMPOSITE_KIND,
    metadata: { name },
    spec: { ...written, claimRef },
  };
  const { refusals } = admit(composite, undefined);
  return refusals.map((refusal) => new Fault({ ...refusal, problem: describeRefusal(refusal) }).message);
}

function secretsText(secrets: Draft["secrets"]): string {
  const documents = [...secrets].map(([name, values]) => {
    const data = Object.fromEntries(Object.entries(values).map(([key, value]) => [key, value.toString("base64")]));
    return toYaml({ ...SECRET, metadata: { name }, data });
  });
  return `# These are the project's secrets. Keep this file out of Git.\n${documents.join("---\n")}`;
}

export async function importProject(given: readonly string[], options: ImportOptions): Promise<void> {
  const paths = given.length > 0 ? given : ["."];
  const drafts = await translate(paths, options.profile ?? []);
  const name = options.name ?? toLabel(drafts.find((draft) => draft.name)?.name ?? basename(resolve()));
  const parts = Object.assign({}, ...drafts.map((draft) => draft.spec)) as Spec;
  // `node add` makes this Secret.
  const spec = { ssh: parts.nodes && { secretName: `${name}-ssh` }, ...parts };
  const secrets = new Map(drafts.flatMap((draft) => [...draft.secrets]));
  const claim = toYaml({ apiVersion: API_VERSION, kind: CLAIM_KIND, metadata: { name }, spec }, FLOW_LEVEL);
  for (const note of drafts.flatMap(({ notes }) => notes)) say(printable(note));

  const { output, yes = false } = options;
  if (output === undefined) {
    process.stdout.write(claim);
    if (secrets.size > 0) say(`The Claim needs the Secrets ${[...secrets.keys()].join(", ")}. Pass -o to get them.`);
  } else {
    const secretsFile = output.replace(/(\.ya?ml)?$/, ".secrets.yaml");
    const beside = secrets.size > 0 ? [{ path: secretsFile, text: secretsText(secrets), mode: 0o600 }] : [];
    await writeAll([...beside, { path: output, text: claim, mode: 0o666 }], yes);
    report(`Wrote the Claim ${name} to ${output}.`);
    if (secrets.size > 0) report(`Wrote its Secrets to ${secretsFile}. Keep that file out of Git.`);
  }
  const mistakes = mistakesIn(name, spec);
  if (mistakes.length > 0)
    throw new Error(["The Claim needs changes before it can be applied:", ...mistakes].join("\n"));
}
