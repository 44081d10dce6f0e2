import { spawnSync } from "node:child_process";
import { createHmac } from "node:crypto";
import { describe, expect, it, vi } from "vitest";
import { Fault } from "../../../src/api/fault.ts";
import { destination } from "../../../src/cli/options.ts";
import { readIdentity, readRoute, rethrowLocally } from "../../../src/cli/ssh/config.ts";
import { fingerprint } from "../../../src/host/host-keys.ts";
import { answering, privateKey, useScratch } from "./support.ts";

const scratch = useScratch();

it.each([
  ["nuc", { name: "nuc" }],
  ["dev@nuc.lan:2222", { name: "nuc.lan", user: "dev", port: 2222 }],
  ["ssh://me@corp@192.0.2.1", { name: "192.0.2.1", user: "me@corp" }],
  ["2001:db8::1", { name: "2001:db8::1" }],
  ["[2001:db8::1]:22", { name: "2001:db8::1", port: 22 }],
])("reads the destination %s", (text, expected) => {
  expect(destination(text)).toEqual(expected);
});

it.each(["", "-v", "a b", "a;b", "nuc:0", "nuc:70000", "http://nuc"])("refuses the destination %j", (text) => {
  expect(() => destination(text)).toThrow(/^Give a/);
});

it("says so when OpenSSH is missing", async () => {
  vi.stubEnv("PATH", scratch.home);
  await expect(readRoute({ name: "nuc" }, {})).rejects.toThrow("ssh is not on PATH");
});

it.each([
  ["darwin", "HostUnreachable", true],
  ["darwin", "AuthenticationFailed", false],
  ["linux", "HostUnreachable", false],
] as const)("on %s, %s names the Local Network permission: %s", (platform, reason, names) => {
  vi.spyOn(process, "platform", "get").mockReturnValue(platform);
  const matcher = (names ? expect : expect.not).stringContaining("Local Network");
  expect(() => rethrowLocally(new Fault({ reason, problem: "No", remedy: "check" }))).toThrow(
    expect.objectContaining({ message: matcher }),
  );
});

describe.skipIf(spawnSync("ssh", ["-V"]).error)("settings read by real OpenSSH", () => {
  const blob = (text: string) => Buffer.from(`\0\0\0\x0bssh-ed25519${text}`);
  const line = (hosts: string, key: string) => `${hosts} ssh-ed25519 ${blob(key).toString("base64")}\n`;
  const hashed = (host: string) => `|1|c2FsdA==|${createHmac("sha1", "salt").update(host).digest("base64")}`;

  function route(config: string, knownHosts = "", inherited?: { user: string; port: number }) {
    const [included, known] = [scratch.write("included", config), scratch.write("my hosts", knownHosts)];
    const top = `UserKnownHostsFile ${scratch.home}/absent "${known}"\nGlobalKnownHostsFile none\nInclude ${included}\n`;
    return readRoute({ name: "nuc" }, { sshConfig: scratch.write("config", top) }, inherited);
  }

  it("follows an alias to its host, jump host and hashed host keys", async () => {
    const config = `Host nuc\n HostName 192.0.2.7\n User dev\n Port 2222\n IdentityFile ~/keys/%r@%h\n ProxyJump me@gate:23
Host gate\n HostName 192.0.2.1\n HostKeyAlias the-gate\n IdentityFile ~/gate\n`;
    const known = line(hashed("[192.0.2.7]:2222"), "a") + line("192.0.2.7", "b") + line("the-gate", "c");
    expect(await route(config, known, { user: "other", port: 1 })).toMatchObject({
      ...{ host: "192.0.2.7", user: "dev", port: 2222, keysChosen: true },
      hostKeys: [fingerprint(blob("a"))],
      jump: {
        ...{ host: "192.0.2.1", user: "me", port: 23, keysChosen: true },
        hostKeys: [fingerprint(blob("c"))],
      },
    });
  });

  it("takes the Claim's login where the settings give none", async () => {
    const inherited = { user: "ubuntu", port: 2200 };
    expect(await route("", "", inherited)).toMatchObject({ ...inherited, keysChosen: false });
  });

  it.each([
    ["ProxyCommand true\n", "", "ProxyCommand"],
    ["Host nuc\n ProxyJump a,b\n", "", "more than one jump host"],
    ["Host nuc\n ProxyJump a\nHost a\n ProxyJump b\n", "", "more than one jump host"],
    ["Hostnmae x\n", "", "Bad configuration option"],
    ["", line("nuc", "a") + line("@revoked *", "a"), "is revoked"],
  ])("refuses %j", async (config, known, problem) => {
    await expect(route(config, known)).rejects.toThrow(problem);
  });
});

describe("a key file", () => {
  it("has its passphrase asked for only if it has one", async () => {
    const [open, locked] = [scratch.write("open", privateKey()), scratch.write("locked", privateKey("sesame"))];
    expect((await readIdentity(open, answering())).credentials.passphrase).toBeUndefined();
    expect((await readIdentity(locked, answering("sesame"))).credentials.passphrase).toBe("sesame");
  });

  it.each([
    [privateKey("right"), "does not open with that passphrase"],
    ["ssh-ed25519 AAAA", "is a public key"],
  ])("that is wrong is named (%#)", async (key, problem) => {
    await expect(readIdentity(scratch.write("key", key), answering("wrong"))).rejects.toThrow(problem);
  });
});
