// The lab as the benchmarks use it: watched, never polled, and quiet before each run.
import { readFile, rm } from "node:fs/promises";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import type { Cache, KubeObject } from "../../../src/kube/client.ts";
import { HttpKube } from "../../../src/kube/http-kube.ts";
import { NAMESPACES, NODES, secretData, SECRETS } from "../../../src/kube/resources.ts";
import { NODE_JOINS } from "../../../src/provider/node-join/types.ts";
import { CLAIMS } from "../../../src/provider/resources.ts";
import { attach, eventually, LabError } from "../../lab/index.ts";
import { cgroupsOf } from "../../lab/machine/cgroups.ts";
import { inLab } from "../../lab/paths.ts";
import { run } from "../../lab/process.ts";

export const NAMESPACE = "bench";
export const SSH_SECRET = "lab-ssh";
export const AS_BENCH = { fieldManager: "bench" };
const DEADLINE_MS = 20 * 60_000;
const QUIET_CORES = 0.5;

export const lab = await attach();

const socketPath = inLab("bench.sock");
const closing = new AbortController();
await rm(socketPath, { force: true });
void lab.kubectl(["proxy", `--unix-socket=${socketPath}`], { cancelSignal: closing.signal, reject: false });
await eventually("kubectl proxy", async () => existsSync(socketPath));

export const kube = new HttpKube({ server: "http://localhost", credentials: async () => ({ socketPath }) });
export const [nodes, nodeJoins, claims] = [kube.watch(NODES), kube.watch(NODE_JOINS), kube.watch(CLAIMS)];

export function close() {
  kube.close();
  closing.abort();
}

export async function createNamespace(name: string, labels?: Record<string, string>) {
  await kube.apply(NAMESPACES, { metadata: { name, labels } }, AS_BENCH);
}

await createNamespace(NAMESPACE);
await kube.apply(
  SECRETS,
  { metadata: { namespace: NAMESPACE, name: SSH_SECRET }, data: secretData({ "ssh-privatekey": await lab.sshKey() }) },
  AS_BENCH,
);

/** Resolves on the very event that makes `holds` true. */
export function until<T extends KubeObject>(cache: Cache<T>, what: string, holds: () => unknown) {
  return new Promise<void>((resolve, reject) => {
    const timer = setTimeout(() => reject(new LabError(`Gave up on: ${what}`)), DEADLINE_MS);
    const check = () => {
      if (!holds()) return;
      clearTimeout(timer);
      unsubscribe();
      resolve();
    };
    const unsubscribe = cache.onChange(check);
    check();
  });
}

/** Waits, for up to a minute, until what the last run left behind has stopped using disk and processors. */
export async function settle() {
  await run(["sync"]);
  const usage = (await cgroupsOf()).map((group) => join(group, "cpuacct.usage")).find(existsSync)!;
  const used = async () => Number(await readFile(usage, "utf8")) / 1e9;
  for (let second = 0; second < 60; second++) {
    const before = await used();
    await sleep(1000);
    if ((await used()) - before < QUIET_CORES) return;
  }
}
