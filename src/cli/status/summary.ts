/** Pure: what `status` knows of one environment, which `-o json` prints. */
import { WORKLOAD_LABEL } from "../../api/names.ts";
import { claimReasons } from "../../api/reasons/claim.ts";
import { RELAY_LABEL } from "../../api/relay.ts";
import type { EnvironmentStatus, WorkloadStatus } from "../../api/status.ts";
import { groupedBy, sortedBy, sortedSet } from "../../compose/objects.ts";
import { SPEC_CONDITION } from "../../compose/report.ts";
import { conditionOf, hasEnded, isReady, type KubeEvent, type Pod } from "../../kube/resources.ts";
import { lastCrash, statusesOf } from "../../kube/workloads.ts";
import { type Environment, namespaceOf } from "../cluster/environments.ts";

/** A fault that lasts is posted again every ten minutes, so an older Event is about one that has passed. */
const WARNING_MS = 12 * 60_000;
const MAX_WARNINGS = 10;

export interface Warning {
  readonly reason: string;
  readonly message: string;
  readonly lastSeen?: string;
}

export interface PlacedWorkload extends WorkloadStatus {
  /** The Nodes that its pods are on. */
  readonly runsOn: string[];
  /** Of all its pods' containers. */
  readonly restarts?: number;
  readonly lastExit?: { container: string; exitCode: number; reason?: string; finishedAt?: string };
  /** What the kubelet last said of a probe that a pod does not pass. */
  readonly probe?: string;
}

export interface Summary extends Omit<EnvironmentStatus, "workloads" | "relayImage"> {
  readonly name: string;
  readonly namespace: string;
  readonly state: "Ready" | "Suspended" | "NotReady" | "Deleting";
  readonly workloads: PlacedWorkload[];
  /** Faults of the environment as a whole: its conditions, then its recent Warning Events. */
  readonly warnings: Warning[];
}

/** Whether an Event repeats something from the status. Only the status shows whether that is still true. */
const echoesStatus = ({ reason, message }: KubeEvent): boolean =>
  reason in claimReasons || /^(Node|Lender|Engine|Package|Manifest|Workload) \S+: /.test(message);

function warningsOf(environment: Environment, events: readonly KubeEvent[], now: number): Warning[] {
  const { nodes, lenders, engine, packages, manifests, workloads } = environment.status ?? {};
  const shown = [nodes, lenders, engine, packages, manifests, workloads].flat().flatMap((item) => item?.message ?? []);
  const unmet = [SPEC_CONDITION, "Synced"]
    .map((type) => conditionOf(environment, type))
    .flatMap((condition) => (condition?.status === "False" && condition.reason !== "Progressing" ? condition : []))
    .map(({ reason = "", message = "" }) => ({ reason, message }));
  const posted = events
    .filter((event) => event.type === "Warning" && !echoesStatus(event))
    .map(({ reason, message, lastTimestamp, metadata }) => ({
      reason,
      message,
      lastSeen: lastTimestamp ?? metadata.creationTimestamp ?? "",
    }))
    // HostAbandoned is posted only once, so it is shown whatever its age.
    .filter(({ reason, lastSeen }) => reason === "HostAbandoned" || now - Date.parse(lastSeen) < WARNING_MS)
    .sort((a, b) => b.lastSeen.localeCompare(a.lastSeen));

  const warnings: Warning[] = [];
  for (const warning of [...unmet, ...posted]) {
    if (warnings.length === MAX_WARNINGS || shown.some((message) => warning.message.includes(message))) continue;
    warnings.push(warning);
    if (warning.message) shown.push(warning.message);
  }
  return warnings;
}

function stateOf(environment: Environment): Summary["state"] {
  if (environment.metadata.deletionTimestamp) return "Deleting";
  if (!isReady(environment) || environment.status?.reason) return "NotReady";
  return environment.status?.suspended ? "Suspended" : "Ready";
}

function withPods(workload: WorkloadStatus, pods: readonly Pod[], probeEvents: readonly KubeEvent[]): PlacedWorkload {
  const own = pods.filter(({ metadata }) => !metadata.deletionTimestamp && !metadata.labels?.[RELAY_LABEL]);
  const restarts = own.flatMap(statusesOf).reduce((sum, { restartCount }) => sum + restartCount, 0);
  const crash = lastCrash(own);
  const { exitCode = 0, reason, finishedAt } = crash?.exit ?? {};
  const unready = own.filter((pod) => !isReady(pod) && !hasEnded(pod)).map(({ metadata }) => metadata.name);
  const failures = probeEvents.filter(({ involvedObject }) => unready.includes(involvedObject.name));
  return {
    ...workload,
    runsOn: sortedSet(own.flatMap(({ spec }) => spec?.nodeName ?? [])),
    restarts: restarts || undefined,
    lastExit: crash && { container: crash.container.name, exitCode, reason, finishedAt: finishedAt ?? undefined },
    probe: sortedBy(failures, ({ lastTimestamp }) => lastTimestamp ?? "").at(-1)?.message,
  };
}

export function summarize(
  environment: Environment,
  pods: readonly Pod[],
  events: readonly KubeEvent[],
  now: number,
  probeEvents: readonly KubeEvent[] = [],
): Summary {
  const { conditions, relayImage, workloads = [], ...status } = environment.status ?? {};
  const podsOf = groupedBy(pods, ({ metadata }) => metadata.labels?.[WORKLOAD_LABEL]);
  return {
    name: environment.metadata.name,
    namespace: namespaceOf(environment),
    state: stateOf(environment),
    ...status,
    workloads: workloads.map((workload) => withPods(workload, podsOf.get(workload.name) ?? [], probeEvents)),
    warnings: warningsOf(environment, events, now),
  };
}
