import { expect, onTestFinished, test, vi } from "vitest";
import { Fault } from "../../../src/api/fault.ts";
import { pauseAfter } from "../../../src/gateway/retry.ts";
import { Carrier, suitsTrial } from "../../../src/gateway/ssh-carrier.ts";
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
  expect(probes.filter((bytes) => suitsTrial(bytes, undefined))).toEqual([1040, 608]);
  expect(probes.filter((bytes) => suitsTrial(bytes, 1420))).toEqual([1452]);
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
