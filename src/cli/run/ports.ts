/** Finds the ports of a pod whose Service names none, as most of a Compose project's do not. */
import type { Duplex } from "node:stream";
import { parseImageName } from "../../api/image-names.ts";
import type { Key } from "../../kube/client.ts";
import type { Connection } from "../../kube/connect.ts";
import type { ImageConfig, Manifest } from "../../oci/manifest.ts";
import { execInPod } from "../cluster/streams.ts";
import { READ_PORT, REGISTRY_KEY } from "../installation/registry.ts";
import { listen, LOOPBACK } from "../relay/listen.ts";
import type { Relay } from "../relay/relay.ts";
import { probe } from "../tools/tools.ts";

const TIMEOUT_MS = 10_000;
const LISTENING = /^\s*\d+: (\w+):(\w{4}) \w+:\w{4} 0A /gm;
const LOOPBACK_IN_HEX = /7F$|^0{24}01000000$/;

const sorted = (ports: readonly number[]): number[] => [...new Set(ports)].sort((a, b) => a - b);

/** The ports in /proc/net/tcp on which other pods can call. */
export const parseListening = (table: string): number[] =>
  sorted(
    [...table.matchAll(LISTENING)].flatMap(([, address = "", port = ""]) =>
      LOOPBACK_IN_HEX.test(address) ? [] : parseInt(port, 16),
    ),
  );

/** Undefined if the pod cannot say, as when its image has no `cat`. */
export async function listeningPorts(kube: Connection, pod: Key, container: string): Promise<number[] | undefined> {
  const read = (...files: string[]): Promise<string> =>
    execInPod(kube.config, pod, ["cat", ...files], { container, signal: AbortSignal.timeout(TIMEOUT_MS) });
  return read("/proc/net/tcp", "/proc/net/tcp6")
    .catch(() => read("/proc/net/tcp"))
    .then(parseListening, () => undefined);
}

type Exposed = Record<string, unknown> | null | undefined;

async function exposedInRegistry(reference: string): Promise<Exposed> {
  const { digest, tag = "" } = parseImageName(reference) ?? {};
  const repository = (await import("../installation/remote.ts")).repositoryAt(reference);
  const signal = AbortSignal.timeout(TIMEOUT_MS);
  const [first] = (await repository.platforms(digest ?? tag, signal)).filter(
    ({ platform }) => platform?.os === "linux",
  );
  const { config } = await repository.read<Manifest>(`manifests/${first?.digest}`, signal);
  return (await repository.read<ImageConfig>(`blobs/${config.digest}`, signal)).config?.ExposedPorts;
}

/** The built-in registry answers only inside the cluster. Nodes know it by a port of their loopback. */
async function exposedInBuiltIn(path: string, relay: Relay): Promise<Exposed> {
  const link = await relay.link();
  const dial = (): Promise<Duplex> => link.open(`${REGISTRY_KEY.name}.${REGISTRY_KEY.namespace}.svc:${READ_PORT}`);
  const listener = await listen({ dial, onError: () => undefined });
  return exposedInRegistry(`${LOOPBACK}:${listener.port}/${path}`).finally(() => listener.close());
}

async function exposedBy(image: string, relay: Relay): Promise<Exposed> {
  const [, builtInPath] = /^127\.0\.0\.1:\d+\/(projects\/.*)/.exec(image) ?? [];
  if (builtInPath) return exposedInBuiltIn(builtInPath, relay);
  const local = await probe(["docker", "image", "inspect", "--format={{json .Config.ExposedPorts}}", "--", image]);
  return local === undefined ? exposedInRegistry(image) : (JSON.parse(local) as Exposed);
}

/** The TCP ports of an image's EXPOSE. None if neither this machine's Docker nor its registry gives them. */
export async function exposedPorts(image: string, relay: Relay): Promise<number[]> {
  const exposed = await exposedBy(image, relay).catch(() => undefined);
  return sorted(
    Object.keys(exposed ?? {}).flatMap((entry) => (/^\d+(\/tcp)?$/.test(entry) ? parseInt(entry, 10) : [])),
  );
}
