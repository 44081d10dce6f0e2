/** Why a pod's containers are not ready, or do not stay so. */
import type { ContainerSpec, ContainerStatus, Pod } from "../../kube/resources.ts";
import { containerProblems, describeExit, lastCrash, type Exit } from "../../kube/workloads.ts";
import { failed, progressing, quoted, type Health } from "../report.ts";

export interface Advice {
  /** The command that shows the pod's logs. */
  readonly logs: string;
  /** What to do if a container's image cannot be pulled. */
  forImage(container: ContainerStatus): string;
}

type Probe = NonNullable<ContainerSpec["readinessProbe"]>;

/** A program may take this long to start, whatever its probe's thresholds. */
const SHORTEST_START_SECONDS = 30;
/** After this long the kubelet, too, counts a container as steady again. */
const STEADY_MS = 10 * 60_000;

const specOf = ({ spec }: Pod, name: string): ContainerSpec | undefined =>
  [...(spec?.initContainers ?? []), ...(spec?.containers ?? [])].find((each) => each.name === name);

function describeProbe({ httpGet, tcpSocket, grpc, exec }: Probe): string {
  if (httpGet) return `GET ${httpGet.path ?? "/"} on port ${httpGet.port}`;
  if (exec) return exec.command?.join(" ").slice(0, 100) ?? "";
  return grpc ? `gRPC on port ${grpc.port}` : `port ${tcpSocket?.port}`;
}

/** The cause and remedy of a container's last exit. */
function explainExit(pod: Pod, name: string, exit: Exit, { logs }: Advice): { cause: string; remedy: string } {
  const { resources, livenessProbe, startupProbe } = specOf(pod, name) ?? {};
  const limit = resources?.limits?.memory;
  if (exit.reason === "OOMKilled") {
    return limit
      ? { cause: `is killed for using more than its ${limit} of memory`, remedy: "raise its resources.limits.memory" }
      : {
          cause: `is killed because the node ${pod.spec?.nodeName} runs out of memory`,
          remedy: "see what uses it with `kubectl devenv top`, and set resources.limits.memory or give the node more",
        };
  }
  // These are the codes of a program that the kubelet has stopped.
  const probe = [137, 143].includes(exit.exitCode) && (livenessProbe ?? startupProbe);
  const orProbe = probe
    ? `, and check its ${livenessProbe ? "liveness" : "startup"}Probe (${describeProbe(probe)})`
    : "";
  return { cause: `keeps exiting with ${describeExit(exit)}`, remedy: `read ${logs} -c ${name}${orProbe}` };
}

/**
 * `failedPods` is how many times a Job that restarts no container has been tried. The words are the same in every phase
 * of a back-off, so that the Claim's status does not change with the pod's.
 */
export function containerFault(pod: Pod, failedPods: number, advice: Advice): Health | undefined {
  for (const { kind, container, exit } of containerProblems(pod)) {
    const { name, image, restartCount = 0, state } = container;
    if (kind === "image") {
      const problem = `The node cannot pull the image ${image}`;
      return failed({ reason: "ImagePullFailed", problem, remedy: advice.forImage(container) });
    }
    if (!exit) {
      const problem = `Container ${name} cannot be created: ${quoted(state?.waiting?.message)}`;
      return failed({ reason: "ContainerFailing", problem, remedy: "correct the workload, or what it refers to" });
    }
    // A program often exits once or twice while what it needs is still starting.
    if (restartCount + failedPods < 2 && exit.reason !== "OOMKilled") continue;
    const { cause, remedy } = explainExit(pod, name, exit, advice);
    return failed({ reason: "ContainerFailing", problem: `Container ${name} ${cause}`, remedy });
  }
  return undefined;
}

/** Names the probe that a running container does not pass. It is a fault once the probe has had all its tries. */
export function probeFault(pod: Pod, now: Date, { logs }: Advice): Health | undefined {
  for (const { name, ready, started, state } of pod.status?.containerStatuses ?? []) {
    const { startupProbe, readinessProbe } = specOf(pod, name) ?? {};
    const [kind, probe] = startupProbe && !started ? ["startup", startupProbe] : ["readiness", readinessProbe];
    if (ready || !state?.running || !probe) continue;
    const { initialDelaySeconds = 0, periodSeconds = 10, failureThreshold = 3 } = probe;
    const allowed = Math.max(SHORTEST_START_SECONDS, initialDelaySeconds + periodSeconds * failureThreshold);
    const what = `${kind}Probe (${describeProbe(probe)})`;
    if (now.getTime() - Date.parse(state.running.startedAt ?? "") < allowed * 1000) {
      return progressing(`Waiting for container ${name} to pass its ${what}`);
    }
    const problem = `Container ${name} runs, but does not pass its ${what}`;
    return failed({ reason: "ProbeFailing", problem, remedy: `read ${logs} -c ${name}, or correct the probe` });
  }
  return undefined;
}

/** A warning for a pod that is ready now, but has been crashing. */
export function restartWarning(pod: Pod, now: Date, advice: Advice): Health | undefined {
  const { container, exit } = lastCrash([pod]) ?? {};
  if (!container || !exit || now.getTime() - Date.parse(exit.finishedAt ?? "") > STEADY_MS) return undefined;
  const { name, restartCount } = container;
  if (restartCount < 2 && exit.reason !== "OOMKilled") return undefined;
  const { cause, remedy } = explainExit(pod, name, exit, advice);
  const problem = `Container ${name} ${cause}, and has restarted ${restartCount === 1 ? "once" : `${restartCount} times`}`;
  return failed({ reason: "ContainerRestarting", problem, remedy }, "Ready");
}
