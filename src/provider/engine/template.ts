// What the engine's field manager keeps in a Deployment's pod template.
import { isDeepStrictEqual } from "node:util";
import type { IWeightedPodAffinityTerm } from "kubernetes-models/v1";
import { ENGINE_PLACEMENT_ANNOTATION } from "../../api/engine-placement.ts";
import { ENGINE_NODES_TERM, scopeLabel } from "../../api/labels.ts";
import type { Draft } from "../../kube/client.ts";
import { hasLabels, type Deployment, type PodScheduling, type Toleration } from "../../kube/resources.ts";
import { engineLabels, type EngineNode } from "./nodes.ts";

export const FIELD_MANAGER = "provider-nodejoin-engine";

/** Changing this annotation starts a rolling update, which moves the pods with no downtime. */
const MOVED_AT = "nodejoin.crossplane.io/engine-moved-at";

const PREFERENCES = "preferredDuringSchedulingIgnoredDuringExecution";
const PREFERRED = ["affinity", "nodeAffinity", PREFERENCES];
const PREFERRED_TOGETHER = ["affinity", "podAffinity", PREFERENCES];

const at = (tree: unknown, path: string[]): unknown =>
  path.reduce((node, key) => (node as Record<string, unknown> | undefined)?.[key], tree);

/** The field managers of a field of the pod template. */
function ownersOf({ metadata }: Deployment, path: string[]): string[] {
  const field = ["spec", "template", ...path].map((key) => `f:${key}`);
  return (metadata.managedFields ?? [])
    .filter(({ fieldsV1 }) => at(fieldsV1, field))
    .map(({ manager = "" }) => manager);
}

const annotation = (deployment: Deployment, key: string): string | undefined =>
  deployment.spec?.template?.metadata?.annotations?.[key];

/** The name of the EnginePlacement whose fields our manager holds in the Deployment. */
export const placedBy = (deployment: Deployment): string | undefined =>
  ownersOf(deployment, ["metadata", "annotations", ENGINE_PLACEMENT_ANNOTATION]).includes(FIELD_MANAGER)
    ? annotation(deployment, ENGINE_PLACEMENT_ANNOTATION)
    : undefined;

export const movedAt = (deployment: Deployment): number => Date.parse(annotation(deployment, MOVED_AT) ?? "") || 0;

/** The affinity is only preferred, so that a pod whose node has died can start at home with no change to anything. */
export function schedulingFor(environment: string, nodes: readonly EngineNode[]): PodScheduling {
  const unique = new Set(nodes.flatMap(({ tolerations }) => tolerations.map((item) => JSON.stringify(item))));
  const matchExpressions = Object.entries(engineLabels(environment)).map(([key, value]) => ({
    key,
    operator: "In" as const,
    values: [value],
  }));
  const preferred = [{ weight: 100, preference: { matchExpressions } }];
  return {
    tolerations: [...unique].sort().map((item) => JSON.parse(item) as Toleration),
    affinity: { nodeAffinity: { [PREFERENCES]: preferred } },
  };
}

const isOwnedByOthers = (deployment: Deployment, path: string[]): boolean =>
  at(deployment.spec?.template?.spec, path) !== undefined &&
  !isDeepStrictEqual(ownersOf(deployment, ["spec", ...path]), [FIELD_MANAGER]);

/**
 * A pod affinity that offsets a Deployment's preference to spread its pods, on engine nodes only. The scheduler scales
 * each kind of preference to the same range, so even a faint one, such as Kyverno's, would cancel our node affinity
 * while an older pod is on the engine node. Undefined if there is no such preference, or another manager owns the list.
 */
function offsettingAffinity(deployment: Deployment): IWeightedPodAffinityTerm[] | undefined {
  const pod = deployment.spec?.template?.spec;
  const repelling = pod?.affinity?.podAntiAffinity?.[PREFERENCES] ?? [];
  const spreading = pod?.topologySpreadConstraints ?? [];
  const terms = [
    ...repelling.map(({ podAffinityTerm }) => podAffinityTerm),
    ...spreading
      .filter(({ whenUnsatisfiable }) => whenUnsatisfiable === "ScheduleAnyway")
      .flatMap(({ labelSelector }) => (labelSelector ? { labelSelector } : [])),
  ];
  if (terms.length === 0 || isOwnedByOthers(deployment, PREFERRED_TOGETHER)) return undefined;
  return terms.flatMap((term) => {
    const entry = { weight: 100, podAffinityTerm: { ...term, topologyKey: scopeLabel("engine") } };
    // Twice, because the scheduler counts an anti-affinity term once for the new pod and once for the old.
    return [entry, entry];
  });
}

function schedulingOf(deployment: Deployment, common: PodScheduling): PodScheduling {
  const offset = offsettingAffinity(deployment);
  return offset ? { ...common, affinity: { ...common.affinity, podAffinity: { [PREFERENCES]: offset } } } : common;
}

export function hasScheduling(deployment: Deployment, common: PodScheduling): boolean {
  const wanted = schedulingOf(deployment, common);
  const ours = isOwnedByOthers(deployment, PREFERRED_TOGETHER) ? [] : [PREFERRED_TOGETHER];
  return [["tolerations"], PREFERRED, ...ours].every((path) =>
    isDeepStrictEqual(at(deployment.spec?.template?.spec, path), at(wanted, path)),
  );
}

/**
 * Why a Deployment must be skipped, if it must. Tolerations and preferred node affinity are atomic lists: adding an
 * entry would take the whole list from its field manager, who would then take it back.
 */
export function obstacleIn(deployment: Deployment, nodes: readonly EngineNode[]): string | undefined {
  const pod = deployment.spec?.template?.spec;
  for (const path of [["tolerations"], PREFERRED]) {
    const owners = ownersOf(deployment, ["spec", ...path]);
    const other = owners.find((manager) => manager !== FIELD_MANAGER);
    if (other) return `${other} sets its ${path[0]}`;
    if (owners.length === 0 && at(pod, path)) return `it has its own ${path[0]}`;
  }
  const required = pod?.affinity?.nodeAffinity?.requiredDuringSchedulingIgnoredDuringExecution?.nodeSelectorTerms;
  const allowsEngine = required?.some((term) => isDeepStrictEqual(term, ENGINE_NODES_TERM)) ?? true;
  if (pod?.nodeName || !allowsEngine) return "it is pinned to nodes";
  if (nodes.length > 0 && !nodes.some(({ labels }) => hasLabels(labels, pod?.nodeSelector))) {
    return "its nodeSelector rules out the engine node";
  }
  return deployment.spec?.paused ? "it is paused" : undefined;
}

/** Applying this removes every field that our manager set. The UID keeps the apply from creating a Deployment. */
export const withdrawn = ({ metadata: { name, namespace, uid } }: Deployment): Draft<Deployment> => ({
  metadata: { name, namespace, uid },
});

export function placed(deployment: Deployment, placement: string, common: PodScheduling, now: Date): Draft<Deployment> {
  const spec = schedulingOf(deployment, common);
  const annotations = { [ENGINE_PLACEMENT_ANNOTATION]: placement, [MOVED_AT]: now.toISOString() };
  // Server-side apply takes only the fields that we own, so this is not a whole spec.
  const partial: object = { spec: { template: { metadata: { annotations }, spec } } };
  return { ...withdrawn(deployment), ...partial };
}
