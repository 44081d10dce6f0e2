import { existsSync } from "node:fs";
import { mkdir, readdir, readFile, rmdir, writeFile } from "node:fs/promises";
import { dirname, join, resolve } from "node:path";
import { cacheFolder, inLab, source } from "../paths.ts";
import { eventually, LabError } from "../process.ts";
import { shortHash } from "../setup/cache.ts";

const recordFile = inLab("cgroups");

const ROOT = "/sys/fs/cgroup";
const isV2 = existsSync(join(ROOT, "cgroup.controllers"));

const wordsIn = async (...path: string[]) => (await readFile(join(...path), "utf8")).match(/\S+/g) ?? [];

/** With cgroup v2, a group that holds processes has no controllers to give. This is the nearest one that gives them. */
async function nearestParent(group: string): Promise<string> {
  const given: string[] = await wordsIn(group, "cgroup.subtree_control");
  if (["cpu", "memory", "pids"].every((name) => given.includes(name))) return group;
  if (group !== ROOT) return nearestParent(dirname(group));
  throw new LabError(
    `No cgroup above this process hands down the controllers that the lab needs. As root, run:\n  echo +cpu +memory +pids >${ROOT}/cgroup.subtree_control`,
  );
}

async function handDownControllers(group: string) {
  const all = await wordsIn(group, "cgroup.controllers");
  await writeFile(join(group, "cgroup.subtree_control"), all.map((name) => `+${name}`).join(" "));
}

/** The computer's consoles and its kernel log. */
const CONSOLES = ["c 4:* rw", "c 5:1 rw", "c 1:11 rw"];

/** Chooses the lab's cgroup in each hierarchy, as near beneath the caller's own as it can, so that its limits hold. */
export async function claimCgroups() {
  const own = await readFile("/proc/self/cgroup", "utf8");
  const parents = isV2
    ? [await nearestParent(resolve(ROOT, `.${/^0::(.*)/m.exec(own)![1]}`))]
    : [...own.matchAll(/^\d+:(?:name=)?([^:]+):(.*)$/gm)].map(([, hierarchy, path]) => join(ROOT, hierarchy!, path!));
  const groups = parents.map((parent) => join(parent, `crossplane-devenv-lab-${shortHash(cacheFolder)}`));
  await writeFile(recordFile, `${groups.join("\n")}\n`);
  await createCgroups(groups);
  if (isV2) await handDownControllers(groups[0]!);
  for (const file of groups.map((group) => join(group, "devices.deny")).filter(existsSync)) {
    for (const rule of CONSOLES) await writeFile(file, rule);
  }
}

/** The cgroups of a machine, or of the whole lab. */
export async function cgroupsOf(machine = "") {
  const groups = existsSync(recordFile) ? (await readFile(recordFile, "utf8")).split("\n").filter(Boolean) : [];
  return groups.map((group) => join(group, machine));
}

const freezerOf = async (machine: string) =>
  (await cgroupsOf(machine)).find((path) => isV2 || path.startsWith(`${ROOT}/freezer/`));

/** The processes that the lab itself started on a machine. */
export async function processesOf(machine: string) {
  const group = await freezerOf(machine);
  return group ? [...(await processesIn(group)), ...(await processesIn(join(group, "init")))] : [];
}

/** Lets a machine that has its cgroup namespace give controllers to containers. */
export async function delegateTo(machine: string) {
  if (!isV2) return;
  const group = (await freezerOf(machine))!;
  await mkdir(join(group, "init"));
  for (const pid of await processesIn(group)) await writeFile(join(group, "init/cgroup.procs"), String(pid));
  await handDownControllers(group);
}

/** Starts to freeze or thaw a machine, and says whether that is complete. */
export async function setFrozen(machine: string, frozen: boolean) {
  const group = (await freezerOf(machine))!;
  const state = frozen ? "FROZEN" : "THAWED";
  const [control, value, report, done] = isV2
    ? ["cgroup.freeze", `${+frozen}`, "cgroup.events", `frozen ${+frozen}`]
    : ["freezer.state", state, "freezer.state", state];
  await writeFile(join(group, control), value);
  return (await readFile(join(group, report), "utf8")).includes(done);
}

/** What to put before a command so that it runs in a machine's cgroups. */
export const inCgroupsOf = (machine: string) => ["sh", source("machine/scripts/in-cgroups.sh"), recordFile, machine];

export async function createCgroups(groups: string[]) {
  for (const group of groups) {
    await mkdir(group, { recursive: true });
    if (isV2) continue;
    // A new cpuset takes no process until it has processors and memory.
    for (const file of ["cpuset.cpus", "cpuset.mems"].filter((name) => existsSync(join(group, name)))) {
      await writeFile(join(group, file), await readFile(join(dirname(group), file)));
    }
  }
}

async function processesIn(group: string) {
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
