/** Pure: the labels, taints and cordon that we put on a Node. */
import * as z from "zod";
import { readJson } from "../../../api/json.ts";
import { JOINED_LABEL, UNPROVEN_TAINT } from "../../../api/labels.ts";
import type { NodeJoinParameters } from "../../../api/node-join.ts";
import { qualifiedName } from "../../../compose/kubernetes/formats.ts";
import type { Node, NodeTaint } from "../../../kube/resources.ts";

/** Lists what we put on a Node, so that we take back that and nothing else. */
const APPLIED_ANNOTATION = "nodejoin.crossplane.io/applied";

const appliedSchema = z
  .object({ labels: z.array(z.string()), taints: z.array(z.string()), cordoned: z.boolean() })
  .partial();
type Applied = z.infer<typeof appliedSchema>;

export type DesiredNode = Pick<NodeJoinParameters, "labels" | "taints" | "drain"> & { readonly unproven: boolean };

const idOf = (taint: NodeTaint): string => `${taint.key}:${taint.effect}`;
const textOf = (taints: readonly NodeTaint[]): string =>
  JSON.stringify(taints.map((taint) => `${idOf(taint)}=${taint.value ?? ""}`).sort());

export const isUnproven = (node: Node): boolean => !!node.spec?.taints?.some(({ key }) => key === UNPROVEN_TAINT);

const KUBERNETES_KEY = /(^|\.)(kubernetes|k8s)\.io\//;

/**
 * The labels that a kubelet registers with. If its Node was deleted and came back without them, it would reject every
 * running pod that selects one. It refuses to start with a key that is invalid or, with few exceptions, Kubernetes' own.
 */
export const ownLabels = (labels: DesiredNode["labels"] = {}): Record<string, string> =>
  Object.fromEntries(Object.entries(labels).filter(([key]) => !KUBERNETES_KEY.test(key) && !qualifiedName(key)));

/** The merge patch that makes a Node as desired, and what differed; or undefined if nothing does. */
export function nodePatch(node: Node, desired: DesiredNode): { what: string; patch: object } | undefined {
  const before = readJson(appliedSchema, node.metadata.annotations?.[APPLIED_ANNOTATION]) ?? {};
  const labels = { ...desired.labels, [JOINED_LABEL]: "true" };
  const askedTaints = (desired.taints ?? []).filter(({ key }) => key !== UNPROVEN_TAINT);
  const ownTaints = [...new Map(askedTaints.map((taint) => [idOf(taint), taint])).values()];
  const applied: Applied = {
    labels: Object.keys(labels).sort(),
    taints: ownTaints.map(idOf).sort(),
    cordoned: desired.drain || undefined,
  };

  const labelChanges = [
    ...(before.labels ?? []).filter((key) => !Object.hasOwn(labels, key)).map((key) => [key, null] as const),
    ...Object.entries(labels).filter(([key, value]) => node.metadata.labels?.[key] !== value),
  ];
  const ours = new Set([...(before.taints ?? []), ...(applied.taints ?? [])]);
  const taints: NodeTaint[] = [
    ...(node.spec?.taints ?? []).filter((taint) => !ours.has(idOf(taint)) && taint.key !== UNPROVEN_TAINT),
    ...ownTaints,
    ...(desired.unproven ? [{ key: UNPROVEN_TAINT, effect: "NoSchedule" as const }] : []),
  ];
  // A cordon by hand is left alone.
  const cordoned = desired.drain || (!before.cordoned && !!node.spec?.unschedulable);
  const annotation = JSON.stringify(applied);

  const differences = [
    labelChanges.length > 0 && `labels (${labelChanges.map(([key]) => key).join(", ")})`,
    textOf(taints) !== textOf(node.spec?.taints ?? []) && "taints",
    cordoned !== !!node.spec?.unschedulable && "cordon",
    annotation !== node.metadata.annotations?.[APPLIED_ANNOTATION] && "annotations",
  ].filter(Boolean);
  if (differences.length === 0) return undefined;
  return {
    what: `the Node's ${differences.join(", ")} differed`,
    patch: {
      metadata: {
        // The patch is conditional, because taints are one list, which others write too.
        resourceVersion: node.metadata.resourceVersion,
        labels: Object.fromEntries<string | null>(labelChanges),
        annotations: { [APPLIED_ANNOTATION]: annotation },
      },
      spec: { taints, unschedulable: cordoned || null },
    },
  };
}
