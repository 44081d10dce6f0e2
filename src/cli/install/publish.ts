import { mkdir, mkdtemp, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { execa } from "execa";
import { allowsPlainHttp } from "../../api/image-names.ts";
import { say } from "../progress.ts";
import { runTool } from "../tools.ts";
import { type Artifact, ARTIFACTS, reference, repository } from "./artifacts.ts";
import type { Release } from "./recipes.ts";

const LOOKUP_TIMEOUT_MS = 30_000;

/** A failed look-up counts as absent: the push that follows reports what is wrong. */
async function isPushed(image: string): Promise<boolean> {
  const { origin, hostname, pathname } = new URL(`http://${image}`);
  if (allowsPlainHttp(hostname)) {
    const status = await fetch(`${origin}/v2${pathname.replace(":", "/manifests/")}`, {
      method: "HEAD",
      headers: {
        accept:
          "application/vnd.oci.image.index.v1+json, application/vnd.oci.image.manifest.v1+json, application/vnd.docker.distribution.manifest.v2+json",
        connection: "close",
      },
      signal: AbortSignal.timeout(LOOKUP_TIMEOUT_MS),
    }).then(
      (response) => response.status,
      () => undefined,
    );
    if (status === 200 || status === 404) return status === 200;
  }
  // Docker knows the user's logins.
  return !(await execa("docker", ["manifest", "inspect", image], { reject: false, timeout: LOOKUP_TIMEOUT_MS })).failed;
}

async function buildImage(release: Release, artifact: Artifact, architecture: string, folder: string): Promise<string> {
  const name = `${repository(artifact)}:${release.tags[artifact]}-${architecture}`;
  const purpose = `build the ${artifact} image for linux/${architecture}`;
  const file = join(folder, `${architecture}.tar`);
  say(`Building the ${artifact} image for linux/${architecture}`);
  await runTool(
    "docker",
    [
      ...["build", "--load", "--progress=plain", `--platform=linux/${architecture}`, `--tag=${name}`],
      ...Object.entries(release.recipes[artifact].image?.buildArguments ?? {}).map(
        ([key, value]) => `--build-arg=${key}=${value}`,
      ),
      `--file=${join(release.root, "package", artifact, "Dockerfile")}`,
      release.root,
    ],
    // The Crossplane CLI reads archives of exactly one image.
    { purpose, env: { DOCKER_BUILDKIT: "1", BUILDX_NO_DEFAULT_ATTESTATIONS: "1" } },
  );
  await runTool("docker", ["save", `--output=${file}`, name], { purpose });
  await runTool("docker", ["image", "rm", name], { purpose });
  return file;
}

async function buildPackage(
  artifact: Artifact,
  documents: readonly string[],
  folder: string,
  runtime?: string,
): Promise<string> {
  // The CLI takes in every YAML file under its root, so it gets a folder of its own.
  const root = join(folder, "package");
  await mkdir(root, { recursive: true });
  await Promise.all(
    documents.map((text, index) => writeFile(join(root, index === 0 ? "crossplane.yaml" : `${index}.yaml`), text)),
  );
  const file = `${runtime ?? root}.xpkg`;
  await runTool(
    "crossplane",
    [
      ...[
        "xpkg",
        "build",
        `--package-root=${root}`,
        `--examples-root=${join(folder, "no-examples")}`,
        `--package-file=${file}`,
      ],
      ...(runtime === undefined ? [] : [`--embed-runtime-image-tarball=${runtime}`]),
    ],
    { purpose: `build the ${artifact} package` },
  );
  return file;
}

/** One archive per architecture. */
async function build(release: Release, artifact: Artifact, folder: string): Promise<string[]> {
  const { image, documents } = release.recipes[artifact];
  if (!image) return [await buildPackage(artifact, documents ?? [], folder)];
  const files = [];
  for (const architecture of image.architectures) {
    const runtime = await buildImage(release, artifact, architecture, folder);
    files.push(documents ? await buildPackage(artifact, documents, folder, runtime) : runtime);
  }
  return files;
}

export async function missingFrom(registry: string, release: Release): Promise<Artifact[]> {
  const pushed = await Promise.all(ARTIFACTS.map((artifact) => isPushed(reference(registry, artifact, release.tags))));
  return ARTIFACTS.filter((_, index) => !pushed[index]);
}

/**
 * Builds and pushes. The Crossplane CLI pushes the plain images too: unlike Docker's daemon, which may sit in a virtual
 * machine, it reaches a port-forward on this machine's loopback.
 */
export async function publish(registry: string, release: Release, artifacts: readonly Artifact[]): Promise<void> {
  for (const artifact of artifacts) {
    const folder = await mkdtemp(join(tmpdir(), "devenv-build-"));
    try {
      const files = await build(release, artifact, folder);
      say(`Pushing ${repository(artifact)}:${release.tags[artifact]}`);
      await runTool(
        "crossplane",
        [
          "xpkg",
          "push",
          ...files.map((file) => `--package-files=${file}`),
          reference(registry, artifact, release.tags),
        ],
        { purpose: `push ${repository(artifact)} to ${registry}` },
      );
    } finally {
      await rm(folder, { recursive: true, force: true });
    }
  }
}
