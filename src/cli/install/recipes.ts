import { readdir, readFile, stat } from "node:fs/promises";
import { join } from "node:path";
import { Fault, messageOf } from "../../api/fault.ts";
import { type Artifact, ARTIFACTS, type Recipe, tagOf, type Tags } from "./artifacts.ts";
import { type BuildOptions, withoutUndefined } from "./options.ts";
import { withPolicy } from "./policy.ts";

type Image = Exclude<Artifact, "configuration">;

export interface RecipeInput extends Pick<BuildOptions, "baseImage" | "aptMirror" | "containerdSource"> {
  readonly root: string;
  readonly version: string;
  readonly architectures: Readonly<Record<Image, readonly string[]>>;
  readonly policy?: object;
}

export interface Release {
  readonly root: string;
  readonly recipes: Readonly<Record<Artifact, Recipe>>;
  readonly tags: Tags;
}

/** What each image's tag covers. Its Dockerfile must copy nothing else. */
export const IMAGE_SOURCES: Record<Image, string[]> = {
  function: ["package/function/Dockerfile", "dist/function.js"],
  provider: ["package/provider/Dockerfile", "dist/provider.js", "dist/scripts"],
  gateway: ["package/gateway", "package/apt-install.sh", "dist/gateway.js"],
  agent: ["package/agent", "package/apt-install.sh", "dist/agent.js", "dist/stop-pods.js"],
};

async function filesUnder(root: string, paths: readonly string[]): Promise<Map<string, Buffer>> {
  const found = await Promise.all(
    paths.map(async (path): Promise<Iterable<[string, Buffer]>> => {
      const full = join(root, path);
      if (!(await stat(full)).isDirectory()) return [[path, await readFile(full)]];
      const names = (await readdir(full)).filter((name) => !name.startsWith(".")).sort();
      return filesUnder(
        root,
        names.map((name) => `${path}/${name}`),
      );
    }),
  );
  return new Map(found.flatMap((files) => [...files]));
}

/** Reads what goes into the images and packages, and tags each by its content. */
export async function readRelease(input: RecipeInput): Promise<Release> {
  const { root } = input;
  const read = (paths: readonly string[]): Promise<Map<string, Buffer>> =>
    filesUnder(root, paths).catch((cause: unknown) => {
      throw new Fault({
        reason: "BuildMissing",
        problem: `Cannot read what goes into the images and packages (${messageOf(cause)})`,
        remedy: "run `npm run build` in a checkout, or install the npm package again",
        cause,
      });
    });
  const image = async (
    name: Image,
    buildArguments: Record<string, string | undefined> = {},
  ): Promise<Recipe["image"]> => ({
    architectures: [...new Set(input.architectures[name])].sort(),
    buildArguments: withoutUndefined({ BASE_IMAGE: input.baseImage, ...buildArguments }),
    files: await read(IMAGE_SOURCES[name]),
  });
  const documents = async (...paths: string[]): Promise<string[]> =>
    [...(await read(paths))].filter(([path]) => path.endsWith(".yaml")).map(([, content]) => content.toString());

  const apis = await documents("crossplane.yaml", "apis");
  const recipes: Release["recipes"] = {
    function: {
      image: await image("function"),
      documents: await documents("package/function/crossplane.yaml", "package/function/input"),
    },
    provider: {
      image: await image("provider"),
      documents: await documents("package/provider/crossplane.yaml", "package/provider/crds"),
    },
    configuration: { documents: input.policy ? withPolicy(apis, input.policy) : apis },
    gateway: { image: await image("gateway", { APT_MIRROR: input.aptMirror }) },
    agent: { image: await image("agent", { APT_MIRROR: input.aptMirror, CONTAINERD_SOURCE: input.containerdSource }) },
  };
  const tags = Object.fromEntries(
    ARTIFACTS.map((artifact) => [artifact, tagOf(recipes[artifact], input.version)]),
  ) as Tags;
  return { root, recipes, tags };
}
