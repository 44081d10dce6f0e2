/** Pure: our one nftables table. */
import { LINK, PROBE_PORT, type MeshPlan } from "./plan.ts";

export const NFT_TABLE = "crossplane_devenv";

/** A segment size that fits a path MTU of 1280. Where ICMP is dropped, SSH would hang on its first large packet. */
const SSH_SEGMENT_BYTES = 1200;

const clamp = (match: string, size: string | number): string =>
  `${match} tcp flags & (syn | rst) == syn tcp option maxseg size set ${size}`;

const chain = (name: string, hook: string, rules: readonly string[]): string[] =>
  rules.length > 0 ? [`  chain ${name} { type ${hook}; ${rules.map((rule) => `${rule};`).join(" ")} }`] : [];

export function firewall({ peers, forwards, masquerade = [], ssh }: MeshPlan): string {
  // The CNI would masquerade a probe to the link's first address, which its peer does not accept yet.
  const probes = `udp sport ${PROBE_PORT} udp dport ${PROBE_PORT} notrack`;
  // It would also masquerade what only passes through the hub, and a connection could then not change its path.
  const passing = forwards ? peers.flatMap(({ ranges }) => ranges) : [];
  const transit = passing.length > 0 ? [`iifname "${LINK}" ip daddr { ${passing.join(", ")} } notrack`] : [];
  // Pods size TCP segments for eth0, so clamp them. `rt mtu` is the smaller MTU of the routes there and back.
  const tunnelled = ["iifname", "oifname"].map((side) => clamp(`${side} "${LINK}"`, "rt mtu"));
  const ofSsh = (field: string, values: readonly (string | number)[] = []): string[] =>
    values.map((value) => clamp(`${field} ${value}`, SSH_SEGMENT_BYTES));
  const provider = ["ip saddr", "ip daddr"].flatMap((field) => ofSsh(field, ssh?.clients));
  const standIn = masquerade.map((to) => `iifname "${LINK}" ip daddr ${to} masquerade`);
  return [
    `table ip ${NFT_TABLE}`,
    `delete table ip ${NFT_TABLE}`,
    `table ip ${NFT_TABLE} {`,
    ...chain("untracked_out", "filter hook output priority raw", [probes]),
    ...chain("untracked_in", "filter hook prerouting priority raw", [probes, ...transit]),
    ...chain("clamp", "filter hook forward priority mangle", [...tunnelled, ...provider]),
    ...chain("clamp_out", "filter hook output priority mangle", ofSsh("tcp dport", ssh?.ports)),
    ...chain("clamp_in", "filter hook input priority mangle", ofSsh("tcp sport", ssh?.ports)),
    ...chain("stand_in", "nat hook postrouting priority srcnat", standIn),
    "}",
    "",
  ].join("\n");
}
