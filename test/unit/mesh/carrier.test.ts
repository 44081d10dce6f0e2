import { describe, expect, onTestFinished, test, vi } from "vitest";
import { Fault } from "../../../src/api/fault.ts";
import { Carrier, Carriers, pauseAfter, UdpTrial } from "../../../src/gateway/carrier.ts";
import type { Endpoint } from "../../../src/mesh/plan.ts";
import { login } from "../host/fixtures.ts";
import { standInSshServer } from "../host/stand-in-ssh-server.ts";

const MINUTE = 60_000;
const fault = (reason: Fault["reason"]) => new Fault({ reason, problem: "No", remedy: "none" });

test.each([
  ["AuthenticationFailed", { password: "old" }, 16 * MINUTE],
  ["SudoNeedsPassword", { privateKey: "key", sudoPassword: "old" }, 16 * MINUTE],
  ["AuthenticationFailed", { privateKey: "key", sudoPassword: "right" }, 15_000],
  ["HostUnreachable", { password: "right" }, 8000],
] as const)("after %s with %o a carrier waits %d ms", (reason, credentials, pauseMs) => {
  expect(pauseAfter(fault(reason), login({ credentials }), 8000)).toBe(pauseMs);
});

test("UDP is tried with packets that a narrow path lets through, or with full ones if the MTU is fixed", () => {
  const probes = [1452, 1232, 1040, 608];
  const trial = new UdpTrial(0);
  expect(probes.filter((bytes) => trial.takes(bytes, undefined, 10_000))).toEqual([1040, 608]);
  expect(probes.filter((bytes) => trial.takes(bytes, 1420, 10_000))).toEqual([1452]);
});

test("a trial of UDP takes a whole exchange, but little of a flood", () => {
  const trial = new UdpTrial(0);
  const taken = (packets: number, at: number) =>
    Array.from({ length: packets }).filter(() => trial.takes(100, undefined, at)).length;
  expect([9000, 13_000, 14_000, 15_000].map((at) => taken(8, at))).toEqual([0, 8, 8, 0]);
  expect(taken(1000, 40_000)).toBe(64);
});

test("trials of UDP grow rarer, down to one in 40 s", () => {
  const trial = new UdpTrial(0);
  const seconds = Array.from({ length: 15 }, (_, index) => 10 * (index + 1));
  expect(seconds.filter((at) => trial.takes(100, undefined, at * 1000))).toEqual([10, 30, 70, 110, 150]);
});

describe("a carrier that WireGuard leaves unused", () => {
  async function unusedCarrier(direct?: Endpoint) {
    vi.useFakeTimers({ toFake: ["setInterval", "clearInterval"] });
    const server = await standInSshServer({ exec: (channel) => void channel.resume() });
    const offered = { box: { login: server.login({}), container: "agent", direct } };
    const onSignOfUdp = vi.fn();
    const carriers = new Carriers(() => undefined, onSignOfUdp);
    const follow = (up: boolean) => carriers.follow(offered, () => up);
    onTestFinished(async () => {
      await carriers.follow({}, () => true);
      vi.useRealTimers();
    });
    await follow(false);
    vi.advanceTimersByTime(20_000);
    return { follow, onSignOfUdp, endpoint: () => carriers.endpointOf("box") };
  }
  const direct = { address: "127.0.0.1", port: 9 };

  test("closes if the path is up, which must then be UDP", async () => {
    const { follow, onSignOfUdp, endpoint } = await unusedCarrier(direct);
    expect(onSignOfUdp).toHaveBeenCalledOnce();
    expect(await follow(true)).toBe(true);
    expect(endpoint()).toBeUndefined();
  });

  test("stays while the path is down, since a new one would log in again", async () => {
    expect(await (await unusedCarrier(direct)).follow(false)).toBe(false);
  });

  test("stays if there is no address for UDP", async () => {
    expect(await (await unusedCarrier()).follow(true)).toBe(false);
  });
});

test("a carrier notices that sudo refuses its password", async () => {
  const log = vi.spyOn(console, "error").mockImplementation(() => undefined);
  const server = await standInSshServer({
    exec(channel) {
      channel.resume().stderr.write("Sorry, try again.\nsudo: 1 incorrect password attempt\n");
      channel.exit(1);
      channel.end();
    },
  });
  const carrier = new Carrier({ login: server.login({ user: "dev" }), container: "agent" }, vi.fn(), vi.fn());
  onTestFinished(() => {
    carrier.close();
    log.mockRestore();
  });
  await carrier.open();
  await vi.waitFor(() => expect(log).toHaveBeenCalledWith(expect.stringContaining("sudo refuses")), MINUTE / 2);
});
