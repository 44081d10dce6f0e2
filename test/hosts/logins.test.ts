// Ways of logging in, from the installed provider to real OpenSSH servers. The host is one that the provider refuses
// after looking at it as root, so a login that works ends there, and costs no join.
import { mkdtemp, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { HEALTHY_CONDITION, PROVIDER_API_VERSION } from "../../src/api/managed.ts";
import { conditionOf, kubectl, lab, list, sshSecret, useNamespaceAndHosts } from "../e2e/support/cluster.ts";
import { devenv } from "../e2e/support/install.ts";
import { eventually, type Host } from "../lab/index.ts";
import { run } from "../lab/process.ts";
import { addJumpHost, addLoginHost, PASSWORD, PORTS, START_UP_FILES, SYSTEM } from "./support/login-hosts.ts";
import { hostFingerprint, ipv6AddressOf, makeKey, putFile, runOn, type KeyOptions } from "./support/ssh.ts";

const NAMESPACE = "logins";
const [HOST, JUMP] = ["logins-host", "logins-jump"];
const SELECTOR = `--selector=test=${NAMESPACE}`;
const passphrase = "pässphrase with spaces";

const SHAPES: KeyOptions[] = [
  { type: "ed25519" },
  ...([undefined, "PEM", "PKCS8"] as const).flatMap((format): KeyOptions[] => [
    { type: "rsa", bits: 2048, format },
    { type: "ecdsa", bits: { OpenSSH: 256, PEM: 384, PKCS8: 521 }[format ?? "OpenSSH"], format },
  ]),
];
const keys = await Promise.all(
  [...SHAPES, ...SHAPES.map((shape) => ({ ...shape, passphrase }))].map(async (shape) => ({
    ...shape,
    ...(await makeKey(shape)),
  })),
);
const [key, jumpKey, strangersKey] = [keys[0]!, await makeKey(), await makeKey()];
const locked = keys.filter((each) => each.passphrase);

type Secret = Record<string, string>;
interface Login {
  host?: string;
  user?: string;
  port?: number;
  secret?: Secret;
  /** The lab's host key is listed for a Secret that holds a password, unless this is set. */
  unconfirmed?: boolean;
  jump?: Login;
}
/** A login, or how to make it once the hosts are up. */
type Case = [title: string, login: Login | (() => Login | Promise<Login>), reason: string, words: RegExp];

let host: Host;
let jumpHost: Host;
const withKey = (text = key.privateKey, more: Secret = {}) => ({ secret: { "ssh-privatekey": text, ...more } });
const jump = { host: JUMP, user: "hop", ...withKey(jumpKey.privateKey) };
const bySudo = withKey(key.privateKey, { "sudo-password": PASSWORD });

/** ssh-keygen writes ed25519 keys in its own format only. */
async function ed25519AsPkcs8() {
  const { stdout } = await run(["openssl", "genpkey", "-algorithm", "ed25519"]);
  const der = await run(["sh", "-c", "openssl pkey -pubout -outform DER | tail -c 32 | base64"], { input: stdout });
  const blob = Buffer.concat([Buffer.from("\0\0\0\x0bssh-ed25519\0\0\0\x20"), Buffer.from(der.stdout, "base64")]);
  await runOn(HOST, `echo ssh-ed25519 ${blob.toString("base64")} >>/etc/ssh/authorized_keys`);
  return withKey(stdout);
}

async function puttyFile(...conversion: string[]) {
  await putFile(HOST, "/root/key", key.privateKey, "600");
  return withKey(await runOn(HOST, "cd /root", "puttygen key -o key.ppk", ...conversion, "cat key.ppk"));
}

/** A stand-in, as ssh-keygen makes these only with the token plugged in: an ordinary key under the token's type. */
function hardwareKey() {
  const [begin, ...lines] = key.privateKey.trim().split("\n");
  const end = lines.pop();
  const body = atob(lines.join("")).replaceAll("\x0bssh-ed25519", "\x1ask-ssh-ed25519@openssh.com");
  return withKey([begin, btoa(body), end].join("\n"));
}

const hashedKnownHosts = () => runOn(HOST, `ssh-keyscan -H -t ecdsa -p ${PORTS.second} ${host.address}`);

const works = (title: string, login: Case[1]): Case => [title, login, "HostUnsuitable", new RegExp(`\\(${SYSTEM}\\)`)];

const WORKING: Case[] = [
  ...keys.map(({ type, format = "OpenSSH", privateKey, passphrase }) =>
    works(
      `an ${type} key as ${format}${passphrase ? ", with a passphrase" : ""}`,
      withKey(privateKey, passphrase ? { passphrase } : {}),
    ),
  ),
  works("an ed25519 key as PKCS8, made by openssl", ed25519AsPkcs8),
  ...locked
    .filter(({ type }) => type === "rsa")
    .map(({ format = "OpenSSH", privateKey }) =>
      works(
        `a key as ${format} and its passphrase, saved with CRLF and a byte order mark`,
        withKey(`\uFEFF${privateKey.replaceAll("\n", "\r\n")}`, { passphrase: `\uFEFF${passphrase}\r\n` }),
      ),
    ),
  works("a key with no final newline", withKey(key.privateKey.trimEnd())),
  works("a PuTTY file, converted as the message says", () =>
    puttyFile("puttygen key.ppk -O private-openssh -o key", "mv key key.ppk"),
  ),
  works("a password, which sudo takes too", { user: "asked", secret: { password: `${PASSWORD}\n` } }),
  works("a password, by keyboard-interactive only", { user: "interactive", secret: { password: PASSWORD } }),
  works("a key and a password, where both are required", {
    user: "twofold",
    ...withKey(key.privateKey, { password: PASSWORD }),
  }),
  works("a password, after a key that is refused", {
    user: "asked",
    ...withKey(strangersKey.privateKey, { password: PASSWORD }),
  }),
  works("sudo without a password", { user: "trusted" }),
  works("sudo without a password, though the Secret has one", { user: "trusted", ...bySudo }),
  ...Object.keys(START_UP_FILES).map((user) => works(`a chatty ${user}, and sudo's password`, { user, ...bySudo })),
  works("a login banner", { user: "greeted" }),
  works("a full host name and another port", () => ({ host: host.dnsName, port: PORTS.second })),
  works("an IPv4 address, and the hashed known_hosts of ssh-keyscan", async () => ({
    host: host.address,
    port: PORTS.second,
    ...withKey(key.privateKey, { known_hosts: await hashedKnownHosts() }),
  })),
  works("a jump host with its own user and key", { jump }),
  works("a jump host with a password", { jump: { ...jump, secret: { password: PASSWORD } } }),
  works("an IPv6 address behind a jump host", () => ({ host: ipv6AddressOf(host), jump })),
];

const FAILING: Case[] = [
  ["a public key", withKey(key.publicKey), "SshKeyUnusable", /is a public key.*the file without \.pub/],
  ["a PuTTY file", () => puttyFile(), "SshKeyUnusable", /is a PuTTY file.*puttygen key\.ppk -O private-openssh/],
  ["a hardware key", hardwareKey, "SshKeyUnusable", /hardware token.*ssh-keygen -t ed25519/],
  ["no passphrase", withKey(locked[0]!.privateKey), "SshKeyUnusable", /has a passphrase.*as `passphrase`/],
  [
    "a wrong passphrase",
    withKey(locked[0]!.privateKey, { passphrase: "wrong" }),
    "SshKeyUnusable",
    /does not open with that passphrase.*correct `passphrase`/,
  ],
  ["a stranger's key", withKey(strangersKey.privateKey), "AuthenticationFailed", /refuses the key.*authorized_keys/],
  [
    "a wrong password",
    { user: "asked", secret: { password: "wrong" } },
    "AuthenticationFailed",
    /refuses the password/,
  ],
  [
    "a password for a host whose key is not listed",
    { user: "asked", secret: { password: PASSWORD }, unconfirmed: true },
    "HostKeyUnknown",
    /Nobody has confirmed the host key SHA256:.*was not sent.*hostKeys/,
  ],
  [
    "sudo's password for a host whose key is not listed",
    { user: "asked", ...bySudo, unconfirmed: true },
    "HostKeyUnknown",
    /Nobody has confirmed the host key SHA256:.*was not sent.*hostKeys/,
  ],
  ["an expired password", { user: "expired" }, "HostCommandFailed", /password of expired.*has expired.*change it/],
  ["no password for sudo", { user: "asked" }, "SudoNeedsPassword", /asks asked for a password.*`sudo-password`/],
  [
    "a wrong password for sudo",
    { user: "asked", ...withKey(key.privateKey, { "sudo-password": "wrong" }) },
    "SudoNeedsPassword",
    /sudo refuses the password.*`sudo-password`/,
  ],
  ["a user who may not use sudo", { user: "plain", ...bySudo }, "SudoUnavailable", /sudoers.*let plain use sudo/],
  ["a nologin shell", { user: "nologin" }, "HostCommandFailed", /not available.*a user with an ordinary shell/],
  ["an sshd that allows no session", { user: "sessionless" }, "HostCommandFailed", /opens no session.*MaxSessions/],
  ["no common algorithm", { port: PORTS.ancient }, "NoCommonAlgorithm", /key exchange.*curve25519-sha256/],
  [
    "an sshd that shuts the address out after a failed login",
    { port: PORTS.strict, ...withKey(strangersKey.privateKey) },
    "HostUnreachable",
    /closes it before the login.*PerSourcePenalties/,
  ],
  ["a closed port", { port: 2299 }, "ConnectionRefused", /Nothing accepts.*ssh\.port/],
  ["an unknown name", { host: "nowhere.lab.test" }, "HostNotFound", /does not resolve from inside the cluster/],
  ["an unknown name behind a jump host", { host: "nowhere.lab.test", jump }, "HostNotFound", /on the jump host/],
  [
    "an IPv6 address, from an IPv4 cluster",
    () => ({ host: ipv6AddressOf(host) }),
    "HostUnreachable",
    /no IPv6 route to \[2001:db8::\d+\]:22.*ssh\.jump/,
  ],
  [
    "the host's key, offered to the jump host",
    { jump: { ...jump, ...withKey() } },
    "AuthenticationFailed",
    new RegExp(`${JUMP}:22 refuses the key`),
  ],
  [
    "a jump host that may not forward",
    { jump: { ...jump, user: "walled" } },
    "HostUnreachable",
    /does not allow forwarding.*AllowTcpForwarding/,
  ],
];

const HANGING: Case = ["hangs in its shell", { user: "hanging" }, "HostCommandFailed", /did not end within 60 s/];
const STALLING: Case[] = [
  HANGING,
  ["accepts and says nothing", { port: PORTS.silent }, "HostUnreachable", /No SSH server answers/],
  ["floods its output", { user: "flooding" }, "HostCommandFailed", /printed more than 1 MiB/],
];
const BYSTANDER = works("a host beside them", {});

const ALL = [...WORKING, ...FAILING, ...STALLING, BYSTANDER];
const nameOf = (title: string) => `login-${ALL.findIndex((each) => each[0] === title)}`;

async function objectsOf([title, given]: Case) {
  const name = nameOf(title);
  const { host = HOST, jump, ...login } = typeof given === "function" ? await given() : given;
  const hop = ({ user, port, secret = {}, unconfirmed }: Login, name: string, { hostKey }: Host) => ({
    ...{ user, port, secretRef: { namespace: NAMESPACE, name } },
    hostKeys: (secret.password ?? secret["sudo-password"]) && !unconfirmed ? [hostKey] : undefined,
  });
  const ssh = {
    ...hop(login, name, await lab.host(HOST)),
    jump: jump && { host: jump.host, ...hop(jump, `${name}-jump`, jumpHost) },
  };
  return [
    sshSecret(NAMESPACE, login.secret ?? withKey().secret, name),
    ...(jump ? [sshSecret(NAMESPACE, jump.secret!, `${name}-jump`)] : []),
    {
      apiVersion: PROVIDER_API_VERSION,
      kind: "NodeJoin",
      metadata: { name, labels: { test: NAMESPACE } },
      spec: { forProvider: { host, ssh } },
    },
  ];
}

async function start(cases: Case[]) {
  const objects = [];
  for (const each of cases) objects.push(...(await objectsOf(each)));
  await lab.apply(...objects);
}

const verdicts = new Map<string, { reason?: string; message?: string } | undefined>();
const expected = ([, , reason, words]: Case) => ({ reason, message: expect.stringMatching(words) });

/** Waits until each case has said what it should. The tests name those that never do. */
async function settle(cases: Case[]) {
  const isSettled = ([title, , reason, words]: Case) => {
    const verdict = verdicts.get(nameOf(title));
    return verdict?.reason === reason && words.test(verdict.message ?? "");
  };
  await eventually("every NodeJoin giving its verdict", async () => {
    for (const each of await list("nodejoins", SELECTOR)) {
      verdicts.set(each.metadata.name, conditionOf(each, HEALTHY_CONDITION));
    }
    return cases.every(isSettled);
  }).catch(() => undefined);
}

const check = (...each: Case) => expect(verdicts.get(nameOf(each[0]))).toMatchObject(expected(each));

/** A NodeJoin that is left would go on trying. */
function together(cases: Case[]) {
  beforeAll(async () => {
    await start(cases);
    await settle(cases);
    await kubectl("delete", "nodejoins", ...cases.map(([title]) => nameOf(title)), "--wait=false");
  });
  test.each(cases)("%s", check);
}

useNamespaceAndHosts(NAMESPACE, []);
beforeAll(async () => {
  [host, jumpHost] = await Promise.all([addLoginHost(HOST, keys), addJumpHost(JUMP, jumpKey)]);
});
afterAll(async () => {
  await kubectl("delete", "nodejoins", SELECTOR, "--wait=false");
  await eventually("the NodeJoins being gone", async () => (await list("nodejoins", SELECTOR)).length === 0);
  for (const name of [HOST, JUMP]) await lab.removeHost(name);
});

test("hosts that hang or flood do not hold up another", async () => {
  await start(STALLING);
  await eventually("the shell hanging", () => runOn(HOST, "pgrep -u hanging sleep"));
  await start([BYSTANDER]);
  await settle([BYSTANDER]);
  check(...BYSTANDER);
  expect(verdicts.get(nameOf(HANGING[0]))?.reason).not.toBe("HostCommandFailed");
});

describe("the provider becomes root with", () => together(WORKING));
describe("the provider names the cause and the fix of", () => together(FAILING));

describe("the provider gives up on a host that", () => {
  beforeAll(() => settle(STALLING));
  test.each(STALLING)("%s", check);
});

test("the command line dials an IPv6 address from a machine that has a route to it", async () => {
  const folder = await mkdtemp(join(tmpdir(), "logins-"));
  onTestFinished(() => rm(folder, { recursive: true }));
  await writeFile(join(folder, "key"), key.privateKey, { mode: 0o600 });
  const flags = [`--identity=${folder}/key`, `--host-key=${await hostFingerprint(HOST)}`, "--ssh-config=/dev/null"];
  const destination = `trusted@[${ipv6AddressOf(host)}]:${PORTS.second}`;
  const { stdout } = await lab.inNetworkOf(jumpHost.name, [...devenv, "wipe", destination, "--dry-run", ...flags]);
  expect(stdout).toContain(`Nothing of crossplane-devenv is on ${ipv6AddressOf(host)}`);
});
