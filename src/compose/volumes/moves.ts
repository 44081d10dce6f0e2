/** Data follows its workload: a VolumeMove for each volume on a node where its workloads may no longer run. */
import type { Policy } from "../../api/policy.ts";
import { formatBytes } from "../../api/quantity.ts";
import type { NodeStatus } from "../../api/status.ts";
import { STOPPED_STEPS, type VolumeMoveObservation, type VolumeMoveParameters } from "../../api/volume-move.ts";
import { type Managed, managedHealth, managedSpec, NODE_JOIN, type Relocation } from "../nodes.ts";
import { conditionIf, groupedBy, keyFor, NODE, sortedSet } from "../objects.ts";
import type { Plan } from "../plan.ts";
import { progressing, type Health } from "../report.ts";
import type { Lender, Scope, Scopes } from "../scopes.ts";
import { moveName, type StoredVolume, VOLUME_MOVE } from "./stored.ts";

/** What a move means for a workload. Until it is done, the workload's pods stay as they were. */
export interface Moving {
  readonly isStopped: boolean;
  readonly health: Health;
}

function describe(claim: string, { step, from, to, copiedBytes = 0, totalBytes = 0 }: VolumeMoveObservation): string {
  if (step === undefined || step === "Waiting") return `Waiting for a node that can take its volume ${claim}`;
  const percent = Math.floor((100 * copiedBytes) / (totalBytes || 1));
  const doing =
    step === "Copying" ? `${formatBytes(copiedBytes)} of ${formatBytes(totalBytes)} (${percent}%)` : step.toLowerCase();
  return `Moving its volume ${claim} from ${from} to ${to}: ${doing}`;
}

type Destination = Pick<VolumeMoveParameters, "nodes" | "nodeSelector" | "deleteSource">;

/** Undefined if the volume is where it belongs. */
function destinationOf(
  plan: Plan,
  node: string,
  scope: Scope,
  relocations: readonly Relocation[],
): Destination | undefined {
  const { members = [], status } = scope;
  const relocation = relocations.find((each) => each.node === node || each.standIn === node);
  if (relocation && members.includes(relocation.node)) {
    // No pod is to run on the stand-in, whose name a selector may rule out.
    if (node === relocation.node)
      return relocation.isWaiting ? { nodes: [relocation.standIn], nodeSelector: undefined } : undefined;
    // The copy on the stand-in would be a second one on that host, and on a node that is about to go.
    return relocation.isWaiting ? undefined : { nodes: [relocation.node], deleteSource: true };
  }
  if (status.location === "Nodes") return members.includes(node) ? undefined : { nodes: members };
  return (plan.observed(NODE_JOIN, node) ?? plan.find({ ...NODE_JOIN, name: node })[0]) && {};
}

export interface Moves {
  /** By workload. */
  readonly moving: ReadonlyMap<string, Moving>;
  /** The nodes that have left the spec, and stay until their volumes have left them. */
  readonly leaving: NodeStatus[];
}

interface Places {
  readonly scopes: Scopes;
  readonly nodes: readonly NodeStatus[];
  readonly lenders: readonly Lender[];
  readonly relocations: readonly Relocation[];
}

export function composeMoves(
  plan: Plan,
  stored: readonly StoredVolume[],
  { scopes, nodes, lenders, relocations }: Places,
  policy: Policy,
): Moves {
  const moving = new Map<string, Moving>();
  const leaving = new Map<string, NodeStatus>();
  const mounts = stored.flatMap(({ claimName, users }) => users.map(({ name }) => ({ name, claimName })));
  const mountsOf = groupedBy(mounts, ({ name }) => name);
  for (const { claimName, node, users } of stored) {
    const scope = scopes.get(users[0].scope);
    const destination = destinationOf(plan, node, scope, relocations);
    const lender = lenders.find(({ id }) => node.endsWith(`.${id}`));
    // The scope may have that node again when its lender is back.
    if (!destination || (lender && !lender.nodes && scope.status.location === "Nodes")) continue;
    const name = moveName(plan, claimName);
    const observed = plan.observed<Managed<VolumeMoveObservation>>(VOLUME_MOVE, name);
    const join = plan.observed(NODE_JOIN, node);
    const isLeaving = join !== undefined && !nodes.some(({ nodeName }) => nodeName === node);
    // A leave never hangs on a dead host. But a move that has begun waits for its source to come back.
    if (isLeaving && (join.metadata.deletionTimestamp || !(observed ?? conditionIf(join, "Ready", "True")))) continue;
    if (!join && plan.find({ ...NODE, name: node }).length === 0) continue;

    const claims = sortedSet(users.flatMap(({ name }) => mountsOf.get(name) ?? []).map((each) => each.claimName));
    const forProvider: VolumeMoveParameters = {
      ...{ namespace: plan.namespace, claimName, environment: plan.id },
      ...{ nodeSelector: users[0].nodeSelector, ...destination },
      alongside: claims.length > 1 ? claims.filter((other) => other !== claimName) : undefined,
      tolerations: [...(users[0].tolerations ?? []), ...(scope.status.tolerations ?? [])],
      portable: users.some(({ portableData }) => portableData) || undefined,
    };
    const object = { ...VOLUME_MOVE, metadata: plan.clusterMetadata(name), spec: managedSpec(forProvider, policy) };
    const seen = observed?.status?.atProvider ?? {};
    // Pods stay where they are during a move, but not on a node that is no longer lent.
    const isUnwelcome = !join && !lender?.nodes && plan.find({ ...NODE_JOIN, name: node }).length > 0;
    const isStopped = isUnwelcome || STOPPED_STEPS.some((step) => step === seen.step);
    const reported = managedHealth(observed, "");
    const health = plan.emit([object], false) ?? (reported.reason ? reported : progressing(describe(claimName, seen)));
    for (const { name: workload } of users)
      if (!moving.get(workload)?.isStopped) moving.set(workload, { isStopped, health });
    if (!isLeaving) continue;
    plan.keep(keyFor(NODE_JOIN, node));
    const handingOver = progressing(`Handing over the volume ${claimName} before it leaves`);
    leaving.set(node, { name: node.replace(`.${plan.id}`, ""), nodeName: node, ...handingOver });
  }
  return { moving, leaving: [...leaving.values()] };
}
