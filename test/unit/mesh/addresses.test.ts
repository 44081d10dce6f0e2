import { expect, test } from "vitest";
import { nodeAddress } from "../../../src/gateway/gateway.ts";
import { agentPlan, captorOf, clusterRanges, gatewayPlan } from "../../../src/mesh/topology.ts";
import { joined, member, topology } from "./fixtures.ts";

const [OLD, NEW] = ["172.18.0.3", "172.18.0.4"];

test.each([
  ["the usual case", { published: OLD, atStart: OLD, own: [OLD] }, OLD],
  ["a pod started with the old address", { published: NEW, atStart: OLD, own: [NEW] }, NEW],
  ["the provider has yet to hear", { published: OLD, atStart: NEW, own: [NEW] }, NEW],
  ["nobody has heard", { published: OLD, atStart: OLD, own: [NEW] }, undefined],
  ["a change under a running gateway", { published: NEW, atStart: OLD, inUse: OLD, own: [NEW] }, NEW],
  ["a laptop between networks", { published: OLD, atStart: OLD, inUse: OLD, own: [] }, OLD],
])("a gateway takes no address that its node lacks: %s", (_name, sources, expected) => {
  expect(nodeAddress(sources)).toBe(expected);
});

test.each([
  ["10.244.200.1", "the pod range"],
  ["10.96.3.4", "the Service range"],
  ["172.18.0.3", "the home node a-worker"],
])("a host at %s is dialled by its neighbours, and by no gateway", (address, name) => {
  const endpoint = { address, port: 51820 };
  const hidden = joined("hidden", 20, { endpoint });
  const cluster = { ...topology, serviceRange: "10.96.0.0/16", joined: [member("engine"), hidden] };
  expect(captorOf(address, clusterRanges(cluster))?.name).toBe(name);
  expect(gatewayPlan(cluster).peers.map((peer) => peer.endpoint)).toEqual([member("engine").endpoint, undefined]);
  expect(agentPlan(member("engine"), 51820, cluster).peers.at(-1)?.endpoint).toEqual(endpoint);
});
