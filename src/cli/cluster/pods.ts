/** What the pods that commands make have in common, and how commands find and diagnose pods. */
import { ENGINE_NODES_TERM, HOME_NODES_TERM, STAYS_HOME_LABEL } from "../../api/labels.ts";
import type { Kube } from "../../kube/client.ts";
import { conditionOf, isReady, type Pod, PODS } from "../../kube/resources.ts";
import { containerProblems } from "../../kube/workloads.ts";
import { PART_OF } from "./kinds.ts";

export const SYSTEM_NAMESPACE = "kube-system";
export const APP_LABEL = "app.kubernetes.io/name";

export const CONFINED = {
  allowPrivilegeEscalation: false,
  readOnlyRootFilesystem: true,
  capabilities: { drop: ["ALL"] },
  seccompProfile: { type: "RuntimeDefault" },
};

export const CONTROL_PLANE_TAINT = "node-role.kubernetes.io/control-plane";

export const podLabels = (app: string): Record<string, string> => ({ ...PART_OF, [APP_LABEL]: app });

/** The template of a pod that stays on home nodes, or on the one named. */
export function homePod(app: string, spec: Record<string, unknown>, node?: string): { metadata: object; spec: object } {
  const onNode = node === undefined ? {} : { matchFields: [{ key: "metadata.name", operator: "In", values: [node] }] };
  return {
    metadata: { labels: { ...podLabels(app), [STAYS_HOME_LABEL]: "true" } },
    spec: {
      affinity: {
        nodeAffinity: {
          requiredDuringSchedulingIgnoredDuringExecution: { nodeSelectorTerms: [{ ...HOME_NODES_TERM, ...onNode }] },
        },
      },
      // The control plane may be the only home node.
      tolerations: [{ key: CONTROL_PLANE_TAINT, operator: "Exists", effect: "NoSchedule" }],
      ...spec,
    },
  };
}

/** The template of a pod that follows the engine. No other joined node may have it, or what it is sent. */
export function enginePod(app: string, spec: Record<string, unknown>): { metadata: object; spec: object } {
  const required = { nodeSelectorTerms: [HOME_NODES_TERM, ENGINE_NODES_TERM] };
  return {
    metadata: { labels: podLabels(app) },
    spec: { affinity: { nodeAffinity: { requiredDuringSchedulingIgnoredDuringExecution: required } }, ...spec },
  };
}

/** The pods that have all these labels. No labels select no pod, as with a Service. */
export async function podsWith(kube: Kube, namespace?: string, labels: Record<string, string> = {}): Promise<Pod[]> {
  const terms = Object.entries(labels).map((pair) => pair.join("="));
  return terms.length > 0 ? kube.list(PODS, { namespace, labelSelector: terms.join() }) : [];
}

export const isServing = (pod: Pod): boolean => isReady(pod) && !pod.metadata.deletionTimestamp;

/** Why a pod does not run, in one line. Undefined if it is only starting. */
export function podTrouble(pod: Pod): string | undefined {
  const scheduled = conditionOf(pod, "PodScheduled");
  if (scheduled?.status === "False") return scheduled.message;
  const problem = containerProblems(pod).find(({ container }) => container.state?.waiting);
  if (!problem) return undefined;
  const { reason, message = "" } = problem.container.state?.waiting ?? {};
  return `${reason} ${problem.exit?.message?.trim().slice(-400) ?? message}`.replace(/\s+/g, " ").trim();
}
