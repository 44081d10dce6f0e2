/** Pure: the commands that turn the link as it is into the link as planned. */
import { LINK, LINK_MTU, PROBE_PORT, type MeshPlan } from "./plan.ts";
import { joinHostPort, single } from "./ranges.ts";

/** The fwmark of WireGuard's own packets. It shares no bit with the marks of kube-proxy or portmap. */
export const OUTER_MARK = 0x1de;
export const TUNNEL_TABLE = 51820;
/** Tags our routes and rules, so that nobody else's are ever removed. */
export const ROUTE_PROTOCOL = 222;

/** Probes take the main table's on-link routes, which keep the full MTU when ours have been lowered. */
export const RULES = [
  `pref 5181 ipproto 17 sport ${PROBE_PORT} dport ${PROBE_PORT} lookup main protocol ${ROUTE_PROTOCOL}`,
  `pref 5182 not fwmark ${OUTER_MARK} lookup ${TUNNEL_TABLE} protocol ${ROUTE_PROTOCOL}`,
];

/** Each peer's measured MTU, by name. A peer that is down has none. */
export type Measured = ReadonlyMap<string, number | undefined>;

export interface LinkState {
  readonly addresses: readonly string[];
  /** Our routes, as `ip -json route` prints them. */
  readonly routes: readonly { readonly dst: string; readonly table?: string }[];
}

const carried = (plan: MeshPlan, measured: Measured): MeshPlan["peers"] =>
  plan.peers.filter((peer) => !peer.optional || measured.get(peer.name) !== undefined);

/** Lines for `ip -batch`. */
export function routeChanges(plan: MeshPlan, measured: Measured, current: LinkState): string[] {
  const addresses = [plan.address, ...(plan.probeAddress ? [plan.probeAddress] : [])];
  const routes = new Map<string, string>();
  const route = (table: string | number, range: string, rest: string, type = ""): void => {
    routes.set(`${range} table ${table}`, `${type}${range} table ${table} proto ${ROUTE_PROTOCOL}${rest}`);
  };
  const viaLink = ` dev ${LINK} src ${plan.address}`;
  for (const range of plan.onLink) route("main", range, `${viaLink} scope link`);
  for (const peer of carried(plan, measured)) {
    const mtu = peer.mtu ?? measured.get(peer.name) ?? LINK_MTU;
    for (const range of peer.ranges) route(TUNNEL_TABLE, range, `${viaLink} mtu ${mtu}`);
  }
  // The hub's ranges include this node's own pods, so those are sent back to the main table.
  if (plan.podRange) route(TUNNEL_TABLE, plan.podRange, "", "throw ");

  const staleRoutes = current.routes
    .map(({ dst, table = "main" }) => `${dst.includes("/") ? dst : single(dst)} table ${table}`)
    .filter((key) => !routes.has(key));
  return [
    ...addresses.map((address) => `address replace ${single(address)} dev ${LINK}`),
    `link set ${LINK} mtu ${LINK_MTU} up`,
    ...[...routes.values()].map((line) => `route replace ${line}`),
    ...staleRoutes.map((key) => `route del ${key} proto ${ROUTE_PROTOCOL}`),
    ...current.addresses
      .filter((address) => !addresses.includes(address))
      .map((address) => `address del ${single(address)} dev ${LINK}`),
  ];
}

/** Arguments for `wg set`, from the output of `wg show dump`. Peers that are right are not touched. */
export function wireGuardChanges(plan: MeshPlan, measured: Measured, dump: string, keyFile: string): string[] {
  const [device = [], ...rows] = dump
    .trim()
    .split("\n")
    .map((line) => line.split("\t"));
  const [privateKey, , listenPort, mark] = device;
  const current = new Map(rows.map(([key = "", , endpoint, allowed = ""]) => [key, { endpoint, allowed }]));
  const active = new Set(carried(plan, measured));
  const changes: string[] = [];
  if (privateKey === "(none)") changes.push("private-key", keyFile);
  if (plan.listenPort && Number(listenPort) !== plan.listenPort) changes.push("listen-port", String(plan.listenPort));
  if (Number(mark) !== OUTER_MARK) changes.push("fwmark", String(OUTER_MARK));

  for (const peer of plan.peers) {
    const allowed = [...new Set([single(peer.probeAddress), ...(active.has(peer) ? peer.ranges : [])])].sort().join();
    const endpoint = peer.endpoint && joinHostPort(peer.endpoint.address, peer.endpoint.port);
    const seen = current.get(peer.publicKey);
    current.delete(peer.publicKey);
    // A neighbour behind NAT may have been reached at another address than the planned one.
    const roamed = peer.optional && measured.get(peer.name) !== undefined && seen !== undefined;
    const settings = [
      ...(endpoint && !roamed && seen?.endpoint !== endpoint ? ["endpoint", endpoint] : []),
      ...(seen?.allowed.split(",").sort().join() !== allowed ? ["allowed-ips", allowed] : []),
    ];
    if (settings.length > 0) changes.push("peer", peer.publicKey, ...settings);
  }
  return [...changes, ...peerRemovals([...current.keys()])];
}

export const peerRemovals = (publicKeys: readonly string[]): string[] =>
  publicKeys.flatMap((key) => ["peer", key, "remove"]);

export const withoutPeers = (dump: string, publicKeys: readonly string[]): string =>
  dump
    .split("\n")
    .filter((line) => !publicKeys.some((key) => line.startsWith(`${key}\t`)))
    .join("\n");

/** What someone else has removed since `applied` was put in place. `dump` is undefined if the link is gone. */
export function missingSince(applied: MeshPlan | undefined, dump: string | undefined): string | undefined {
  if (!applied) return undefined;
  if (dump === undefined) return "the tunnel's link was missing";
  const peer = applied.peers.find(({ publicKey }) => !dump.includes(`\n${publicKey}\t`));
  return peer && `the peer ${peer.name} was missing`;
}
