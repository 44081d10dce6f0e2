/** `run`: a process on this machine takes the place of a workload or a function, or only reaches the environment. */
import { once } from "node:events";
import { Fault, messageOf } from "../../api/fault.ts";
import { functionLeaseName, SWAP_LABEL } from "../../api/relay.ts";
import type { Connection } from "../../kube/connect.ts";
import { DEPLOYMENTS, type Pod, PODS } from "../../kube/resources.ts";
import { type Cluster, idOf, listEnvironments, notFound } from "../cluster/environments.ts";
import { withoutRelays } from "../cluster/logs.ts";
import { withProject } from "../cluster/project-folder.ts";
import { findWorkload, type FoundWorkload } from "../cluster/workloads.ts";
import { printable, say } from "../output.ts";
import { Relay, relayImageOf, type RelayOptions, uniqueName } from "../relay/relay.ts";
import { createRunFolder, writeRecord } from "../relay/runs.ts";
import { isTcp, Services } from "../relay/services.ts";
import { untilInterrupted } from "../signals.ts";
import { runProcess } from "../tools/foreground.ts";
import type { RunOptions } from "./commands.ts";
import { mountsOf } from "./container.ts";
import { describePorts, requireFree, takePlace, withMappings } from "./inbound.ts";
import { exposedPorts, listeningPorts } from "./ports.ts";
import { findTargets, prepareSurroundings, type Surroundings } from "./surroundings.ts";
import { mainContainer, readContainer, variablesForProcess } from "./workload.ts";

/** What every kind of run has. */
interface Session {
  readonly cluster: Cluster;
  readonly folder: string;
  readonly options: RunOptions;
  /** Otherwise the user starts the process. */
  readonly hasCommand: boolean;
  /** It is closed when the command ends. */
  startRelay(options: Omit<RelayOptions, "image"> & { image?: string }): Relay;
}

const anonymous = ({ namespace }: Cluster): Pick<RelayOptions, "lease" | "title"> => ({
  lease: { namespace, name: uniqueName("devenv-relay") },
  title: "The relay",
});

function refuseStoredData(workload: FoundWorkload): void {
  const { pod, spec } = mainContainer(workload);
  const mounted = pod.volumes?.filter(({ name }) => spec.volumeMounts?.some((mount) => mount.name === name)) ?? [];
  const stored = mounted.find(({ persistentVolumeClaim }) => persistentVolumeClaim);
  if (stored) {
    throw new Fault({
      reason: "RunImpossible",
      problem: `The workload ${workload.name} keeps data in its volume ${stored.name}, which is on a node`,
      remedy: "run a workload that calls it, or reach it with `kubectl devenv run -- COMMAND`",
    });
  }
  for (const { hostPath } of mounted)
    if (hostPath) say(printable(`The node's ${hostPath.path} is not on this machine.`));
  const others = pod.containers.filter((each) => each !== spec).map(({ name }) => name);
  if (others.length > 0) say(`Its sidecars stop with its pods: ${others.join(", ")}.`);
}

/** The ports that the Claim gives it, or else those of its image's EXPOSE, or else the only one that its pod listens on. */
async function portsOf(
  kube: Connection,
  workload: FoundWorkload,
  relay: Relay,
  options: RunOptions,
): Promise<number[]> {
  const { name, image = "", ports = [] } = mainContainer(workload).spec;
  if (ports.length > 0 || options.port) return ports.filter(isTcp).map(({ containerPort }) => containerPort);
  const isRunning = ({ metadata, status }: Pod): boolean => status?.phase === "Running" && !metadata.deletionTimestamp;
  const pod = (await kube.list(PODS, withoutRelays(workload.selection))).find(isRunning);
  const [exposed, listening = []] = await Promise.all([
    exposedPorts(image, relay),
    pod && listeningPorts(kube, pod.metadata, name),
  ]);
  // An image may inherit an EXPOSE that its program has no use for. A second port may be a debugger's.
  const used = exposed.filter((port) => listening.includes(port));
  return used.length > 0 ? used : listening.length === 1 ? listening : exposed;
}

async function forWorkload(session: Session, name: string): Promise<Surroundings> {
  const { cluster, folder, options, hasCommand } = session;
  const { kube, namespace } = cluster;
  const workload = await findWorkload(cluster, name);
  refuseStoredData(workload);
  const isSwapped = workload.runner.kind === DEPLOYMENTS.kind;
  const relay = session.startRelay({
    ...(isSwapped ? { lease: { namespace, name: `devenv-run-${name}` }, title: name } : anonymous(cluster)),
    image: relayImageOf([workload.environment]),
    containerPorts: mainContainer(workload).spec.ports,
  });
  const services = new Services(kube, namespace, () => relay);
  const [container, targets, ports] = await Promise.all([
    readContainer(kube, workload),
    findTargets(kube, services, relay),
    isSwapped ? portsOf(kube, workload, relay, options).then((found) => withMappings(found, options.port)) : [],
  ]);
  const record = { server: kube.server, namespace, workload: name, ports };
  writeRecord(folder, record);

  const variables = variablesForProcess(container);
  const needs = { folder, services, targets, variables, mounts: mountsOf(container, variables), own: { name, ports } };
  const [, surroundings] = await Promise.all([
    relay.link().then(() => requireFree(ports, !hasCommand)),
    prepareSurroundings({ ...needs, server: kube.server, mayBePrivate: hasCommand && !options.rewrite }),
  ]);
  writeRecord(folder, { ...record, variables: Object.fromEntries(surroundings.variables) });
  if (!isSwapped) {
    say(`${name} is a Job, so the process gets its variables and files, and nothing is swapped.`);
    return surroundings;
  }
  const labels = { ...container.metadata?.labels, [SWAP_LABEL]: idOf(workload.environment) };
  await takePlace(kube, relay, { ports, labels });
  say(`${name} now runs on this machine: ${describePorts(ports) || "it takes no calls, unless you pass --port"}.`);
  return surroundings;
}

async function forFunction(session: Session, name: string): Promise<Surroundings> {
  const { cluster, folder, options, hasCommand } = session;
  const { kube } = cluster;
  const { findFunction, FUNCTION_PORT, stopFunction } = await import("./function.ts");
  const found = await findFunction(kube, name);
  const { namespace = "" } = found.deployment.metadata;
  const { metadata, spec } = found.deployment.spec?.template ?? {};
  const relay = session.startRelay({
    lease: { namespace, name: functionLeaseName(name) },
    title: name,
    image: found.relayImage,
    containerPorts: spec?.containers[0]?.ports,
    tlsSecret: found.revision.spec?.tlsServerSecretName,
  });
  const ports = withMappings([FUNCTION_PORT], options.port);
  await relay.link();
  writeRecord(folder, { server: kube.server, namespace, ports });
  await requireFree(ports, !hasCommand);
  await takePlace(kube, relay, { ports, labels: metadata?.labels ?? {}, stopPods: () => stopFunction(kube, found) });
  say(`Crossplane now calls ${name} on this machine, without TLS: ${describePorts(ports)}.`);
  return { variables: new Map() };
}

async function forNoWorkload(session: Session): Promise<Surroundings> {
  const { cluster, folder, options } = session;
  const { kube, namespace } = cluster;
  const all = await listEnvironments(kube, namespace);
  if (all.length === 0) throw notFound(all, undefined, `the namespace ${namespace}`);
  const relay = session.startRelay({ ...anonymous(cluster), image: relayImageOf(all) });
  const services = new Services(kube, namespace, () => relay);
  const [targets] = await Promise.all([findTargets(kube, services, relay), relay.link()]);
  const ports = withMappings([], options.port);
  writeRecord(folder, { server: kube.server, namespace, ports });
  await requireFree(ports, false);
  const needs = { folder, services, targets, server: kube.server, mayBePrivate: !options.rewrite };
  return prepareSurroundings({ ...needs, variables: new Map(), mounts: [] });
}

/** Gives the exit status. */
async function runIn(
  cluster: Cluster,
  name: string | undefined,
  command: string[],
  options: RunOptions,
): Promise<number> {
  const interrupted = once(untilInterrupted(), "abort").then(() => undefined);
  const folder = createRunFolder();
  let relay: Relay | undefined;
  let [isRunning, hasEnded] = [false, false];

  function onProblem(problem?: Error): void {
    if (!isRunning) return;
    say(problem ? printable(`The relay is lost, and tried again: ${messageOf(problem)}`) : "The relay is back.");
  }
  const startRelay: Session["startRelay"] = ({ image, ...rest }) => {
    if (image && !hasEnded) return (relay = new Relay(cluster.kube, { ...rest, image, onProblem }));
    const problem = "The environment names no image for the relay, because its installation is older than this command";
    throw new Fault({ reason: "NotInstalled", problem, remedy: "run `kubectl devenv install`" });
  };
  const session = { cluster, folder, options, hasCommand: command.length > 0, startRelay };
  try {
    const { function: functionName } = options;
    const preparing = functionName
      ? forFunction(session, functionName)
      : name === undefined
        ? forNoWorkload(session)
        : forWorkload(session, name);
    const surroundings = await Promise.race([preparing, interrupted]);
    if (!surroundings) return 130;
    isRunning = true;
    const { root, variables } = surroundings;
    if (command.length > 0)
      return await runProcess(root?.wrap(command) ?? command, { ...process.env, ...Object.fromEntries(variables) });
    say(
      `Start your process${name ? `, with the variables of \`kubectl devenv env ${name}\`` : ""}. Ctrl-C gives the place back.`,
    );
    await interrupted;
    return 0;
  } finally {
    [isRunning, hasEnded] = [false, true];
    await relay?.close();
  }
}

export async function run(name: string | undefined, command: string[], options: RunOptions): Promise<void> {
  try {
    await withProject(
      options,
      async (cluster) => void (process.exitCode = await runIn(cluster, name, command, options)),
    );
  } finally {
    // Ports are still open, and connections may be waiting for a pod. A failure is printed first.
    setImmediate(() => process.exit());
  }
}
