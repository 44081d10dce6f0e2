/** Builds the images and packages that a registry lacks, and pushes them. */
import { mkdir, mkdtemp, rm, writeFile } from "node:fs/promises";
import { availableParallelism, tmpdir } from "node:os";
import { join } from "node:path";
import { execa } from "execa";
import pLimit from "p-limit";
import { messageOf } from "../../api/fault.ts";
import { allowsPlainHttp } from "../../api/image-names.ts";
import type { Connection } from "../../kube/connect.ts";
import { DEPLOYMENTS } from "../../kube/resources.ts";
import { APP_LABEL, isServing, podsWith, SYSTEM_NAMESPACE } from "../cluster/pods.ts";
import { forwardPort, type PodPort } from "../cluster/streams.ts";
import { say } from "../output.ts";
import { runTool } from "../tools.ts";
import type { Writer } from "./apply.ts";
import { workloadPending } from "./health.ts";
import { REGISTRY, REGISTRY_KEY, REGISTRY_WRITE_PORT } from "./registry.ts";
import { type Artifact, ARTIFACTS, reference, type Release, repository } from "./release.ts";

const LOOKUP_TIMEOUT_MS = 30_000;
const MANIFEST_TYPES = ["oci.image.index.v1", "oci.image.manifest.v1", "docker.distribution.manifest.v2"].map(
  (name) => `application/vnd.${name}+json`,
);

/** A failed look-up counts as absent: the push that follows reports what is wrong. */
async function isPushed(image: string): Promise<boolean> {
  const { origin, hostname, pathname } = new URL(`http://${image}`);
  if (allowsPlainHttp(hostname)) {
    const headers = { accept: MANIFEST_TYPES.join(", "), connection: "close" };
    const request = { method: "HEAD", headers, signal: AbortSignal.timeout(LOOKUP_TIMEOUT_MS) };
    const url = `${origin}/v2${pathname.replace(":", "/manifests/")}`;
    const status = (await fetch(url, request).catch(() => undefined))?.status;
    if (status === 200 || status === 404) return status === 200;
  }
  // The registry may need a login, and Docker has the user's.
  return !(await execa("docker", ["manifest", "inspect", image], { reject: false, timeout: LOOKUP_TIMEOUT_MS })).failed;
}

/** Docker builds take turns, so that each finds the layers it shares with the last in the build cache. */
const inTurn = pLimit(1);

async function buildImage(release: Release, artifact: Artifact, architecture: string, folder: string): Promise<string> {
  const name = `${repository(artifact)}:${release.tags[artifact]}-${architecture}`;
  const purpose = `build the ${artifact} image for linux/${architecture}`;
  const file = join(folder, `${architecture}.tar`);
  say(`Building the ${artifact} image for linux/${architecture}`);
  const buildArguments = Object.entries(release.recipes[artifact].image?.buildArguments ?? {});
  const args = [
    ...["build", "--load", "--progress=plain", `--platform=linux/${architecture}`, `--tag=${name}`],
    ...buildArguments.map(([key, value]) => `--build-arg=${key}=${value}`),
    `--file=${join(release.root, "package", artifact, "Dockerfile")}`,
  ];
  // Attestations would add a second image, and the Crossplane CLI reads only archives of one.
  const env = { DOCKER_BUILDKIT: "1", BUILDX_NO_DEFAULT_ATTESTATIONS: "1" };
  await inTurn(() => runTool("docker", [...args, release.root], { purpose, env }));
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
  const args = ["xpkg", "build", `--package-root=${root}`, `--examples-root=${join(folder, "no-examples")}`];
  const purpose = `build the ${artifact} package`;
  const embedded = runtime === undefined ? [] : [`--embed-runtime-image-tarball=${runtime}`];
  await runTool("crossplane", [...args, `--package-file=${file}`, ...embedded], { purpose });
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
 * Builds and pushes one artifact. The Crossplane CLI pushes the plain images too: unlike Docker's daemon, which may sit
 * in a virtual machine, it reaches a port-forward on this machine's loopback.
 */
async function publishOne(registry: string, release: Release, artifact: Artifact): Promise<void> {
  const folder = await mkdtemp(join(tmpdir(), "devenv-build-"));
  try {
    const files = await build(release, artifact, folder);
    say(`Pushing ${repository(artifact)}:${release.tags[artifact]}`);
    const args = [...files.map((file) => `--package-files=${file}`), reference(registry, artifact, release.tags)];
    await runTool("crossplane", ["xpkg", "push", ...args], { purpose: `push ${repository(artifact)} to ${registry}` });
  } finally {
    await rm(folder, { recursive: true, force: true });
  }
}

/** Compressing an image keeps one core busy, so several go at once. After a failure no other starts. */
export async function publish(registry: string, release: Release, artifacts: readonly Artifact[]): Promise<void> {
  const failures: unknown[] = [];
  await pLimit(availableParallelism()).map(artifacts, async (artifact) => {
    if (failures.length === 0) await publishOne(registry, release, artifact).catch((error) => failures.push(error));
  });
  if (failures.length > 0) throw failures[0];
}

function reportBuilds(writer: Writer, release: Release, artifacts: readonly Artifact[]): void {
  for (const artifact of artifacts) writer.report(`Building ${repository(artifact)}:${release.tags[artifact]}`);
}

/** Builds and pushes whatever the registry lacks. */
export async function fillRegistry(registry: string, release: Release, writer: Writer): Promise<void> {
  const missing = await missingFrom(registry, release);
  if (writer.dryRun) return reportBuilds(writer, release, missing);
  writer.changed ||= missing.length > 0;
  await publish(registry, release, missing);
}

export async function fillBuiltInRegistry(kube: Connection, release: Release, writer: Writer): Promise<void> {
  const pending = async (): Promise<string[]> =>
    workloadPending(kube, "the registry", await kube.get(DEPLOYMENTS, REGISTRY_KEY));
  if (writer.dryRun && (await pending()).length > 0) return reportBuilds(writer, release, ARTIFACTS);
  await writer.waitUntilNone(pending);

  const target = async (): Promise<PodPort> => {
    const pod = (await podsWith(kube, SYSTEM_NAMESPACE, { [APP_LABEL]: REGISTRY })).find(isServing);
    if (!pod) throw new Error("its pod is not ready");
    return { namespace: SYSTEM_NAMESPACE, pod: pod.metadata.name, port: REGISTRY_WRITE_PORT };
  };
  // Clients retry, and try HTTPS first, so a broken connection matters only if the push fails.
  let lastError: unknown;
  const forward = await forwardPort(kube.config, { target, onError: (error) => (lastError = error) });
  try {
    await fillRegistry(`127.0.0.1:${forward.localPort}`, release, writer);
  } catch (error) {
    if (lastError) say(`The port-forward to the registry reported: ${messageOf(lastError)}`);
    throw error;
  } finally {
    forward.close();
  }
}
