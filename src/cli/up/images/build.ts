/** Builds a workload's image with this machine's Docker. */
import { existsSync } from "node:fs";
import { join, resolve } from "node:path";
import { execa } from "execa";
import { Fault } from "../../../api/fault.ts";
import { secretOfField } from "../../../api/values-from.ts";
import type { Build } from "../../../api/workload.ts";
import { secretText } from "../../../kube/resources.ts";
import { isRemote } from "../../import/build.ts";
import { within } from "../../import/dockerfile.ts";
import { filledFrom } from "../../import/write.ts";
import { type CommandLine, runTool, toolFault } from "../../tools/tools.ts";
import type { Project } from "../source.ts";
import { ignoredBy, ignoreFilesOf, rulesOf } from "./ignore.ts";

/** All that Docker is told about a build, but for its platform. */
export interface Recipe {
  /** A full path, or a URL. */
  readonly context: string;
  readonly dockerfile?: string;
  readonly target?: string;
  readonly args: Readonly<Record<string, string>>;
  readonly secretArgs: Readonly<Record<string, string>>;
}

function recipeOf({ folder, secrets }: Project, build: Build): Recipe {
  const { args = {}, argsFrom, target } = build;
  const secret = secrets.find(({ metadata }) => metadata.name === argsFrom);
  if (argsFrom !== undefined && !secret) {
    const problem = `build.argsFrom names the Secret ${argsFrom}, which the project's files do not have`;
    throw new Fault({ reason: "ConfigMissing", problem, remedy: "add it to devenv.secrets.yaml" });
  }
  const entries = Object.keys(secret?.data ?? {}).map((key) => [key, secretText(secret, key) ?? ""] as const);
  const context = isRemote(build.context) ? build.context : resolve(folder, build.context);
  const dockerfile = isRemote(context) ? build.dockerfile : build.dockerfile && resolve(context, build.dockerfile);
  return { context, dockerfile, target, args, secretArgs: Object.fromEntries(entries) };
}

/** By workload, for those that are built. */
export function recipesOf(project: Project): Map<string, Recipe> {
  const recipes = new Map<string, Recipe>();
  for (const workload of filledFrom(project.secrets, project.spec).workloads ?? []) {
    const holder = secretOfField(workload, "build");
    if (workload.build) recipes.set(workload.name, recipeOf(project, workload.build));
    else if (holder) {
      const problem = `The build of ${workload.name} is in the Secret ${holder}, and the project's files do not have it`;
      throw new Fault({ reason: "ConfigMissing", problem, remedy: "add it to devenv.secrets.yaml" });
    }
  }
  return recipes;
}

/** `COPY . .` would put the project's Secrets in its image, and no `.dockerignore` of the project knows their file. */
export function requireSecretsOutside({ secretFiles }: Project, recipe: Recipe): void {
  if (isRemote(recipe.context)) return;
  const isIgnored = ignoredBy(rulesOf(recipe));
  const path = secretFiles.map((file) => within(recipe.context, file)).find((each) => each && !isIgnored(each));
  if (path === undefined) return;
  const rules = ignoreFilesOf(recipe).find(existsSync) ?? join(recipe.context, ".dockerignore");
  const problem = `${path} holds Secrets, and is in a build context, so it could end up in an image`;
  throw new Fault({ reason: "InvalidFile", problem, remedy: `add the line ${path} to ${rules}` });
}

export interface LocalImage {
  readonly tag: string;
  readonly architecture: string;
  /** Docker's name for its content. */
  readonly id: string;
}

export async function buildImage(
  builder: CommandLine,
  { context, dockerfile, target, args, secretArgs }: Recipe,
  { tag, architecture, title }: Omit<LocalImage, "id"> & { readonly title: string },
): Promise<LocalImage> {
  const flags = [
    ...["--load", "--progress=plain", `--platform=linux/${architecture}`, `--tag=${tag}`],
    ...(dockerfile ? [`--file=${dockerfile}`] : []),
    ...(target ? [`--target=${target}`] : []),
    ...Object.entries(args).map(([name, value]) => `--build-arg=${name}=${value}`),
    // Docker takes these from its environment, so no other user sees them in the list of processes.
    ...Object.keys(secretArgs).map((name) => `--build-arg=${name}`),
  ];
  await runTool([...builder, ...flags, "--", context], {
    purpose: `build ${title} for linux/${architecture}`,
    env: { ...secretArgs, DOCKER_BUILDKIT: "1", BUILDX_NO_DEFAULT_ATTESTATIONS: "1" },
    // A URL may hold a token.
    hide: [...Object.values(secretArgs), ...(isRemote(context) ? [context] : [])],
  });
  const { failed, stdout, stderr } = await execa("docker", ["image", "inspect", "--format={{.Id}}", tag], {
    reject: false,
  });
  if (failed) throw toolFault("docker", `find the image of ${title}`, stderr);
  return { tag, architecture, id: stdout };
}
