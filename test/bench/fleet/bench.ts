// The provider and the gateway at fleet size, against stand-in SSH servers. Run `npm run build` first.
import { figure, inTurn, median, note, RUNS, type Figures } from "../measure.ts";
import type { JoinsOptions } from "./joins.ts";
import { fetchWireGuard } from "./real-gateway.ts";
import { play } from "./rig.ts";

const FEW = 50;
const MANY = 500;
/** One node replaced costs the rig more than a second of processor time, and it may run beside other tests. */
const CHURN_EVERY_SECONDS = 20;
const LIMITS_MIB: Record<string, number> = { provider: 150, gateway: 80 };

/** A contender that gives seconds per join, and keeps its other figures. */
function fleetOf(hosts: number) {
  const processor: number[] = [];
  const memory: number[] = [];
  async function run() {
    const { seconds, processorSeconds, grownMiB } = await play("joins", { hosts });
    note(`${hosts} stand-in hosts: ${seconds.toFixed(1)} s, ${processorSeconds.toFixed(1)} s of processor time`);
    processor.push(processorSeconds / hosts);
    memory.push(grownMiB / hosts);
    return seconds / hosts;
  }
  return { run, processor, memory };
}

const timeOf = (tenth: JoinsOptions["tenth"]) => async () => (await play("joins", { hosts: FEW, tenth })).seconds;

export async function fleetBench(): Promise<Figures> {
  const [few, many] = [fleetOf(FEW), fleetOf(MANY)];
  const perJoin = await inTurn({ few: few.run, many: many.run });
  return {
    fleetTime: figure(perJoin.many, perJoin.few, "s/join"),
    fleetProcessor: figure(median(many.processor), median(few.processor), "s/join"),
    fleetMemory: figure(median(many.memory), median(few.memory), "MiB/node"),
  };
}

export async function hangingBench(): Promise<Figures> {
  // More runs, since two of the same differ by more than the tenth that is looked for.
  const healthy = await inTurn({ besideHanging: timeOf("hangs"), alone: timeOf("is left out") }, 3 * RUNS);
  return { hanging: figure(healthy.besideHanging, healthy.alone, "s") };
}

/** Gives `<name>Memory` for each process that has a limit, and after any churn `<name>Churn` for all. */
export async function memoryBench(minutes: number, churnEverySeconds = CHURN_EVERY_SECONDS): Promise<Figures> {
  const { resting, churning } = await play("memory", { minutes, churnEverySeconds, wireGuard: await fetchWireGuard() });
  const figures: Figures = {};
  for (const [name, mib] of Object.entries(resting)) {
    // wireguard-go runs in the gateway's container, where the kernel has no WireGuard.
    const limit = LIMITS_MIB[name === "wireguardGo" ? "gateway" : name];
    if (limit) figures[`${name}Memory`] = figure(mib, limit, "MiB");
  }
  for (const [name, { early, late }] of Object.entries(churning)) figures[`${name}Churn`] = figure(late, early, "MiB");
  return figures;
}
