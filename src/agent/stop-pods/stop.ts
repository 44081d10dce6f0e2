/** Ends containers as the kubelet would: the preStop hook, the stop signal, and SIGKILL after the grace period. */
import { once } from "node:events";
import http from "node:http";
import https from "node:https";
import { setTimeout as delay } from "node:timers/promises";
import { LONGEST_GRACE_SECONDS } from "../../api/agent.ts";
import { logFailure } from "../log.ts";
import type { ContainerRuntime, RunningContainer } from "./cri.ts";

const DEFAULT_GRACE_SECONDS = 30;
/** The time that the kubelet still gives a container whose preStop hook has used up the grace period. */
const SHORTEST_GRACE_SECONDS = 2;
const RETRY_MS = 1000;
const MOST_FAILURES = 5;

interface Hook {
  readonly exec?: { readonly command?: string[] };
  readonly sleep?: { readonly seconds: number };
  readonly httpGet?: {
    readonly scheme?: string;
    readonly host?: string;
    readonly port: number | string;
    readonly path?: string;
    readonly httpHeaders?: { name: string; value: string }[];
  };
}

/** A pod of a DaemonSet in kube-system, such as kube-proxy or the CNI. The others need these until they have ended. */
const isSystemDaemon = ({ podLabels }: RunningContainer): boolean =>
  podLabels["io.kubernetes.pod.namespace"] === "kube-system" && "pod-template-generation" in podLabels;

function graceSeconds(container: RunningContainer): number {
  const asked = Number(container.annotations["io.kubernetes.pod.terminationGracePeriod"] ?? DEFAULT_GRACE_SECONDS);
  // Some CNIs ignore their stop signal, and would make every stop take half a minute.
  return Math.min(asked, isSystemDaemon(container) ? SHORTEST_GRACE_SECONDS : LONGEST_GRACE_SECONDS);
}

async function runHook(
  runtime: ContainerRuntime,
  container: RunningContainer,
  hook: Hook,
  seconds: number,
): Promise<void> {
  if (hook.exec?.command) await runtime.exec(container.id, hook.exec.command, seconds);
  if (hook.sleep) await delay(Math.min(hook.sleep.seconds, seconds) * 1000);
  if (!hook.httpGet) return;
  const { scheme, host, port, path = "/", httpHeaders = [] } = hook.httpGet;
  const ports = JSON.parse(container.annotations["io.kubernetes.container.ports"] ?? "[]") as {
    name?: string;
    containerPort: number;
  }[];
  const request = (scheme === "HTTPS" ? https : http).get({
    host: host || (await runtime.podAddress(container.sandboxId)) || "127.0.0.1",
    port: ports.find(({ name }) => name === port)?.containerPort ?? port,
    path: path.replace(/^\/?/, "/"),
    headers: Object.fromEntries(httpHeaders.map(({ name, value }) => [name, value])),
    // As in the kubelet: a pod's certificate does not name its address.
    rejectUnauthorized: false,
    signal: AbortSignal.timeout(seconds * 1000),
  });
  await once(request, "response");
  request.destroy();
}

async function stopContainer(runtime: ContainerRuntime, container: RunningContainer): Promise<void> {
  const grace = graceSeconds(container);
  const hook = container.annotations["io.kubernetes.container.preStopHandler"];
  if (!hook || grace === 0) return runtime.stop(container.id, grace);
  const started = performance.now();
  await runHook(runtime, container, JSON.parse(hook) as Hook, grace).catch(logFailure);
  const spent = Math.floor((performance.now() - started) / 1000);
  await runtime.stop(container.id, Math.max(grace - spent, SHORTEST_GRACE_SECONDS));
}

/** Resolves when no container runs. It lists them again each time, because one may have been about to start. */
export async function stopPods(runtime: ContainerRuntime, retryMs = RETRY_MS): Promise<void> {
  for (let failures = 0; ;) {
    try {
      const running = await runtime.running();
      if (running.length === 0) return;
      const workloads = running.filter((container) => !isSystemDaemon(container));
      const stops = (workloads.length > 0 ? workloads : running).map((container) => stopContainer(runtime, container));
      // One container's failure must not cut short the grace period of the others.
      await Promise.allSettled(stops);
      await Promise.all(stops);
    } catch (error) {
      if (++failures === MOST_FAILURES) throw error;
      await delay(retryMs);
    }
  }
}
