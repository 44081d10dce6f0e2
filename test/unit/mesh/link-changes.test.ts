import { expect, test } from "vitest";
import { missingSince, routeChanges, wireGuardChanges, withoutPeers } from "../../../src/mesh/link-changes.ts";
import type { MeshPlan } from "../../../src/mesh/plan.ts";
import { agentPlan } from "../../../src/mesh/topology.ts";
import { home, member, topology } from "./fixtures.ts";

const plan = agentPlan(member("blog"), 51820, { ...topology, homes: [home("control-plane", 2)] });
const allUp = new Map([
  ["control-plane", 1420],
  ["engine", 1280],
]);
const engineDown = new Map([["control-plane", 1420]]);

// As `wg show dump` prints them.
const device = "private\tpublic\t51820\t0x1de";
const row = (key: string, endpoint: string, ranges: string) => `${key}\t(none)\t${endpoint}\t${ranges}\t0\t0\t0\toff`;
const hub = row("key-control-plane", "192.0.2.1:4000", "172.18.0.2/32,10.244.2.0/24,10.244.0.0/16,10.222.0.0/16");
const engine = (endpoint = "192.0.2.10:51820") =>
  row("key-engine", endpoint, "10.244.10.0/24,10.222.128.10/32,10.222.0.10/32");
const changes = (wanted: MeshPlan, measured: typeof allUp, ...rows: string[]) =>
  wireGuardChanges(wanted, measured, `${rows.join("\n")}\n`, "/key").join(" ");

test("a new link gets its key, port, mark and peers; a neighbour only its probes", () => {
  expect(changes(plan, new Map(), "(none)\t(none)\t0\toff")).toBe(
    "private-key /key listen-port 51820 fwmark 478" +
      " peer key-control-plane allowed-ips 10.222.0.0/16,10.244.0.0/16,10.244.2.0/24,172.18.0.2/32" +
      " peer key-engine endpoint 192.0.2.10:51820 allowed-ips 10.222.128.10/32",
  );
});

test("a second apply changes nothing", () => expect(changes(plan, allUp, device, hub, engine())).toBe(""));

test("adding or removing a peer touches no other", () => {
  expect(changes(plan, allUp, device, hub)).toMatch(/^peer key-engine endpoint \S+ allowed-ips \S+$/);
  expect(changes(plan, allUp, device, hub, engine(), row("key-gone", "(none)", "(none)"))).toBe("peer key-gone remove");
});

test("a peer that has been reset is set again whole, and no other", () => {
  const rest = withoutPeers([device, hub, engine()].join("\n"), ["key-engine"]);
  expect(changes(plan, allUp, rest)).toBe(changes(plan, allUp, device, hub));
});

test("a neighbour stays where it was found while it answers, and then falls to the hub", () => {
  const roamed = [device, hub, engine("198.51.100.7:40000")];
  expect(changes(plan, allUp, ...roamed)).toBe("");
  expect(changes(plan, engineDown, ...roamed)).toBe(
    "peer key-engine endpoint 192.0.2.10:51820 allowed-ips 10.222.128.10/32",
  );
});

test("routes carry each peer's MTU, and the node's own pods stay out of the tunnel", () => {
  const lines = routeChanges(plan, allUp, { addresses: [], routes: [] });
  // Masquerading takes the link's first address.
  expect(lines[0]).toBe("address replace 10.222.0.13/32 dev devenv0");
  expect(lines).toContain("route replace 10.244.10.0/24 table 51820 proto 222 dev devenv0 src 10.222.0.13 mtu 1280");
  expect(lines).toContain("route replace 172.18.0.2/32 table main proto 222 dev devenv0 src 10.222.0.13 scope link");
  expect(lines).toContain("route replace throw 10.244.13.0/24 table 51820 proto 222");
});

test("only what is stale is removed", () => {
  const routes = [
    { dst: "172.18.0.2" },
    { dst: "172.18.0.9" },
    { dst: "10.244.0.0/16", table: "51820" },
    { dst: "10.222.0.10", table: "51820" },
  ];
  const lines = routeChanges(plan, engineDown, { addresses: ["10.222.0.13", "10.222.0.99"], routes });
  expect(lines.filter((line) => line.includes(" del "))).toEqual([
    "route del 172.18.0.9/32 table main proto 222",
    "route del 10.222.0.10/32 table 51820 proto 222",
    "address del 10.222.0.99/32 dev devenv0",
  ]);
});

test("a link or peer that was put in place and has gone is named", () => {
  const dump = (...rows: string[]) => `${[device, ...rows].join("\n")}\n`;
  expect(missingSince(undefined, undefined)).toBeUndefined();
  expect(missingSince(plan, dump(hub, engine()))).toBeUndefined();
  expect(missingSince(plan, undefined)).toBe("the tunnel's link was missing");
  expect(missingSince(plan, dump(hub))).toBe("the peer engine was missing");
});
