/**
 * A machine is a set of namespaces and cgroups around an overlay of cached layers. Nothing names its namespaces and
 * all its mounts are inside them, so they end with its processes.
 */
import { spawn } from "node:child_process";
import { existsSync, readFileSync } from "node:fs";
import { mkdir, open, readdir, readFile, rename, rm, symlink } from "node:fs/promises";
import { join } from "node:path";
import { servicesAddress, type Network } from "../addresses.ts";
import { inLab, source, writeFiles, type Files } from "../paths.ts";
import { eventually, interruption, LabError, run, type RunOptions } from "../process.ts";
import type { Layers } from "../setup/debian.ts";
import { cgroupsOf, createCgroups, delegateTo, destroyCgroups, inCgroupsOf, processesOf } from "./cgroups.ts";

export interface Machine {
  name: string;
  role: "internet" | "laptop" | "home" | "host";
  uplink?: Network & { number: number };
  layers: Layers;
  /** Folders outside, by their path inside. */
  readOnly?: Record<string, string>;
  writable?: Record<string, string>;
}

export const inMachine = (name: string, ...parts: string[]) => inLab("machines", name, ...parts);

/** A path in the layer that holds what a machine has written. Write there only while the machine is off. */
export const onDisk = (name: string, path = "") => inMachine(name, "upper", path);

export const addressOf = ({ uplink }: Machine) => `${uplink!.prefix}.${uplink!.number}`;

export const machineScript = (name: string) => readFile(source("machine/scripts", name), "utf8");

/** In one step, since other machines are being listed meanwhile. */
async function save(machine: Machine) {
  await writeFiles(inMachine(machine.name), { "machine.new": JSON.stringify(machine) });
  await rename(inMachine(machine.name, "machine.new"), inMachine(machine.name, "machine.json"));
}

export async function createMachine(machine: Machine, files: Files) {
  const folder = inMachine(machine.name);
  await writeFiles(onDisk(machine.name), {
    "etc/hostname": `${machine.name}\n`,
    "etc/hosts": `127.0.0.1 localhost\n127.0.1.1 ${machine.name}\n`,
    "etc/resolv.conf": `nameserver ${servicesAddress}\n`,
    "etc/lab/init": await machineScript("init.sh"),
    "etc/lab/runc": await machineScript("guarded-runc.sh"),
    ...files,
  });
  for (const [index, layer] of machine.layers.entries()) await symlink(layer, join(folder, `lower${index}`));
  for (const path of Object.values(machine.writable ?? {})) await mkdir(path, { recursive: true });
  await save(machine);
}

export async function machines(): Promise<Machine[]> {
  const files = (await readdir(inLab("machines"))).map((name) => inMachine(name, "machine.json"));
  return files.filter(existsSync).map((file) => JSON.parse(readFileSync(file, "utf8")));
}

export async function machineNamed(name: string) {
  const all = await machines();
  const found = all.find((machine) => machine.name === name);
  if (found) return found;
  throw new LabError(`The lab has no machine "${name}". It has ${all.map((machine) => machine.name).join(", ")}.`);
}

/** The machine's first process, if it runs. Its cgroup tells it from a stranger with a reused id. */
async function initOf(name: string) {
  if (!existsSync(inMachine(name, "pid"))) return undefined;
  const pid = Number(await readFile(inMachine(name, "pid"), "utf8"));
  return (await processesOf(name)).includes(pid) ? pid : undefined;
}

export const isRunning = async (name: string) => (await initOf(name)) !== undefined;

async function runningInit(name: string) {
  const pid = await initOf(name);
  if (pid !== undefined) return pid;
  await machineNamed(name);
  throw new LabError(`${name} is powered off.`);
}

const machineEnv = { PATH: "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin", HOME: "/root" };

/** Runs a machine's own program there, as root. */
export async function on(name: string, command: string[], options: RunOptions = {}) {
  const enter = ["nsenter", "--all", `--target=${await runningInit(name)}`, "--"];
  const env = { ...machineEnv, TERM: process.env.TERM, ...options.env };
  return run([...inCgroupsOf(name), ...enter, ...command], { ...options, env, extendEnv: false });
}

/** Writes executable files on a running machine. */
export async function put(name: string, files: Record<string, string | Buffer>) {
  for (const [path, input] of Object.entries(files)) {
    await on(name, ["sh", "-c", 'mkdir -p "${1%/*}" && cat >"$1" && chmod 700 "$1"', "sh", path], { input });
  }
}

/** Runs one of this computer's programs in a machine's network. It ends with the machine at the latest. */
export async function inNetworkOf(name: string, command: string[], options?: RunOptions) {
  const enter = ["nsenter", "--net", `--target=${await runningInit(name)}`, "--"];
  return run([...inCgroupsOf(name), ...enter, ...command], options);
}

/** Its end of the cable, on its router's switch. */
export const portOf = ({ uplink }: Machine) => `port${uplink!.number}`;

async function plugIn(machine: Machine, pid: number) {
  const { router, prefix, number } = machine.uplink!;
  // The same hardware address after a reboot keeps the neighbours' caches true.
  const hardware = `02:00:00:00:00:${number.toString(16).padStart(2, "0")}`;
  const batch = (name: string, lines: string[]) =>
    inNetworkOf(name, ["ip", "-batch", "-"], { input: lines.join("\n") });
  await batch(router, [
    `link add ${portOf(machine)} type veth peer name eth0 address ${hardware} netns ${pid}`,
    `link set ${portOf(machine)} master switch up`,
  ]);
  await batch(machine.name, [
    `address add ${addressOf(machine)}/24 dev eth0`,
    "link set eth0 up",
    `route add default via ${prefix}.1`,
  ]);
}

const unplug = (machine: Machine) =>
  inNetworkOf(machine.uplink!.router, ["ip", "link", "delete", portOf(machine)], { reject: false });

/** Gives a machine another address on its network: at once if it runs, and otherwise at its next boot. */
export async function renumber(name: string, number: number) {
  const before = await machineNamed(name);
  const after = { ...before, uplink: { ...before.uplink!, number } };
  await unplug(before);
  await save(after);
  const pid = await initOf(name);
  if (pid !== undefined) await plugIn(after, pid);
  return addressOf(after);
}

/** Boots a machine, and returns once its start-up scripts have run. */
export async function powerOn(name: string) {
  const machine = await machineNamed(name);
  if (await isRunning(name)) return;
  await powerOff(name);
  await createCgroups(await cgroupsOf(name));

  const lower = machine.layers.map((_, index) => `lower${index}`).reverse();
  const mounts = (mode: string, folders = {}) => Object.entries<string>(folders).flatMap((pair) => [mode, ...pair]);
  const [program, ...args] = [
    ...inCgroupsOf(name),
    ...["unshare", "--mount", "--pid", "--uts", "--ipc", "--net", "--cgroup", "--fork", "--kill-child"],
    ...["bash", source("machine/scripts/boot.sh"), lower.join(":")],
    ...mounts("ro", machine.readOnly),
    ...mounts("rw", machine.writable),
  ];
  const log = await open(inMachine(name, "console.log"), "a");
  interruption.signal.throwIfAborted();
  const child = spawn(program!, args, {
    cwd: inMachine(name),
    env: machineEnv,
    detached: true,
    stdio: ["pipe", log.fd, log.fd],
  });
  child.unref();
  await log.close();

  const reach = async (stage: string, reached: () => Promise<boolean>) => {
    await eventually(`${name} ${stage}`, async () => child.exitCode !== null || reached());
    if (child.exitCode === null) return;
    throw new LabError(`${name} did not boot:\n${await readFile(inMachine(name, "console.log"), "utf8")}`);
  };
  await reach("getting its namespaces", () => isRunning(name));
  const pid = await runningInit(name);
  await delegateTo(name);
  if (machine.uplink) await plugIn(machine, pid);
  child.stdin!.end("plugged in\n");
  await reach("booting", async () => existsSync(`/proc/${pid}/root/run/lab-booted`));
}

/** Pulls the plug: the link goes first, so that no peer hears its connections close. */
export async function powerOff(name: string) {
  const machine = await machineNamed(name);
  if (machine.uplink) await unplug(machine);
  await destroyCgroups(await cgroupsOf(name));
  await rm(inMachine(name, "pid"), { force: true });
}

export async function removeMachine(name: string) {
  await powerOff(name);
  await run(["rm", "-rf", "--one-file-system", inMachine(name)]);
}
