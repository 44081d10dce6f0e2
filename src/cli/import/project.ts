/** Has Compose read its own files, and gathers what the translation needs beside them. */
import { randomInt } from "node:crypto";
import { existsSync } from "node:fs";
import { readFile } from "node:fs/promises";
import { dirname, join, resolve } from "node:path";
import { execa } from "execa";
import { Fault } from "../../api/fault.ts";
import { formatPath, validate } from "../../api/validate.ts";
import { entriesOf, isRecord } from "../../compose/objects.ts";
import { readObjects, readText, type SourceObject } from "../files/read.ts";
import { printable, say } from "../output.ts";
import { findCompose } from "../tools/tools.ts";
import { lookAt, workspaceOf } from "./disk.ts";
import { type ComposeInput, type OnDisk, type Project, projectSchema, type Template, templateSchema } from "./model.ts";
import { variablesIn } from "./values.ts";
import { variablesOfFields } from "./variables.ts";

const USUAL_FILES = ["compose", "docker-compose", "compose.override", "docker-compose.override"].flatMap((stem) =>
  [".yaml", ".yml"].map((extension) => stem + extension),
);

export const composeFilesIn = (folder: string): string[] =>
  USUAL_FILES.map((name) => join(folder, name)).filter((file) => existsSync(file));

/** Compose quotes the text of an env file that it cannot parse, and that may be a password. */
export const withoutEnvText = (message: string): string =>
  message.replace(/(line \d+: (?:unterminated quoted value|unexpected character)).*/s, "$1");

/** Compose's warnings, which it prints as `time=… level=warning msg="…"`. */
const warningsIn = (stderr: string): string[] =>
  stderr.split("\n").flatMap((line) => (line ? (/ msg="(.*)"$/.exec(line)?.[1]?.replaceAll('\\"', '"') ?? line) : []));

function parseProject(output: string): Project {
  const remedy = "give the output of `docker compose config --format json`";
  let json: unknown;
  try {
    // Compose doubles every `$`, so that its output can be read again.
    json = JSON.parse(output.replaceAll("$$", "$"));
  } catch (cause) {
    throw new Fault({ reason: "InvalidFile", problem: "The project is not JSON", remedy, cause });
  }
  const { value, errors: [error] = [] } = validate(projectSchema, json);
  if (value) return value;
  const problem = `The project's ${formatPath(error?.path ?? []) || "JSON"} is not as Compose prints it`;
  throw new Fault({ reason: "InvalidFile", problem, remedy });
}

function orderIn(documents: readonly SourceObject[]): ComposeInput["order"] {
  const order = new Map<string, string[]>();
  for (const [name, service] of documents.flatMap(({ value }) => entriesOf(value.services))) {
    const variables = variablesIn(isRecord(service) ? service.environment : undefined).keys();
    order.set(name, [...(order.get(name) ?? []), ...variables]);
  }
  return order;
}

/** With no file that we could read, there is no telling. */
const mayInclude = (documents: readonly SourceObject[]): boolean =>
  documents.length === 0 || documents.some(({ value }) => value.include);

/**
 * In an included file, Compose fills in a listed variable from that file's own `.env`, whatever its environment. So
 * where there may be one, only the entries of the files that we have read count as written.
 */
function withoutIncludedLists({ services = {}, ...rest }: Template, documents: readonly SourceObject[]): Template {
  const [order, includes] = [orderIn(documents), mayInclude(documents)];
  const entries = Object.entries(services).map(([name, service]) => {
    const [own, { environment }] = [order.get(name), service];
    if (!Array.isArray(environment) || (own && !includes)) return [name, service] as const;
    const written = environment.filter((entry) => own?.includes(String(entry).split("=", 1).join()));
    return [name, { ...service, environment: written }] as const;
  });
  return { ...rest, services: Object.fromEntries(entries) };
}

export function envFilesOf(template: Template | undefined): string[] {
  const entries = Object.values(template?.services ?? {}).flatMap(({ env_file }) => env_file ?? []);
  return entries.map((entry) => String(isRecord(entry) ? entry.path : (entry as string)));
}

async function onDisk(
  folder: string,
  project: Project,
  template?: Template,
): Promise<Pick<ComposeInput, "disk" | "dockerfiles">> {
  const filesOf = (sources: Project["secrets"] = {}): string[] =>
    Object.values(sources).flatMap(({ file }) => file ?? []);
  const workspace = await workspaceOf(folder, [...envFilesOf(template), ...filesOf(project.secrets)]);
  const disk = new Map<string, OnDisk>();
  const dockerfiles = new Map<string, string>();
  for (const [name, { volumes = [], build }] of Object.entries(project.services)) {
    for (const { type, source } of volumes) {
      if (type === "bind" && source && !disk.has(source)) disk.set(source, await lookAt(source, workspace, false));
    }
    if (!build) continue;
    const file = resolve(build.context, build.dockerfile ?? "Dockerfile");
    dockerfiles.set(name, build.dockerfile_inline ?? (await readFile(file, "utf8").catch(() => "")));
  }
  for (const file of [...filesOf(project.configs), ...filesOf(project.secrets)]) {
    disk.set(file, await lookAt(file, workspace, true));
  }
  return { disk, dockerfiles };
}

const variablesNamedIn = ({ configs, secrets }: Project): string[] =>
  [configs, secrets].flatMap((sources = {}) => Object.values(sources).flatMap(({ environment }) => environment ?? []));

/** Compose needs these itself. */
const ITS_OWN = /^(PATH|HOME|(COMPOSE|DOCKER)_(?!.*(PASS|TOKEN|SECRET|KEY|AUTH)).*)$/;

/**
 * Even when told not to interpolate, Compose 2.26 fills in a variable that is listed with no value, and it then looks as if
 * the file had given it. With this environment, it gets a value that is not its real one.
 */
function disguised({ services }: Project): Record<string, string> {
  const names = Object.values(services).flatMap(({ environment, build }) =>
    Object.keys({ ...environment, ...build?.args }),
  );
  // A large number, because Compose is a Go program and would not start with any other GOMEMLIMIT.
  const mask = String(randomInt(2 ** 46, 2 ** 47));
  return Object.fromEntries(names.flatMap((name) => (ITS_OWN.test(name) ? [] : [[name, mask]])));
}

/** A project from the output of `docker compose config --format json`. */
export async function projectOnStandardInput(): Promise<ComposeInput> {
  const project = parseProject(await readText(process.stdin, "stdin"));
  const variables = Object.fromEntries(variablesNamedIn(project).map((name) => [name, process.env[name] ?? null]));
  return { project, variables, isResolved: true, order: new Map(), ...(await onDisk(".", project)) };
}

/** The project of these files, or with none, the one that Compose finds in `folder`. */
export async function readProject(
  folder: string,
  files: string[],
  { profile: profiles = [], toolSource }: { readonly profile?: readonly string[]; readonly toolSource?: string },
): Promise<ComposeInput> {
  const [program, ...prefix] = await findCompose(toolSource);
  const cwd = files[0] === undefined ? folder : dirname(files[0]);
  async function config(
    before: string[],
    after: string[] = [],
    { input = "", env = {} } = {},
  ): Promise<{ stdout: string; stderr: string }> {
    const args = [...prefix, ...before, "config", "--format=json", ...after];
    const result = await execa(program, args, { cwd, input, env, reject: false });
    if (!result.failed) return result;
    const said = warningsIn(withoutEnvText(result.stderr)).map(printable).join("; ");
    const problem = `Compose cannot read the project: ${said.replace(/\.$/, "")}`;
    throw new Fault({ reason: "InvalidFile", problem, remedy: "correct it until `docker compose config` works" });
  }
  const chosen = [...files.map((file) => `--file=${resolve(file)}`), ...profiles.map((name) => `--profile=${name}`)];
  const { stdout, stderr } = await config(chosen);
  for (const warning of warningsIn(stderr)) say(`Compose: ${printable(warning)}`);
  const project = parseProject(stdout);
  // One that only Compose can read is skipped. That changes the Claim's order, and puts more values in Secrets.
  const own = files.length > 0 ? files : composeFilesIn(folder);
  const documents = (await Promise.all(own.map((file) => readObjects(file).catch(() => [])))).flat();
  // Some projects make sense only with their variables, such as one whose `include` has one.
  const template = await config(chosen, ["--no-interpolate"], { env: disguised(project) })
    .then((result) => withoutIncludedLists(templateSchema.parse(JSON.parse(result.stdout)), documents))
    .catch(() => undefined);

  // Compose prints these only as a service's variables, so it is asked about a project that has nothing else.
  const environment = [...new Set([...variablesNamedIn(project), ...variablesOfFields(template)])];
  const asking = JSON.stringify({ name: "variables", services: { all: { image: "none", environment } } });
  const answer =
    environment.length > 0 ? parseProject((await config(["--file=-"], [], { input: asking })).stdout) : undefined;
  // An included file has a `.env` of its own, which may set what is unset here.
  const includes = mayInclude(documents);
  const known = Object.entries(answer?.services.all?.environment ?? {}).filter(([, value]) => value || !includes);
  return {
    project,
    template,
    variables: Object.fromEntries(known),
    order: orderIn(documents),
    ...(await onDisk(cwd, project, template)),
  };
}
