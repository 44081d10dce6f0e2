import { API_VERSION, CLAIM_KIND, COMPOSITE_KIND } from "../api/environment.ts";
import type { EnvironmentSpec, LabelSelector } from "../api/environment.ts";
import { environmentId } from "../api/names.ts";
import type { EnvironmentStatus, ItemStatus, NodeStatus } from "../api/status.ts";
import type { CompositeSpec } from "./identity.ts";
import { failed, READY } from "./item.ts";
import { sortedBy, type KubeObject } from "./objects.ts";
import type { Plan } from "./plan.ts";

export interface Lender {
  readonly id: string;
  readonly status: ItemStatus;
  /** Its nodes, if it lends them to us. */
  readonly nodes?: readonly Pick<NodeStatus, "scopes" | "state">[];
}

type Environment = KubeObject<CompositeSpec & Pick<EnvironmentSpec, "shareWith" | "nodes">, EnvironmentStatus>;

export function selects(
  { matchLabels = {}, matchExpressions = [] }: LabelSelector,
  labels: Map<string, string>,
): boolean {
  return (
    Object.entries(matchLabels).every(([key, value]) => labels.get(key) === value) &&
    matchExpressions.every(({ key, operator, values = [] }) => {
      const listed = values.some((value) => labels.get(key) === value);
      return { In: listed, NotIn: !listed, Exists: labels.has(key), DoesNotExist: !labels.has(key) }[operator];
    })
  );
}

function findEnvironment(plan: Plan, name: string, namespace: string): Environment | undefined {
  const claims = plan.find<Environment>({ apiVersion: API_VERSION, kind: CLAIM_KIND, namespace, name });
  const composites = plan
    .find<Environment>({ apiVersion: API_VERSION, kind: COMPOSITE_KIND, name })
    .filter(({ spec }) => spec?.claimRef === undefined && spec?.namespace === namespace);
  return [...claims, ...composites].find(({ metadata }) => metadata.deletionTimestamp === undefined);
}

function resolve(plan: Plan, name: string, namespace: string): Lender {
  const id = environmentId(name, namespace);
  const lender = findEnvironment(plan, name, namespace);
  if (!lender) {
    const problem = `There is no environment ${name} in namespace ${namespace} to borrow nodes from`;
    const remedy = "restore it, or correct nodesFrom";
    return { id, status: { name: id, ...failed({ reason: "LenderMissing", problem, remedy }, "Waiting") } };
  }
  const { shareWith, nodes = [] } = lender.spec ?? {};
  const labels = { ...plan.findNamespace()?.metadata.labels, "kubernetes.io/metadata.name": plan.namespace };
  if (!plan.world.assumeReady && !(shareWith && selects(shareWith, new Map(Object.entries(labels))))) {
    const problem = `Environment ${id} does not share its nodes with namespace ${plan.namespace}`;
    const remedy = "ask its owner to select this namespace in shareWith";
    return { id, status: { name: id, ...failed({ reason: "NotShared", problem, remedy }, "Refused") } };
  }
  const states = new Map(lender.status?.nodes?.map((node) => [node.name, node.state]));
  return {
    id,
    status: { name: id, ...READY },
    nodes: nodes.map((node) => ({ scopes: node.scopes, state: states.get(node.name) ?? "Waiting" })),
  };
}

export function resolveLenders(plan: Plan, { nodesFrom = [] }: Pick<EnvironmentSpec, "nodesFrom">): Lender[] {
  const lenders = nodesFrom.map(({ name, namespace = plan.namespace }) => resolve(plan, name, namespace));
  return sortedBy([...new Map(lenders.map((lender) => [lender.id, lender])).values()], ({ id }) => id);
}
