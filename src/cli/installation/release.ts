/** The images and packages: their names, what goes into each, and the tag that follows from it. */
import { createHash } from "node:crypto";
import { readdir, readFile, stat } from "node:fs/promises";
import { join } from "node:path";
import { Fault, messageOf } from "../../api/fault.ts";
import { parseObjects } from "../files/read.ts";
import { toYaml } from "../output.ts";
import { type Remembered, withoutUndefined } from "./settings.ts";

/** The three Crossplane packages, and the two plain images. */
export const ARTIFACTS = ["function", "provider", "configuration", "gateway", "agent"] as const;
export type Artifact = (typeof ARTIFACTS)[number];
export type Tags = Readonly<Record<Artifact, string>>;

const NAMES: Record<Artifact, string> = {
  function: "function-devenv",
  provider: "provider-nodejoin",
  configuration: "configuration-devenv",
  gateway: "gateway",
  agent: "agent",
};

export const repository = (artifact: Artifact): string => `crossplane-devenv/${NAMES[artifact]}`;

/** The name that Crossplane itself would give the package, and that the Composition's `functionRef` expects. */
export const objectName = (artifact: Artifact): string => repository(artifact).replace("/", "-");

export const reference = (registry: string, artifact: Artifact, tags: Tags): string =>
  `${registry}/${repository(artifact)}:${tags[artifact]}`;

/** Every input of an artifact's build. */
export interface Recipe {
  readonly image?: {
    readonly architectures: readonly string[];
    readonly buildArguments: Readonly<Record<string, string | undefined>>;
    /** The Dockerfile and what it may copy, by path. */
    readonly files: ReadonlyMap<string, Uint8Array>;
  };
  /** A package's YAML files, crossplane.yaml first. */
  readonly documents?: readonly string[];
}

/**
 * The same recipe gives the same tag. Neither a new release nor a new platform should restart agents, so only packages
 * carry the version, and the architectures are left out.
 */
function tagOf({ image, documents }: Recipe, version: string): string {
  const digest = (content: Uint8Array | string): string => createHash("sha256").update(content).digest("hex");
  const parts = [
    Object.entries(image?.buildArguments ?? {}).sort(),
    [...(image?.files ?? [])].map(([path, content]) => [path, digest(content)]).sort(),
    documents,
  ];
  // The letter keeps a digest of digits only from being an invalid semantic version.
  const content = `h${digest(JSON.stringify(parts)).slice(0, 12)}`;
  return documents ? `v${version}-${content}` : content;
}

/**
 * Puts the policy into the Composition before it is packaged. An edit in the cluster would not last: the Configuration
 * owns the Composition and puts its own back.
 */
const withPolicy = (documents: readonly string[], policy: object): string[] =>
  documents.map((text) => {
    const [{ value } = {}] = parseObjects(text, "the package");
    if (value?.kind !== "Composition") return text;
    const { pipeline } = value.spec as { pipeline: [{ input: object }] };
    pipeline[0].input = policy;
    return toYaml(value);
  });

type Image = Exclude<Artifact, "configuration">;

export interface RecipeInput extends Pick<Remembered, "baseImage" | "aptMirror" | "containerdSource"> {
  readonly root: string;
  readonly version: string;
  readonly architectures: Readonly<Record<Image, readonly string[]>>;
  readonly policy?: object;
}

export interface Release {
  readonly recipes: Readonly<Record<Artifact, Recipe>>;
  readonly tags: Tags;
}

/** Each image's build context, which its tag is computed from. */
export const IMAGE_SOURCES: Record<Image, string[]> = {
  function: ["package/function/Dockerfile", "dist/function.js"],
  provider: ["package/provider/Dockerfile", "dist/provider.js", "dist/scripts"],
  gateway: ["package/gateway", "package/unpack.sh", "dist/gateway.js", "dist/relay.js", "dist/copier.js"],
  agent: ["package/agent", "package/unpack.sh", "dist/agent.js", "dist/stop-pods.js", "dist/copier.js"],
};

async function filesUnder(
  root: string,
  paths: readonly string[],
  files = new Map<string, Buffer>(),
): Promise<Map<string, Buffer>> {
  for (const path of paths) {
    const full = join(root, path);
    if ((await stat(full)).isDirectory()) {
      const names = (await readdir(full)).filter((name) => !name.startsWith(".")).sort();
      const inside = names.map((name) => `${path}/${name}`);
      await filesUnder(root, inside, files);
    } else files.set(path, await readFile(full));
  }
  return files;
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
  return { recipes, tags };
}
