// `node add` through the real OpenSSH client, to stand-in servers on loopback.
import { spawnSync } from "node:child_process";
import { readdirSync, readFileSync, rmSync } from "node:fs";
import { beforeEach, describe, expect, it, vi } from "vitest";
import { CLAIMS } from "../../../src/cli/cluster/environments.ts";
import type { AddOptions } from "../../../src/cli/node/commands.ts";
import { addToFile } from "../../../src/cli/node/in-file.ts";
import { addToCluster, removeFromCluster } from "../../../src/cli/node/node.ts";
import { wipe } from "../../../src/cli/wipe/wipe.ts";
import { KubeError } from "../../../src/kube/client.ts";
import { SECRETS, secretText } from "../../../src/kube/resources.ts";
import { ecdsaKey, ed25519Key, openSsh, publicLine } from "../host/fixtures.ts";
import { type Account, standInAccount } from "../host/stand-in-account.ts";
import { MemoryKube } from "../support/memory-kube.ts";
import { answering, FINGERPRINT, useScratch } from "./support.ts";

const scratch = useScratch();
const namespace = "alice";
const claim = { namespace, name: "dev" };
const key = ecdsaKey();
const usersKey = publicLine(key);
const OURS = [expect.stringContaining(" crossplane-devenv:dev.alice")];
let kube: MemoryKube;
let sshConfig: string;

beforeEach(() => {
  kube = new MemoryKube();
});

/** The aliases are h0, h1 and so on. `ssh` asks nothing, as if it had no terminal. */
function configure(accounts: Account[], settings = "", known = accounts) {
  const knownHosts = scratch.write("known_hosts", known.map(({ knownHostsLine }) => knownHostsLine).join(""));
  const lines = [
    settings,
    ...accounts.map(({ port }, at) => `Host h${at}\nPort ${port}`),
    ...[
      "Host *",
      "HostName 127.0.0.1",
      "User root",
      "BatchMode yes",
      "IdentityAgent none",
      "GlobalKnownHostsFile none",
    ],
    ...[`IdentityFile ${scratch.write("key", openSsh(key))}`, `UserKnownHostsFile ${knownHosts}`],
  ];
  sshConfig = scratch.write("config", `${lines.join("\n")}\n`);
}

async function oneHost(options: Parameters<typeof standInAccount>[0] = { usersKey }) {
  const host = await standInAccount(options);
  configure([host]);
  return host;
}

async function hostBehindJump() {
  const host = await standInAccount({ usersKey });
  const jump = await standInAccount({ usersKey, forwardTo: host.port });
  configure([host, jump], "Host h0\nProxyJump h1");
  return [host, jump] as const;
}

const place = () => ({ kube, namespace, allowedRanges: ["127.0.0.1/32"] });
const defaults = { env: "dev", wait: false, timeout: 30_000 };
const add = (node: string, options: Partial<AddOptions> = {}, ...answers: string[]) =>
  addToCluster(place(), node, { ...defaults, host: { name: "h0" }, sshConfig, ...options }, answering(...answers));
const logins = () => kube.peek(CLAIMS, claim)!.spec!.nodes!.map(({ ssh }) => ssh);
const stored = () =>
  kube.all(SECRETS).map(({ metadata, data = {} }) => [metadata.name, ...Object.keys(data)].join(" "));

describe.skipIf(spawnSync("ssh", ["-V"]).error)("node add", () => {
  it("makes one key for all of the environment's hosts, and stores none of the user's", async () => {
    const hosts = [await standInAccount({ usersKey }), await standInAccount({ usersKey })];
    configure(hosts);
    await add("a");
    await add("b", { host: { name: "h1" } });
    await add("c", { host: { name: "h1" } });
    expect(hosts.map((host) => host.lines())).toEqual([OURS, hosts[0]!.lines()]);
    expect(stored()).toEqual(["dev-ssh ssh-privatekey"]);
    expect(secretText(kube.all(SECRETS)[0], "ssh-privatekey")).not.toContain(openSsh(key).split("\n")[4]);
    expect(logins()[1]).toEqual({ port: hosts[1]!.port, secretName: "dev-ssh", hostKeys: [hosts[1]!.fingerprint] });
  });

  it("puts the key back on a host that lost it, and changes nothing else", async () => {
    const host = await oneHost();
    await add("a");
    const [lines, writes] = [host.lines(), kube.writes.length];
    rmSync(`${host.home}/.ssh`, { recursive: true });
    await add("a");
    expect([host.lines(), kube.writes.length]).toEqual([lines, writes]);
  });

  it("makes the Secret that a file named", async () => {
    const host = await oneHost();
    const ssh = { port: host.port, secretName: "dev-ssh", hostKeys: [host.fingerprint, FINGERPRINT] };
    kube.put(CLAIMS, {
      metadata: claim,
      spec: { nodes: ["a", "b"].map((name) => ({ name, host: "127.0.0.1", ssh })) },
    });
    await add("a");
    expect([stored(), host.lines(), logins()]).toEqual([["dev-ssh ssh-privatekey"], OURS, [ssh, ssh]]);
  });

  it("dials nothing in a dry run", async () => {
    const host = await oneHost();
    await add("a", { dryRun: true });
    expect([host.attempts, kube.writes]).toEqual([[], []]);
    expect(scratch.stderr).toContain("would be added to the authorized_keys of root on 127.0.0.1");
  });

  it("covers the jump host, and takes the key back with the last node that never had a NodeJoin", async () => {
    const accounts = await hostBehindJump();
    for (const node of ["a", "b"]) await add(node);
    expect(logins()[0]!.jump).toMatchObject({ hostKeys: [accounts[1].fingerprint] });
    await removeFromCluster(place(), "a", { ...defaults, wait: true });
    expect(accounts.map((each) => each.lines())).toEqual([OURS, OURS]);
    await removeFromCluster(place(), "b", { ...defaults, wait: true });
    expect([...accounts.map(({ home }) => readdirSync(home)), stored()]).toEqual([[], [], []]);
  });

  it("gives the jump host the environment's key, and not the user's, when --identity is for the host alone", async () => {
    const [host, jump] = await hostBehindJump();
    await add("a", { identity: scratch.write("other", openSsh(ecdsaKey())) });
    expect([host.lines(), jump.lines()]).toEqual([[], OURS]);
    expect(logins()[0]).toMatchObject({ secretName: "dev-ssh", jump: { secretName: "dev-ssh-2" } });
  });

  it("leaves no key behind if the Claim is refused", async () => {
    const accounts = await hostBehindJump();
    kube.intercept = ({ verb, kind }) =>
      verb === "create" && kind === CLAIMS.kind && Promise.reject(new KubeError(403, "Forbidden", "no"));
    await expect(add("a")).rejects.toMatchObject({ code: 403 });
    expect([...accounts.map(({ home }) => readdirSync(home)), stored()]).toEqual([[], [], []]);
  });

  it("leaves no key behind on a host that does not read authorized_keys", async () => {
    const host = await oneHost({ usersKey, readsAuthorizedKeys: false });
    await expect(add("a")).rejects.toMatchObject({ reason: "KeyNotInstalled" });
    expect([readdirSync(host.home), kube.writes]).toEqual([[], []]);
  });

  it.each([
    [true, "dev-ssh ssh-privatekey"],
    [false, "dev-ssh password"],
  ])(
    "stores a login password only for a host that takes no key (takes one: %s)",
    async (readsAuthorizedKeys, secret) => {
      const host = await oneHost({ password: "sesame", readsAuthorizedKeys });
      await add("a", { askPassword: true }, "sesame");
      expect([stored(), host.lines()]).toEqual([[secret], readsAuthorizedKeys ? OURS : []]);
    },
  );

  describe("for a host that is not in known_hosts", () => {
    async function stranger(strictness: string, options: Parameters<typeof standInAccount>[0] = { usersKey }) {
      const host = await standInAccount(options);
      configure([host], `StrictHostKeyChecking ${strictness}`, []);
      return host;
    }

    it("lists the key that ssh accepted", async () => {
      const host = await stranger("accept-new");
      await add("a");
      expect(logins()[0]!.hostKeys).toEqual([host.fingerprint]);
    });

    it("refuses what ssh refuses", async () => {
      const host = await stranger("yes");
      await expect(add("a")).rejects.toMatchObject({ reason: "HostKeyUnknown" });
      await expect(add("a", { identity: `${scratch.home}/key` })).rejects.toMatchObject({ reason: "HostKeyUnknown" });
      kube.put(SECRETS, { metadata: { namespace, name: "mine" }, data: {} });
      await expect(add("a", { secret: "mine" })).rejects.toMatchObject({ reason: "HostKeyUnknown" });
      await expect(wipe({ name: "h0" }, { sshConfig })).rejects.toMatchObject({ reason: "HostKeyUnknown" });
      expect(host.attempts).toEqual([]);
    });

    it("does not trust the first key of a host that should show a certificate", async () => {
      const host = await stranger("ask");
      const authority = `@cert-authority * ${publicLine(ed25519Key(Buffer.alloc(32, 3)))}\n`;
      const config = `GlobalKnownHostsFile ${scratch.write("authorities", authority)}\n${readFileSync(sshConfig, "utf8")}`;
      const options = { identity: `${scratch.home}/key`, sshConfig: scratch.write("with-authority", config) };
      await expect(add("a", options)).rejects.toMatchObject({ reason: "HostKeyUnknown" });
      const inFile = { ...options, env: "dev", host: { name: "h0" }, wait: false, timeout: 0 };
      await expect(addToFile(`${scratch.home}/claim.yaml`, "a", inFile)).rejects.toMatchObject({
        reason: "HostKeyUnknown",
      });
      expect(host.attempts).toEqual([]);
    });

    it.each([{ askPassword: true }, { askSudoPassword: true }])(
      "sends nothing with %j, though ssh would accept it",
      async (flags) => {
        const host = await stranger("no", { usersKey, password: "sesame" });
        await expect(add("a", flags, "sesame")).rejects.toMatchObject({ reason: "HostKeyUnknown" });
        await expect(wipe({ name: "h0" }, { sshConfig, askPassword: true })).rejects.toMatchObject({
          reason: "HostKeyUnknown",
        });
        expect([host.attempts, kube.writes]).toEqual([[], []]);
      },
    );

    it("does not let ssh ask for a password", async () => {
      const host = await standInAccount({ password: "sesame" });
      configure([host], "StrictHostKeyChecking accept-new\nBatchMode no", []);
      vi.stubEnv("SSH_ASKPASS", scratch.write("askpass", "#!/bin/sh\necho sesame\n", 0o700));
      vi.stubEnv("SSH_ASKPASS_REQUIRE", "force");
      await expect(add("a")).rejects.toMatchObject({ reason: "HostKeyUnknown" });
      expect(host.attempts).not.toContain("password");

      configure([host], "BatchMode no");
      await add("a");
      expect([stored(), host.lines()]).toEqual([["dev-ssh ssh-privatekey"], OURS]);
    });
  });

  it("holds ssh to --host-key, whatever known_hosts says", async () => {
    const host = await standInAccount({ usersKey });
    const jump = await standInAccount({ usersKey, forwardTo: host.port });
    configure([host, jump], "Host h0\nProxyJump h1", [jump]);
    await expect(add("a", { hostKey: [FINGERPRINT] })).rejects.toMatchObject({ reason: "HostKeyMismatch" });
    expect(host.attempts).toEqual([]);
    await add("a", { hostKey: [host.fingerprint] });
    expect(host.lines()).toEqual(OURS);
  });
});
