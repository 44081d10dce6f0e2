/** The images in this machine's Docker, the nodes that get them, and what the pods there will do with them. */
import type { Writable } from "node:stream";
import { pipeline } from "node:stream/promises";
import { constants, createGzip } from "node:zlib";
import { execa } from "execa";
import { LOCAL_SCOPE } from "../../api/environment.ts";
import { Fault } from "../../api/fault.ts";
import { fullImageName } from "../../api/image-names.ts";
import { isReady, type NodeStatus } from "../../api/status.ts";
import type { Pod } from "../../kube/resources.ts";
import type { Environment } from "../cluster/environments.ts";

const INSPECT_TIMEOUT_MS = 60_000;

interface Inspected {
  readonly Os: string;
  readonly Architecture: string;
  readonly RepoTags: string[] | null;
}

const unusable = (problem: string, remedy: string): Fault => new Fault({ reason: "ImageUnusable", problem, remedy });

function dockerFault(doing: string, { code, stderr }: { code?: string; stderr: string }): Fault {
  if (code === "ENOENT")
    return new Fault({ reason: "ToolMissing", problem: "Docker is not on PATH", remedy: "install Docker" });
  const problem = `Docker cannot ${doing}: ${stderr.trim() || "it gave no answer"}`;
  return new Fault({
    reason: "ToolFailed",
    problem,
    remedy: "check that `docker images` works, and run the command again",
  });
}

export function taggedName(given: string): string {
  const name = fullImageName(given);
  if (name && !name.includes("@")) return name;
  throw unusable(`"${given}" is not an image's name and tag`, "name it as pods do, such as web:dev");
}

async function inspect(image: string, ...flags: string[]): Promise<Inspected | Fault> {
  const args = ["image", "inspect", "--format={{json .}}", ...flags, "--", image];
  const result = await execa("docker", args, { reject: false, stdin: "ignore", timeout: INSPECT_TIMEOUT_MS });
  if (!result.failed) return JSON.parse(result.stdout) as Inspected;
  if (!/no such image|image not known|invalid reference/i.test(result.stderr))
    return dockerFault(`inspect ${image}`, result);
  return unusable(`This machine's Docker has no image ${image}`, "build or pull it first; with Buildx, pass --load");
}

/** Refuses an image that is missing, or that one of the nodes could not run. */
export async function checkImage(given: string, nodes: readonly NodeStatus[]): Promise<void> {
  const image = await inspect(given);
  if (image instanceof Fault) throw image;
  if (!image.RepoTags?.some((tag) => fullImageName(tag) === taggedName(given))) {
    throw unusable(`${given} is an image's id, which pods cannot name`, `run \`docker tag ${given} NAME:TAG\` first`);
  }
  const platformOf = ({ Os, Architecture }: Inspected): string => `${Os}/${Architecture}`;
  for (const { name, architecture } of nodes) {
    const wanted = `linux/${architecture}`;
    if (!architecture || platformOf(image) === wanted) continue;
    // Docker's containerd store keeps several platforms under one tag, and shows this machine's unless asked.
    const variant = await inspect(given, `--platform=${wanted}`);
    if (!(variant instanceof Fault) && platformOf(variant) === wanted) continue;
    throw new Fault({
      reason: "WrongArchitecture",
      problem: `${given} is built for ${platformOf(image)}, but the node ${name} is ${wanted}`,
      remedy: `build it with \`docker build --platform ${wanted}\``,
    });
  }
}

/** Writes one compressed archive of them all, and ends `to` only if that is whole. */
export async function saveImages(names: readonly string[], to: Writable): Promise<void> {
  const saving = execa("docker", ["save", "--", ...names], {
    reject: false,
    stdin: "ignore",
    buffer: { stdout: false },
  });
  await pipeline(saving.stdout, createGzip({ level: constants.Z_BEST_SPEED }), to, { end: false }).catch((error) => {
    saving.kill();
    throw error;
  });
  const result = await saving;
  if (result.failed) throw dockerFault(`save ${names.join(", ")}`, result);
  to.end();
}

/** The environment's own nodes in a scope. Borrowed nodes are left out: an image could replace one of their owner's. */
export function nodesOf({ metadata, status }: Environment, scope: string, images: readonly string[]): NodeStatus[] {
  const nodes = status?.nodes?.filter(({ scopes }) => scopes?.includes(scope)) ?? [];
  if (nodes.length > 0) return nodes;

  const known = status?.scopes?.find(({ name }) => name === scope);
  const own = [...new Set(status?.nodes?.flatMap(({ scopes = [] }) => scopes))].sort();
  const choose = own.length > 0 ? `pass --scope ${own.join(" or ")}` : "add a node with `kubectl devenv node add`";
  const refusal = (problem: string, remedy: string): Fault => new Fault({ reason: "ScopeHasNoNodes", problem, remedy });
  if (scope === LOCAL_SCOPE || known?.location === "Home") {
    throw refusal(
      `The scope ${scope} of ${metadata.name} runs at home`,
      `give the workload a \`build\` for \`up\`, use \`kind load docker-image ${images.join(" ")}\` or \`k3d image import ${images.join(" ")}\`, or ${choose}`,
    );
  }
  if (!known) throw refusal(`${metadata.name} has no scope ${scope}`, choose);
  throw refusal(
    `The scope ${scope} of ${metadata.name} runs on nodes borrowed from ${known.environments?.join(", ")}`,
    "push the image to a registry, or have their owner load it",
  );
}

export function requireReady(node: NodeStatus | undefined, name: string): void {
  if (node && isReady(node)) return;
  throw new Fault({
    reason: "NodeUnreachable",
    problem: `The node ${name} is not ready (${node ? (node.reason ?? node.step ?? node.state) : "it has left"})`,
    remedy: "see `kubectl devenv status`, and run the command again once it is",
  });
}

/** What will keep an image that has just been loaded from being run. `image` is a full name. */
export function caveats(image: string, pods: readonly Pod[]): string[] {
  const users = pods.flatMap(({ metadata, spec, status }) =>
    [...(spec?.initContainers ?? []), ...(spec?.containers ?? [])]
      .filter((container) => !metadata.deletionTimestamp && fullImageName(container.image ?? "") === image)
      .map(({ imagePullPolicy }) => ({ ...metadata, pulls: imagePullPolicy === "Always", phase: status?.phase })),
  );
  const names = (some: typeof users): string => [...new Set(some.map(({ name }) => name))].sort().join(" ");
  const pulling = names(users.filter(({ pulls }) => pulls));
  const running = names(users.filter(({ pulls, phase }) => !pulls && phase === "Running"));
  const remedy = "Set imagePullPolicy: IfNotPresent.";
  return [
    pulling && `With imagePullPolicy Always, these pods ask a registry for ${image} instead: ${pulling}. ${remedy}`,
    users.length === 0 && image.endsWith(":latest") && `By default, pods ask a registry for :latest instead. ${remedy}`,
    running &&
      `Running pods keep the image they have. To replace them: kubectl -n ${users[0]?.namespace} delete pod ${running}`,
  ].filter((line): line is string => !!line);
}
