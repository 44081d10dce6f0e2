import { existsSync } from "node:fs";
import { mkdir, readdir, readFile, rmdir, writeFile } from "node:fs/promises";
import { dirname, join } from "node:path";
import { cacheFolder, inLab, source } from "../paths.ts";
import { eventually } from "../process.ts";
import { shortHash } from "../setup/cache.ts";

const recordFile = inLab("cgroups");

/** Chooses the lab's cgroup in each hierarchy, beneath the caller's own so that the caller's limits bind it. */
export async function claimCgroups() {
  const lines = (await readFile("/proc/self/cgroup", "utf8")).matchAll(/^\d+:(?:name=)?([^:]+):(.*)$/gm);
  const name = `crossplane-devenv-lab-${shortHash(cacheFolder)}`;
  const groups = [...lines].map(([, hierarchy, own]) => join("/sys/fs/cgroup", hierarchy!, own!, name));
  await writeFile(recordFile, `${groups.join("\n")}\n`);
  await createCgroups(groups);
}

/** The cgroups of a machine, or of the whole lab. */
export async function cgroupsOf(machine = "") {
  const groups = existsSync(recordFile) ? (await readFile(recordFile, "utf8")).split("\n").filter(Boolean) : [];
  return groups.map((group) => join(group, machine));
}

export const freezerOf = async (machine: string) =>
  (await cgroupsOf(machine)).find((path) => path.startsWith("/sys/fs/cgroup/freezer/"));

/** What to put before a command so that it runs in a machine's cgroups. */
export const inCgroupsOf = (machine: string) => ["sh", source("machine/scripts/in-cgroups.sh"), recordFile, machine];

export async function createCgroups(groups: string[]) {
  for (const group of groups) {
    await mkdir(group, { recursive: true });
    // A new cpuset takes no process until it has processors and memory.
    for (const file of ["cpuset.cpus", "cpuset.mems"].filter((name) => existsSync(join(group, name)))) {
      await writeFile(join(group, file), await readFile(join(dirname(group), file)));
    }
  }
}

export async function processesIn(group: string) {
  if (!existsSync(group)) return [];
  return (await readFile(join(group, "cgroup.procs"), "utf8")).split("\n").filter(Boolean).map(Number);
}

function kill(pid: number) {
  try {
    process.kill(pid, "SIGKILL");
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code !== "ESRCH") throw error;
  }
}

async function deepestFirst(group: string): Promise<string[]> {
  if (!existsSync(group)) return [];
  const children = (await readdir(group, { withFileTypes: true })).filter((entry) => entry.isDirectory());
  const below = await Promise.all(children.map((child) => deepestFirst(join(group, child.name))));
  return [...below.flat(), group];
}

/** Kills all that runs in these cgroups and beneath them, and removes them. */
export const destroyCgroups = (groups: string[]) =>
  eventually("emptying the lab's cgroups", async () => {
    const all = (await Promise.all(groups.map(deepestFirst))).flat();
    for (const group of all) (await processesIn(group)).forEach(kill);
    // A frozen process dies only once it is thawed.
    const freezers = all.map((group) => join(group, "freezer.state")).filter((file) => existsSync(file));
    for (const file of freezers) await writeFile(file, "THAWED");
    for (const group of all) await rmdir(group);
  });
