/**
 * A host with a kernel of its own: Debian 13 with systemd, under QEMU. QEMU runs inside a lab host, whose port, address,
 * name and keys the guest takes over. Removing that host ends the guest, and discards what it wrote.
 */
import { existsSync } from "node:fs";
import { readFile } from "node:fs/promises";
import { internetNetwork } from "../addresses.ts";
import { addHost, sshKeyFile, type Host } from "../machine/hosts.ts";
import { inMachine, inNetworkOf, on, onDisk } from "../machine/machine.ts";
import { source, writeFiles } from "../paths.ts";
import { eventually, LabError, type RunOptions } from "../process.ts";
import { hypervisorSystem } from "./systems.ts";

const BOOT_MS = 15 * 60_000;

const base64 = (text: string) => Buffer.from(text).toString("base64");

/** What the guest takes over from its host, with each file's mode. */
const inheritedFiles = {
  "etc/hosts": 644,
  "etc/resolv.conf": 644,
  "etc/sudoers.d/dev": 440,
  "etc/ssh/ssh_host_ed25519_key": 600,
  "home/dev/.ssh/authorized_keys": 644,
};

/** Lines of tmpfiles.d that write those files as the guest boots. */
async function tmpfiles(name: string) {
  const lines = Object.entries(inheritedFiles).map(async ([path, mode]) => {
    const owner = path.startsWith("home/") ? "dev" : "root";
    return `f+~ /${path} ${mode} ${owner} - - ${await readFile(onDisk(name, path), "base64")}\n`;
  });
  return `d /home/dev/.ssh 700 dev\n${(await Promise.all(lines)).join("")}`;
}

const network = ({ address }: Host) =>
  `[Match]\nName=en* eth*\nKind=!*\n[Network]\nAddress=${address}/24\nGateway=${internetNetwork.prefix}.1\n`;

/** A /dev/kvm that the processor does not back may open, and then fail to run an ordinary kernel. */
const hasKvm = async () => existsSync("/dev/kvm") && /\b(vmx|svm)\b/.test(await readFile("/proc/cpuinfo", "utf8"));

const quote = (word: string) => `'${word.replaceAll("'", `'\\''`)}'`;

/** Runs a command as root in a guest, over SSH from the lab's switch. */
export function inGuest({ name, address }: Host, command: string[], options: RunOptions = {}) {
  const settings = [`UserKnownHostsFile=${inMachine(name, "known_hosts")}`, "BatchMode=yes", "IdentityAgent=none"];
  const patience = ["ConnectTimeout=60", "ServerAliveInterval=30"];
  const ssh = ["ssh", "-F", "none", "-i", sshKeyFile, ...[...settings, ...patience].flatMap((each) => ["-o", each])];
  const line = ["sudo", ...command].map(quote).join(" ");
  return inNetworkOf(internetNetwork.router, [...ssh, `dev@${address}`, line], options);
}

/** Waits until systemd has started everything, and gives the id of this boot. */
async function booted(guest: Host, earlierBoot?: string) {
  const finished = async () => {
    const { stdout: id } = await inGuest(guest, ["cat", "/proc/sys/kernel/random/boot_id"]);
    if (id === earlierBoot) return false;
    const { stdout: state } = await inGuest(guest, ["systemctl", "is-system-running", "--wait"], { reject: false });
    return ["running", "degraded"].includes(state) && id;
  };
  return eventually(`${guest.name} booting`, finished, BOOT_MS).catch(async (error: Error) => {
    throw new LabError(`${error.message}\n${await readFile(onDisk(guest.name, "var/log/guest-console.log"), "utf8")}`);
  });
}

/** Boots a guest that has no Docker. SSH is open to `dev`, who may use sudo. `removeHost` removes it. */
export async function addGuest(name: string) {
  const guest = await addHost(name, { docker: false, system: await hypervisorSystem() });
  await writeFiles(inMachine(name), { known_hosts: `${guest.address} ${guest.hostKey}\n` });
  if (await hasKvm()) await on(name, ["mknod", "/dev/kvm", "c", "10", "232"]);

  const credentials = {
    "system.hostname": name,
    "network.network.50-lab": network(guest),
    "tmpfiles.extra": await tmpfiles(name),
  };
  const hardware = `02:00:00:00:01:${Number(guest.address.split(".")[3]).toString(16).padStart(2, "0")}`;
  const args = Object.entries(credentials).map(([key, text]) => `${key}=${base64(text)}`);
  await on(name, ["bash", "-s", hardware, ...args], { input: await readFile(source("guest/run-qemu.sh"), "utf8") });
  await booted(guest);
  return guest;
}

/** Shuts a guest down in good order, and returns once it has booted again. */
export async function rebootGuest(guest: Host) {
  const earlierBoot = await booted(guest);
  // The connection may end before the command does.
  await inGuest(guest, ["systemctl", "reboot"], { reject: false });
  await booted(guest, earlierBoot);
}
