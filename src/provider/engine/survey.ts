// Reads the cluster. It asks the API server and not a cache, because each pass must see what it has just written.
import type * as Admission from "kubernetes-models/admissionregistration.k8s.io/v1";
import { durationMs } from "../../api/duration.ts";
import { HOME_AFTER_ANNOTATION, RETURN_AFTER_ANNOTATION } from "../../api/engine-placement.ts";
import type { EnginePlacementObservation, EnginePlacementParameters } from "../../api/engine-placement.ts";
import type { Kube, Resource } from "../../kube/client.ts";
import { OWN_KINDS } from "../../kube/own-kinds.ts";
import { DEPLOYMENTS, hasLabels, isHome, NODES, PODS, resource, SERVICES } from "../../kube/resources.ts";
import type { Deployment, Node, Pod, Stored } from "../../kube/resources.ts";
import { keyText } from "../../kube/store.ts";
import type { Managed } from "../managed/controller.ts";
import { NODE_JOINS } from "../node-join/types.ts";
import { claimOf, CLAIMS } from "../resources.ts";
import { isEngine } from "./members.ts";
import { engineLabels, engineNode, type EngineNode, type NodeTimers } from "./nodes.ts";
import { placedBy } from "./template.ts";

export interface Timing {
  /** How long an engine node may be NotReady before its pods are restarted at home. */
  readonly homeAfterMs: number;
  /** How long it must then be usable before they move back. */
  readonly returnAfterMs: number;
}

/** An admission webhook that fails closed, identified by the pods that serve it. */
export interface BlockingWebhook {
  readonly namespace: string;
  readonly selector: Record<string, string>;
  /** Whether it blocks creating pods. Otherwise it only blocks deleting them, or changing a Deployment. */
  readonly blocksPods: boolean;
}

/** Everything in the cluster that the plan for one EnginePlacement depends on. */
export interface Survey {
  readonly name: string;
  readonly environment: string;
  readonly deleting: boolean;
  /** The older Claim that has the engine, if there is one. */
  readonly rival?: string;
  readonly timing: Timing;
  readonly nodes: readonly EngineNode[];
  readonly homeNodes: readonly Node[];
  /** The engine's Deployments, and any other that still carries this placement. */
  readonly deployments: readonly Deployment[];
  /** Every pod in the namespaces of those Deployments and of the webhooks. */
  readonly pods: readonly Pod[];
  /** Looked up only while an engine node is down. */
  readonly webhooks: readonly BlockingWebhook[];
}

export type Placement = Managed<EnginePlacementParameters, EnginePlacementObservation>;

export const PLACEMENTS: Resource<Placement> = OWN_KINDS.placements;

export async function survey(kube: Kube, placement: Placement, timers: NodeTimers, defaults: Timing): Promise<Survey> {
  const { name, annotations, deletionTimestamp } = placement.metadata;
  const { environment } = placement.spec.forProvider;
  const [allNodes, allDeployments, rival] = await Promise.all([
    kube.list(NODES),
    kube.list(DEPLOYMENTS),
    rivalOf(kube, placement),
  ]);
  const nodes = await Promise.all(
    allNodes
      .filter(({ metadata }) => hasLabels(metadata.labels, engineLabels(environment)))
      .map(async (node) => engineNode(node, await kube.get(NODE_JOINS, node.metadata), timers.of(node))),
  );
  const deployments = allDeployments.filter(
    (deployment) => !deployment.metadata.deletionTimestamp && (isEngine(deployment) || placedBy(deployment) === name),
  );
  const webhooks = nodes.every(({ ready }) => ready) ? [] : await findBlockingWebhooks(kube);
  const namespaces = new Set([...deployments.map(({ metadata }) => metadata), ...webhooks].map((key) => key.namespace));
  const pods = await Promise.all([...namespaces].map((namespace) => kube.list(PODS, { namespace })));
  return {
    name,
    environment,
    deleting: Boolean(deletionTimestamp),
    rival,
    timing: {
      homeAfterMs: durationMs(annotations?.[HOME_AFTER_ANNOTATION]) ?? defaults.homeAfterMs,
      returnAfterMs: durationMs(annotations?.[RETURN_AFTER_ANNOTATION]) ?? defaults.returnAfterMs,
    },
    nodes,
    homeNodes: allNodes.filter(isHome),
    deployments,
    pods: pods.flat(),
    webhooks,
  };
}

/** Who else has the engine. The oldest Claim that asks wins, and a placement with no Claim counts by its own age. */
async function rivalOf(kube: Kube, placement: Placement): Promise<string | undefined> {
  const others = (await kube.list(PLACEMENTS)).filter(
    ({ metadata }) => !metadata.deletionTimestamp && metadata.name !== placement.metadata.name,
  );
  if (others.length === 0) return undefined;
  const contenders = await Promise.all(
    [placement, ...others].map(async (contender) => {
      const key = claimOf(contender);
      const asker = (key && (await kube.get(CLAIMS, key))) ?? contender;
      const rank = [asker.metadata.creationTimestamp, contender.metadata.creationTimestamp, contender.metadata.name];
      return { contender, asker, rank: rank.join(" ") };
    }),
  );
  const { contender, asker } = contenders.reduce((oldest, next) => (next.rank < oldest.rank ? next : oldest));
  return contender === placement ? undefined : `the ${asker.kind} ${keyText(asker.metadata)}`;
}

type WebhookConfiguration = Stored<Admission.IValidatingWebhookConfiguration>;

export const WEBHOOK_CONFIGURATIONS = ["Validating", "Mutating"].map((type) => {
  const kind = `${type}WebhookConfiguration`;
  return resource<WebhookConfiguration>("admissionregistration.k8s.io/v1", kind, `${kind.toLowerCase()}s`);
});

const covers = ({ rules = [] }: Admission.IValidatingWebhook, operation: string, plural: string): boolean =>
  rules.some(
    ({ operations = [], resources = [] }) =>
      operations.some((name) => [operation, "*"].includes(name)) &&
      resources.some((name) => [plural, "*", "*/*"].includes(name)),
  );

/** The webhooks that would keep the engine from coming home, were they down. */
async function findBlockingWebhooks(kube: Kube): Promise<BlockingWebhook[]> {
  const configurations = await Promise.all(WEBHOOK_CONFIGURATIONS.map((kind) => kube.list(kind)));
  const webhooks = configurations.flat().flatMap(({ webhooks = [] }) => webhooks);
  const blocking = webhooks.map(async (webhook): Promise<BlockingWebhook[]> => {
    const { service } = webhook.clientConfig;
    const blocksPods = covers(webhook, "CREATE", "pods");
    const inTheWay = blocksPods || covers(webhook, "DELETE", "pods") || covers(webhook, "UPDATE", "deployments");
    if (!service || webhook.failurePolicy === "Ignore" || !inTheWay) return [];
    const selector = (await kube.get(SERVICES, service))?.spec?.selector;
    return selector ? [{ namespace: service.namespace, selector, blocksPods }] : [];
  });
  return (await Promise.all(blocking)).flat();
}
