import { afterEach, describe, expect, it, vi } from "vitest";
import { LEASES } from "../../../src/kube/resources.ts";
import { AwakeClock } from "../../../src/provider/awake-clock.ts";
import { Election } from "../../../src/provider/leader.ts";
import { providerCommand } from "../../../src/provider/options.ts";
import { Scheduler, type Next } from "../../../src/provider/scheduler.ts";
import { eventually, testContext } from "./harness.ts";

afterEach(() => {
  vi.useRealTimers();
  vi.unstubAllEnvs();
});

describe("the scheduler", () => {
  async function gapsOf(work: () => Promise<Next>, forMs: number, maxBackoffMs?: number) {
    vi.useFakeTimers({ now: 0 });
    const starts: number[] = [];
    const options = { signal: testContext().signal, onError: () => undefined, maxBackoffMs };
    new Scheduler(() => (starts.push(Date.now()), work()), options).request("a");
    await vi.advanceTimersByTimeAsync(forMs);
    return starts.slice(1).map((start, index) => start - starts[index]!);
  }

  it("backs off up to 30 s", async () => {
    const gaps = await gapsOf(() => Promise.reject(new Error("no")), 100_000);
    expect(gaps).toEqual([1, 2, 4, 8, 16, 30, 30].map((seconds) => seconds * 1000));
  });

  it("backs off no further than it is told to", async () => {
    expect(await gapsOf(async () => "backoff", 9500, 3000)).toEqual([1000, 2000, 3000, 3000]);
  });

  it("never spins", async () => {
    expect(await gapsOf(async () => 0, 160)).toEqual([50, 50, 50]);
    expect(await gapsOf(async () => 2 ** 40, 1000)).toEqual([]);
  });
});

it("counts no time asleep, and tells of the waking", () => {
  vi.useFakeTimers();
  const clock = new AwakeClock(testContext().signal);
  const woke = vi.fn();
  clock.onWake(woke);
  vi.advanceTimersByTime(60_000);
  vi.setSystemTime(Date.now() + 8 * 3_600_000);
  expect([clock.now(), clock.now()]).toEqual([60_000, 60_000]);
  expect(woke).toHaveBeenCalledOnce();
});

describe("leader election", () => {
  async function twoCandidates() {
    const context = testContext();
    const [a, b] = ["a", "b"].map((identity) => new Election(context, { identity, renewMs: 5, retryMs: 5 }));
    await a!.acquire(context.signal);
    return { ...context, a: a!, b: b!, holder: () => context.kube.all(LEASES)[0]?.spec?.holderIdentity };
  }

  it.each(["released", "expired"])("passes on only when the lease is %s", async (how) => {
    const t = await twoCandidates();
    let tries = 0;
    t.kube.intercept = () => tries++;
    const acquired = t.b.acquire(t.signal);
    await eventually(() => expect(tries).toBeGreaterThan(3));
    expect(t.holder()).toBe("a");
    if (how === "released") await t.a.release();
    else t.clock.ms += 60_000;
    await acquired;
    expect(t.holder()).toBe("b");
    await expect(t.a.hold(t.signal)).rejects.toThrow("Lost");
  });

  it("gives up when a renewal hangs past the deadline", async () => {
    const t = await twoCandidates();
    t.kube.intercept = () => ((t.clock.ms += 50_000), new Promise(() => undefined));
    await expect(t.a.hold(t.signal)).rejects.toThrow("Lost");
  });
});

describe("flags", () => {
  const parse = (...args: string[]) =>
    providerCommand()
      .exitOverride()
      .configureOutput({ writeErr: () => undefined })
      .parse(args, { from: "user" })
      .opts();

  it("reads flags and the environment", () => {
    vi.stubEnv("LEADER_ELECTION", "true");
    vi.stubEnv("DEBUG", "false");
    expect(parse("--poll=1m30s", "--enable-management-policies=false")).toMatchObject({
      ...{ leaderElection: true, debug: false, poll: 90_000, enableManagementPolicies: false },
      ...{ engineHomeAfter: 120_000, engineReturnAfter: 300_000, metricsBindAddress: { port: 8080 } },
    });
    expect(parse("--debug").debug).toBe(true);
  });

  it.each(["--poll=10", "--poll=0s", "--sync=9999h", "--max-reconcile-rate=x", "--debug=maybe"])(
    "refuses %s",
    (flag) => {
      expect(() => parse(flag)).toThrow("Expected");
    },
  );
});
