/** Pure: how far an environment has come, and whether waiting for it is of any use. */
import type { Reason } from "../../api/reasons.ts";
import { type EnvironmentStatus, isReady, type ItemStatus } from "../../api/status.ts";
import { printable } from "../output.ts";

export interface Item extends ItemStatus {
  readonly label: string;
}

export function itemsOf(status: EnvironmentStatus): Item[] {
  const { nodes, lenders, engine, placement, packages, manifests, workloads } = status;
  const lists = { node: nodes, lender: lenders, package: packages, workload: workloads };
  return [
    ...Object.entries(lists).flatMap(([noun, items = []]) =>
      items.map((item) => ({ ...item, label: `${noun} ${item.name}` })),
    ),
    ...(manifests ?? []).map((item) => ({ ...item, label: item.name })),
    ...(engine ? [{ ...engine, label: "Crossplane's move" }] : []),
    ...(placement ? [{ ...placement, label: "placement" }] : []),
  ];
}

export const lineOf = (item: Item): string =>
  printable(
    isReady(item) ? `✓ ${item.label}: ${item.state}` : `${item.reason ? "✗" : "…"} ${item.label}: ${item.message}`,
  );

/** How long a fault must last to end the wait. Programs often crash a few times while what they need is starting. */
const PATIENCE_MS: Partial<Record<Reason, number>> = {
  ContainerFailing: 25_000,
  // The first status of a revision may still have this from the one before.
  ObjectRejected: 20_000,
  ImagePullFailed: 20_000,
  ConfigMissing: 20_000,
  // A program may need longer to start than its probe allows.
  ProbeFailing: Infinity,
  JobFailed: 0,
  DataMissing: 0,
  DataLeftBehind: 0,
};
const USUAL_PATIENCE_MS = 90_000;

export interface Failure {
  readonly message: string;
  readonly reason?: string;
  readonly workload?: string;
}

/** Times each fault from when it was first seen. */
export class Faults {
  private since = new Map<string, number>();

  /** The first that has lasted too long. */
  lasting(status: EnvironmentStatus, now: number): Failure | undefined {
    const { reason, message = "" } = status;
    const faulty = itemsOf(status).filter((item) => !isReady(item) && item.reason);
    const isOfWhole = reason && reason !== "Progressing" && !faulty.some((item) => item.reason === reason);
    const all = isOfWhole ? [{ name: "", label: "spec", state: "Refused", reason, message } as const] : faulty;
    const keyOf = (item: Item): string => `${item.label} ${item.reason}`;
    this.since = new Map(all.map((item) => [keyOf(item), this.since.get(keyOf(item)) ?? now]));
    const first = all.find((item) => {
      const patience = PATIENCE_MS[item.reason as Reason] ?? (item.state === "Refused" ? 0 : USUAL_PATIENCE_MS);
      return now - (this.since.get(keyOf(item)) ?? now) >= patience;
    });
    const workload = first?.label.startsWith("workload ") ? first.name : undefined;
    return (
      first && {
        message: printable(`${first.label}: ${first.reason}: ${first.message}`),
        reason: first.reason,
        workload,
      }
    );
  }
}
