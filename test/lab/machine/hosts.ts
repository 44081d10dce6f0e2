/** Throwaway hosts with real sshd, and with real Docker or none. */
import { existsSync } from "node:fs";
import { mkdir, readFile, rmdir } from "node:fs/promises";
import { hostDomain, internetNetwork, urls } from "../addresses.ts";
import { inLab } from "../paths.ts";
import { LabError, run, together } from "../process.ts";
import { debianSystem, type Layers } from "../setup/debian.ts";
import { dockerFiles, dockerReady } from "./docker.ts";
import { setName, shellScript } from "./internet.ts";
import * as machine from "./machine.ts";

export const sshKeyFile = inLab("id_ed25519");

/** Hosts with Docker are numbered from here, and bare ones from 101. */
const firstNumber = { docker: 11, bare: 101 };
export const mostHosts = firstNumber.bare - firstNumber.docker;

export interface Host {
  name: string;
  dnsName: string;
  address: string;
  /** Whether Docker is installed now. */
  docker: boolean;
  /** Its public ed25519 key: the type, a space and the key. */
  hostKey: string;
  running: boolean;
}

export const generateKey = (file: string, type = "ed25519") =>
  run(["ssh-keygen", "-q", "-N", "", "-C", "", "-t", type, ...(type === "rsa" ? ["-b", "2048"] : []), "-f", file]);

const hasDocker = ({ name, layers }: machine.Machine) =>
  [machine.onDisk(name), ...layers].some((layer) => existsSync(`${layer}/etc/init.d/docker`));

async function describe(host: machine.Machine): Promise<Host> {
  const { name } = host;
  return {
    name,
    dnsName: `${name}.${hostDomain}`,
    address: machine.addressOf(host),
    docker: hasDocker(host),
    hostKey: (await readFile(machine.onDisk(name, "etc/ssh/ssh_host_ed25519_key.pub"), "utf8")).trim(),
    running: await machine.isRunning(name),
  };
}

async function hostMachine(name: string) {
  const found = await machine.machineNamed(name);
  if (found.role !== "host") throw new LabError(`${name} is not a host.`);
  return found;
}

export const host = async (name: string) => describe(await hostMachine(name));

export async function hosts() {
  const all = (await machine.machines()).filter(({ role }) => role === "host");
  return Promise.all(all.sort((a, b) => a.uplink!.number - b.uplink!.number).map(describe));
}

/** Returns once sshd answers, and Docker if it is installed. */
export async function powerOn(name: string) {
  const found = await hostMachine(name);
  await machine.powerOn(name);
  if (hasDocker(found)) await dockerReady(name);
}

export const powerOff = async (name: string) => machine.powerOff((await hostMachine(name)).name);

export async function reboot(name: string) {
  await powerOff(name);
  await powerOn(name);
}

const nameHost = (name: string, address?: string) =>
  together([name, `${name}.${hostDomain}`].map((dnsName) => setName(dnsName, address)));

async function install(spec: machine.Machine) {
  const { name } = spec;
  await mkdir(machine.onDisk(name, "etc/ssh"), { recursive: true });
  for (const type of ["ed25519", "ecdsa", "rsa"]) {
    await generateKey(machine.onDisk(name, `etc/ssh/ssh_host_${type}_key`), type);
  }
  await machine.createMachine(spec, {
    ...dockerFiles(),
    "etc/apt/sources.list.d/debian.sources": `Types: deb\nURIs: ${urls.apt}\nSuites: trixie\nComponents: main\n`,
    "etc/sudoers.d/dev": "dev ALL=(ALL) NOPASSWD: ALL\n",
    "etc/lab/key.pub": await readFile(`${sshKeyFile}.pub`, "utf8"),
    "etc/lab/setup": shellScript(
      "install -D -m 600 /etc/lab/key.pub /root/.ssh/authorized_keys",
      "install -d -o dev -g dev /home/dev/.ssh",
      "install -o dev -g dev -m 600 /etc/lab/key.pub /home/dev/.ssh/authorized_keys",
      "rm /etc/lab/key.pub /etc/lab/setup",
    ),
  });
  await together([powerOn(name), nameHost(name, machine.addressOf(spec))]);
  return host(name);
}

/** Holds a number while its host is being made, since several processes may add hosts at once. */
const reservation = (number: number) => inLab("reserved", String(number));

async function reserveNumber(first: number) {
  await mkdir(inLab("reserved"), { recursive: true });
  for (let number = first; number <= 254; number++) {
    // Gives a path only to the one that made the folder.
    if (!(await mkdir(reservation(number), { recursive: true }))) continue;
    if (!(await machine.machines()).some(({ role, uplink }) => role === "host" && uplink!.number === number)) {
      return number;
    }
    await rmdir(reservation(number));
  }
  throw new LabError("The lab's network is full: remove a host first.");
}

export async function addHost(name: string, { docker = true, system }: { docker?: boolean; system?: Layers } = {}) {
  if (!/^[a-z][a-z0-9-]{0,62}$/.test(name)) {
    throw new LabError(`"${name}" cannot name a host: start with a letter, and use a-z, 0-9 and "-".`);
  }
  if (existsSync(machine.inMachine(name))) throw new LabError(`The lab already has a machine "${name}".`);
  const layers = system ?? (await debianSystem(docker ? "docker" : "host"));
  // A name that ends in a number has an address that does, if it is free.
  const offset = Math.min(Number(/[1-9]\d*$/.exec(name) ?? 1), mostHosts) - 1;
  const number = await reserveNumber(firstNumber[docker ? "docker" : "bare"] + offset);

  // An overlay cannot hold Docker's own overlays.
  const writable = { "/var/lib/docker": machine.inMachine(name, "docker") };
  try {
    return await install({ name, role: "host", uplink: { ...internetNetwork, number }, layers, writable });
  } finally {
    await rmdir(reservation(number));
  }
}

/** Reinstalls a host as it was first made, with the same address and new host keys. */
export async function resetHost(name: string) {
  const spec = await hostMachine(name);
  await machine.removeMachine(name);
  return install(spec);
}

/** Gives a running host another address, and points its names there. */
export async function moveHost(name: string) {
  const number = await reserveNumber((await hostMachine(name)).uplink!.number + 1);
  try {
    await nameHost(name, await machine.renumber(name, number));
  } finally {
    await rmdir(reservation(number));
  }
  return host(name);
}

export async function removeHost(name: string) {
  await machine.removeMachine((await hostMachine(name)).name);
  await nameHost(name);
}
