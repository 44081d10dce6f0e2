/** Pure: everything that is known of one node at one moment, and what follows from it. */
import { AGENT_PORT, HOST_FORMAT, isK3s, type AgentConfig } from "../../api/agent.ts";
import { Fault } from "../../api/fault.ts";
import type { KeptRecord, KeptVolume } from "../../api/kept.ts";
import { withLocalRegistry } from "../../api/local-registry.ts";
import type { NodeJoinParameters } from "../../api/node-join.ts";
import type { ProviderSettings } from "../../api/provider-config.ts";
import type { ProxySettings } from "../../api/proxy.ts";
import type { HostNames } from "../../host/container.ts";
import type { HostFacts } from "../../host/facts.ts";
import type { Login } from "../../host/login.ts";
import { isReady, type Node, type Pod } from "../../kube/resources.ts";
import { containerProblems } from "../../kube/workloads.ts";
import type { GatewayReport, MeshPlan } from "../../mesh/plan.ts";
import { agentPlan, clusterRanges, type JoinedNode, type Topology } from "../../mesh/topology.ts";
import type { ClusterFacts } from "./cluster/facts.ts";
import { isUnproven, ownLabels } from "./cluster/node-patch.ts";
import type { PathVerdict } from "./fleet/path-verdict.ts";
import type { NodeRecord } from "./fleet/records.ts";
import { reservedOf } from "./limits.ts";
import type { NodeJoin } from "./types.ts";

/** What was found on a host that could be reached. */
export interface HostFindings {
  readonly facts: HostFacts;
  /** Where to send WireGuard. Absent for a name that only the jump host can resolve. */
  readonly tunnelAddress?: string;
  /** The installed agent image. A fault here matters only once the image is needed. */
  readonly image: { readonly name: string; readonly reference: string } | Fault;
  readonly serverVersion: string;
}

/** The part of a situation that takes calls to find out. */
export interface Findings {
  /** The login that the spec asks for, with the host keys seen so far. Absent if its Secret cannot be read. */
  readonly login?: Login;
  readonly host?: HostFindings;
  /** Why the host could not be looked at. */
  readonly hostFault?: Fault;
  /** The pods that `drain: true` has yet to evict. */
  readonly undrained?: readonly Pod[];
}

export interface Situation extends Findings {
  readonly resource: NodeJoin;
  readonly parameters: NodeJoinParameters;
  readonly settings: ProviderSettings;
  /** The Node's name. */
  readonly name: string;
  readonly names: HostNames;

  /** This node's record. Absent if there is none, or if `recordBelongsTo` is set. */
  readonly record?: NodeRecord;
  readonly recordBelongsTo?: "another NodeJoin" | "a newer release";
  readonly others: readonly NodeRecord[];
  /** The NodeJoin is being deleted, and its keys have been taken off its hosts. */
  readonly keysReleased: boolean;

  /** The Node that this join made. */
  readonly node?: Node;
  /** A Node of the same name that is someone else's, or whose record is lost. */
  readonly foreignNode?: Node;
  readonly nodes: readonly Node[];
  readonly proxyPod?: Pod;
  readonly hasToken: boolean;
  /** The retained volumes that are on this node. */
  readonly kept: readonly KeptVolume[];
  readonly cluster: ClusterFacts;

  readonly topology: Topology;
  /** The tunnel ranges that the gateways had when the provider started. */
  readonly publishedRanges: readonly string[];
  readonly member?: JoinedNode;
  readonly gateways: ReadonlyMap<string, GatewayReport>;
  readonly path: PathVerdict;
}

/** A situation in which the host has been reached. */
export interface Reached extends Situation {
  readonly login: Login;
  readonly host: HostFindings;
}

export const isReached = (situation: Situation): situation is Reached => !!situation.host && !!situation.login;

/** Whether the Node needs the path-unproven taint. It is added when the path breaks, and only ProvePath removes it. */
export const keepsPodsOut = ({ node, path }: Situation): boolean => !!node && (isUnproven(node) || !path.proven);

/** A node whose kube-proxy cannot run is Ready, but none of its pods reaches a Service. */
export function proxyFault({ proxyPod, name, cluster }: Situation): Fault | undefined {
  const problem = containerProblems(proxyPod ?? {}).find(({ container }) => container.state?.waiting);
  if (!problem || problem.kind === "config") return undefined;
  const crashes = problem.kind === "crash";
  return new Fault({
    reason: "KubeProxyFailing",
    problem: `kube-proxy ${crashes ? "keeps ending" : "cannot pull its image"} on ${name}`,
    remedy: !crashes
      ? "let the host reach that registry, or add a mirror to the ProviderConfig's registryMirrors"
      : cluster.proxySetsConntrack
        ? "set conntrack.maxPerCore to 0 in the ConfigMap kube-system/kube-proxy, because a container may not resize that table"
        : `see \`kubectl -n kube-system logs ${proxyPod?.metadata.name}\``,
  });
}

/** Whether pods can run on the node, as far as the cluster can tell. */
export const takesPods = (situation: Situation): boolean =>
  isReady(situation.node) && !keepsPodsOut(situation) && !proxyFault(situation);

/** The cluster takes most of a minute to notice a stopped kubelet, so the agent's report counts too. */
export const isUsable = (situation: Situation): boolean =>
  takesPods(situation) && (!situation.host || !!situation.host.facts.report?.running);

/** The proxy of the node's host. Nothing that is in the cluster goes through it. */
export function proxyOf({ settings, cluster, topology, member }: Situation): ProxySettings {
  const inCluster = [
    ...["localhost", "127.0.0.1", ".svc", `.${cluster.dns.domain}`],
    ...(cluster.api ? [cluster.api.address, ...cluster.api.names] : []),
    ...clusterRanges(topology).map(({ range }) => range),
    member?.tunnelRange ?? settings.tunnelRange,
  ];
  return { url: settings.httpProxy, noProxy: [...(settings.noProxy ?? []), ...new Set(inCluster.sort())] };
}

/** What the host is to know of its data. It is told no login of a borrower's. */
export const keptRecord = ({ kept, cluster, parameters }: Situation): KeptRecord => ({
  format: 1,
  lineage: cluster.lineage,
  volumes: kept.filter(({ environment, folder }) => folder && environment === parameters.environment),
});

/** The file that the agent should be running from, for a kubelet of that version. */
export function agentConfig(situation: Reached, version: string): string {
  const { name, parameters, settings, cluster, member, topology, host } = situation;
  const { api, dns, localRegistry } = cluster;
  if (!api || !member) {
    throw new Fault({
      reason: "UnsupportedCluster",
      problem: "The cluster does not publish its API server's address",
      remedy: "check that `kubectl get endpointslice kubernetes` lists one",
    });
  }
  const { nodeBinarySource, k3sSource, pauseImage } = settings;
  const gateways = topology.homes.flatMap(({ address, publicKey }) => (publicKey ? [address] : []));
  const registryMirrors = withLocalRegistry(settings.registryMirrors, localRegistry, gateways);
  const binarySource = (isK3s(version) ? k3sSource : nodeBinarySource).replace(/\/+$/, "");
  const reserved = reservedOf(parameters, host.facts);
  const [labels, proxy] = [ownLabels(parameters.labels), proxyOf(situation)];
  return JSON.stringify({
    format: HOST_FORMAT,
    node: { name, version, binarySource, pauseImage, labels, registryMirrors, proxy, api, dns, reserved },
    mesh: agentPlan(member, AGENT_PORT, topology),
    kept: keptRecord(situation),
  } satisfies AgentConfig<MeshPlan>);
}
