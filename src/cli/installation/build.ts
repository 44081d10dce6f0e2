/** Builds images with Docker, and reads them back. Everything goes through pipes, since Docker may not see our files. */
import { randomBytes } from "node:crypto";
import { readFile } from "node:fs/promises";
import { join } from "node:path";
import { buffer } from "node:stream/consumers";
import { pipeline } from "node:stream/promises";
import { execa } from "execa";
import { extract } from "tar";
import { pack } from "tar-stream";
import { fullImageName } from "../../api/image-names.ts";
import type { ImageConfig } from "../../oci/manifest.ts";
import { say } from "../output.ts";
import { type CommandLine, runTool, toolFault } from "../tools/tools.ts";
import { type Artifact, type Release, repository } from "./release.ts";

/** One platform of one artifact. */
export interface Target {
  readonly artifact: Artifact;
  readonly architecture: string;
}

export interface BuiltImage extends Target {
  readonly config: ImageConfig;
  /** Files, in the order of the config's `diff_ids`. */
  readonly layers: readonly string[];
}

/** A tar archive that depends on nothing but the files' paths and contents. */
export function archiveOf(files: Iterable<[string, Uint8Array | string]>): Promise<Buffer> {
  const tar = pack();
  for (const [name, content] of files) tar.entry({ name, mode: 0o644, mtime: new Date(0) }, Buffer.from(content));
  tar.finalize();
  return buffer(tar);
}

async function build(builder: CommandLine, release: Release, target: Target, name: string): Promise<void> {
  const { artifact, architecture } = target;
  const { buildArguments = {}, files = [] } = release.recipes[artifact].image ?? {};
  say(`Building the ${artifact} image for linux/${architecture}`);
  const flags = [
    ...["--load", "--progress=plain", `--platform=linux/${architecture}`, `--tag=${name}`],
    ...Object.entries(buildArguments).map(([key, value]) => `--build-arg=${key}=${value}`),
  ];
  await runTool([...builder, ...flags, `--file=package/${artifact}/Dockerfile`, "-"], {
    purpose: `build the ${artifact} image for linux/${architecture}`,
    // Attestations would add a second image under the same name.
    env: { DOCKER_BUILDKIT: "1", BUILDX_NO_DEFAULT_ATTESTATIONS: "1" },
    input: await archiveOf(files),
  });
}

interface SavedImage {
  readonly RepoTags: readonly string[] | null;
  readonly Config: string;
  readonly Layers: readonly string[];
}

/** All at once, so that the layers that they share are read once. Gives them in the order of `names`. */
export async function save(
  names: readonly string[],
  folder: string,
  filter?: (path: string) => boolean,
): Promise<SavedImage[]> {
  const saving = execa("docker", ["save", ...names], { reject: false, stdin: "ignore", buffer: { stdout: false } });
  const unpacking = pipeline(saving.stdout, extract({ cwd: folder, strict: true, preserveOwner: false, filter }));
  const [{ failed, stderr }] = await Promise.all([saving, unpacking.catch(() => saving.kill())]);
  // Docker's own words come first. It has none if it was stopped because its output could not be stored.
  if (failed && stderr) throw toolFault("docker", "read the images that were built", stderr);
  await unpacking;
  const saved = JSON.parse(await readFile(join(folder, "manifest.json"), "utf8")) as SavedImage[];
  return names.map((name) => {
    const found = saved.find(({ RepoTags }) => RepoTags?.some((tag) => fullImageName(tag) === fullImageName(name)));
    if (!found) throw new Error(`docker save left out ${name}`);
    return found;
  });
}

/** Leaves the images' files in `folder`, and nothing in Docker but its build cache. */
export async function buildImages(
  builder: CommandLine,
  release: Release,
  targets: readonly Target[],
  folder: string,
): Promise<BuiltImage[]> {
  // Another command may be building the same images.
  const run = randomBytes(4).toString("hex");
  const nameOf = ({ artifact, architecture }: Target): string => `${repository(artifact)}:build-${run}-${architecture}`;
  try {
    for (const target of targets) await build(builder, release, target, nameOf(target));
    const saved = await save(targets.map(nameOf), folder);
    const read = async ({ Config, Layers }: SavedImage, index: number): Promise<BuiltImage> => {
      const config = JSON.parse(await readFile(join(folder, Config), "utf8")) as ImageConfig;
      return { ...(targets[index] as Target), config, layers: Layers.map((path) => join(folder, path)) };
    };
    return await Promise.all(saved.map(read));
  } finally {
    await execa("docker", ["image", "rm", ...targets.map(nameOf)], { reject: false });
  }
}
