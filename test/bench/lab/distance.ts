// The same join through a relay on the lab's router, which delays nothing or 100 ms. The host's downloads stay near.
import { join } from "node:path";
import { readFile, rm } from "node:fs/promises";
import { internetNetwork } from "../../lab/addresses.ts";
import { eventually } from "../../lab/index.ts";
import { inLab } from "../../lab/paths.ts";
import { figure, inTurn, median, type Figures } from "../measure.ts";
import { lab } from "./bench-lab.ts";
import { hostsWithTheImage } from "./hosts.ts";
import { joinByNodeJoin } from "./ours.ts";

const ROUND_TRIP_MS = 100;
const SSH_PORT = 2222;

async function joinAcross(host: string, roundTripMs: number) {
  const file = inLab("delay.log");
  const said = async () => (await readFile(file, "utf8")).trim().split("\n");
  const stop = new AbortController();
  await rm(file, { force: true });
  const relay = [process.execPath, "--import=tsx", join(import.meta.dirname, "delay.ts")];
  const relaying = lab.inNetworkOf(
    internetNetwork.router,
    [...relay, (await lab.host(host)).address, `${SSH_PORT}`, `${roundTripMs}`],
    { cancelSignal: stop.signal, reject: false, stdio: ["ignore", { file }, "inherit"] },
  );
  try {
    await eventually("the relay", async () => (await said()).includes("listening"));
    const joined = await joinByNodeJoin(`${internetNetwork.prefix}.1`, SSH_PORT);
    const sshRoundTrips = (await said()).length - 1;
    await joined.leave();
    return { seconds: joined.seconds, sshRoundTrips };
  } finally {
    stop.abort();
    await relaying;
  }
}

export async function distanceBench(): Promise<Figures> {
  const [host] = await hostsWithTheImage(1);
  const sshRoundTrips: number[] = [];
  const { far, near } = await inTurn({
    async far() {
      const result = await joinAcross(host!, ROUND_TRIP_MS);
      sshRoundTrips.push(result.sshRoundTrips);
      return result.seconds;
    },
    near: async () => (await joinAcross(host!, 0)).seconds,
  });
  // The time that was added holds only those, of SSH and of the kubelet alike, that nothing else overlapped.
  const waitedFor = ((far - near) * 1000) / ROUND_TRIP_MS;
  return {
    distance: figure(far, near, "s"),
    roundTrips: figure(median(sshRoundTrips), waitedFor, "of SSH, against all that were waited for"),
  };
}
