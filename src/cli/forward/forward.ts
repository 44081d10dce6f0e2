/** `forward`: keeps a local port open for every `localPort` in the environments' status. */
import { isDeepStrictEqual } from "node:util";
import { Fault, messageOf } from "../../api/fault.ts";
import { readJson } from "../../api/json.ts";
import { ENDPOINTS_ANNOTATION } from "../../api/labels.ts";
import { endpointsSchema } from "../../api/status.ts";
import { masking } from "../../api/words.ts";
import { waitFor } from "../../async/wait.ts";
import type { Service } from "../../kube/resources.ts";
import { cannotRead, type Cluster, type Environment } from "../cluster/environments.ts";
import { listEnvironments, named, namespaceOf, notFound } from "../cluster/environments.ts";
import { withProject } from "../cluster/project-folder.ts";
import type { ClusterOptions } from "../options.ts";
import { printable, report, say } from "../output.ts";
import { listen, type Listener } from "../relay/listen.ts";
import { Relay, relayImageOf, uniqueName } from "../relay/relay.ts";
import { claimedPorts } from "../relay/runs.ts";
import { Services } from "../relay/services.ts";
import { untilInterrupted } from "../signals.ts";

export interface Route {
  readonly localPort: number;
  readonly namespace: string;
  readonly workload: string;
  readonly port: number;
  /** Its numbers come from a Secret, and are not shown. */
  readonly isHidden?: true;
}

const HIDDEN = "<as in its Secret>";
const describe = ({ workload, namespace, port, isHidden }: Route): string =>
  `${workload}.${namespace}${isHidden ? "" : `:${port}`}`;
const localPortOf = ({ localPort, isHidden }: Route): string => (isHidden ? HIDDEN : String(localPort));
const causeFor = ({ port, localPort, isHidden }: Route, error: unknown): string =>
  masking(isHidden ? [port, localPort].map((number) => [String(number), HIDDEN]) : [])(messageOf(error));

/** The ports to forward, read from the status so that presets' ports count. The first to ask for a local port gets it. */
export function routesOf(
  environments: readonly Environment[],
  claimed: readonly number[] = [],
  services: readonly Service[] = [],
): { routes: Map<number, Route>; skipped: string[] } {
  const routes = new Map<number, Route>();
  const skipped: string[] = [];
  const notes = new Map(services.map(({ metadata }) => [metadata.name, metadata.annotations?.[ENDPOINTS_ANNOTATION]]));
  for (const environment of environments) {
    for (const { name: workload, endpoints } of environment.status?.workloads ?? []) {
      const hidden = endpoints ? undefined : readJson(endpointsSchema, notes.get(workload));
      for (const { address, protocol, localPort } of endpoints ?? hidden ?? []) {
        if (localPort === undefined) continue;
        const port = Number(address.split(":").at(-1));
        const route: Route = {
          localPort,
          namespace: namespaceOf(environment),
          workload,
          port,
          isHidden: hidden && true,
        };
        const holder = routes.get(localPort);
        const skip = (why: string): number =>
          skipped.push(`Not forwarding ${localPortOf(route)} to ${describe(route)}: ${why}.`);
        if (protocol !== "TCP") skip(`Kubernetes forwards no ${protocol}`);
        else if (claimed.includes(localPort)) skip("the process of a `kubectl devenv run` has that port");
        else if (holder) skip(`${describe(holder)} has that localPort too`);
        else routes.set(localPort, route);
      }
    }
  }
  return { routes, skipped };
}

/** Opens a local port. `route` is called for every connection, because a Claim's edit may change it. */
export type Listen = (route: () => Route) => Promise<Listener>;

const LISTEN_ERRORS: Record<string, [why: string, remedy: string]> = {
  EADDRINUSE: ["is in use", "stop the program that has it, or choose another localPort"],
  EACCES: ["is not open to you", "choose a localPort above 1023"],
};

function cannotListen(route: Route, cause: unknown): Fault {
  const known = LISTEN_ERRORS[(cause as NodeJS.ErrnoException).code ?? ""];
  const [why, remedy] = known ?? [`cannot be opened (${causeFor(route, cause)})`, "choose another localPort"];
  const problem = `Port ${localPortOf(route)}, for ${describe(route)}, ${why}`;
  return new Fault({ reason: "LocalPortUnavailable", problem, remedy, cause });
}

/** The open local ports. A port that stays wanted stays open, with its connections. */
export class Listeners {
  readonly #open = new Map<number, { current: { route: Route }; forward: Listener }>();

  constructor(
    private readonly listen: Listen,
    private readonly tell: (line: string) => void,
  ) {}

  /** Gives a fault for each port that could not be opened. The next call tries those again. */
  async update(routes: ReadonlyMap<number, Route>): Promise<Fault[]> {
    for (const [localPort, { current, forward }] of this.#open) {
      if (routes.has(localPort)) continue;
      forward.close();
      this.#open.delete(localPort);
      this.tell(`No longer forwarding 127.0.0.1:${localPortOf(current.route)}`);
    }
    const faults: Fault[] = [];
    for (const [localPort, route] of routes) {
      const open = this.#open.get(localPort);
      if (open && isDeepStrictEqual(open.current.route, route)) continue;
      try {
        const current = Object.assign(open?.current ?? {}, { route });
        if (!open) this.#open.set(localPort, { current, forward: await this.listen(() => current.route) });
        this.tell(`Forwarding from 127.0.0.1:${localPortOf(route)} -> ${describe(route)}`);
      } catch (cause) {
        faults.push(cannotListen(route, cause));
      }
    }
    return faults;
  }

  close(): void {
    for (const { forward } of this.#open.values()) forward.close();
  }
}

const POLL_MS = 2000;
const RUNS_POLL_MS = 200;

function startRelay({ kube, namespace }: Cluster, image: string): Relay {
  function onProblem(problem?: Error): void {
    if (!(problem instanceof Fault)) return;
    say(printable(`Forwarding with no relay, so a half-closed connection ends early. ${problem.message}`));
  }
  return new Relay(kube, {
    lease: { namespace, name: uniqueName("devenv-relay") },
    title: "The relay",
    image,
    onProblem,
  });
}

/** Ends when `signal` aborts. Or at once, if `isAlone` says that this is all the command does, and no port opens. */
export async function keepForwarding(
  cluster: Cluster,
  name: string | undefined,
  { signal, isAlone = false }: { signal: AbortSignal; isAlone?: boolean },
): Promise<void> {
  const { kube, namespace } = cluster;
  let all = await listEnvironments(kube, namespace);
  if (isAlone && named(all, name).length === 0) throw notFound(all, name, `the namespace ${namespace}`);
  let relay: Relay | undefined;
  const services = new Services(kube, namespace, () => relay);
  // A login that may not read them is told so now, and not at each connection.
  await services.list();
  const listeners = new Listeners(
    (route) =>
      listen({
        port: route().localPort,
        dial: () => services.dial(route().workload, route().port),
        onError: (error) => say(printable(`A connection to ${describe(route())} failed: ${causeFor(route(), error)}`)),
      }),
    report,
  );

  let said: string[] = [];
  let outage: string[] = [];
  try {
    for (let first = isAlone; !signal.aborted; first = false) {
      const claimed = claimedPorts();
      const { routes, skipped } = routesOf(named(all, name), claimed, await services.cached());
      const image = relayImageOf(all);
      if (image && routes.size > 0) relay ??= startRelay(cluster, image);
      const faults = await listeners.update(routes);
      // It is a failure only if no port opens at the start. Otherwise the command keeps the ports that work.
      const fatal = first && faults.length === routes.size ? faults.pop() : undefined;
      const isIdle = isAlone && routes.size + skipped.length === 0;
      const idle = isIdle ? ["No workload has a localPort to forward. Waiting for one."] : [];
      const remarks = [...outage, ...skipped, ...idle, ...faults.map(({ message }) => message)];
      remarks.filter((remark) => !said.includes(remark)).forEach(say);
      said = remarks;
      if (fatal) throw fatal;

      const mustAct = (): boolean => signal.aborted || claimedPorts().join() !== claimed.join();
      if (await waitFor(mustAct, { intervalMs: RUNS_POLL_MS, timeoutMs: POLL_MS })) continue;
      try {
        all = await listEnvironments(kube, namespace);
        outage = [];
      } catch (error) {
        outage = [cannotRead(error)];
      }
    }
  } finally {
    listeners.close();
    await relay?.close();
  }
}

export async function forward(name: string | undefined, options: ClusterOptions): Promise<void> {
  await withProject(options, (cluster) => keepForwarding(cluster, name, { signal: untilInterrupted(), isAlone: true }));
  // A connection may still be waiting for a pod.
  process.exit();
}
