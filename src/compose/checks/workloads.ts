import { ENGINE_SCOPE, type Manifest } from "../../api/environment.ts";
import { VOLUME_CHECK } from "../../api/names.ts";
import { likelyName } from "../../api/validate.ts";
import { writerOf } from "../managed.ts";
import { isMeantBy, manifestKey } from "../manifests.ts";
import { repeats } from "../objects.ts";
import { listsSecret } from "../values.ts";
import { writtenVolumes } from "../volumes/writers.ts";
import { containersOf, podOf, portName, PROBES, type PodSpec } from "../workloads/pod.ts";
import { isJob, type Workload } from "../workloads/preset.ts";
import { autoscales } from "../workloads/runner.ts";
import { checkPod, checkValueSources, type PodRules } from "./pods.ts";
import { checkEach, forbidden, invalidField, reservedKeys, type Refusal } from "./refusal.ts";

interface WorkloadRules extends PodRules {
  readonly presets: readonly string[];
  readonly mayUseEngine: boolean;
  readonly manifests: readonly Manifest[];
}

const clash = (field: string, what: string): Refusal => ({
  reason: "DuplicateName",
  path: [field],
  problem: `repeats ${what}`,
  remedy: "change or remove one of the two",
});

/** Mistakes that the API server would report only to the XR, if at all. */
function* checkShape({ ports = [], volumes = [] }: Workload, pod: PodSpec): Iterable<Refusal> {
  const containers = containersOf(pod);
  for (const { name } of repeats(containers, ({ name }) => name)) yield clash("name", `the container name ${name}`);
  const [twice] = [...repeats(ports, ({ port, protocol }) => `${port}/${protocol}`), ...repeats(ports, portName)];
  if (twice) yield clash("ports", `the number or name of port ${twice.port}`);
  for (const { name } of containers.flatMap(({ volumeMounts = [] }) => volumeMounts)) {
    if (volumes.some((volume) => volume.name === name)) continue;
    const problem = `has no volume ${name}, which a container mounts`;
    yield { reason: "InvalidSpec", path: ["volumes"], problem, remedy: "add the volume, or correct volumeMounts" };
  }
}

function* checkService({ ports = [], service }: Workload): Iterable<Refusal> {
  const isExposed = service !== undefined && service.type !== "ClusterIP";
  if (isExposed && ports.length === 0) {
    yield invalidField(["service", "type"], "needs a port to expose", "list it in ports");
  }
  if (service?.clusterIP !== "None") return;
  const field = ["service", "clusterIP"];
  if (isExposed) yield invalidField(field, `is None, which a ${service.type} cannot be`, "remove one of the two");
  for (const { port, targetPort = port } of ports) {
    if (port === targetPort) continue;
    yield invalidField(field, `is None, so port ${port} cannot lead to ${targetPort}`, "remove it, or use one number");
  }
}

const DEPENDENCIES = ["dependsOn", "startsAfter"] as const;

function* checkDependencies(
  workload: Workload,
  names: ReadonlySet<string>,
  manifests: readonly Manifest[],
): Iterable<Refusal> {
  for (const field of DEPENDENCIES) {
    for (const [index, name] of (workload[field] ?? []).entries()) {
      const noun = name.includes("/") ? "manifest" : "workload";
      if (names.has(name) || manifests.some((manifest) => isMeantBy(name, manifestKey(manifest)))) continue;
      const listed = field === "dependsOn" ? manifests.map(({ kind, metadata }) => `${kind}/${metadata.name}`) : [];
      const likely = listed.find((each) => each.endsWith(`/${name}`)) ?? likelyName(name, [...names, ...listed].sort());
      const remedy = likely ? `change it to ${likely}` : `add that ${noun}, or remove the name`;
      const problem = `names ${name}, which is not a ${noun}`;
      yield { reason: "UnknownDependency", path: [field, index], problem, remedy };
    }
  }
}

/** Refuses a probe of an unknown port. `podOf` has already turned every known name into a number. */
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

/** Nothing is applied until a workload has its values, so a Secret that the Claim makes would never come. */
function* checkValuesFrom({ valuesFrom = [] }: Workload, rules: WorkloadRules): Iterable<Refusal> {
  const { manifests } = rules;
  yield* checkValueSources(valuesFrom, rules);
  for (const [index, { secretKeyRef }] of valuesFrom.entries()) {
    const { name } = secretKeyRef;
    if (!listsSecret(manifests, name) && !writerOf(manifests, name)) continue;
    const problem = `refers to the Secret ${name}, which a manifest makes`;
    yield invalidField(["valuesFrom", index], problem, "apply that Secret beside the Claim, or use env");
  }
}

function* checkWorkload(workload: Workload, names: ReadonlySet<string>, rules: WorkloadRules): Iterable<Refusal> {
  const { preset, scope, replicas, podLabels = {}, nodeSelector = {} } = workload;
  if (preset !== undefined && !rules.presets.includes(preset)) {
    const remedy = `use one of ${rules.presets.join(", ")}`;
    yield { reason: "UnknownPreset", path: ["preset"], problem: `names ${preset}, which is not a preset`, remedy };
  }
  yield* checkDependencies(workload, names, rules.manifests);
  yield* checkValuesFrom(workload, rules);
  const pod = podOf(workload);
  yield* checkShape(workload, pod);
  yield* checkService(workload);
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
  const edges = new Map(workloads.map((each) => [each.name, DEPENDENCIES.flatMap((field) => each[field] ?? [])]));
  const done = new Set<string>();
  const trail = new Set<string>();
  function search(names: readonly string[]): string[] | undefined {
    for (const name of names) {
      if (done.has(name)) continue;
      if (trail.has(name)) return [...[...trail].slice([...trail].indexOf(name)), name];
      trail.add(name);
      const cycle = search(edges.get(name) ?? []);
      if (cycle) return cycle;
      trail.delete(name);
      done.add(name);
    }
    return undefined;
  }
  return search([...edges.keys()].sort());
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

  return checkEach("workloads", workloads, function* (workload) {
    yield* checkWorkload(workload, names, rules);
    if (cycle?.[0] === workload.name) {
      const problem = `forms a cycle: ${cycle.join(" -> ")}`;
      const field = workload.dependsOn?.includes(cycle[1] ?? "") ? "dependsOn" : "startsAfter";
      yield { reason: "DependencyCycle", path: [field], problem, remedy: "remove one of these links" };
    }
    for (const { name, port } of contested) if (name === workload.name) yield clash("ports", `localPort ${port}`);
  });
}

const IF_SAFE = "if the program is made for that, set shared: true on the volume";

/** Checks a workload's writes. `programs` maps each pair of folder and program to the first workload that has it. */
function* checkWriter(
  workload: Workload,
  manifests: readonly Manifest[],
  programs: Map<string, string>,
): Iterable<Refusal> {
  const { name, preset, image, command, args, replicas, initContainers = [], sidecars = [] } = workload;
  const written = writtenVolumes(workload, manifests);
  if (written.length > 0 && [workload, ...initContainers, ...sidecars].some((each) => each.name === VOLUME_CHECK)) {
    const problem = `has a container named ${VOLUME_CHECK}, as the one that checks its volumes is`;
    yield { reason: "DuplicateName", path: [], problem, remedy: "rename it" };
  }
  const exclusive = written.filter(({ shared }) => !shared);
  const [first] = exclusive;
  if (!first) return;
  const writers = `${preset === undefined ? "pods" : `${preset} servers`} on one stored volume, ${first.volume.name}`;
  const otherWays = `mount it read-only, or ${IF_SAFE}`;
  if (replicas > 1) {
    const problem = `would run ${replicas} ${writers}`;
    yield { reason: "InvalidSpec", path: ["replicas"], problem, remedy: `set it to 1, ${otherWays}` };
  } else if (manifests.some((manifest) => autoscales(manifest, name))) {
    const problem = `has a HorizontalPodAutoscaler, which would run several ${writers}`;
    yield { reason: "InvalidSpec", path: [], problem, remedy: `remove that, ${otherWays}` };
  }
  if (isJob(workload)) return;
  for (const { volume, folder, claimName, subPaths } of exclusive) {
    // A host path is another folder in another scope.
    const place = claimName === undefined ? [workload.scope, workload.nodeSelector] : [];
    const key = JSON.stringify([folder, subPaths, place, preset ?? [image, command, args]]);
    const twin = programs.get(key) ?? name;
    programs.set(key, twin);
    if (twin === name) continue;
    const problem = `has ${volume.name}, which the same program writes to in the workload ${twin}`;
    yield { reason: "InvalidSpec", path: ["volumes"], problem, remedy: `give each its own, or ${IF_SAFE}` };
  }
}

/** Refuses two copies of one program on one folder, which would corrupt its files. */
export function checkWriters(workloads: readonly Workload[], manifests: readonly Manifest[] = []): Refusal[] {
  const programs = new Map<string, string>();
  return checkEach("workloads", workloads, (workload) => checkWriter(workload, manifests, programs));
}
