import { Fault } from "../api/fault.ts";
import type { Endpoint, MeshPlan, Peer } from "./plan.ts";
import { contains, probeAddressOf, single } from "./ranges.ts";

export interface HomeNode {
  readonly name: string;
  readonly address: string;
  readonly podRange?: string;
  /** Absent until its gateway has started. */
  readonly publicKey?: string;
  readonly ready: boolean;
}

export interface JoinedNode {
  readonly name: string;
  readonly address: string;
  readonly tunnelRange: string;
  readonly podRange?: string;
  /** Absent before its agent has started, and once it is leaving. */
  readonly publicKey?: string;
  readonly endpoint?: Endpoint;
  readonly environment?: string;
  readonly engine: boolean;
  readonly mtu?: number;
}

export interface Topology {
  readonly homes: readonly HomeNode[];
  readonly joined: readonly JoinedNode[];
  readonly podRanges: readonly string[];
  readonly serviceRange?: string;
  readonly apiAddresses: readonly string[];
}

export interface NamedRange {
  readonly name: string;
  readonly range: string;
}

/** The address ranges that the cluster uses, which may collide with a host's own networks. */
export const clusterRanges = ({
  homes,
  podRanges,
  serviceRange,
}: Pick<Topology, "homes" | "podRanges" | "serviceRange">): NamedRange[] => [
  ...podRanges.map((range) => ({ name: "the pod range", range })),
  ...(serviceRange ? [{ name: "the Service range", range: serviceRange }] : []),
  ...homes.map(({ name, address }) => ({ name: `the home node ${name}`, range: single(address) })),
];

/** The cluster's range that contains an outside address, if any. A home node cannot reach such an address. */
export const captorOf = (address: string, ranges: readonly NamedRange[]): NamedRange | undefined =>
  ranges.find(({ range }) => contains(range, address));

/** The fault of a host whose address means something else inside the cluster. */
export function capturedFault(address: string, ranges: readonly NamedRange[]): Fault | undefined {
  const captor = captorOf(address, ranges);
  if (!captor) return undefined;
  return new Fault({
    reason: "AddressClash",
    problem: `The host's address ${address} lies in ${captor.name} (${captor.range})`,
    remedy: "reach the host by another address or through ssh.jump, or create the cluster with other ranges",
  });
}

/** The endpoint, if a gateway can dial it. Unlike an agent, a gateway cannot bypass the cluster's own routes. */
export const fromHome = (endpoint: Endpoint | undefined, topology: Topology): Endpoint | undefined =>
  endpoint && captorOf(endpoint.address, clusterRanges(topology)) ? undefined : endpoint;

type Keyed<T> = T & { readonly publicKey: string };

// Sorted, so that a reordered list never looks like drift.
const withKeys = <T extends HomeNode | JoinedNode>(nodes: readonly T[]): Keyed<T>[] =>
  nodes.filter((node): node is Keyed<T> => node.publicKey !== undefined).sort((a, b) => (a.name < b.name ? -1 : 1));

const sortedSet = (values: readonly string[]): string[] => [...new Set(values)].sort();

const rangesOf = (node: HomeNode | JoinedNode): string[] => [
  single(node.address),
  ...(node.podRange ? [node.podRange] : []),
];

const tunnelRanges = ({ joined }: Topology): string[] => sortedSet(joined.map((node) => node.tunnelRange));

/** API servers that are not Nodes, such as a k3s server with no agent. */
const behindHub = ({ apiAddresses, homes }: Topology): string[] =>
  sortedSet(apiAddresses.filter((address) => !homes.some((home) => home.address === address)));

/** The home node that relays between joined nodes. The control plane is preferred, as all nodes need it anyway. */
export function hubOf({ homes, apiAddresses }: Topology): HomeNode | undefined {
  const candidates = withKeys(homes);
  return (
    candidates.find((home) => home.ready && apiAddresses.includes(home.address)) ??
    candidates.find((home) => home.ready) ??
    candidates[0]
  );
}

const talkDirectly = (a: JoinedNode, b: JoinedNode): boolean =>
  a.name !== b.name && (a.engine || b.engine || (a.environment !== undefined && a.environment === b.environment));

export const neighboursOf = (self: JoinedNode, { joined }: Topology): JoinedNode[] =>
  // Skip a neighbour until its pod range is known, or WireGuard would drop its pods' packets.
  joined.filter((other) => other.podRange !== undefined && talkDirectly(self, other));

const lowest = (a?: number, b?: number): number | undefined => (a && b ? Math.min(a, b) : (a ?? b));

export function agentPlan(self: JoinedNode, listenPort: number, topology: Topology): MeshPlan {
  const hub = hubOf(topology);
  const nodeRanges = sortedSet([self.tunnelRange, ...tunnelRanges(topology)]);
  const everythingElse = [...nodeRanges, ...topology.podRanges, ...behindHub(topology).map(single)];
  const homes = withKeys(topology.homes).map((home): Peer => ({
    name: home.name,
    publicKey: home.publicKey,
    probeAddress: home.address,
    ranges: sortedSet([...rangesOf(home), ...(home.name === hub?.name ? everythingElse : [])]),
    mtu: self.mtu,
  }));
  const neighbours = withKeys(neighboursOf(self, topology)).map((other): Peer => ({
    name: other.name,
    publicKey: other.publicKey,
    probeAddress: probeAddressOf(other.address, other.tunnelRange),
    ranges: rangesOf(other),
    optional: true,
    endpoint: other.endpoint,
    mtu: lowest(self.mtu, other.mtu),
  }));
  return {
    address: self.address,
    probeAddress: probeAddressOf(self.address, self.tunnelRange),
    listenPort,
    podRange: self.podRange,
    onLink: sortedSet([...nodeRanges, ...topology.homes.map((home) => single(home.address))]),
    peers: [...homes, ...neighbours],
  };
}

/** The same for every gateway, but for its own address. */
export const gatewayPlan = (topology: Topology): Omit<MeshPlan, "address"> => ({
  onLink: tunnelRanges(topology),
  masquerade: behindHub(topology),
  forwards: true,
  homeAddresses: Object.fromEntries(topology.homes.map(({ name, address }) => [name, address] as const).sort()),
  peers: withKeys(topology.joined).map((node) => ({
    name: node.name,
    publicKey: node.publicKey,
    probeAddress: node.address,
    ranges: rangesOf(node),
    endpoint: fromHome(node.endpoint, topology),
    mtu: node.mtu,
  })),
});
