/** Debian's tcpdump, on the switch between the laptop and the hosts. */
import { existsSync } from "node:fs";
import { mkdtemp, rm } from "node:fs/promises";
import { join } from "node:path";
import { internetNetwork } from "../addresses.ts";
import { inLab } from "../paths.ts";
import { eventually, LabError, run } from "../process.ts";
import { extraSystem, minimalDebian } from "../setup/debian.ts";
import { inNetworkOf } from "./machine.ts";

/** Its command line, with Debian's own loader and libraries. */
async function tcpdump() {
  const layers = await extraSystem("tcpdump", [await minimalDebian()], { packages: "tcpdump" });
  const folders = layers.map((layer) => join(layer, "usr/lib/x86_64-linux-gnu"));
  const loader = [join(folders[0]!, "ld-linux-x86-64.so.2"), "--library-path", folders.toReversed().join(":")];
  // Its optimizer drops alternatives from a filter that does arithmetic.
  return [...loader, join(layers.at(-1)!, "usr/bin/tcpdump"), "-Z", "root", "-nn", "--no-optimize"];
}

/** One line for each packet so far that matches a filter, beginning with its hardware addresses and length. */
export type Packets = (filter: string) => Promise<string[]>;

/** Records what matches `filter` while `work` runs. It fails if a packet was missed. */
export async function capture<T>(filter: string, work: (packets: Packets) => Promise<T>) {
  const program = await tcpdump();
  const folder = await mkdtemp(inLab("capture-"));
  const file = join(folder, "packets");
  const stop = new AbortController();
  const options = ["--interface=switch", "--buffer-size=131072", "--packet-buffered", "-w", file, filter];
  const running = inNetworkOf(internetNetwork.router, [...program, ...options], {
    cancelSignal: stop.signal,
    reject: false,
  });
  const packets: Packets = async (wanted) => {
    const { stdout, stderr, failed } = await run([...program, "-e", "-q", "-t", "-r", file, wanted], { reject: false });
    // The last packet may be half written.
    if (failed && !stderr.includes("truncated dump file")) throw new LabError(stderr);
    return stdout.split("\n").filter(Boolean);
  };
  try {
    // It opens the file once it is listening.
    await eventually("tcpdump starting", async () => existsSync(file), 60_000);
    const result = await work(packets);
    stop.abort();
    const { stderr } = await running;
    if (!/^0 packets dropped by kernel/m.test(stderr)) throw new LabError(`The capture is not whole:\n${stderr}`);
    return result;
  } finally {
    stop.abort();
    await running;
    await rm(folder, { recursive: true });
  }
}
