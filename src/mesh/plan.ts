/** What the provider, the gateways and the agents tell each other about the tunnel. */

export const LINK = "devenv0";
export const LINK_MTU = 1420;
export const PROBE_PORT = 51819;
/** The endpoint's address for a peer whose packets travel inside SSH. */
export const CARRIER_ADDRESS = "127.0.0.1";

export interface Endpoint {
  readonly address: string;
  readonly port: number;
}

export interface Peer {
  readonly name: string;
  readonly publicKey: string;
  /** Always routed to this peer, and the target of its probes. */
  readonly probeAddress: string;
  readonly ranges: readonly string[];
  /** Set for a direct path between joined nodes. Its ranges use it only while probes cross, and otherwise the hub. */
  readonly optional?: boolean;
  /** Absent for a peer that dials us. */
  readonly endpoint?: Endpoint;
  /** A fixed MTU, used instead of the measured one. */
  readonly mtu?: number;
}

/** Everything that one node must configure for the mesh. */
export interface MeshPlan {
  /** The node's InternalIP. */
  readonly address: string;
  /** The source of probes to optional peers. */
  readonly probeAddress?: string;
  readonly listenPort?: number;
  readonly podRange?: string;
  /** Ranges that the CNI must find on-link, whether or not they are peers yet. */
  readonly onLink: readonly string[];
  /** Destinations that have no route back to the tunnel, so traffic to them is masqueraded as this node. */
  readonly masquerade?: readonly string[];
  /** Set on gateways, which pass packets from one peer to another. */
  readonly forwards?: boolean;
  /** Our own SSH connections, known by the provider's addresses and by the ports that a gateway dials. */
  readonly ssh?: { readonly clients: readonly string[]; readonly ports: readonly number[] };
  /** Each home node's InternalIP as the cluster last heard it. */
  readonly homeAddresses?: Readonly<Record<string, string>>;
  readonly peers: readonly Peer[];
}

export interface PathReport {
  readonly publicKey: string;
  readonly ranges: readonly string[];
  /** The largest packet that crosses both ways. Absent while none does. */
  readonly mtu?: number;
  /** Set while WireGuard travels inside SSH. */
  readonly overSsh?: boolean;
}

export const GATEWAY = "devenv-gateway";
export const GATEWAY_NAMESPACE = "kube-system";
export const PEERS_SECRET = "devenv-peers";
export const PEERS_KEY = "peers.json";
export const GATEWAYS_CONFIG_MAP = "devenv-gateways";
/** Exists in a gateway's container while it is healthy. The readiness probe checks for it. */
export const GATEWAY_READY_FILE = "/run/gateway-ready";

/** One key of the gateways' ConfigMap, named after the home node. */
export interface GatewayReport {
  readonly publicKey: string;
  readonly paths: Readonly<Record<string, PathReport>>;
  readonly problem?: string;
}
