/** What happens to a laptop: it loses its network, finds another, and sleeps. */
import { internetNetwork } from "../addresses.ts";
import { eventually, together } from "../process.ts";
import { setFrozen } from "./cgroups.ts";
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
  const become = (frozen: boolean) =>
    eventually(`the laptop being ${frozen ? "frozen" : "thawed"}`, async () =>
      (await together(sleepers.map(({ name }) => setFrozen(name, frozen)))).every(Boolean),
    );
  return whileCutOff(async () => {
    try {
      await become(true);
      return await work();
    } finally {
      await become(false);
    }
  });
}
