/** Writing to the built-in registry. */
import { once } from "node:events";
import { readFile } from "node:fs/promises";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { type Duplex, PassThrough } from "node:stream";
import { messageOf } from "../../api/fault.ts";
import type { Key } from "../../kube/client.ts";
import type { Connection } from "../../kube/connect.ts";
import { exclusively } from "../cluster/lease.ts";
import { APP_LABEL, isServing, podsWith, SYSTEM_NAMESPACE } from "../cluster/pods.ts";
import { dialPod, execInPod, type ExecOptions } from "../cluster/streams.ts";
import { say } from "../output.ts";
import { packageRoot } from "../program.ts";
import { listen } from "../relay/listen.ts";
import { REGISTRY, REGISTRY_KEY, REGISTRY_WRITER } from "./registry.ts";

const COLLECT_TIMEOUT_MS = 120_000;

async function registryPod(kube: Connection): Promise<Key> {
  const pod = (await podsWith(kube, SYSTEM_NAMESPACE, { [APP_LABEL]: REGISTRY })).find(isServing);
  if (!pod) throw new Error("its pod is not ready");
  return pod.metadata;
}

async function write(kube: Connection, pod: Key, task: "serve" | "collect", options: ExecOptions): Promise<void> {
  const script = await readFile(join(packageRoot(), "package/registry/write.sh"), "utf8");
  await execInPod(kube.config, pod, ["sh", "-c", script, "write.sh", task], { ...options, container: REGISTRY_WRITER });
}

interface PushServer {
  readonly pod: Key;
  readonly port: number;
}

/** Starts a server that takes pushes, which runs until `signal` aborts. `onEnd` is called however it ends. */
async function startServer(kube: Connection, signal: AbortSignal, onEnd: () => void): Promise<PushServer> {
  const pod = await registryPod(kube);
  const output = new PassThrough();
  const feed = async (): Promise<void> => void (await once(signal, "abort"));
  return new Promise((resolve, reject) => {
    let said = "";
    createInterface(output).on("line", (line) => {
      said = line;
      const port = /listening on 127\.0\.0\.1:(\d+)/.exec(line)?.[1];
      if (port) resolve({ pod, port: Number(port) });
    });
    void write(kube, pod, "serve", { feed, output, signal })
      .then(() => "", messageOf)
      .then((failure) => reject(new Error(`its writer did not start: ${said || failure}`)))
      .finally(onEnd);
  });
}

/** Runs `work` with the address at which it takes pushes. */
export async function withBuiltInRegistry<T>(kube: Connection, work: (registry: string) => Promise<T>): Promise<T> {
  const done = new AbortController();
  let server: Promise<PushServer> | undefined;
  const forget = (): void => (server = undefined);
  async function dial(): Promise<Duplex> {
    server ??= startServer(kube, done.signal, forget).catch((error: unknown) => {
      forget();
      throw error;
    });
    const { pod, port } = await server;
    return dialPod(kube.config, pod, port);
  }
  // Calls are retried, so a broken connection matters only if the push fails.
  let lastError: unknown;
  const forward = await listen({ dial, onError: (error) => (lastError = error) });
  try {
    return await work(`127.0.0.1:${forward.port}`);
  } catch (error) {
    if (lastError) say(`The way to the registry reported: ${messageOf(lastError)}`);
    throw error;
  } finally {
    forward.close();
    done.abort();
  }
}

/** For every push, because collecting deletes the layers that no manifest names yet. */
export const asOnlyWriter = <T>(kube: Connection, work: () => Promise<T>): Promise<T> =>
  exclusively(kube, REGISTRY_KEY, work);

/** Frees the layers of deleted images. */
export const collectGarbage = (kube: Connection): Promise<void> =>
  asOnlyWriter(kube, async () =>
    write(kube, await registryPod(kube), "collect", { signal: AbortSignal.timeout(COLLECT_TIMEOUT_MS) }),
  );
