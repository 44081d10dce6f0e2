import { ENVIRONMENT_LABEL, scopeLabel } from "../../api/labels.ts";
import type { NodeJoinParameters } from "../../api/node-join.ts";
import { isReady, type Node, type NodeTaint, type Toleration } from "../../kube/resources.ts";
import type { Clock } from "../awake-clock.ts";
import type { Managed } from "../managed/controller.ts";

export const DEAD_TAINTS = ["node.kubernetes.io/unreachable", "node.kubernetes.io/not-ready"];

export type Join = Managed<Partial<Pick<NodeJoinParameters, "taints" | "drain">>, unknown>;

/** How long a node has been in its present state. */
export interface StateAge {
  readonly awakeMs: number;
  /** When that state began, by the wall clock. */
  readonly since: number;
}

export interface EngineNode extends StateAge {
  readonly name: string;
  readonly labels: Record<string, string>;
  readonly ready: boolean;
  /** Kubernetes has tainted it as unreachable or not ready. Until then the scheduler still gives it pods. */
  readonly taintedDead: boolean;
  /** Cordoned, draining or leaving. */
  readonly closing: boolean;
  /** The engine's pods can be scheduled here now. */
  readonly usable: boolean;
  readonly tolerations: Toleration[];
}

export const engineLabels = (environment: string): Record<string, string> => ({
  [ENVIRONMENT_LABEL]: environment,
  [scopeLabel("engine")]: "true",
});

const repelling = (node: Node): NodeTaint[] =>
  (node.spec?.taints ?? []).filter(({ effect }) => effect !== "PreferNoSchedule");

/** The engine tolerates only the taints that the NodeJoin asks for. Any other, even ours, makes a node unusable. */
export function engineNode(node: Node, join: Join | undefined, age: StateAge): EngineNode {
  const { name, labels = {} } = node.metadata;
  const own: NodeTaint = { key: ENVIRONMENT_LABEL, value: labels[ENVIRONMENT_LABEL], effect: "NoSchedule" };
  const asked: NodeTaint[] = [own, ...(join?.spec.forProvider.taints ?? [])];
  const isAsked = (taint: NodeTaint): boolean =>
    asked.some(
      ({ key, value = "", effect }) => key === taint.key && value === (taint.value ?? "") && effect === taint.effect,
    );
  const ready = isReady(node);
  const closing = Boolean(node.spec?.unschedulable || join?.metadata.deletionTimestamp || join?.spec.forProvider.drain);
  return {
    ...age,
    name,
    labels,
    ready,
    taintedDead: repelling(node).some(({ key, effect }) => DEAD_TAINTS.includes(key) && effect === "NoSchedule"),
    closing,
    usable: ready && !closing && repelling(node).every(isAsked),
    tolerations: asked.map(({ key, value, effect }) => ({ key, operator: "Equal", ...(value && { value }), effect })),
  };
}

/** Times each node's present state. The Node's own timestamps would count the hours that the laptop slept. */
export class NodeTimers {
  readonly #states = new Map<string, { state: string; startedAt: number; since: number }>();

  constructor(private readonly clock: Clock) {}

  of(node: Node): StateAge {
    const now = this.clock.now();
    const state = JSON.stringify([node.metadata.uid, isReady(node) && [node.spec?.unschedulable, repelling(node)]]);
    const known = this.#states.get(node.metadata.name);
    const age = known?.state === state ? known : { state, startedAt: now, since: Date.now() };
    this.#states.set(node.metadata.name, age);
    return { awakeMs: now - age.startedAt, since: age.since };
  }

  /** Starts every timer again. After the laptop wakes, what was seen before says nothing about a node. */
  reset(): void {
    this.#states.clear();
  }
}
