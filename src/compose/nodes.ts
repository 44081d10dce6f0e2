import type { EnginePlacementObservation } from "../api/engine-placement.ts";
import { ENGINE_SCOPE, SSH_DEFAULTS, type EnvironmentSpec, type NodeSpec } from "../api/environment.ts";
import { ENVIRONMENT_LABEL, scopeLabel } from "../api/labels.ts";
import { HEALTHY_CONDITION, PROVIDER_API_VERSION, PROVIDER_GROUP, ROLLED_BACK } from "../api/managed.ts";
import { nodeName } from "../api/names.ts";
import type { JoinStep, NodeJoinObservation, NodeJoinParameters } from "../api/node-join.ts";
import type { Policy } from "../api/policy.ts";
import { isReady, type EngineStatus, type NodeStatus } from "../api/status.ts";
import { HOLDS_VOLUMES_ANNOTATION } from "../api/volume-move.ts";
import { specOf, writerOf } from "./managed.ts";
import { conditionIf, groupOf, keyFor, sortedBy, sortedSet, type KubeObject, type ObjectType } from "./objects.ts";
import type { Plan } from "./plan.ts";
import { progressing, READY, waiting, type Health } from "./report.ts";
import type { StoredVolume } from "./volumes/stored.ts";

export const NODE_JOIN = { apiVersion: PROVIDER_API_VERSION, kind: "NodeJoin" };
const ENGINE_PLACEMENT = { apiVersion: PROVIDER_API_VERSION, kind: "EnginePlacement" };

export const isNodeJoin = (type: ObjectType): boolean =>
  type.kind === NODE_JOIN.kind && groupOf(type) === PROVIDER_GROUP;

export type Managed<Observation> = KubeObject<unknown, { atProvider?: Observation }>;

/** The health of one of the provider's resources. Its reason and message reach the Claim unchanged. */
export function managedHealth(resource: KubeObject | undefined, underWay: string): Health {
  const fault = conditionIf(resource, HEALTHY_CONDITION, "False");
  const ready = conditionIf(resource, "Ready", "True");
  if (!fault) return ready ? READY : progressing(underWay);
  return {
    state: ready && fault.reason === ROLLED_BACK ? "Ready" : "Failed",
    reason: fault.reason,
    message: fault.message,
  };
}

/** The name of the Secret from which a NodeJoin takes its host. */
export const hostSecretOf = (join: KubeObject): string | undefined =>
  (specOf(join).forProvider as NodeJoinParameters | undefined)?.hostFrom?.secretKeyRef.name;

/** Whether a node runs on the machine that its NodeJoin should name, and so has left any earlier one. */
export function hasArrived(wanted: KubeObject, live: KubeObject): boolean {
  const { nextHost } = (live as Managed<NodeJoinObservation>).status?.atProvider ?? {};
  return hostSecretOf(wanted) === hostSecretOf(live) && managedHealth(live, "") === READY && !nextHost;
}

function loginOf(node: NodeSpec, spec: EnvironmentSpec, namespace: string): NodeJoinParameters["ssh"] {
  const { user, port, secretName = "", hostKeys, jump } = { ...SSH_DEFAULTS, ...spec.ssh, ...node.ssh };
  return {
    user,
    port,
    secretRef: { namespace, name: secretName },
    hostKeys,
    jump: jump && {
      host: jump.host,
      user: jump.user ?? user,
      port: jump.port,
      secretRef: { namespace, name: jump.secretName ?? secretName },
      hostKeys: jump.hostKeys,
    },
  };
}

/** The Secrets that log in to the environment's hosts. */
export const sshSecretNames = ({ ssh, nodes = [] }: EnvironmentSpec): Set<string> =>
  new Set(
    [ssh, ...nodes.map((node) => node.ssh)]
      .flatMap((login) => [login?.secretName, login?.jump?.secretName])
      .filter((name) => name !== undefined),
  );

function parametersOf(node: NodeSpec, spec: EnvironmentSpec, { id, namespace }: Plan): NodeJoinParameters {
  const { name, ssh, scopes, dedicated, hostFrom, cpu, memory, labels, taints = [], ...settings } = node;
  const scopeLabels = Object.fromEntries(sortedSet(scopes).map((scope) => [scopeLabel(scope), "true"]));
  return {
    ...settings,
    hostFrom: hostFrom && { secretKeyRef: { namespace, ...hostFrom.secretKeyRef } },
    ssh: loginOf(node, spec, namespace),
    environment: id,
    cpu: cpu?.toString(),
    memory: memory?.toString(),
    labels: { ...labels, ...scopeLabels, [ENVIRONMENT_LABEL]: id },
    taints: dedicated ? [...taints, { key: ENVIRONMENT_LABEL, value: id, effect: "NoSchedule" }] : taints,
  };
}

export const managedSpec = (forProvider: object, policy: Policy): object => ({
  forProvider,
  providerConfigRef: { name: policy.nodes.providerConfigName },
});

/** The provider writes its last step or state before the Ready condition, which also lapses when the spec changes. */
const AWAITING_READY = "and waiting for provider-nodejoin to report it ready";

function describeStep(step: JoinStep | undefined): string {
  if (step === "Ready") return `Joined, ${AWAITING_READY}`;
  if (step === "Leaving") return "Leaving its host";
  return step ? `Joining, at step ${step}` : "Waiting for provider-nodejoin to start";
}

/**
 * A node whose spec names another machine. Both cannot be joined under one name, so the new one first joins as a stand-in
 * and takes the volumes. The node then changes its host, and takes them back.
 */
export interface Relocation {
  readonly node: string;
  readonly standIn: string;
  /** The node is still on its earlier host. */
  readonly isWaiting: boolean;
}

/** No node of a spec can have this name, since it has a dot. */
const standInFor = (node: string): string => `next.${node}`;

/** A first join waits until the manifest that makes its machine is ready. */
function awaitedMachine(plan: Plan, { manifests }: EnvironmentSpec, { hostFrom }: NodeSpec): Health | undefined {
  const machine = hostFrom && !plan.world.assumeReady && writerOf(manifests, hostFrom.secretKeyRef.name);
  if (!machine || conditionIf(plan.observed(machine, machine.metadata.name), "Ready", "True")) return undefined;
  return waiting(`${machine.kind}/${machine.metadata.name}`);
}

export function composeNodes(
  plan: Plan,
  spec: EnvironmentSpec,
  policy: Policy,
  stored: readonly StoredVolume[],
): { nodes: NodeStatus[]; relocations: Relocation[] } {
  const observedOf = (name: string): Managed<NodeJoinObservation> | undefined => plan.observed(NODE_JOIN, name);
  const holding = new Set(stored.map(({ node }) => node));
  // Data that is missing cannot be handed over, and may well be on the host that the node is going back to.
  const withData = new Set(stored.flatMap(({ node, isMissing }) => (isMissing ? [] : node)));

  function composeNode(node: NodeSpec, isKept = false): NodeStatus {
    const name = nodeName(node.name, plan.id);
    const observed = observedOf(name);
    const { step, host, address, architecture, path, hostKey, jumpHostKey } = observed?.status?.atProvider ?? {};
    const health = managedHealth(observed, describeStep(step));
    // Once it is leaving, its moves no longer reach it, and cannot say that the data is missing.
    const annotations = withData.has(name) && step !== "Leaving" ? { [HOLDS_VOLUMES_ANNOTATION]: "true" } : undefined;
    const join = {
      ...NODE_JOIN,
      metadata: { ...plan.clusterMetadata(name), annotations },
      spec: managedSpec(parametersOf(node, spec, plan), policy),
    };
    if (isKept) plan.keep(keyFor(NODE_JOIN, name));
    const awaited = observed ? undefined : awaitedMachine(plan, spec, node);
    return {
      name: node.name,
      ...(awaited ?? (isKept ? undefined : plan.emit([join], isReady(health))) ?? health),
      ...{ nodeName: name, scopes: sortedSet(node.scopes), step, host, address, architecture, path },
      ...{ hostKey, jumpHostKey },
    };
  }

  const relocations: Relocation[] = [];
  const nodes = sortedBy(spec.nodes, ({ name }) => name).flatMap((node) => {
    const [name, standIn] = [nodeName(node.name, plan.id), nodeName(standInFor(node.name), plan.id)];
    const { nextHost } = observedOf(name)?.status?.atProvider ?? {};
    const hasVolumes = holding.has(standIn) && observedOf(standIn) !== undefined;
    if (!hasVolumes && !(nextHost && holding.has(name))) return composeNode(node);
    relocations.push({ node: name, standIn, isWaiting: nextHost !== undefined });
    const scopes = node.scopes.filter((scope) => scope !== ENGINE_SCOPE);
    // The two will share a host, and so cannot share a port. Its volumes must outlast it if they have not left.
    const own = { tunnel: node.tunnel && { ...node.tunnel, port: undefined }, reclaimPolicy: "Retain" as const };
    const interim = { ...node, ...own, name: standInFor(node.name), host: nextHost, hostFrom: undefined, scopes };
    return [composeNode(node), composeNode(interim, hasVolumes)];
  });
  return { nodes, relocations };
}

/** Long enough for the scheduler's back-off to end, and for a volume to be provisioned. */
const SETTLING_MS = 60_000;

/** Whether a node joined so recently that a pod may still be marked Unschedulable from before. */
export const nodeHasJustJoined = ({ world }: Plan): boolean =>
  [...world.observed.values()].some((object) => {
    const since = isNodeJoin(object) && conditionIf(object, "Ready", "True")?.lastTransitionTime;
    return since && world.now.getTime() - Date.parse(since) < SETTLING_MS;
  });

export function composeEngine(plan: Plan, spec: EnvironmentSpec, policy: Policy): EngineStatus | undefined {
  if (!spec.nodes?.some(({ scopes }) => scopes.includes(ENGINE_SCOPE))) return undefined;
  const observed = plan.observed<Managed<EnginePlacementObservation>>(ENGINE_PLACEMENT, plan.id);
  const { state = "Waiting", deployments, skipped } = observed?.status?.atProvider ?? {};
  const underWay =
    state === "Placed" ? `Placed, ${AWAITING_READY}` : `Crossplane is not on the engine node yet (${state})`;
  const health = managedHealth(observed, underWay);
  const placement = {
    ...ENGINE_PLACEMENT,
    metadata: plan.clusterMetadata(plan.id),
    spec: managedSpec({ environment: plan.id }, policy),
  };
  return { name: plan.id, ...(plan.emit([placement], isReady(health)) ?? health), deployments, skipped };
}
