/** `forward`: keeps a local port open for every `localPort` in the environments' status. */
import { setTimeout as sleep } from "node:timers/promises";
import { Fault, messageOf } from "../../api/fault.ts";
import { waitFor } from "../../async/wait.ts";
import type { Kube } from "../../kube/client.ts";
import { SERVICES } from "../../kube/resources.ts";
import {
  cannotRead,
  type Cluster,
  type Environment,
  listEnvironments,
  named,
  namespaceOf,
  notFound,
} from "../cluster/environments.ts";
import { withProject } from "../cluster/project-folder.ts";
import { isServing, podsWith } from "../cluster/pods.ts";
import { type Forward, forwardPort, type PodPort } from "../cluster/streams.ts";
import type { ClusterOptions } from "../options.ts";
import { printable, report, say } from "../output.ts";

/** How long a connection waits for a pod that is restarting. */
const POD_WAIT_MS = 20_000;

export interface Route {
  readonly localPort: number;
  readonly namespace: string;
  readonly workload: string;
  readonly port: number;
}

const describe = ({ workload, namespace, port }: Route): string => `${workload}.${namespace}:${port}`;

/** The ports to forward, read from the status so that presets' ports count. The first to ask for a local port gets it. */
export function routesOf(environments: readonly Environment[]): { routes: Map<number, Route>; skipped: string[] } {
  const routes = new Map<number, Route>();
  const skipped: string[] = [];
  for (const environment of environments) {
    for (const { name: workload, endpoints = [] } of environment.status?.workloads ?? []) {
      for (const { address, protocol, localPort } of endpoints) {
        if (localPort === undefined) continue;
        const holder = routes.get(localPort);
        const skip = (why: string): number => skipped.push(`Not forwarding ${localPort} to ${address}: ${why}.`);
        const port = Number(address.split(":").at(-1));
        if (protocol !== "TCP") skip(`Kubernetes forwards no ${protocol}`);
        else if (holder) skip(`${describe(holder)} has that localPort too`);
        else routes.set(localPort, { localPort, namespace: namespaceOf(environment), workload, port });
      }
    }
  }
  return { routes, skipped };
}

/** A ready pod behind the workload's Service, as things are now. */
export async function findPod(kube: Kube, route: Route, timeoutMs = POD_WAIT_MS): Promise<PodPort> {
  const { namespace, workload, port } = route;
  async function find(): Promise<PodPort | undefined> {
    const { selector, ports } = (await kube.get(SERVICES, { namespace, name: workload }))?.spec ?? {};
    const pod = (await podsWith(kube, namespace, selector)).find(isServing);
    const target = ports?.find((each) => each.port === port && (each.protocol ?? "TCP") === "TCP");
    return pod && target && { namespace, pod: pod.metadata.name, port: Number(target.targetPort ?? port) };
  }
  const found = await waitFor(find, { intervalMs: 500, timeoutMs });
  if (!found) throw new Error(`${workload} has no ready pod; \`kubectl devenv status\` says why`);
  return found;
}

/** Opens a local port. `route` is called for every connection, because a Claim's edit may change it. */
export type Listen = (route: () => Route) => Promise<Forward>;

const LISTEN_ERRORS: Record<string, [why: string, remedy: string]> = {
  EADDRINUSE: ["is in use", "stop the program that has it, or choose another localPort"],
  EACCES: ["is not open to you", "choose a localPort above 1023"],
};

function cannotListen(route: Route, cause: unknown): Fault {
  const known = LISTEN_ERRORS[(cause as NodeJS.ErrnoException).code ?? ""];
  const [why, remedy] = known ?? [`cannot be opened (${messageOf(cause)})`, "choose another localPort"];
  const problem = `Port ${route.localPort}, for ${describe(route)}, ${why}`;
  return new Fault({ reason: "LocalPortUnavailable", problem, remedy, cause });
}

/** The open local ports. A port that stays wanted stays open, with its connections. */
export class Listeners {
  readonly #open = new Map<number, { current: { route: Route }; forward: Forward }>();

  constructor(
    private readonly listen: Listen,
    private readonly tell: (line: string) => void,
  ) {}

  /** Gives a fault for each port that could not be opened. The next call tries those again. */
  async update(routes: ReadonlyMap<number, Route>): Promise<Fault[]> {
    for (const [localPort, { forward }] of this.#open) {
      if (routes.has(localPort)) continue;
      forward.close();
      this.#open.delete(localPort);
      this.tell(`No longer forwarding 127.0.0.1:${localPort}`);
    }
    const faults: Fault[] = [];
    for (const [localPort, route] of routes) {
      const open = this.#open.get(localPort);
      if (open && describe(open.current.route) === describe(route)) continue;
      try {
        const current = Object.assign(open?.current ?? {}, { route });
        if (!open) this.#open.set(localPort, { current, forward: await this.listen(() => current.route) });
        this.tell(`Forwarding from 127.0.0.1:${localPort} -> ${describe(route)}`);
      } catch (cause) {
        faults.push(cannotListen(route, cause));
      }
    }
    return faults;
  }
}

const POLL_MS = 2000;

/** Never ends, unless `isAlone` says that forwarding is all that the command does, and there is nothing to forward. */
export async function keepForwarding({ kube, namespace }: Cluster, name?: string, isAlone = false): Promise<void> {
  let all = await listEnvironments(kube, namespace);
  if (isAlone && named(all, name).length === 0) throw notFound(all, name, `the namespace ${namespace}`);
  const listeners = new Listeners(
    (route) =>
      forwardPort(kube.config, {
        localPort: route().localPort,
        target: () => findPod(kube, route()),
        onError: (error) => say(printable(`A connection to ${describe(route())} failed: ${messageOf(error)}`)),
      }),
    report,
  );

  let said: string[] = [];
  let outage: string[] = [];
  for (let first = isAlone; ; first = false) {
    const { routes, skipped } = routesOf(named(all, name));
    const faults = await listeners.update(routes);
    // It is a failure only if no port opens at the start. Otherwise the command keeps the ports that work.
    const fatal = first && faults.length === routes.size ? faults.pop() : undefined;
    const idle = isAlone && routes.size === 0 ? ["No workload has a localPort to forward. Waiting for one."] : [];
    const remarks = [...outage, ...skipped, ...idle, ...faults.map(({ message }) => message)];
    remarks.filter((remark) => !said.includes(remark)).forEach(say);
    said = remarks;
    if (fatal) throw fatal;

    await sleep(POLL_MS);
    try {
      all = await listEnvironments(kube, namespace);
      outage = [];
    } catch (error) {
      outage = [cannotRead(error)];
    }
  }
}

export const forward = (name: string | undefined, options: ClusterOptions): Promise<void> =>
  withProject(options, (cluster) => keepForwarding(cluster, name, true));
