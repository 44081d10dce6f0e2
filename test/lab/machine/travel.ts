/** What happens to a laptop: it loses its network, finds another, and sleeps. */
import { readFile, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { internetNetwork } from "../addresses.ts";
import { eventually, together } from "../process.ts";
import { freezerOf } from "./cgroups.ts";
import { laptop } from "./laptop.ts";
import { inNetworkOf, machineNamed, machines, portOf, renumber } from "./machine.ts";

/** Gives the laptop the other of its two outer addresses. */
export async function moveLaptop() {
  const { uplink } = await machineNamed(laptop);
  return renumber(laptop, uplink!.number === 2 ? 3 : 2);
}

/** The link stays up and goes silent, so that nobody is told. */
export async function whileCutOff<T>(work: () => Promise<T>) {
  const port = portOf(await machineNamed(laptop));
  const setPort = (...setting: string[]) =>
    inNetworkOf(internetNetwork.router, ["ip", "link", "set", port, ...setting]);
  await setPort("nomaster");
  try {
    return await work();
  } finally {
    await setPort("master", "switch");
  }
}

/** Freezes the laptop and its home nodes. Their clocks run on, and `work` can run no command there, not even kubectl. */
export async function whileAsleep<T>(work: () => Promise<T>) {
  const sleepers = (await machines()).filter(({ role }) => role === "laptop" || role === "home");
  const files = await together(sleepers.map(async ({ name }) => join((await freezerOf(name))!, "freezer.state")));
  const become = (state: string) =>
    eventually(`the laptop being ${state.toLowerCase()}`, async () => {
      for (const file of files) await writeFile(file, state);
      return (await together(files.map((file) => readFile(file, "utf8")))).every((text) => text.trim() === state);
    });
  return whileCutOff(async () => {
    try {
      await become("FROZEN");
      return await work();
    } finally {
      await become("THAWED");
    }
  });
}
