import { expect, onTestFinished, test, vi } from "vitest";
import { Fault } from "../../../src/api/fault.ts";
import { pauseAfter } from "../../../src/gateway/retry.ts";
import { Carrier } from "../../../src/gateway/ssh-carrier.ts";
import { UdpTrial } from "../../../src/gateway/udp-trial.ts";
import { login } from "../host/fixtures.ts";
import { standInSshServer } from "../host/stand-in-ssh-server.ts";

const MINUTE = 60_000;
const fault = (reason: Fault["reason"]) => new Fault({ reason, problem: "No", remedy: "none" });

test.each([
  ["AuthenticationFailed", { password: "old" }, 16 * MINUTE],
  ["SudoNeedsPassword", { privateKey: "key", sudoPassword: "old" }, 16 * MINUTE],
  ["AuthenticationFailed", { privateKey: "key", sudoPassword: "right" }, 8000],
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

test("a trial of UDP takes a whole exchange every 10 s, but little of a flood", () => {
  const trial = new UdpTrial(0);
  const taken = (packets: number, at: number) =>
    Array.from({ length: packets }).filter(() => trial.takes(100, undefined, at)).length;
  expect([9000, 13_000, 14_000, 15_000, 23_000].map((at) => taken(8, at))).toEqual([0, 8, 8, 0, 8]);
  expect(taken(1000, 40_000)).toBe(64);
});

test("a carrier that WireGuard no longer uses takes that for UDP, if there is an address for it", () => {
  vi.useFakeTimers();
  onTestFinished(() => void vi.useRealTimers());
  const answers = [{ address: "127.0.0.1", port: 9 }, undefined].map((direct) => {
    const onUdpAnswer = vi.fn();
    const carrier = new Carrier({ login: login({}), container: "agent", direct }, vi.fn(), onUdpAnswer);
    vi.advanceTimersByTime(8000);
    carrier.close();
    vi.advanceTimersByTime(8000);
    return onUdpAnswer.mock.calls.length;
  });
  expect(answers).toEqual([1, 0]);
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
