// Resident memory with 100 nodes, and then under churn.
import { setTimeout as sleep } from "node:timers/promises";
import { startFunction } from "../function/start.ts";
import { median, note, processorSeconds, residentMiB } from "../measure.ts";
import { Fleet } from "./fleet.ts";
import { upTo } from "./joins.ts";
import { startRealGateway, wireguardGoPid, type WireGuardFolders } from "./real-gateway.ts";

const NODES = 100;
const REST_SECONDS = 60;

interface MemoryOptions {
  minutes: number;
  churnEverySeconds: number;
  wireGuard: WireGuardFolders;
}

type ByName<T> = Record<string, T>;

/** Samples each second, and tells each minute. */
async function sample(pids: ByName<number>, seconds: number) {
  const series = Object.entries(pids).map(([name, pid]) => ({ name, pid, used: processorSeconds(pid), mib: [0] }));
  for (let second = 1; second <= seconds; second++) {
    await sleep(1000);
    for (const { pid, mib } of series) mib[second - 1] = residentMiB(pid);
    if (second % 60 !== 0) continue;
    const texts = series.map(({ name, pid, used, mib }) => {
      const share = (100 * (processorSeconds(pid) - used)) / second;
      return `${name} ${mib.at(-1)!.toFixed(1)} MiB, ${share.toFixed(1)}% of a core`;
    });
    note(`minute ${second / 60}: ${texts.join("; ")}`);
  }
  return series;
}

/** The oldest node but the engine leaves, one with a new name joins, and the function composes a new environment. */
async function churn(fleet: Fleet, compose: (variant: number) => Promise<void>, everySeconds: number): Promise<never> {
  for (let index = NODES; ; index++) {
    fleet.addHost(index);
    const joined = fleet.create([index]).then(() => fleet.ready([index]));
    await Promise.all([fleet.remove(index - NODES + 1), joined, compose(index), sleep(everySeconds * 1000)]);
  }
}

export async function memory({ minutes, churnEverySeconds, wireGuard }: MemoryOptions) {
  const fleet = await Fleet.start();
  // Every process named here is sampled.
  const pids: ByName<number> = { provider: fleet.providerPid, gateway: await startRealGateway(fleet.kube, wireGuard) };
  const composer = await startFunction();
  if (minutes > 0) pids.function = composer.pid;
  for (const index of upTo(NODES)) fleet.addHost(index);
  await fleet.create(upTo(NODES));
  await fleet.ready(upTo(NODES));
  await fleet.quiet();
  const wireguardGo = await wireguardGoPid();
  if (wireguardGo) pids.wireguardGo = wireguardGo;

  note(`${NODES} stand-in hosts have joined; resting for a poll`);
  const resting: ByName<number> = {};
  for (const { name, mib } of await sample(pids, REST_SECONDS)) resting[name] = median(mib);

  const churning: ByName<{ early: number; late: number }> = {};
  if (minutes === 0) return { resting, churning };
  note(`churning for ${minutes} minutes`);
  for (const { name, mib } of await Promise.race([
    sample(pids, minutes * 60),
    churn(fleet, composer.call, churnEverySeconds),
  ])) {
    const sixth = (nth: number) => median(mib.slice(((nth - 1) * mib.length) / 6, (nth * mib.length) / 6));
    churning[name] = { early: sixth(2), late: sixth(6) };
  }
  return { resting, churning };
}
