import { ENGINE_SCOPE } from "../../api/environment.ts";
import { likelyName } from "../../api/validate.ts";
import { containersOf, podOf, portName, PROBES, type PodSpec } from "../workloads/pod.ts";
import type { Workload } from "../workloads/preset.ts";
import { checkPod, type PodRules } from "./pods.ts";
import { forbidden, repeats, reservedKeys, within, type Refusal } from "./refusal.ts";

export interface WorkloadRules extends PodRules {
  readonly presets: readonly string[];
  readonly mayUseEngine: boolean;
}

const clash = (field: string, what: string): Refusal => ({
  reason: "DuplicateName",
  path: [field],
  problem: `repeats ${what}`,
  remedy: "change or remove one of the two",
});

/** Mistakes that the API server would report only to the XR, if at all. */
function* checkShape({ ports = [], volumes = [], service }: Workload, pod: PodSpec): Iterable<Refusal> {
  const containers = containersOf(pod);
  for (const { name } of repeats(containers, ({ name }) => name)) yield clash("name", `the container name ${name}`);
  const [twice] = [...repeats(ports, ({ port, protocol }) => `${port}/${protocol}`), ...repeats(ports, portName)];
  if (twice) yield clash("ports", `the number or name of port ${twice.port}`);
  for (const { name } of containers.flatMap(({ volumeMounts = [] }) => volumeMounts)) {
    if (volumes.some((volume) => volume.name === name)) continue;
    const problem = `has no volume ${name}, which a container mounts`;
    yield { reason: "InvalidSpec", path: ["volumes"], problem, remedy: "add the volume, or correct volumeMounts" };
  }
  if (ports.length === 0 && service && service.type !== "ClusterIP") {
    yield {
      reason: "InvalidSpec",
      path: ["service", "type"],
      problem: "needs a port to expose",
      remedy: "list it in ports",
    };
  }
}

/** `podOf` has turned every name that `ports` has into a number. */
function* checkProbes(pod: PodSpec): Iterable<Refusal> {
  for (const container of containersOf(pod)) {
    for (const field of PROBES) {
      const port = (container[field]?.httpGet ?? container[field]?.tcpSocket)?.port;
      if (typeof port !== "string") continue;
      const problem = `has no port ${port}, which the ${field} of container ${container.name} names`;
      yield { reason: "InvalidSpec", path: ["ports"], problem, remedy: "give a port that name, or probe by number" };
    }
  }
}

function* checkWorkload(workload: Workload, names: ReadonlySet<string>, rules: WorkloadRules): Iterable<Refusal> {
  const { preset, scope, replicas, dependsOn = [], podLabels = {}, nodeSelector = {} } = workload;
  if (preset !== undefined && !rules.presets.includes(preset)) {
    const remedy = `use one of ${rules.presets.join(", ")}`;
    yield { reason: "UnknownPreset", path: ["preset"], problem: `names ${preset}, which is not a preset`, remedy };
  }
  for (const [index, name] of dependsOn.entries()) {
    if (names.has(name)) continue;
    const likely = likelyName(name, [...names].sort());
    const remedy = likely ? `change it to ${likely}` : "add that workload, or remove the name";
    yield {
      reason: "UnknownDependency",
      path: ["dependsOn", index],
      problem: `names ${name}, which is not a workload`,
      remedy,
    };
  }
  const pod = podOf(workload);
  yield* checkShape(workload, pod);
  yield* checkProbes(pod);
  yield* checkPod(pod, rules);
  yield* reservedKeys("podLabels", Object.keys(podLabels));
  yield* reservedKeys("nodeSelector", Object.keys(nodeSelector));
  if (scope === ENGINE_SCOPE && !rules.mayUseEngine) yield forbidden(["scope"], "is engine", "nodes.engineNamespaces");
  const most = rules.policy.limits.replicas;
  if (replicas > most) yield forbidden(["replicas"], `is more than ${most}`, "limits.replicas");
}

/** One cycle, as a path that ends where it starts. */
function findCycle(workloads: readonly Workload[]): string[] | undefined {
  const edges = new Map(workloads.map(({ name, dependsOn = [] }) => [name, dependsOn]));
  const done = new Set<string>();
  const trail = new Set<string>();
  function visit(name: string): string[] | undefined {
    if (done.has(name)) return undefined;
    if (trail.has(name)) return [...[...trail].slice([...trail].indexOf(name)), name];
    trail.add(name);
    for (const next of edges.get(name) ?? []) {
      const cycle = visit(next);
      if (cycle) return cycle;
    }
    trail.delete(name);
    done.add(name);
    return undefined;
  }
  for (const name of [...edges.keys()].sort()) {
    const cycle = visit(name);
    if (cycle) return cycle;
  }
  return undefined;
}

export function checkWorkloads(workloads: readonly Workload[], rules: WorkloadRules): Refusal[] {
  const names = new Set(workloads.map(({ name }) => name));
  const cycle = findCycle(workloads);
  const localPorts = workloads.flatMap(({ name, ports = [] }) =>
    ports.flatMap(({ localPort, protocol }) =>
      localPort === undefined ? [] : { name, port: `${localPort}/${protocol}` },
    ),
  );
  const contested = repeats(localPorts, ({ port }) => port);

  return workloads.flatMap((workload, index) => {
    const refusals = [...checkWorkload(workload, names, rules)];
    if (cycle?.[0] === workload.name) {
      const problem = `forms a cycle: ${cycle.join(" -> ")}`;
      refusals.push({ reason: "DependencyCycle", path: ["dependsOn"], problem, remedy: "remove one of these links" });
    }
    for (const { name, port } of contested)
      if (name === workload.name) refusals.push(clash("ports", `localPort ${port}`));
    return within({ list: "workloads", name: workload.name }, ["workloads", index], refusals);
  });
}
