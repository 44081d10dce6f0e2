import { afterEach, beforeEach, expect, onTestFinished, test, vi } from "vitest";
import { gatewayPlan } from "../../../src/mesh/topology.ts";
import { Tunnel } from "../../../src/mesh/tunnel.ts";
import { member, topology } from "./fixtures.ts";

// Stand-ins for a link that takes its time, and for a network on which nothing answers unless it is up.
const link = vi.hoisted(() => ({ applyMs: 0, resets: [] as { from: number; to: number }[] }));
const network = vi.hoisted(() => ({
  up: false,
  sent: [] as { at: number; to: string; size: number }[],
  echo: (_address: string, _size: number): void => undefined,
}));
vi.mock("../../../src/mesh/link.ts", () => ({
  Link: class {
    close = vi.fn();
    async apply(_plan: unknown, _measured: unknown, reset: string[]) {
      if (reset.length > 0) link.resets.push({ from: Date.now(), to: Date.now() + link.applyMs });
      await new Promise((resolve) => setTimeout(resolve, link.applyMs));
    }
  },
}));
vi.mock("../../../src/mesh/prober.ts", () => ({
  Prober: class {
    listenOn = vi.fn();
    constructor(_isPeer: unknown, onEcho: (address: string, size: number) => void) {
      network.echo = onEcho;
    }
    send(_from: string, to: string, size: number) {
      network.sent.push({ at: Date.now(), to, size });
      if (network.up) setTimeout(() => network.echo(to, size), 20);
    }
  },
}));

beforeEach(() => void vi.useFakeTimers({ now: 0 }));
afterEach(() => void vi.useRealTimers());

test.each([50, 2500, 7300])("when a change takes %d ms, each reset leaves time for a handshake", async (applyMs) => {
  Object.assign(link, { applyMs, resets: [] });
  network.up = false;
  const tunnel = new Tunnel("/key", () => undefined);
  void tunnel.follow({ ...gatewayPlan({ ...topology, joined: [member("blog")] }), address: "172.18.0.2" });
  await vi.advanceTimersByTimeAsync(90_000);
  tunnel.close();

  expect(link.resets.length).toBeGreaterThan(3);
  const pauses = link.resets.map(({ from }, index) => from - (link.resets[index - 1]?.to ?? applyMs));
  expect(Math.min(...pauses)).toBeGreaterThanOrEqual(2000);
});

async function following(up: boolean, change: object = {}) {
  Object.assign(link, { applyMs: 10, resets: [] });
  Object.assign(network, { up, sent: [] });
  const tunnel = new Tunnel("/key", () => undefined);
  onTestFinished(() => tunnel.close());
  const plan = { ...gatewayPlan({ ...topology, joined: [member("blog")] }), address: "172.18.0.2" };
  const peers = plan.peers.map((peer) => ({ ...peer, ...change }));
  void tunnel.follow({ ...plan, probeAddress: "172.18.0.3", peers });
  await vi.advanceTimersByTimeAsync(40_500);
  [network.sent, link.resets] = [[], []];
  return { tunnel, plan, mtu: () => Object.values(tunnel.report())[0]!.mtu };
}

test.each([
  ["a home path", {}, 12],
  ["a direct path", { optional: true }, 60],
  ["a path inside SSH", { endpoint: { address: "127.0.0.1", port: 40_000 } }, 60],
])("%s that works is probed as seldom as it may be", async (_what, change, rounds) => {
  const { mtu } = await following(true, change);
  await vi.advanceTimersByTimeAsync(60_000);
  expect([new Set(network.sent.map(({ at }) => at)).size, link.resets, mtu()]).toEqual([rounds, [], 1420]);
});

test("a path that was at rest is reset within 8 s of breaking, and down within 15", async () => {
  const { mtu } = await following(true);
  network.up = false;
  await vi.advanceTimersByTimeAsync(8000);
  expect([link.resets.length, mtu()]).toEqual([1, 1420]);
  await vi.advanceTimersByTimeAsync(7000);
  expect(mtu()).toBeUndefined();
});

test("WireGuard holds one probe for a peer that has long been silent, and its answer brings the path back at once", async () => {
  const { mtu } = await following(false);
  await vi.advanceTimersByTimeAsync(150_000);
  expect([network.sent.length, link.resets.length]).toEqual([10, 10]);
  const { at, to, size } = network.sent.at(-1)!;
  expect(at).toBeGreaterThanOrEqual(link.resets.at(-1)!.to);

  network.up = true;
  network.echo(to, size);
  await vi.advanceTimersByTimeAsync(100);
  expect(mtu()).toBe(1420);
});

test("a silent peer at a new address is tried at once", async () => {
  const { tunnel, plan, mtu } = await following(false);
  network.up = true;
  void tunnel.follow({
    ...plan,
    peers: plan.peers.map((peer) => ({ ...peer, endpoint: { address: "192.0.2.9", port: 1 } })),
  });
  await vi.advanceTimersByTimeAsync(100);
  expect(mtu()).toBe(1420);
});
