import { expect, test } from "vitest";
import { firewall } from "../../../src/mesh/firewall.ts";
import { agentPlan, gatewayPlan } from "../../../src/mesh/topology.ts";
import { member, topology } from "./fixtures.ts";

const plan = agentPlan(member("blog"), 51820, topology);
const gateway = { ...gatewayPlan({ ...topology, joined: [member("blog")] }), address: "172.18.0.2" };

test("the firewall clamps both ways, keeps probes from the CNI's masquerade, and stands in only where asked", () => {
  expect(firewall(plan)).toMatch(/iifname "devenv0" tcp .* rt mtu; oifname "devenv0" tcp .* rt mtu/);
  expect(firewall(plan)).toMatch(/hook output priority raw; udp sport 51819 udp dport 51819 notrack/);
  expect(firewall(plan)).not.toContain("masquerade");
  expect(firewall({ ...plan, masquerade: ["10.101.0.2"] })).toContain("ip daddr 10.101.0.2 masquerade");
});

test("what passes through the hub is kept from the CNI's masquerade, and an agent's own pods are not", () => {
  expect(firewall(gateway)).toContain('iifname "devenv0" ip daddr { 10.222.0.13/32, 10.244.13.0/24 } notrack');
  expect(firewall({ ...gateway, peers: [] })).not.toContain("ip daddr");
  expect(firewall(plan)).not.toContain("ip daddr");
});

test("our own SSH connections get small segments, in both directions", () => {
  const text = firewall({ ...gateway, ssh: { clients: ["10.244.0.9"], ports: [2222] } });
  for (const match of ["ip saddr 10.244.0.9", "ip daddr 10.244.0.9", "tcp dport 2222", "tcp sport 2222"]) {
    expect(text).toContain(`${match} tcp flags & (syn | rst) == syn tcp option maxseg size set 1200;`);
  }
  expect(firewall(gateway)).not.toContain("set 1200");
});
