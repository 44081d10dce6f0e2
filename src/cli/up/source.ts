/** Reads what `up` is to run: a Claim with its Secrets, or a Compose project. */
import { existsSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { CLAIM_KIND } from "../../api/environment.ts";
import { Fault } from "../../api/fault.ts";
import { withoutNulls } from "../../api/validate.ts";
import { entriesOf, isRecord, SECRET } from "../../compose/objects.ts";
import type { ObjectMeta } from "../../kube/client.ts";
import type { Secret } from "../../kube/resources.ts";
import { isEnvironment, load } from "../files/load.ts";
import { readObjects, type SourceObject } from "../files/read.ts";
import { translateCompose } from "../import/compose.ts";
import type { Spec } from "../import/draft.ts";
import { toLabel } from "../import/names.ts";
import { composeFilesIn, envFilesOf, readProject } from "../import/project.ts";
import { mistakesIn, secretsFileOf, secretsOf } from "../import/write.ts";
import type { UpOptions } from "./commands.ts";

export const CLAIM_FILE = "devenv.yaml";

export interface Project {
  readonly metadata: ObjectMeta & { readonly namespace: string };
  readonly spec: Spec;
  readonly secrets: readonly Secret[];
  readonly secretFiles: readonly string[];
  /** Set if a flag or the Claim names its namespace. */
  readonly hasOwnNamespace: boolean;
  /** It is a Claim, and so may list hosts. */
  readonly isClaim: boolean;
  /** Build contexts are relative to this. */
  readonly folder: string;
  /** The other files and folders that it was read from. */
  readonly paths: readonly string[];
  readonly notes: readonly string[];
}

/** The cluster's policy may allow more than the default one, so the function is left to judge these. */
const DEPENDS_ON_POLICY = ["PolicyViolation", "UnknownPreset"];

function refuse(faults: readonly Fault[]): void {
  const certain = faults.filter(({ reason }) => !DEPENDS_ON_POLICY.includes(reason));
  if (certain.length > 0) throw new Error(certain.map(({ message }) => message).join("\nerror: "));
}

const badFile = (source: SourceObject, problem: string, remedy: string): Fault =>
  new Fault({ reason: "InvalidFile", problem: `${source.locate([])}: ${problem}`, remedy });

function secretIn(source: SourceObject): Secret {
  const { stringData, ...secret } = source.value;
  if (secret.kind !== SECRET.kind || !isRecord(secret.metadata) || typeof secret.metadata.name !== "string") {
    const remedy = "put other objects in the Claim's manifests, and run `up` once for each Claim";
    throw badFile(source, `\`up\` takes one ${CLAIM_KIND}, and Secrets that have a name`, remedy);
  }
  const entries = [...entriesOf(secret.data), ...entriesOf(stringData)];
  const [odd] = entries.find(([, value]) => typeof value !== "string") ?? [];
  if (odd !== undefined) throw badFile(source, `the value of ${odd} is not text`, "put it in quotes");
  const encoded = entriesOf(stringData).map(([key, text]) => [key, Buffer.from(String(text)).toString("base64")]);
  return { ...secret, data: Object.fromEntries([...entriesOf(secret.data), ...encoded]) as object } as Secret;
}

async function fromClaim(file: string, files: readonly string[], options: UpOptions): Promise<Project> {
  const paths = [...new Set([...files, secretsFileOf(file)].map((path) => resolve(path)))];
  const present = paths.filter((path, at) => at < files.length || existsSync(path));
  const contents = new Map(await Promise.all(present.map(async (path) => [path, await readObjects(path)] as const)));
  const objects = [...contents.values()].flat();
  refuse((await load(files, {})).faults);
  const claim = objects.find(({ value }) => value.kind === CLAIM_KIND);
  const secrets = objects.filter((object) => object !== claim).map(secretIn);
  if (!claim) throw new Fault({ reason: "InvalidFile", problem: `${file} has no ${CLAIM_KIND}`, remedy: "add one" });
  const { metadata, spec } = withoutNulls(claim.value) as { metadata: ObjectMeta; spec: Spec };
  const { name, labels, annotations } = metadata;
  const namespace = options.namespace ?? metadata.namespace ?? toLabel(name);
  const folder = dirname(resolve(file));
  return {
    ...{ metadata: { name, namespace, labels, annotations }, spec, secrets, isClaim: true, folder, paths, notes: [] },
    secretFiles: [...contents].flatMap(([path, held]) => (held.some((object) => object !== claim) ? path : [])),
    hasOwnNamespace: (options.namespace ?? metadata.namespace) !== undefined,
  };
}

async function fromCompose(files: string[], options: UpOptions): Promise<Project> {
  const folder = resolve(files[0] === undefined ? "." : dirname(files[0]));
  if (files.length === 0 && composeFilesIn(folder).length === 0 && !process.env.COMPOSE_FILE) {
    const problem = `This folder has neither ${CLAIM_FILE} nor a Compose file`;
    throw new Fault({
      reason: "InvalidFile",
      problem,
      remedy: "go to the project's folder, or name its files with -f",
    });
  }
  const input = await readProject(folder, files, options);
  const draft = translateCompose(input, folder);
  const name = toLabel(input.project.name);
  const secrets = secretsOf(draft.secrets);
  refuse(mistakesIn(name, draft.spec, secrets));
  const mounted = [...input.disk].flatMap(([path, found]) => ("files" in found ? path : []));
  return {
    metadata: { name, namespace: options.namespace ?? name },
    ...{ spec: draft.spec, secrets, notes: draft.notes, isClaim: false, folder },
    secretFiles: [join(folder, secretsFileOf(CLAIM_FILE))].filter(existsSync),
    hasOwnNamespace: options.namespace !== undefined,
    paths: [...files, ...envFilesOf(input.template), ...mounted].map((path) => resolve(path)),
  };
}

export async function readSource(options: UpOptions): Promise<Project> {
  const files = options.filename ?? (existsSync(CLAIM_FILE) ? [CLAIM_FILE] : []);
  for (const file of files) {
    // Compose is left to say what is wrong with any other file.
    const objects = file.endsWith(CLAIM_FILE) ? undefined : await readObjects(file).catch(() => []);
    if (objects?.some(isEnvironment) ?? true) return fromClaim(file, files, options);
  }
  return fromCompose(files, options);
}
