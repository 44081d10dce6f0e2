// The joins come first, on the hardest networks. Every later row is reached from the one before it.
import { expect, test } from "vitest";
import { kubectl, timed } from "../../e2e/support/cluster.ts";
import { eventually } from "../../lab/index.ts";
import { watchCni } from "./cni.ts";
import { A, addressOf, ALL, ask, B, bothAreDirect, check, HOME, inAgent, shows } from "./environment.ts";
import { passesInPrivate } from "./privacy.ts";
import { openStream } from "./stream.ts";
import { LAN, plainWires, ROUTER, wire } from "./wires.ts";

const LONG = { tags: "long" };

const gatewaysHoldLogins = async () =>
  atob(
    await kubectl("get", "secret", "devenv-peers", "-n", "kube-system", "-o", "jsonpath={.data.peers\\.json}"),
  ).includes(`"host":"${B.host}"`);

const endpointsOf = (who: typeof A) => inAgent(who, ["wg", "show", "devenv0", "endpoints"]);

/** Loses the direct path and gets it back, under an open connection. */
export async function fallsToTheHubAndReturns() {
  const stream = await openStream(A.node, B);
  await wire({ atB: [`ip saddr ${await addressOf(A)} drop`] });
  await shows(A, { path: "UDP", directPeers: undefined });
  await shows(B, { path: "UDP", directPeers: undefined });
  await stream.flows();
  await check.passes(ALL);

  const throughTheHub = await openStream(B.node, A);
  await plainWires();
  await bothAreDirect();
  await stream.flows();
  await throughTheHub.flows();
}

export function matrix() {
  test("path MTU 1280 with ICMP dropped: a host joins", async () => {
    const cniHasNotRestarted = await watchCni("kindnet");
    await wire({ narrow: true });
    await ask({ a: {} });
    await shows(A, { path: "UDP", mtu: 1200 });
    await check.passes([HOME, A.node]);
    await cniHasNotRestarted([HOME, A.node]);
  });

  test("jump host: a host that only it can reach, on TCP 22, joins and interrupts no connection", LONG, async () => {
    const cniHasNotRestarted = await watchCni("kindnet");
    const stream = await openStream(HOME, A);
    await wire({ narrow: true, lan: true, atB: [`ip saddr ${LAN.a} tcp dport 22 accept`, "drop"] });
    await ask({ a: {}, b: { host: LAN.b, ssh: { user: "dev", jump: { host: A.host } } } });
    await shows(B, { path: "SSH", directPeers: undefined });
    await passesInPrivate(ALL);
    await stream.flows();
    await cniHasNotRestarted(ALL);
  });

  test("a host LAN that overlaps the pod range carries the direct path", LONG, async () => {
    await wire({ lan: true, atB: [`ip saddr != ${LAN.a} drop`] });
    await shows(B, { path: "SSH", endpoint: `${LAN.b}:51820`, directPeers: [A.node] });
    expect(await endpointsOf(A)).toContain(`${LAN.b}:`);
    await check.passes(ALL);
  });

  test("TCP 22 only", LONG, async () => {
    await wire({ atB: ["tcp dport 22 accept", "drop"] });
    await ask({ a: {}, b: {} });
    await shows(B, { path: "SSH", host: B.host, directPeers: undefined });
    await check.passes(ALL);
    expect(await gatewaysHoldLogins()).toBe(true);
  });

  test("same LAN: every path moves back to the best", LONG, async () => {
    await plainWires();
    await timed("From opening UDP until status shows it", () => shows(B, { path: "UDP", directPeers: [A.node] }));
    await bothAreDirect();
    await eventually("the gateways giving the login back", async () => !(await gatewaysHoldLogins()));
    await passesInPrivate(ALL);
  });

  test("two hosts with no path between them", LONG, fallsToTheHubAndReturns);

  test("laptop behind NAT", LONG, async () => {
    await wire({ nat: true });
    for (const who of [A, B]) {
      await eventually(`${who.name} hearing the router`, async () => (await endpointsOf(who)).includes(`${ROUTER}:`));
    }
    await check.passes(ALL);
    await bothAreDirect();
  });

  test("a path that narrows is followed, and tunnel.mtu overrides the measurement", LONG, async () => {
    await wire({ narrow: true });
    await ask({ a: {}, b: { tunnel: { mtu: 1100 } } });
    await shows(A, { path: "UDP", mtu: 1200, directPeers: [B.node] });
    await shows(B, { path: "UDP", mtu: 1100, directPeers: [A.node] });
    await check.passes(ALL);
    await plainWires();
    await ask({ a: {}, b: {} });
  });
}
