/** Brings a workload's callers to the process. */
import { once } from "node:events";
import { createServer, type Socket } from "node:net";
import { Fault } from "../../api/fault.ts";
import { LISTEN } from "../../api/relay.ts";
import { waitFor } from "../../async/wait.ts";
import type { Kube } from "../../kube/client.ts";
import { PODS } from "../../kube/resources.ts";
import { say } from "../output.ts";
import { connectLocally, isShadowed, LOOPBACK } from "../relay/listen.ts";
import type { Relay } from "../relay/relay.ts";
import { claimedPorts, localRuns, type PortMapping } from "../relay/runs.ts";

/** How long a caller waits for a process that is starting, or starting again. */
const LISTEN_WAIT_MS = 60_000;
/** How long `forward` and other `run` commands get to let go of a port. */
const YIELD_MS = 3000;

/** The workload's ports, with those of `--port` added or in their place. */
export const withMappings = (ports: readonly number[], given: readonly PortMapping[] = []): PortMapping[] => [
  ...new Map([...ports.map((port) => ({ port, local: port })), ...given].map((each) => [each.port, each])).values(),
];

/** The code of the error that listening on a port gives, if any. */
async function whyNotFree(port: number): Promise<string | undefined> {
  if (await isShadowed(port)) return "EADDRINUSE";
  // Only on Linux does another address of loopback get in the way. macOS would ask about its firewall.
  const server = createServer().listen(port, process.platform === "linux" ? undefined : LOOPBACK);
  try {
    await once(server, "listening");
    return void (await once(server.close(), "close"));
  } catch (error) {
    return (error as NodeJS.ErrnoException).code;
  }
}

function unavailable({ port, local }: PortMapping, why: string): Fault {
  const remedy = `have the process listen on a free port above 1023, and pass --port ${port}:THAT`;
  return new Fault({ reason: "LocalPortUnavailable", problem: `Port ${local} of this machine ${why}`, remedy });
}

/** Callers must not be led to another program. With `mayBeListening`, what has the port is taken to be the user's process. */
export async function requireFree(ports: readonly PortMapping[], mayBeListening: boolean): Promise<void> {
  const others = localRuns().filter(({ pid }) => pid !== process.pid);
  for (const mapping of ports) {
    const other = others.find((run) => claimedPorts([run]).includes(mapping.local));
    if (other) throw unavailable(mapping, `is taken by the \`run\` of ${other.workload ?? "a function"}`);
    let code: string | undefined;
    const isSettled = async (): Promise<boolean> => (code = await whyNotFree(mapping.local)) !== "EADDRINUSE";
    await waitFor(isSettled, { intervalMs: 50, timeoutMs: YIELD_MS });
    if (code === "EADDRINUSE" && mayBeListening)
      say(`Port ${mapping.local} is in use already. That program gets the callers.`);
    else if (code) throw unavailable(mapping, code === "EADDRINUSE" ? "is in use" : "is not open to you");
  }
}

async function dialProcess(port: number): Promise<Socket> {
  const socket = await waitFor(() => connectLocally(port), { intervalMs: 50, timeoutMs: LISTEN_WAIT_MS });
  if (socket) return socket;
  say(`A caller was turned away, because nothing listens on ${LOOPBACK}:${port}.`);
  throw new Error("nothing listens");
}

export interface Place {
  readonly ports: readonly PortMapping[];
  /** Those of the pods that the relay stands in for. */
  readonly labels: Record<string, string>;
  /** Stops those pods, where no controller does. */
  readonly stopPods?: () => Promise<void>;
}

/** Has the relay listen, and only then gives it the labels that bring it callers. */
export function takePlace(kube: Kube, relay: Relay, { ports, labels, stopPods }: Place): Promise<void> {
  const locals = new Map(ports.map(({ port, local }) => [String(port), local]));
  return relay.onEachLink(async (link, pod) => {
    link.dial = async (port) => {
      const local = locals.get(port);
      // The cluster is to reach no other port of this machine.
      if (local === undefined) throw new Error("that port is not the workload's");
      return dialProcess(local);
    };
    (await link.open([LISTEN, ...locals.keys()].join(" "))).destroy();
    await kube.patch(PODS, pod.metadata, { metadata: { labels } });
    await stopPods?.();
  });
}

export const describePorts = (ports: readonly PortMapping[]): string =>
  ports.map(({ port, local }) => `port ${port} leads to ${LOOPBACK}:${local}`).join(", ");
