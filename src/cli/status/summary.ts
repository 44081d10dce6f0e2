/** Pure: what `status` knows of one environment, which `-o json` prints. */
import { WORKLOAD_LABEL } from "../../api/names.ts";
import { claimReasons } from "../../api/reasons/claim.ts";
import type { EnvironmentStatus, WorkloadStatus } from "../../api/status.ts";
import { SPEC_CONDITION } from "../../compose/report.ts";
import { conditionOf, isReady, type KubeEvent, type Pod } from "../../kube/resources.ts";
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
}

export interface Summary extends Omit<EnvironmentStatus, "workloads"> {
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

export function summarize(
  environment: Environment,
  pods: readonly Pod[],
  events: readonly KubeEvent[],
  now: number,
): Summary {
  const { conditions, workloads = [], ...status } = environment.status ?? {};
  const nodesOf = (workload: string): string[] =>
    pods
      .filter(({ metadata }) => metadata.labels?.[WORKLOAD_LABEL] === workload && !metadata.deletionTimestamp)
      .flatMap(({ spec }) => spec?.nodeName ?? []);
  return {
    name: environment.metadata.name,
    namespace: namespaceOf(environment),
    state: stateOf(environment),
    ...status,
    workloads: workloads.map((workload) => ({ ...workload, runsOn: [...new Set(nodesOf(workload.name))].sort() })),
    warnings: warningsOf(environment, events, now),
  };
}
