import { setTimeout as sleep } from "node:timers/promises";
import type { Kube } from "../../kube/client.ts";
import { isReady, PODS, SERVICES } from "../../kube/resources.ts";
import type { PodPort } from "../port-forward.ts";
import { type Environment, namespaceOf } from "../status/environments.ts";

/** How long a connection waits for a pod that is restarting. */
const POD_WAIT_MS = 20_000;
const POLL_MS = 500;

export interface Route {
  readonly localPort: number;
  readonly namespace: string;
  readonly workload: string;
  readonly port: number;
}

export const describe = ({ workload, namespace, port }: Route): string => `${workload}.${namespace}:${port}`;

/** From the status and not the spec, so that the ports of presets count. The first to ask for a port has it. */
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
export async function findPod(
  kube: Kube,
  { namespace, workload, port }: Route,
  waitMs = POD_WAIT_MS,
): Promise<PodPort> {
  for (const deadline = Date.now() + waitMs; ; await sleep(POLL_MS)) {
    const { selector, ports } = (await kube.get(SERVICES, { namespace, name: workload }))?.spec ?? {};
    const labels = Object.entries(selector ?? {}).map(([key, value]) => `${key}=${value}`);
    const pods = labels.length > 0 ? await kube.list(PODS, { namespace, labelSelector: labels.join() }) : [];
    const pod = pods.find((candidate) => isReady(candidate) && !candidate.metadata.deletionTimestamp);
    const target = ports?.find((each) => each.port === port && (each.protocol ?? "TCP") === "TCP");
    if (pod && target) return { namespace, pod: pod.metadata.name, port: Number(target.targetPort ?? port) };
    if (Date.now() >= deadline) throw new Error(`${workload} has no ready pod; \`kubectl devenv status\` says why`);
  }
}
