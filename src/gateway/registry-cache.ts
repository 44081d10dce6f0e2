/**
 * Gives back the memory in which the kernel caches the built-in registry's layers. Each is read a few times as nodes
 * join, and then not for days, but a laptop's virtual machine would hold on to it. The registry's image has no tool for this.
 */
import { readFile } from "node:fs/promises";
import { messageOf } from "../api/fault.ts";
import { REGISTRY_FOLDER } from "../api/local-registry.ts";
import { run } from "../mesh/run.ts";

const CHECK_MS = 10_000;
const GROWTH_KIB = 4096;

const uncache = (): Promise<string> =>
  run("find", [
    REGISTRY_FOLDER,
    "-name",
    "data",
    "-size",
    "+256k",
    "-exec",
    ...["dd", "if={}", "iflag=nocache", "count=0", "status=none", ";"],
  ]);

async function activeCacheKiB(): Promise<number> {
  return Number(/^Active\(file\): *(\d+)/m.exec(await readFile("/proc/meminfo", "utf8"))?.[1]);
}

/** It starts programs only after the machine's cache has grown, and so none at rest. */
export function keepRegistryUncached(): void {
  let lowest = 0;
  async function check(): Promise<void> {
    const now = await activeCacheKiB();
    if (now - lowest < GROWTH_KIB) return void (lowest = Math.min(lowest, now));
    lowest = now;
    await uncache();
    lowest = await activeCacheKiB();
  }
  const later = (): void =>
    void setTimeout(() => {
      void check()
        .catch((error: unknown) => console.error(`gateway: ${messageOf(error)}`))
        .finally(later);
    }, CHECK_MS);
  later();
}
