import { expect, test, vi } from "vitest";
import { Fault } from "../../../src/api/fault.ts";
import { hostNames } from "../../../src/host/container.ts";
import type { Credentials } from "../../../src/host/login.ts";
import { Connections } from "../../../src/provider/node-join/access/connections.ts";

const login = (credentials: Credentials) => ({
  host: "box",
  port: 22,
  user: "dev",
  source: "s",
  hostKeys: [],
  allowedRanges: [],
  credentials,
});

function setUp(reason: Fault["reason"] = "AuthenticationFailed") {
  const time = { now: 0 };
  const logIn = vi.fn(() => Promise.reject(new Fault({ reason, problem: "No", remedy: "fix" })));
  const connections = new Connections(logIn, { now: () => time.now });
  const caller = { name: "a", names: hostNames("a", "c1"), signal: new AbortController().signal };
  const attempt = async (credentials: Credentials) =>
    expect((await connections.inspect(caller, login(credentials))).result).toMatchObject({ reason });
  return { time, logIn, attempt };
}

test("a refused password is tried again only when it changes, or after the lock-out window", async () => {
  const { time, logIn, attempt } = setUp();
  await attempt({ password: "one" });
  await attempt({ password: "one" });
  expect(logIn).toHaveBeenCalledTimes(1);
  await attempt({ password: "two" });
  expect(logIn).toHaveBeenCalledTimes(2);
  time.now = 17 * 60_000;
  await attempt({ password: "one" });
  expect(logIn).toHaveBeenCalledTimes(3);
});

test.each([
  ["AuthenticationFailed", { privateKey: "key" }],
  ["AuthenticationFailed", { privateKey: "key", sudoPassword: "never sent" }],
  ["HostKeyMismatch", { privateKey: "key" }],
  ["HostKeyUnknown", { password: "never sent" }],
] as const)("after %s with %j, logins stay too rare for sshd to shut the laptop out", async (reason, credentials) => {
  const { time, logIn, attempt } = setUp(reason);
  // As often as a leave asks.
  for (; time.now < 60_000; time.now += 3000) await attempt(credentials);
  expect(logIn).toHaveBeenCalledTimes(4);
  await attempt({ privateKey: "another" });
  expect(logIn).toHaveBeenCalledTimes(5);
});

test("sudo is asked again only if it was given no password", async () => {
  const { logIn, attempt } = setUp("SudoNeedsPassword");
  for (const sudoPassword of ["wrong", "wrong"]) await attempt({ privateKey: "key", sudoPassword });
  expect(logIn).toHaveBeenCalledTimes(1);
  for (const sudoPassword of [undefined, undefined]) await attempt({ privateKey: "key", sudoPassword });
  expect(logIn).toHaveBeenCalledTimes(3);
});
