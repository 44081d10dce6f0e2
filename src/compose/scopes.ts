import { LOCAL_SCOPE } from "../api/environment.ts";
import { ENVIRONMENT_LABEL, HOME_NODES_TERM, scopeLabel } from "../api/labels.ts";
import { isReady, type NodeStatus, type ScopeStatus } from "../api/status.ts";
import type { Toleration } from "../api/workload.ts";
import { waiting, type Standing } from "./item.ts";
import type { Lender } from "./lenders.ts";
import { sortedSet } from "./objects.ts";
import type { Plan } from "./plan.ts";

export interface Scope {
  readonly status: ScopeStatus;
  readonly affinity?: object;
  /** Why its pods cannot run now. */
  readonly blocked?: Standing;
  /** Pods must leave nodes that are no longer lent, without waiting for replacements. */
  readonly revoked?: boolean;
}

const required = (term: object): object => ({
  nodeAffinity: { requiredDuringSchedulingIgnoredDuringExecution: { nodeSelectorTerms: [term] } },
});

const atHome = (name: string): Scope => ({ status: { name, location: "Home" }, affinity: required(HOME_NODES_TERM) });

const fellHome = (name: string): string =>
  `No node declares the scope ${name}, so its workloads run at home. To fix: add it to a node's scopes, or give them the scope ${LOCAL_SCOPE}.`;

function onNodes(name: string, environments: string[]): Scope {
  const [only] = environments.length === 1 ? environments : [];
  const nodeSelector = { [scopeLabel(name)]: "true", ...(only && { [ENVIRONMENT_LABEL]: only }) };
  const tolerations = environments.map((value): Toleration => ({
    key: ENVIRONMENT_LABEL,
    operator: "Equal",
    value,
    effect: "NoSchedule",
  }));
  const anyOfThem = { matchExpressions: [{ key: ENVIRONMENT_LABEL, operator: "In", values: environments }] };
  return {
    status: { name, location: "Nodes", environments, nodeSelector, tolerations },
    affinity: only ? undefined : required(anyOfThem),
  };
}

/** A scope that an unavailable lender may have. It stays where it was, and never spills onto the laptop. */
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

export interface Scopes {
  readonly get: (name: string) => Scope;
  /** Every scope that a node declares, or that has been asked for. */
  readonly statuses: () => ScopeStatus[];
}

export function resolveScopes(plan: Plan, ownNodes: readonly NodeStatus[], lenders: readonly Lender[]): Scopes {
  const nodes = [{ id: plan.id, nodes: ownNodes }, ...lenders].flatMap(({ id, nodes = [] }) =>
    nodes.map((node) => ({ id, scopes: node.scopes ?? [], ready: isReady(node) })),
  );
  const unavailable = lenders.filter((lender) => lender.nodes === undefined);

  function resolve(name: string): Scope {
    if (name === LOCAL_SCOPE) return atHome(name);
    const members = nodes.filter(({ scopes }) => scopes.includes(name));
    if (members.length === 0) return unavailable.length > 0 ? awaitingLender(plan, name, unavailable) : atHome(name);
    const blocked = members.some(({ ready }) => ready) ? undefined : waiting(`a node of scope ${name}`);
    return { ...onNodes(name, sortedSet(members.map(({ id }) => id))), blocked };
  }

  const resolved = new Map<string, Scope>();
  function get(name: string): Scope {
    const scope = resolved.get(name) ?? resolve(name);
    resolved.set(name, scope);
    return scope;
  }
  // Kept out of `Scope.status`, whose hash decides whether an unfinished Job starts again.
  const explained = (status: ScopeStatus): ScopeStatus =>
    status.location === "Home" && status.name !== LOCAL_SCOPE && nodes.length > 0
      ? { ...status, message: fellHome(status.name) }
      : status;
  const statuses = (): ScopeStatus[] =>
    sortedSet([...resolved.keys(), ...nodes.flatMap(({ scopes }) => scopes)]).map((name) =>
      explained(get(name).status),
    );
  return { get, statuses };
}
