import { once } from "node:events";
import { get } from "node:http";
import type { AddressInfo } from "node:net";
import { text } from "node:stream/consumers";
import { afterEach, beforeEach, expect, it, onTestFinished, vi } from "vitest";
import { LEASE_NAME } from "../../../src/api/managed.ts";
import { LEASES } from "../../../src/kube/resources.ts";
import { Health } from "../../../src/provider/health.ts";
import type { Controller } from "../../../src/provider/managed/controller.ts";
import { registry } from "../../../src/provider/metrics.ts";
import { metricsServer } from "../../../src/telemetry/telemetry.ts";
import { providerCommand, type ProviderOptions } from "../../../src/provider/options.ts";
import { runProvider } from "../../../src/provider/run.ts";
import { eventually, testContext } from "./harness.ts";
import { W, WIDGETS } from "./widgets.ts";

beforeEach(() => void vi.useFakeTimers({ toFake: ["setInterval", "clearInterval"] }));
afterEach(() => void vi.useRealTimers());

const OK = "200 ok\n";
const never = () => new Promise<never>(() => undefined);

/** A provider with one controller, whose passes may take 45 minutes. */
async function provider(parts: Partial<Controller<unknown, unknown>>, ...flags: string[]) {
  const t = testContext();
  t.kube.respond = () => "ok";
  t.kube.put(LEASES, {
    metadata: { namespace: t.namespace, name: LEASE_NAME },
    spec: { holderIdentity: "another", leaseDurationSeconds: 86_400 },
  });
  const health = new Health(t.kube, t.signal);
  const server = metricsServer(registry, () => health.failures());
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void server.close());
  const controller = { resource: WIDGETS, passTimeoutMs: 45 * 60_000, start: async () => {}, connect: never, ...parts };
  const options = providerCommand().parse(flags, { from: "user" }).opts<ProviderOptions>();
  void runProvider({ ...t, health }, [controller], options, t.signal);

  async function healthzAfter(minutes: number) {
    t.clock.ms += minutes * 60_000;
    await vi.advanceTimersByTimeAsync(minutes * 60_000);
    const { port } = server.address() as AddressInfo;
    return new Promise((resolve) =>
      get({ host: "127.0.0.1", port, path: "/healthz", agent: false }, async (response) =>
        resolve(`${response.statusCode} ${await text(response)}`),
      ),
    );
  }
  return { ...t, health, healthzAfter };
}

it("fails when a loop never starts", async () => {
  const t = await provider({ start: never });
  expect(await t.healthzAfter(4)).toBe(OK);
  expect(await t.healthzAfter(2)).toBe("503 The Widget loop has not started\n");
});

it("allows a pass all of its time, and fails when one outlives it", async () => {
  const connect = vi.fn(never);
  const t = await provider({ connect });
  t.kube.put(WIDGETS, { metadata: W, spec: { forProvider: { size: 1 } } });
  await eventually(() => expect(connect).toHaveBeenCalled());
  expect(await t.healthzAfter(45)).toBe(OK);
  expect(await t.healthzAfter(6)).toBe("503 The Widget loop is stuck on w\n");
});

it("fails for a dead watch only while the API server is ready, and recovers with it", async () => {
  const t = await provider({});
  const dead = [{ what: "The watch is dead", cause: "forbidden" }];
  t.health.monitor(() => dead);
  t.kube.respond = () => Promise.reject(new Error("connection refused"));
  expect(await t.healthzAfter(20)).toBe(OK);
  t.kube.respond = () => "ok";
  expect(await t.healthzAfter(4)).toBe(OK);
  expect(await t.healthzAfter(2)).toBe("503 The watch is dead: forbidden\n");
  dead.pop();
  expect(await t.healthzAfter(1)).toBe(OK);
});

it("does not count the laptop's sleep", async () => {
  const t = await provider({ start: never });
  vi.setSystemTime(Date.now() + 8 * 3_600_000);
  expect(await t.healthzAfter(1)).toBe(OK);
});

it("is healthy on a standby replica", async () => {
  const t = await provider({ start: never }, "--leader-election");
  expect(await t.healthzAfter(20)).toBe(OK);
});
