/** The health of each item of an environment, and the conditions that sum them up on the Claim. */
import { Fault, type FaultDetails } from "../api/fault.ts";
import { isReady, type EnvironmentStatus, type ItemStatus } from "../api/status.ts";

/** The state of one node, package, manifest or workload, with its reason and message. */
export type Health = Omit<ItemStatus, "name">;

export const READY: Health = { state: "Ready" };
export const waiting = (what: string): Health => ({ state: "Waiting", message: `Waiting for ${what}` });
export const progressing = (message: string): Health => ({ state: "Progressing", message });

export function failed(details: FaultDetails, state: Health["state"] = "Failed"): Health {
  const { reason, message } = new Fault(details);
  return { state, reason, message };
}

const MAX_QUOTED = 500;

/** Another controller's message, shortened so that one of ours can quote it. */
export const quoted = (message = "no details"): string => message.slice(0, MAX_QUOTED).replace(/[.\s]+$/, "");

export const SPEC_CONDITION = "SpecAccepted";

export interface ClaimCondition {
  readonly type: string;
  readonly holds: boolean;
  readonly reason: string;
  readonly message?: string;
}

export interface Report {
  readonly ready: boolean;
  readonly status: EnvironmentStatus;
  /** The types are always the same, because Crossplane keeps a condition that is no longer sent. */
  readonly conditions: readonly ClaimCondition[];
}

type Labelled = Health & { readonly label?: string };

const labelled = (noun: string, items: readonly ItemStatus[] = []): Labelled[] =>
  items.map(({ name, state, reason, message }) => ({ state, reason, message, label: `${noun} ${name}` }));

/** Sums up items in one condition. A fault is shown first, then waiting, then a warning about a ready item. */
function conditionFor(type: string, items: readonly Labelled[]): ClaimCondition {
  const unready = items.filter((item) => !isReady(item));
  const first =
    unready.find(({ reason }) => reason) ??
    unready.find(({ state }) => state === "Progressing") ??
    unready[0] ??
    items.find(({ reason }) => reason);
  if (!first) return { type, holds: true, reason: "Available" };
  const more = unready.length > 1 ? ` (and ${unready.length - 1} more)` : "";
  const message = `${first.label ? `${first.label}: ` : ""}${first.message}${more}`;
  return { type, holds: unready.length === 0, reason: first.reason ?? "Progressing", message };
}

const tally = (items: readonly ItemStatus[] = []): string => `${items.filter(isReady).length}/${items.length}`;

/** Sums up the items of `status`, and the `faults` of the spec as a whole. */
export function report(status: EnvironmentStatus, faults: readonly Health[]): Report {
  const conditions = [
    conditionFor(SPEC_CONDITION, faults),
    conditionFor("NodesReady", [...labelled("Node", status.nodes), ...labelled("Lender", status.lenders)]),
    conditionFor("EngineReady", labelled("Engine", status.engine && [status.engine])),
    conditionFor("PackagesReady", labelled("Package", status.packages)),
    conditionFor("ManifestsReady", labelled("Manifest", status.manifests)),
    conditionFor("WorkloadsReady", [
      ...labelled("Workload", status.workloads),
      ...labelled("Placement", status.placement && [status.placement]),
    ]),
  ];
  const unmet = conditions.filter(({ holds }) => !holds);
  const first = unmet.find(({ reason }) => reason !== "Progressing") ?? unmet[0];
  return {
    ready: first === undefined,
    conditions,
    status: {
      ...status,
      reason: first?.reason,
      message: first?.message,
      nodesReady: tally(status.nodes),
      workloadsReady: tally(status.workloads),
    },
  };
}
