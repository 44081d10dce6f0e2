import { afterEach, beforeEach, expect, test, vi } from "vitest";
import { gatewayPlan } from "../../../src/mesh/topology.ts";
import { Tunnel } from "../../../src/mesh/tunnel.ts";
import { member, topology } from "./fixtures.ts";

// Stand-ins for a link that takes its time, and for a network on which nothing answers.
const link = vi.hoisted(() => ({ applyMs: 0, resets: [] as { from: number; to: number }[] }));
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
    send = vi.fn();
  },
}));

beforeEach(() => void vi.useFakeTimers({ now: 0 }));
afterEach(() => void vi.useRealTimers());

test.each([50, 2500, 7300])("when a change takes %d ms, each reset leaves time for a handshake", async (applyMs) => {
  Object.assign(link, { applyMs, resets: [] });
  const tunnel = new Tunnel("/key", () => undefined);
  void tunnel.follow({ ...gatewayPlan({ ...topology, joined: [member("blog")] }), address: "172.18.0.2" });
  await vi.advanceTimersByTimeAsync(90_000);
  tunnel.close();

  expect(link.resets.length).toBeGreaterThan(5);
  const pauses = link.resets.map(({ from }, index) => from - (link.resets[index - 1]?.to ?? applyMs));
  expect(Math.min(...pauses)).toBeGreaterThanOrEqual(2000);
});
