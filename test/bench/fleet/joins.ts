// Many joins at once, on a provider that has just started.
import { processorSeconds, residentMiB, seconds } from "../measure.ts";
import { Fleet } from "./fleet.ts";

export interface JoinsOptions {
  hosts: number;
  /** What becomes of every tenth host. */
  tenth?: "hangs" | "is left out";
}

export const upTo = (count: number) => [...Array(count).keys()];

/** From the first NodeJoin's creation until the last healthy one is Ready. */
export async function joins({ hosts, tenth }: JoinsOptions) {
  const fleet = await Fleet.start();
  const healthy = upTo(hosts).filter((index) => !tenth || index % 10 !== 1);
  const asked = tenth === "hangs" ? upTo(hosts) : healthy;
  for (const index of asked) {
    const hang = index % 20 < 10 ? "in a command" : "before the handshake";
    fleet.addHost(index, healthy.includes(index) ? undefined : hang);
  }
  const before = { processor: processorSeconds(fleet.providerPid), memory: residentMiB(fleet.providerPid) };
  return {
    seconds: await seconds(() => fleet.create(asked).then(() => fleet.ready(healthy))),
    processorSeconds: processorSeconds(fleet.providerPid) - before.processor,
    grownMiB: residentMiB(fleet.providerPid) - before.memory,
  };
}
