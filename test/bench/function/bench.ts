// The time of one call, against the SDK's and against a call at the largest size, and the memory that it takes.
import { mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { LIMITS } from "../../../src/api/environment.ts";
import { figure, inTurn, median, note, residentMiB, seconds, type Figures } from "../measure.ts";
import { startEcho } from "./baseline.ts";
import { USUAL } from "./claim.ts";
import { requestFor, type Request } from "./request.ts";
import { checkResponse } from "./response.ts";
import { startOurs, type Server } from "./server.ts";

const MEMORY_LIMIT_MIB = 100;
/** Many short rounds, so that a busy moment hits every contender. */
const ROUNDS = 21;
const CALLS_PER_ROUND = { usual: 7, largest: 1 };
/** Untimed, so that the compiler has done its work. */
const WARM_UP_ROUNDS = 10;

/** A contender that gives the median milliseconds of some calls, made one after the other. */
async function warmed(server: Server, { bytes }: Request, calls: number) {
  async function round() {
    const times = [];
    for (let call = 0; call < calls; call++) times.push(1000 * (await seconds(() => server.send(bytes))));
    return median(times);
  }
  for (let count = 0; count < WARM_UP_ROUNDS; count++) await round();
  return round;
}

async function checkedCall(server: Server, request: Request) {
  const response = await server.send(request.bytes);
  checkResponse(response, request);
  const size = ({ length }: Uint8Array) => `${Math.round(length / 1024)} KiB`;
  note(`${request.keys.length} objects: ${size(request.bytes)} in, ${size(response)} out`);
  return response;
}

export async function functionBench(): Promise<Figures> {
  const [usual, largest] = [requestFor(USUAL), requestFor(LIMITS)];
  const directory = await mkdtemp(join(tmpdir(), "devenv-bench-"));
  const servers: Server[] = [];
  const kept = (server: Server) => (servers.push(server), server);
  try {
    // The largest size has its own process, so that it leaves no mark on the other's memory.
    const [ours, oursLargest] = [kept(await startOurs()), kept(await startOurs())];
    const echo = kept(await startEcho(directory, await checkedCall(ours, usual)));
    const emptyEcho = kept(await startEcho(directory));
    await checkedCall(oursLargest, largest);
    const ms = await inTurn(
      {
        ours: await warmed(ours, usual, CALLS_PER_ROUND.usual),
        echo: await warmed(echo, usual, CALLS_PER_ROUND.usual),
        emptyEcho: await warmed(emptyEcho, usual, CALLS_PER_ROUND.usual),
        largest: await warmed(oursLargest, largest, CALLS_PER_ROUND.largest),
      },
      ROUNDS,
    );
    note(`against an echo that hands back no objects: ${(ms.ours / ms.emptyEcho).toFixed(2)}×`);
    const resident = ({ pid }: Server) => `${residentMiB(pid).toFixed(0)} MiB`;
    note(`resident: ${resident(oursLargest)} at the largest size; the echo has ${resident(echo)}`);
    return {
      function: figure(ms.ours, ms.echo, "ms"),
      function10x: figure(ms.largest / LIMITS.workloads, ms.ours / USUAL.workloads, "ms/workload"),
      functionMemory: figure(residentMiB(ours.pid), MEMORY_LIMIT_MIB, "MiB"),
    };
  } finally {
    await Promise.all(servers.map((server) => server.stop()));
    await rm(directory, { recursive: true });
  }
}
