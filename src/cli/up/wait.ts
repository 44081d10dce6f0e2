/** Waits for an environment: with a live list on a terminal, and elsewhere a line for each change. */
import { createLogUpdate } from "log-update";
import { Fault } from "../../api/fault.ts";
import { WORKLOAD_LABEL } from "../../api/names.ts";
import { isReady as isDone } from "../../api/status.ts";
import { waitFor } from "../../async/wait.ts";
import type { Key } from "../../kube/client.ts";
import type { Connection } from "../../kube/connect.ts";
import { isReady, type Pod } from "../../kube/resources.ts";
import { containerProblems, currentPods } from "../../kube/workloads.ts";
import { CLAIMS } from "../cluster/environments.ts";
import { logLines } from "../cluster/logs.ts";
import { podsWith } from "../cluster/pods.ts";
import { say } from "../output.ts";
import { type Failure, Faults, type Item, itemsOf, lineOf } from "./progress.ts";

const LOG_LINES = 20;

function display(): { show(items: readonly Item[]): void; end(): void } {
  // A terminal that a program made may have no size.
  if (process.stderr.isTTY && process.stderr.rows > 0) {
    const live = createLogUpdate(process.stderr, { showCursor: true });
    return { show: (items) => live(items.map(lineOf).join("\n")), end: () => live.done() };
  }
  const shown = new Map<string, string>();
  function show(items: readonly Item[]): void {
    for (const item of items) {
      if (shown.get(item.label) !== lineOf(item)) say(lineOf(item));
      shown.set(item.label, lineOf(item));
    }
  }
  return { show, end: () => undefined };
}

const podsOf = async (kube: Connection, namespace: string | undefined, workload: string): Promise<Pod[]> =>
  currentPods(await podsWith(kube, namespace, { [WORKLOAD_LABEL]: workload }));

/** Shows the end of the log of a container that has failed, or else of the one that is not ready. */
async function showLog(kube: Connection, namespace: string | undefined, workload: string): Promise<void> {
  const pods = await podsOf(kube, namespace, workload);
  const crashes = pods.flatMap((pod) =>
    containerProblems(pod).flatMap(({ exit, container }) => (exit?.exitCode ? { pod, container } : [])),
  );
  const { pod, container } = crashes[0] ?? { pod: pods[0], container: undefined };
  if (!pod) return;
  const name = container?.name ?? workload;
  const query = { container: name, tailLines: LOG_LINES, previous: container?.state?.running !== undefined };
  const lines = [];
  for await (const line of logLines(kube, pod, query)) lines.push(`  ${line}`);
  if (lines.length > 0) say([`The last lines of ${name}, in the pod ${pod.metadata.name}:`, ...lines].join("\n"));
}

export interface Awaited {
  readonly revision: string;
  readonly timeoutMs: number;
  readonly signal?: AbortSignal;
}

/** Returns once that revision of the Claim is Ready. */
export async function awaitReady(kube: Connection, key: Key, { revision, timeoutMs, signal }: Awaited): Promise<void> {
  const claims = kube.watch(CLAIMS, { namespace: key.namespace, fieldSelector: `metadata.name=${key.name}` });
  const [shown, faults] = [display(), new Faults()];
  async function check(): Promise<Failure | true | undefined> {
    const claim = claims.get(key);
    if (claim?.metadata.deletionTimestamp) return { message: `${key.name} is being deleted.` };
    if (claim?.status?.observedRevision !== revision) return undefined;
    shown.show(itemsOf(claim.status));
    if (!claim.status.reason) return isReady(claim) || undefined;
    const failure = faults.lasting(claim.status, performance.now());
    if (failure?.reason !== "ContainerFailing" || !failure.workload) return failure;
    // It may be on a try that will succeed.
    const [newest] = await podsOf(kube, key.namespace, failure.workload);
    const problems = newest ? containerProblems(newest) : [];
    return problems.some(({ container }) => !container.state?.running) ? failure : undefined;
  }
  const wakeOn = (wake: () => void): (() => void) => claims.onChange(wake);
  const outcome = await waitFor(check, { intervalMs: 1000, timeoutMs, signal, wakeOn }).finally(() => shown.end());
  if (outcome === true) return;

  const { status } = claims.get(key) ?? {};
  const slow = status?.workloads?.find((each) => !isDone(each) && each.state !== "Waiting");
  const workload = outcome ? outcome.workload : slow?.name;
  // The cause matters more than the log, which its node may be unable to give.
  if (workload) await showLog(kube, key.namespace, workload).catch(() => undefined);
  if (outcome) throw new Error(outcome.message);
  const state = status?.observedRevision === revision ? status.message : "Crossplane has not reported on it";
  const problem = `Gave up waiting for ${key.name}, though the work goes on. ${state?.replace(/\.$/, "")}`;
  throw new Fault({
    reason: "EnvironmentTimedOut",
    problem,
    remedy: "see `kubectl devenv status`, or give a longer --timeout",
  });
}
