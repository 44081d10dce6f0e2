// What the engine's field manager keeps in a Deployment's pod template.
import type { IWeightedPodAffinityTerm } from "kubernetes-models/v1";
import { isDeepStrictEqual } from "node:util";
import { ENGINE_PLACEMENT_ANNOTATION } from "../../api/engine-placement.ts";
import { scopeLabel } from "../../api/labels.ts";
import type { Draft } from "../../kube/client.ts";
import type { Deployment, PodScheduling, Toleration } from "../../kube/resources.ts";
import { hasLabels } from "./members.ts";
import { engineLabels, type EngineNode } from "./nodes.ts";

export const FIELD_MANAGER = "provider-nodejoin-engine";

/** A new value starts a rolling update, which moves pods without a moment in which none serves. */
const MOVED_AT = "nodejoin.crossplane.io/engine-moved-at";

const PREFERENCES = "preferredDuringSchedulingIgnoredDuringExecution";
const PREFERRED = ["affinity", "nodeAffinity", PREFERENCES];
const PREFERRED_TOGETHER = ["affinity", "podAffinity", PREFERENCES];
const PREFERRED_APART = ["affinity", "podAntiAffinity", PREFERENCES];

interface SpreadConstraint {
  whenUnsatisfiable: string;
  labelSelector?: object;
}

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
    affinity: { nodeAffinity: { preferredDuringSchedulingIgnoredDuringExecution: preferred } },
  };
}

const isOthers = (deployment: Deployment, path: string[]): boolean =>
  at(deployment.spec?.template?.spec, path) !== undefined &&
  !isDeepStrictEqual(ownersOf(deployment, ["spec", ...path]), [FIELD_MANAGER]);

/**
 * The scheduler scales each kind of preference to the same range, so even the faintest wish to spread pods, such as
 * Kyverno's, cancels our node affinity while an older pod is on the engine node. This draws new pods to those same
 * older pods, on engine nodes only. Undefined if there is no such wish, or the list has another owner.
 */
function attractionFor(deployment: Deployment): object[] | undefined {
  const pod = deployment.spec?.template?.spec;
  const repelling = (at(pod, PREFERRED_APART) ?? []) as { podAffinityTerm: object }[];
  const spreading = (at(pod, ["topologySpreadConstraints"]) ?? []) as SpreadConstraint[];
  const terms = [
    ...repelling.map(({ podAffinityTerm }) => podAffinityTerm),
    ...spreading
      .filter(({ whenUnsatisfiable }) => whenUnsatisfiable === "ScheduleAnyway")
      .flatMap(({ labelSelector }) => (labelSelector ? { labelSelector } : [])),
  ];
  if (terms.length === 0 || isOthers(deployment, PREFERRED_TOGETHER)) return undefined;
  return terms.flatMap((term) => {
    const entry = { weight: 100, podAffinityTerm: { ...term, topologyKey: scopeLabel("engine") } };
    // Twice, because a term that repels counts for the new pod and again for the old.
    return [entry, entry];
  });
}

function schedulingOf(deployment: Deployment, common: PodScheduling): PodScheduling {
  const attraction = attractionFor(deployment);
  if (!attraction) return common;
  const affinity = { ...common.affinity, podAffinity: { [PREFERENCES]: attraction as IWeightedPodAffinityTerm[] } };
  return { ...common, affinity };
}

export function hasScheduling(deployment: Deployment, common: PodScheduling): boolean {
  const wanted = schedulingOf(deployment, common);
  const ours = isOthers(deployment, PREFERRED_TOGETHER) ? [] : [PREFERRED_TOGETHER];
  return [["tolerations"], PREFERRED, ...ours].every((path) =>
    isDeepStrictEqual(at(deployment.spec?.template?.spec, path), at(wanted, path)),
  );
}

/**
 * Why a Deployment must be left alone, if it must. Both of our lists are atomic, so they cannot be shared: adding an
 * entry would take the list from its owner, who would take it back.
 */
export function obstacleIn(deployment: Deployment, nodes: readonly EngineNode[]): string | undefined {
  const pod = deployment.spec?.template?.spec;
  for (const path of [["tolerations"], PREFERRED]) {
    const owners = ownersOf(deployment, ["spec", ...path]);
    const other = owners.find((manager) => manager !== FIELD_MANAGER);
    if (other) return `${other} sets its ${path[0]}`;
    if (owners.length === 0 && at(pod, path)) return `it has its own ${path[0]}`;
  }
  if (pod?.nodeName || pod?.affinity?.nodeAffinity?.requiredDuringSchedulingIgnoredDuringExecution) {
    return "it is pinned to nodes";
  }
  if (nodes.length > 0 && !nodes.some(({ labels }) => hasLabels(labels, pod?.nodeSelector))) {
    return "its nodeSelector rules out the engine node";
  }
  return deployment.spec?.paused ? "it is paused" : undefined;
}

/** Applying this takes back all that our manager ever set. The UID keeps an apply from creating a Deployment. */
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
