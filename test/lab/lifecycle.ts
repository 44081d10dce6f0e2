import { existsSync } from "node:fs";
import { mkdir, readFile, writeFile } from "node:fs/promises";
import { installAddons } from "./cluster/addons.ts";
import { homeNodeNames } from "./cluster/home-nodes.ts";
import { createCluster } from "./cluster/kubeadm.ts";
import { guardLab } from "./guard.ts";
import { publicImages } from "./images/catalogue.ts";
import { push } from "./images/oci.ts";
import { cgroupsOf, claimCgroups, destroyCgroups } from "./machine/cgroups.ts";
import { addHost, generateKey, mostHosts, sshKeyFile } from "./machine/hosts.ts";
import { internetParts, startInternet } from "./machine/internet.ts";
import { addToLaptop, laptop, laptopDockerReady, startLaptop, stopLaptopDocker } from "./machine/laptop.ts";
import { isRunning, machines, removeMachine } from "./machine/machine.ts";
import { cacheFolder, inLab } from "./paths.ts";
import { interruption, LabError, run, step, together } from "./process.ts";
import { removeAbandonedEntries } from "./setup/cache.ts";
import { debianSystem } from "./setup/debian.ts";
import { preflight } from "./setup/preflight.ts";
import { testTools } from "./setup/tools.ts";

export interface LabOptions {
  /** Hosts with Docker, named `host-1` and so on. Default: 1. */
  hosts?: number;
  /** Hosts without Docker, named `bare-1` and so on. Default: 0. */
  bare?: number;
  /** Default: 1. With more, the control plane keeps its taint. */
  homeNodes?: number;
  /** Leaves the lab up when this process ends. */
  keep?: boolean;
  /** Whether to compile the programs that only tests run. Default: true. */
  forTests?: boolean;
}

const startedFile = inLab("started");
const starterFile = inLab("starter.pid");
let releaseGuard: (() => void) | undefined;

export const isUp = async () => existsSync(startedFile) && isRunning(laptop);

export async function requireLab() {
  if (!(await isUp())) throw new LabError("No lab is up. Start one with: npm run lab -- up");
}

function checkCount(what: string, count: number, least: number, most: number) {
  if (Number.isInteger(count) && count >= least && count <= most) return;
  throw new LabError(`The number of ${what} must be a whole number from ${least} to ${most}.`);
}

async function claimLab() {
  if (await isUp()) throw new LabError("A lab is up already. Take it down with: npm run lab -- down");
  const starter = existsSync(starterFile) && !existsSync(startedFile) && (await readFile(starterFile, "utf8"));
  if (starter && existsSync(`/proc/${starter}`)) {
    throw new LabError(`Process ${starter} is starting a lab. Wait for it, or run: npm run lab -- down`);
  }
  await stopLab();
  await mkdir(cacheFolder, { recursive: true });
  await mkdir(inLab(), { mode: 0o700 });
  await writeFile(starterFile, String(process.pid));
}

async function build(hosts: number, bare: number, homeNodes: number, forTests: boolean) {
  const [tools, images] = await together([
    forTests ? testTools() : {},
    publicImages(),
    internetParts(),
    debianSystem("docker"),
    debianSystem("home"),
  ]);
  await step("Starting the network and the laptop", async () => {
    await together([claimCgroups(), generateKey(sshKeyFile)]);
    await startInternet();
    await startLaptop();
    await addToLaptop(tools);
  });
  const numbered = (prefix: string, length: number) => Array.from({ length }, (_, index) => `${prefix}-${index + 1}`);
  await together([
    step("Filling the registry", async () => {
      for (const [name, image] of Object.entries(images)) await push(name, image);
    }),
    step("Booting the hosts", () =>
      together([
        ...numbered("host", hosts).map((name) => addHost(name)),
        ...numbered("bare", bare).map((name) => addHost(name, { docker: false })),
        laptopDockerReady(),
      ]),
    ),
    step("Creating the cluster", () => createCluster(homeNodeNames(homeNodes))),
  ]);
  await step("Starting the CNI, DNS and storage", () => installAddons(homeNodes));
  await writeFile(startedFile, "");
}

export async function startLab({ hosts = 1, bare = 0, homeNodes = 1, keep = false, forTests = true }: LabOptions) {
  checkCount("hosts", hosts, 0, mostHosts);
  checkCount("bare hosts", bare, 0, mostHosts);
  checkCount("home nodes", homeNodes, 1, 9);
  await preflight();
  // What the lab writes becomes the files of its machines and images.
  process.umask(0o022);
  await claimLab();
  releaseGuard = guardLab();
  try {
    await build(hosts, bare, homeNodes, forTests);
  } catch (error) {
    if (!interruption.signal.aborted) await stopLab();
    throw error;
  }
  if (keep) callOffGuard();
}

/** As `kind delete cluster` and `kind create cluster`: the hosts are not told, and the laptop keeps its files. */
export async function recreateCluster() {
  for (const { name, role } of await machines()) if (role === "home") await removeMachine(name);
  await createCluster(homeNodeNames(1));
  await installAddons(1);
}

function callOffGuard() {
  releaseGuard?.();
  releaseGuard = undefined;
}

/** Removes the lab, whole or half made, and all that runs in it. The cache stays. */
export async function stopLab() {
  if (existsSync(inLab())) {
    await stopLaptopDocker();
    await destroyCgroups(await cgroupsOf());
    await run(["rm", "-rf", "--one-file-system", inLab()]);
  }
  await removeAbandonedEntries();
  callOffGuard();
}
