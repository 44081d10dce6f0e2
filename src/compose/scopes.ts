/** Where each scope runs: at home, on the environment's own nodes, or on those of the lenders in `nodesFrom`. */
import {
  API_VERSION,
  CLAIM_KIND,
  COMPOSITE_KIND,
  ENGINE_SCOPE,
  LOCAL_SCOPE,
  type EnvironmentSpec,
} from "../api/environment.ts";
import type { LabelSelector } from "../api/environment.ts";
import { ENVIRONMENT_LABEL, HOME_NODES_TERM, scopeLabel } from "../api/labels.ts";
import { environmentId, nodeName } from "../api/names.ts";
import { isReady, type EnvironmentStatus, type ItemStatus, type NodeStatus, type ScopeStatus } from "../api/status.ts";
import type { Toleration } from "../api/workload.ts";
import type { CompositeSpec } from "./admit.ts";
import { sortedBy, sortedSet, type KubeObject } from "./objects.ts";
import type { Plan } from "./plan.ts";
import { failed, READY, waiting, type Health } from "./report.ts";

export interface Lender {
  readonly id: string;
  readonly status: ItemStatus;
  /** Its nodes, if it lends them to us. */
  readonly nodes?: readonly Pick<NodeStatus, "nodeName" | "scopes" | "state">[];
}

type Environment = KubeObject<CompositeSpec & Pick<EnvironmentSpec, "shareWith" | "nodes">, EnvironmentStatus>;

/** Whether a label selector matches the labels. */
export function selects(selector: LabelSelector, labels: Map<string, string>): boolean {
  const { matchLabels = {}, matchExpressions = [] } = selector;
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

function resolveLender(plan: Plan, name: string, namespace: string): Lender {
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
    nodes: nodes.map((node) => ({
      nodeName: nodeName(node.name, id),
      scopes: node.scopes,
      state: states.get(node.name) ?? "Waiting",
    })),
  };
}

export function resolveLenders(plan: Plan, { nodesFrom = [] }: Pick<EnvironmentSpec, "nodesFrom">): Lender[] {
  const lenders = nodesFrom.map(({ name, namespace = plan.namespace }) => resolveLender(plan, name, namespace));
  return sortedBy([...new Map(lenders.map((lender) => [lender.id, lender])).values()], ({ id }) => id);
}

export interface Scope {
  readonly status: ScopeStatus;
  /** Tests that its nodes must pass, beside `status.nodeSelector`. */
  readonly nodeAffinity?: LabelSelector["matchExpressions"];
  /** Its nodes, but for those of lenders that are unavailable. */
  readonly members?: string[];
  /** Those of its own nodes whose hosts may yet turn out to have data from an earlier cluster. */
  readonly unsurveyed?: string[];
  /** Why its pods cannot run now. */
  readonly blocked?: Health;
  /** Pods must leave nodes that are no longer lent, without waiting for replacements. */
  readonly revoked?: boolean;
}

const atHome = (name: string): Scope => ({
  status: { name, location: "Home" },
  nodeAffinity: [...HOME_NODES_TERM.matchExpressions],
});

const runsAtHome = (name: string): string =>
  `No node declares the scope ${name}, so its workloads run at home. To fix: add it to a node's scopes, or give them the scope ${LOCAL_SCOPE}.`;

type NodeTest = NonNullable<Scope["nodeAffinity"]>[number];

const anyOf = (values: string[] = []): NodeTest => ({ key: ENVIRONMENT_LABEL, operator: "In", values });

/** Keeps a scope's pods off engine nodes, because a lender's node may have both scopes. */
function offEngineNodes(scope: Scope): Scope {
  const { location, environments } = scope.status;
  if (location === "Home") return scope;
  return { ...scope, nodeAffinity: [anyOf(environments), { key: scopeLabel(ENGINE_SCOPE), operator: "DoesNotExist" }] };
}

function onNodes(name: string, environments: string[]): Scope {
  const [only] = environments.length === 1 ? environments : [];
  const nodeSelector = { [scopeLabel(name)]: "true", ...(only && { [ENVIRONMENT_LABEL]: only }) };
  const toleration = { key: ENVIRONMENT_LABEL, operator: "Equal" } as const;
  const tolerations = environments.map((value): Toleration => ({ ...toleration, value, effect: "NoSchedule" }));
  return {
    status: { name, location: "Nodes", environments, nodeSelector, tolerations },
    nodeAffinity: only ? undefined : [anyOf(environments)],
  };
}

/** A scope that may belong to an unavailable lender. Its pods stay where they were, and never move to the laptop. */
function awaitingLender(plan: Plan, name: string, unavailable: readonly Lender[]): Scope {
  const before = plan.world.composite.status?.scopes?.find((scope) => scope.name === name);
  if (before?.location === "Home") return atHome(name);
  const refusing = unavailable.filter(({ status }) => status.state === "Refused").map(({ id }) => id);
  const candidates = plan.world.assumeReady ? unavailable.map(({ id }) => id) : (before?.environments ?? []);
  const environments = candidates.filter((id) => !refusing.includes(id));
  return {
    // No node of our own has the scope, so our own id selects none.
    ...onNodes(name, environments.length > 0 ? environments : [plan.id]),
    blocked: waiting(`the nodes of ${unavailable.map(({ id }) => id).join(", ")}`),
    revoked: refusing.length > 0,
  };
}

/** A host that cannot be joined is not waited for, unless it is known to have data. */
const isUnsurveyed = ({ state, reason, step = "Connect" }: NodeStatus): boolean =>
  reason === "DataLeftBehind" || (state === "Progressing" && ["Connect", "Inspect", "InstallDocker"].includes(step));

export interface Scopes {
  readonly get: (name: string) => Scope;
  /** Every scope that a node declares, or that has been asked for. */
  readonly statuses: () => ScopeStatus[];
}

export function resolveScopes(
  plan: Plan,
  ownNodes: readonly NodeStatus[],
  lenders: readonly Lender[],
  mayUseEngine: boolean,
): Scopes {
  const nodes = [{ id: plan.id, nodes: ownNodes }, ...lenders].flatMap(({ id, nodes = [] }) =>
    nodes.map((node) => ({ id, name: node.nodeName ?? "", scopes: node.scopes ?? [], ready: isReady(node) })),
  );
  const unavailable = lenders.filter((lender) => lender.nodes === undefined);

  function resolve(name: string): Scope {
    if (name === LOCAL_SCOPE) return atHome(name);
    const members = nodes.filter(({ scopes }) => scopes.includes(name));
    if (members.length === 0) return unavailable.length > 0 ? awaitingLender(plan, name, unavailable) : atHome(name);
    const blocked = members.some(({ ready }) => ready) ? undefined : waiting(`a node of scope ${name}`);
    const usable = members.filter(({ scopes }) => mayUseEngine || !scopes.includes(ENGINE_SCOPE));
    const known = sortedSet(usable.map((node) => node.name));
    // With one node, no pod can start anywhere else meanwhile.
    const own = members.length > 1 ? ownNodes.filter(({ scopes }) => scopes?.includes(name)) : [];
    const unsurveyed = own.filter(isUnsurveyed).map((node) => node.name);
    return { ...onNodes(name, sortedSet(members.map(({ id }) => id))), blocked, members: known, unsurveyed };
  }

  const resolved = new Map<string, Scope>();
  function get(name: string): Scope {
    const scope = resolved.get(name) ?? (mayUseEngine ? resolve(name) : offEngineNodes(resolve(name)));
    resolved.set(name, scope);
    return scope;
  }
  // The message is kept out of `Scope.status`, whose hash decides whether an unfinished Job starts again.
  const explained = (status: ScopeStatus): ScopeStatus =>
    status.location === "Home" && status.name !== LOCAL_SCOPE && nodes.length > 0
      ? { ...status, message: runsAtHome(status.name) }
      : status;
  const statuses = (): ScopeStatus[] =>
    sortedSet([...resolved.keys(), ...nodes.flatMap(({ scopes }) => scopes)]).map((name) =>
      explained(get(name).status),
    );
  return { get, statuses };
}
