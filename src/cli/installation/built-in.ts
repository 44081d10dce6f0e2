/** Writing to the built-in registry. */
import type { Duplex } from "node:stream";
import { pipeline } from "node:stream/promises";
import { messageOf } from "../../api/fault.ts";
import type { Connection } from "../../kube/connect.ts";
import type { Pod } from "../../kube/resources.ts";
import { exclusively } from "../cluster/lease.ts";
import { APP_LABEL, isServing, podsWith, SYSTEM_NAMESPACE } from "../cluster/pods.ts";
import { dialPod, execInPod } from "../cluster/streams.ts";
import { say } from "../output.ts";
import { listen } from "../relay/listen.ts";
import { REGISTRY, REGISTRY_KEY, REGISTRY_WRITE_PORT, REGISTRY_WRITER } from "./registry.ts";

const COLLECT_TIMEOUT_MS = 120_000;

async function registryPod(kube: Connection): Promise<Pod> {
  const pod = (await podsWith(kube, SYSTEM_NAMESPACE, { [APP_LABEL]: REGISTRY })).find(isServing);
  if (!pod) throw new Error("its pod is not ready");
  return pod;
}

/** Runs `work` with the address at which it takes pushes. */
export async function withBuiltInRegistry<T>(kube: Connection, work: (registry: string) => Promise<T>): Promise<T> {
  const dial = async (): Promise<Duplex> =>
    dialPod(kube.config, (await registryPod(kube)).metadata, REGISTRY_WRITE_PORT);
  // Calls are retried, so a broken connection matters only if the push fails.
  let lastError: unknown;
  const forward = await listen({ dial, onError: (error) => (lastError = error) });
  try {
    return await work(`127.0.0.1:${forward.port}`);
  } catch (error) {
    if (lastError) say(`The port-forward to the registry reported: ${messageOf(lastError)}`);
    throw error;
  } finally {
    forward.close();
  }
}

/** For every push, because collecting deletes the layers that no manifest names yet. */
export const asOnlyWriter = <T>(kube: Connection, work: () => Promise<T>): Promise<T> =>
  exclusively(kube, REGISTRY_KEY, work);

/** Frees the layers of deleted images. */
export const collectGarbage = (kube: Connection): Promise<void> =>
  asOnlyWriter(kube, async () => {
    const config = "{version: 0.1, storage: {filesystem: {rootdirectory: /var/lib/registry}}}";
    // The server's own program, whose name differs between images.
    const command = ["/proc/1/exe", "garbage-collect", "/dev/stdin"];
    await execInPod(kube.config, (await registryPod(kube)).metadata, command, {
      container: REGISTRY_WRITER,
      feed: (stdin) => pipeline([Buffer.from(config)], stdin),
      signal: AbortSignal.timeout(COLLECT_TIMEOUT_MS),
    });
  });
