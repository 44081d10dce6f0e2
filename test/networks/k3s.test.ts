// Everything around the k3s program runs for real. The program itself is a STAND-IN: see k3s/stand-in.ts.
// @module-tag long
import { setTimeout as sleep } from "node:timers/promises";
import { afterAll, beforeAll, beforeEach, expect, test } from "vitest";
import { k3s, TOKEN_FILE } from "../../src/agent/k3s.ts";
import { tokenKey } from "../../src/provider/node-join/cluster/bootstrap-token.ts";
import { isReady, type Node } from "../../src/kube/resources.ts";
import { applyClaim, claimBecomes, deleteClaim, get, kubectl, lab, timed } from "../e2e/support/cluster.ts";
import { showProviderLogOnFailure, useNamespaceAndHosts } from "../e2e/support/cluster.ts";
import { inAgent, useImages } from "../e2e/support/local-images.ts";
import { reportServerVersion } from "../e2e/support/server-version.ts";
import { DEADLINE_MS } from "../e2e/support/workloads.ts";
import { poll } from "../hosts/support/poll.ts";
import { eventually } from "../lab/index.ts";
import { PASSWORD_FILE } from "./k3s/enrol.ts";
import { grantSupervisorRights, K3S_SOURCE, K3S_VERSION, publishRelease, withdrawStandIn } from "./k3s/release.ts";

const NAMESPACE = "k3s";
const HOST = "k3s-1";
const NODE = `box.dev.${NAMESPACE}`;
const PROGRAM = `/var/lib/devenv/bin/${K3S_VERSION}/k3s`;
/** The provider remembers the server's version for 30 s, and shows nothing when it forgets. */
const FORGET_MS = 35_000;

function setSource(k3sSource: string | null) {
  const patch = JSON.stringify({ spec: { k3sSource } });
  return kubectl("patch", "providerconfigs.nodejoin.crossplane.io", "default", "--type=merge", "--patch", patch);
}

// These run last to first, so the server is k3s until the node has left.
afterAll(async () => {
  await reportServerVersion(undefined);
  await Promise.all([setSource(null), withdrawStandIn(NODE), sleep(FORGET_MS)]);
});
useNamespaceAndHosts(NAMESPACE, [HOST]);
const { build, load, runs } = useImages(NAMESPACE);
beforeEach(showProviderLogOnFailure);

let mark: string;
beforeAll(async () => {
  await reportServerVersion(K3S_VERSION);
  const forgotten = sleep(FORGET_MS);
  await publishRelease({ damaged: true });
  await grantSupervisorRights(NODE);
  await setSource(K3S_SOURCE);
  ({ mark } = await build("app:k3s"));
  await forgotten;
});

const read = (path: string) => eventually(`reading ${path}`, () => inAgent(HOST, "cat", path));
const secret = (name: string) => get("secret", name, "-n", "kube-system");
const password = () => secret(`${NODE}.node-password.k3s`);

const nodeBecomes = (what: string, check: (node: { state: string; message?: string }) => unknown) =>
  claimBecomes(NAMESPACE, "dev", what, ({ status }) => status?.nodes?.some(check), DEADLINE_MS);

async function joined() {
  await eventually("a Ready Node", async () => isReady(await get<Node>("node", NODE)), DEADLINE_MS);
  await nodeBecomes("has a Ready node", ({ state }) => state === "Ready");
  await eventually("the token's end", async () => !(await secret(tokenKey(NODE).name)));
}

/** The ids, on the host, of the agent's processes whose command line holds this. */
async function processes(text: string) {
  const { stdout } = await lab.on(HOST, ["sh", "-c", 'docker top "$(docker ps --quiet)" -o pid,args']);
  return stdout.split("\n").flatMap((line) => (line.includes(text) ? [line.trim().split(/\s/)[0]!] : []));
}
const killK3s = async () => lab.on(HOST, ["kill", "-KILL", ...(await processes(`${PROGRAM} agent`))]);
const podAnswers = () =>
  eventually(
    "the pod",
    async () => (await kubectl("exec", "app", "-n", NAMESPACE, "--", "cat", "/mark")) === mark,
    DEADLINE_MS,
  );

test("a download that does not match the release's digests is refused by name", async () => {
  await applyClaim(NAMESPACE, "dev", { ssh: { secretName: "lab-ssh" }, nodes: [{ name: "box", host: HOST }] });
  await nodeBecomes("names the download", ({ message }) =>
    /k3s does not match .*sha256sum-amd64.txt/.test(message ?? ""),
  );
  await expect(inAgent(HOST, "test", "-e", PROGRAM)).rejects.toThrow();
});

test("the node joins with a K10 token, which is then revoked, and keeps a password", async () => {
  await publishRelease();
  await eventually("the download", () => inAgent(HOST, "test", "-e", PROGRAM));
  await poll(NODE);
  await timed("Joining k3s once its download is mended", joined);
  expect(await processes(`${PROGRAM} agent`)).toHaveLength(1);
  expect(await password()).toBeDefined();
  const { kubeletconfig } = JSON.parse(await kubectl("get", `--raw=/api/v1/nodes/${NODE}/proxy/configz`));
  expect(kubeletconfig).toMatchObject({
    evictionHard: { "nodefs.available": "256Mi" },
    imageGCHighThresholdPercent: 98,
  });
});

test("load reaches k3s's own containerd", async () => {
  const result = await load(["app:k3s"]);
  expect(result.exitCode, result.stderr).toBe(0);
  await runs("app", "app:k3s", NODE, mark);
  expect(
    await inAgent(
      HOST,
      "ctr",
      "--address=/run/k3s/containerd/containerd.sock",
      "--namespace=k8s.io",
      "images",
      "ls",
      "--quiet",
    ),
  ).toContain("app:k3s");
});

test("killed, it comes back with one containerd, and its pods never stop", async () => {
  const [before, pod] = [await processes("containerd --config"), await processes("sleep 86400")];
  expect([before.length, pod.length]).toEqual([1, 1]);
  await killK3s();
  await eventually("one new containerd", async () => {
    const now = await processes("containerd --config");
    return now.length === 1 && now[0] !== before[0];
  });
  await podAnswers();
  expect(await processes("sleep 86400")).toEqual(pod);
});

test("load names a node that has just died, and after a reboot k3s comes back on its certificate and password, with no new token", async () => {
  const credentials = () => Promise.all([TOKEN_FILE, k3s.certificateFile, PASSWORD_FILE].map(read));
  const before = await credentials();
  await lab.powerOff(HOST);
  const refused = await load(["app:k3s"]).finally(() => lab.powerOn(HOST));
  expect(refused).toMatchObject({ exitCode: 1, stderr: expect.stringContaining("The node box is not ready") });
  expect(await kubectl("get", "pods", "-n", NAMESPACE)).not.toContain("devenv-load");
  await timed("A pod answering after the reboot", podAnswers);
  await joined();
  expect(await credentials()).toEqual(before);
});

test("a password that the server rejects is named on the Claim, though k3s never ends", async () => {
  await inAgent(HOST, "rm", PASSWORD_FILE);
  await killK3s();
  await eventually("the refusal", async () => (await inAgent(HOST, "devenv-ctl", "report")).includes("rejected"));
  await poll(NODE);
  await nodeBecomes("names the password", ({ message }) => message?.includes("k3s says: Node password rejected"));
});

test("with its Node deleted, it joins again with a new token, certificate and password", async () => {
  const [token, certificate, stored] = [await read(TOKEN_FILE), await read(k3s.certificateFile), await password()];
  await kubectl("delete", "node", NODE);
  await timed("Joining again", joined);
  expect(await read(TOKEN_FILE)).not.toBe(token);
  expect(await read(k3s.certificateFile)).not.toBe(certificate);
  expect((await password())?.metadata.uid).not.toBe(stored?.metadata.uid);
});

test("leaving takes the password and the signing requests too, and leaves the host empty", async () => {
  await deleteClaim(NAMESPACE, "dev");
  const left = await kubectl("get", "nodes,secrets,certificatesigningrequests", "--all-namespaces");
  expect(left).not.toContain(NODE);
  expect(left).not.toContain("k3s-stand-in");
  const onHost = "docker ps --all --quiet && docker volume ls --quiet && docker images --quiet";
  expect((await lab.on(HOST, ["sh", "-c", onHost])).stdout).toBe("");
});
