// The built command, as a developer uses it: from an SSH alias to a Ready node, and back to a clean host.
import { mkdtemp, readFile, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { execa } from "execa";
import { afterAll, beforeAll, expect, onTestFinished, test } from "vitest";
import { NODE_LABEL } from "../../src/host/container.ts";
import { authorizedLine, generateKey } from "../../src/host/environment-key.ts";
import { eventually } from "../lab/index.ts";
import { holds, linesOfKey } from "../hosts/support/secret-scan.ts";
import { makeKey, putFile, runOn } from "../hosts/support/ssh.ts";
import { claimIsReady, deleteClaim, get, kubectl, lab, useNamespaceAndHosts } from "./support/cluster.ts";
import { hostState } from "./support/host-state.ts";
import { devenv } from "./support/install.ts";

const NAMESPACE = "cli";
const HOST = "cli-1";
const NODE = `box.dev.${NAMESPACE}`;
const JUMP = "cli-bare-jump";
const PASSWORD = "open sesame";
const IMAGE = "busybox:1.37";
useNamespaceAndHosts(NAMESPACE, [HOST, JUMP]);

let home: string;
let sshConfig: string;

const usersKey = await makeKey();
const stopAgent = new AbortController();
let untouched: string[];

/** Names, modes, owners and contents, on the host and on the jump host. */
const sshFolders = () =>
  Promise.all(
    [HOST, JUMP].map((host) =>
      runOn(host, "find /root/.ssh /home/*/.ssh -printf '%p %m %u\\n' -type f -exec base64 {} ';' 2>/dev/null || true"),
    ),
  );
const ourLinesOn = async (host: string) =>
  (await runOn(host, "cat /home/*/.ssh/authorized_keys 2>/dev/null || true")).match(/crossplane-devenv:\S+/g) ?? [];

// The user's key is only in ssh-agent. The host lists it with no final newline. The jump host has no ~/.ssh, and
// takes a certificate for it.
beforeAll(async () => {
  home = await mkdtemp(join(tmpdir(), "devenv-cli-"));
  const inHome = (name: string) => join(home, name);
  const [host, jump] = [await lab.host(HOST), await lab.host(JUMP)];
  await writeFile(inHome("key.pub"), usersKey.publicKey);
  await execa("ssh-keygen", ["-q", "-t", "ed25519", "-N", "", "-f", inHome("ca")]);
  await execa("ssh-keygen", ["-q", "-s", inHome("ca"), "-I", "test", "-n", "dev", inHome("key.pub")]);
  void execa("ssh-agent", ["-D", "-a", inHome("agent")], { cancelSignal: stopAgent.signal, reject: false });
  const toAgent = { input: usersKey.privateKey, env: { SSH_AUTH_SOCK: inHome("agent") } };
  await eventually("the agent has the key", () => execa("ssh-add", ["-"], toAgent));

  await lab.on(HOST, ["tee", "/home/dev/.ssh/authorized_keys"], { input: usersKey.publicKey.trim() });
  await putFile(JUMP, "/etc/ssh/ca.pub", await readFile(inHome("ca.pub"), "utf8"));
  await putFile(JUMP, "/etc/ssh/sshd_config.d/ca.conf", "TrustedUserCAKeys /etc/ssh/ca.pub\n");
  await runOn(JUMP, "rm -r /home/dev/.ssh");
  await lab.reboot(JUMP);
  await runOn(
    HOST,
    "useradd --create-home pat",
    `echo 'pat:${PASSWORD}' | chpasswd`,
    "echo 'pat ALL=(ALL) ALL' >/etc/sudoers.d/pat",
  );
  untouched = await sshFolders();

  await writeFile(inHome("known_hosts"), [host, jump].map((each) => `${each.address} ${each.hostKey}\n`).join(""));
  await execa("ssh-keygen", ["-q", "-H", "-f", inHome("known_hosts")]);
  // OpenSSH pays no heed to HOME, so every file is named.
  const lines = [
    ...[
      "Host behind",
      "ProxyJump gate",
      "Host gate",
      `HostName ${jump.address}`,
      `CertificateFile ${inHome("key-cert.pub")}`,
    ],
    ...[
      "Host *",
      `HostName ${host.address}`,
      "User dev",
      `IdentityFile ${inHome("key.pub")}`,
      `IdentityAgent ${inHome("agent")}`,
    ],
    ...[`UserKnownHostsFile ${inHome("known_hosts")}`, "GlobalKnownHostsFile none", ""],
  ];
  await writeFile(inHome("hosts"), lines.join("\n"));
  await writeFile(inHome("config"), `Include ${inHome("hosts")}\n`);
  sshConfig = `--ssh-config=${inHome("config")}`;
});
afterAll(async () => {
  stopAgent.abort();
  await rm(home, { recursive: true });
});

const run = (args: string[], input = "") =>
  lab.exec([...devenv, ...args], { input, env: { HOME: home }, reject: false });

async function succeeds(args: string[], input?: string) {
  const result = await run(args, input);
  expect(result.exitCode, result.stderr).toBe(0);
  return result;
}

const docker = async (...args: string[]) => (await lab.on(HOST, ["docker", ...args])).stdout;
const volumes = async () => (await docker("volume", "ls", "--quiet")).split("\n").sort();
const setWorkloads = (...workloads: object[]) =>
  kubectl(
    "patch",
    "devenvironment",
    "dev",
    "-n",
    NAMESPACE,
    "--type=merge",
    "-p",
    JSON.stringify({ spec: { workloads } }),
  );

async function storeDataIn(volume: string) {
  const folder = await docker("volume", "inspect", "--format={{.Mountpoint}}", volume);
  await lab.on(HOST, ["mkdir", "-p", `${folder}/stored/row`]);
}

const web = (localPort: number) => ({
  name: "web",
  image: IMAGE,
  command: ["httpd", "-f", "-p", "8080", "-h", "/etc"],
  ports: [{ port: 80, targetPort: 8080, localPort }],
  terminationGracePeriodSeconds: 1,
});

test("node add goes from an SSH alias and a key in ssh-agent to a Ready node", async () => {
  const args = ["node", "add", "box", "--env=dev", "--host=behind", "-n", NAMESPACE, sshConfig];
  const preview = await succeeds([...args, "--dry-run", "-o", "yaml"]);
  expect(await get("devenvironment", "dev", "-n", NAMESPACE)).toBeUndefined();
  expect(await sshFolders()).toEqual(untouched);

  const { stdout, stderr } = await succeeds(args);
  console.log(stderr, `\n${stdout}`);
  expect(stdout).toContain(`node/${NODE} is Ready`);
  expect(preview.stdout).toContain(/SHA256:\S{43}/.exec(stdout)![0]);
  await kubectl("wait", "--for=condition=Ready", `node/${NODE}`, "--timeout=0");
  const secrets = await kubectl("get", "secrets", "--all-namespaces", "--output=json");
  expect(linesOfKey(usersKey.privateKey).filter((line) => holds(secrets, line))).toEqual([]);

  expect((await succeeds(args)).stdout).toContain("devenvironment/dev unchanged");
  for (const host of [HOST, JUMP]) expect(await ourLinesOn(host)).toEqual([`crossplane-devenv:dev.${NAMESPACE}`]);
});

test("a node add that fails leaves no key behind", async () => {
  const before = await sshFolders();
  const args = ["node", "add", "box", "--env=failing", "--host=pat@behind", "-n", NAMESPACE, sshConfig];
  const { stderr } = await run([...args, "--ask-password", "--ask-sudo-password"], `${PASSWORD}\nwrong\n`);
  expect(stderr).toMatch(/Adding the environment's key[^]*Adding the environment's key[^]*sudo refuses the password/);
  expect(await sshFolders()).toEqual(before);
  expect(await get("secret", "failing-ssh", "-n", NAMESPACE)).toBeUndefined();
});

test.each(["SIGINT", "SIGKILL"])("a node add that ends by %s leaves no key behind", async (signal) => {
  const before = await sshFolders();
  // It has put its key on the jump host by the time that it waits for a password, which never comes.
  const pidFile = join(home, `${signal}.pid`);
  const unanswered = ["sh", "-c", 'echo $$ >"$0"; mkfifo "$0.in"; exec "$@" <>"$0.in"', pidFile];
  const args = ["node", "add", "box", "--env=ended", "--host=pat@behind", "--ask-password", "-n", NAMESPACE, sshConfig];
  const adding = lab.exec([...unanswered, ...devenv, ...args], { env: { HOME: home }, reject: false });
  await eventually("the jump host has the key", async () => (await ourLinesOn(JUMP)).join().includes("ended"));
  process.kill(Number(await readFile(pidFile, "utf8")), signal);
  await adding;
  await eventually("the key is gone", async () => isDeepStrictEqual(await sshFolders(), before));
});

test("a node that never joined gives its key back, but not where another node needs it", async () => {
  const before = await sshFolders();
  const args = [
    "node",
    "add",
    "tiny",
    "--host=pat@behind",
    "--memory=1Mi",
    "--ask-password",
    "-n",
    NAMESPACE,
    sshConfig,
  ];
  expect((await run(args, `${PASSWORD}\n`)).stderr).toContain("The node stays in the Claim");
  expect(await ourLinesOn(HOST)).toHaveLength(2);
  await succeeds(["node", "remove", "tiny", "-n", NAMESPACE]);
  expect(await sshFolders()).toEqual(before);
});

test("status shows what runs where", async () => {
  await setWorkloads(web(18080));
  await eventually("web is Ready", async () => /web +Ready/.test((await run(["status", "-n", NAMESPACE])).stdout));
  await claimIsReady(NAMESPACE, "dev");
  const status = async (...flags: string[]) => (await succeeds(["status", "dev", "-n", NAMESPACE, ...flags])).stdout;
  const tree = await status();
  console.log(tree);
  expect(tree).toMatch(/box +Ready .* over UDP[^]*web +Ready +1\/1 +on box/);
  expect(tree).not.toContain("\x1b");
  expect(JSON.parse(await status("-o", "json"))).toMatchObject({ state: "Ready", workloads: [{ runsOn: [NODE] }] });
  expect(await status("-o", "mermaid")).toMatch(/subgraph p1\["box.*\n.*"web 1\/1"/);
  expect((await run(["status", "absent", "-n", NAMESPACE])).exitCode).toBe(1);
});

test("forward lasts through a pod's restart and an edit, and a busy port is named", async () => {
  const pidFile = join(home, "forward.pid");
  const recordingPid = ["sh", "-c", 'echo $$ >"$0"; exec "$@"', pidFile];
  const forward = lab.exec([...recordingPid, ...devenv, "forward", "-n", NAMESPACE], { reject: false });
  onTestFinished(async () => {
    process.kill(Number(await readFile(pidFile, "utf8")));
    console.log((await forward).stdout);
  });
  const fetchFrom = (port: number) => lab.exec(["curl", "-fsS", "-m", "30", `http://127.0.0.1:${port}/hostname`]);
  const answers = (port: number) => eventually(`port ${port} answers`, () => fetchFrom(port));
  expect((await answers(18080)).stdout).toMatch(/^web/);

  const second = await run(["forward", "dev", "-n", NAMESPACE]);
  expect([second.exitCode, second.stderr]).toEqual([
    1,
    expect.stringContaining("Port 18080, for web.cli:80, is in use"),
  ]);

  await kubectl("delete", "pods", "--all", "-n", NAMESPACE);
  expect((await answers(18080)).stdout).toMatch(/^web/);

  await setWorkloads(web(18081));
  await answers(18081);
  await expect(fetchFrom(18080)).rejects.toMatchObject({ exitCode: 7 });
});

test("node remove hands the host back, and says what data stays", async () => {
  const data = (await volumes()).find((name) => name.endsWith("-data"))!;
  await storeDataIn(data);

  const { stdout, stderr } = await succeeds(["node", "remove", "box", "-n", NAMESPACE]);
  console.log(stderr, `\n${stdout}`);
  expect(await docker("ps", "--all", "--quiet")).toBe("");
  expect(await volumes()).toEqual([data]);
  expect(stdout).toContain(data);
  expect(await get("node", NODE)).toBeUndefined();
  expect(await get("secret", "dev-ssh", "-n", NAMESPACE)).toBeUndefined();
  expect(await sshFolders()).toEqual(untouched);
});

test("deleting the Claim takes the key off a host with two nodes, and a later node add puts it back", async () => {
  // These nodes are too small to join, which keeps the test short.
  const add = (node: string) =>
    run(["node", "add", node, "--env=pair", "--host=behind", "--memory=1Mi", "-n", NAMESPACE, sshConfig]);
  for (const nodes of [["one", "two"], ["again"]]) {
    for (const node of nodes) expect((await add(node)).stderr).toContain("The node stays in the Claim");
    for (const host of [HOST, JUMP]) expect(await ourLinesOn(host)).toEqual([`crossplane-devenv:pair.${NAMESPACE}`]);
    await deleteClaim(NAMESPACE, "pair");
    expect(await sshFolders()).toEqual(untouched);
  }
});

test("doctor passes a good host, names what is wrong with another, and changes neither", async () => {
  const before = await hostState(HOST);
  const good = await run(["doctor", "behind", sshConfig]);
  expect(good.stdout, good.stderr).toMatch(
    /ok +Docker: 26[^]*with kindnet[^]*, healthy[^]*ok +Fit for a node[^]*No check failed/,
  );
  expect([good.exitCode, good.stdout.includes("PRIVATE KEY")]).toEqual([0, false]);
  expect(await hostState(HOST)).toEqual(before);

  await putFile(HOST, "/usr/local/bin/date", "#!/bin/sh\necho 0\n", "755");
  const bad = await run(["doctor", "nuc", sshConfig]).finally(() => runOn(HOST, "rm /usr/local/bin/date"));
  expect(bad.stdout).toMatch(/FAIL .*its clock.*\n +To fix: set both from NTP[^]*1 check failed/);
  expect(bad.exitCode).toBe(1);
});

test("wipe removes what is ours, data only when told to, and nothing else", async () => {
  // A stand-in for the node of a cluster that is gone, beside things of the host's owner.
  const label = `--label=${NODE_LABEL}=old.dev.gone-0`;
  const agentImage = "crossplane-devenv/agent:0123456789abcdef";
  for (const name of ["old-var", "old-data"]) await docker("volume", "create", label, name);
  await storeDataIn("old-data");
  await docker("run", "--detach", "--name=owners", "--volume=owners-data:/data", IMAGE, "sleep", "600");
  await docker("commit", "owners", agentImage);
  await docker("run", "--detach", "--name=old", label, "--volume=old-var:/var", agentImage, "sleep", "600");
  const line = authorizedLine({ privateKey: generateKey("dev.gone") })!;
  await runOn(HOST, `sed -i '1i ${line}' /root/.ssh/authorized_keys`);
  await runOn(
    JUMP,
    "install -d -o dev /home/dev/.ssh",
    `echo '${line} created=folder' | su dev -c 'cat >~/.ssh/authorized_keys'`,
  );
  const before = await volumes();
  const wipe = (host: string, flags: string[], answer = "") => run(["wipe", host, sshConfig, ...flags], answer);

  const listed = await wipe("behind", ["--dry-run"]);
  expect(listed.stdout, listed.stderr).toMatch(
    /remove +container old \(running\)[^]*remove +key of dev.gone[^]*keep +volume old-data/,
  );
  expect(listed.stdout).not.toContain("owners");
  expect((await wipe("nuc", [])).stderr).toContain("pass --yes");
  const stranger = await wipe("nuc", ["--yes", `--host-key=SHA256:${"A".repeat(43)}`]);
  expect(stranger.stderr).toContain("no credential was sent");
  expect(await volumes()).toEqual(before);

  expect(await wipe("behind", [], "y\n")).toMatchObject({ exitCode: 0 });
  expect(await sshFolders()).toEqual(untouched);
  expect(await volumes()).toEqual(before.filter((name) => name !== "old-var"));
  const byPassword = ["--yes", "--node=old", "--delete-data", "--ask-password"];
  expect(await wipe("pat@behind", byPassword, `${PASSWORD}\n`)).toMatchObject({ exitCode: 0 });
  expect(await volumes()).toEqual(before.filter((name) => !name.startsWith("old-")));
  expect(await docker("ps", "--all", "--format={{.Names}} {{.State}}")).toBe("owners running");
  expect(await docker("images", "--format={{.Repository}}:{{.Tag}}")).toBe(IMAGE);
});
