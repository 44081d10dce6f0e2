/** Pure: which scopes a host of `--host` takes, and which architectures a scope's images need. */
import { ENGINE_SCOPE, LOCAL_SCOPE } from "../../api/environment.ts";
import { scopeLabel } from "../../api/labels.ts";
import { WORKLOAD_LABEL } from "../../api/names.ts";
import type { NodeStatus } from "../../api/status.ts";
import { sortedSet } from "../../compose/objects.ts";
import { isHome, type Node, type VolumeClaim } from "../../kube/resources.ts";
import { isLocalPath, selectedNode } from "../../kube/volumes.ts";
import { DATA_SCOPE } from "../import/compose.ts";
import type { Spec, Workload } from "../import/draft.ts";

const DEFAULT_SCOPE = "workloads";

export const scopeOf = ({ scope = DEFAULT_SCOPE }: Workload): string => scope;

/** The scopes that have stored data on one of the `home` nodes which could not follow them to a host. */
export function scopesWithDataAtHome(
  { workloads = [], placement = [] }: Spec,
  claims: readonly VolumeClaim[],
  home: readonly string[],
): string[] {
  const scopesUsing = (claim: VolumeClaim): string[] => {
    const { metadata } = claim;
    const users = workloads.filter(
      ({ name, volumes = [] }) =>
        metadata.labels?.[WORKLOAD_LABEL] === name ||
        volumes.some(({ persistentVolumeClaim }) => persistentVolumeClaim?.claimName === metadata.name),
    );
    const isOthers = users.length === 0 && metadata.labels?.[WORKLOAD_LABEL] === undefined;
    return isOthers ? placement.map(({ scope }) => scope) : isLocalPath(claim) ? [] : users.map(scopeOf);
  };
  const atHome = claims.filter((claim) => home.includes(selectedNode(claim) ?? ""));
  return sortedSet(atHome.flatMap(scopesUsing)).filter((scope) => scope !== LOCAL_SCOPE);
}

/** Every scope that the project has or is likely to gain. The engine is not among them. */
export const allScopes = ({ workloads = [], placement = [] }: Spec): string[] =>
  sortedSet([DEFAULT_SCOPE, DATA_SCOPE, ...workloads.map(scopeOf), ...placement.map(({ scope }) => scope)]).filter(
    (scope) => scope !== LOCAL_SCOPE && scope !== ENGINE_SCOPE,
  );

/** A Compose project's stored services run with the others, if no node is for data and none of it is at home. */
export function withDataOnAnyHost(spec: Spec, own: readonly NodeStatus[], staying: readonly string[]): Spec {
  const isDeclared = (scope: string): boolean => own.some(({ scopes }) => scopes?.includes(scope));
  if (isDeclared(DATA_SCOPE) || !isDeclared(DEFAULT_SCOPE) || staying.includes(DATA_SCOPE)) return spec;
  const workloads = spec.workloads?.map((each) => (each.scope === DATA_SCOPE ? { ...each, scope: undefined } : each));
  return { ...spec, workloads };
}

/** `all` are the cluster's nodes, which are none to a user who may not list them. */
export function architecturesOf(scope: string, spec: Spec, own: readonly NodeStatus[], all: readonly Node[]): string[] {
  const of = (nodes: readonly Node[]): string[] => nodes.flatMap(({ status }) => status?.nodeInfo?.architecture ?? []);
  const borrowed = spec.nodesFrom?.length ? all.filter(({ metadata }) => metadata.labels?.[scopeLabel(scope)]) : [];
  const joined = [
    ...own.flatMap(({ scopes, architecture }) => (scopes?.includes(scope) ? (architecture ?? []) : [])),
    ...of(borrowed),
  ];
  const found = joined.length > 0 ? joined : of(all.filter(isHome));
  return found.length > 0 ? sortedSet(found) : ["amd64"];
}
