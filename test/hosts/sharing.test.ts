// Two environments join one host at once, beside things of its owner's, and leave it. All the while, whatever could
// give a secret away is collected.
// @module-tag long
import { randomBytes } from "node:crypto";
import { afterAll, beforeAll, beforeEach, expect, test } from "vitest";
import { PROVIDER_API_VERSION } from "../../src/api/managed.ts";
import type { NodeJoinObservation } from "../../src/api/node-join.ts";
import { secretText, type Secret } from "../../src/kube/resources.ts";
import { applyClaim, claimBecomes, get, isReady, kubectl, lab, list, sshSecret } from "../e2e/support/cluster.ts";
import { showProviderLogOnFailure, useNamespaceAndHosts } from "../e2e/support/cluster.ts";
import { hostState } from "../e2e/support/host-state.ts";
import { DEADLINE_MS, idle } from "../e2e/support/workloads.ts";
import { controlPlane, eventually } from "../lab/index.ts";
import { holds, linesOfKey, PRINT_LOGS, recordVersions, sampleCommandLines } from "./support/secret-scan.ts";
import { configureSshd, makeKey, putFile, runOn } from "./support/ssh.ts";
import { systemWithWireGuard } from "./support/systems.ts";

const NAMESPACE = "sharing";
const [HOST, PEER] = ["sharing-host", "sharing-peer"];
const CLAIMS = ["alice", "bob"];
const NODES = CLAIMS.map((claim) => `one.${claim}.${NAMESPACE}`);
const LIST_AGENTS = "docker ps --quiet --filter label=devenv.crossplane.io/node";

const random = () => randomBytes(16).toString("hex");
const [passphrase, password, sudoPassword, canary] = [random(), random(), random(), random()];
const key = await makeKey({ passphrase });

/** By what they are. More are added as the product makes them. */
const secrets: Record<string, string[]> = {
  "the SSH key": linesOfKey(key.privateKey),
  "the passphrase": [passphrase],
  "the password": [password],
  "sudo's password": [sudoPassword],
};
/** By where it was read. */
const collected: Record<string, string> = {};
const collect = (place: string, text: string) => (collected[place] = `${collected[place] ?? ""}\n${text}`);
const placesHolding = (values: string[]) =>
  Object.keys(collected).filter((place) => values.some((value) => holds(collected[place]!, value)));

async function raiseOwnersTunnel() {
  const ends = [HOST, PEER];
  const publicKeys = [];
  for (const [index, name] of ends.entries()) {
    await runOn(
      name,
      "wireguard-go wg0 >/dev/null 2>&1 </dev/null",
      "wg genkey | wg set wg0 listen-port 51820 private-key /dev/stdin",
      `ip address add 10.99.0.${index + 1}/24 dev wg0 && ip link set wg0 up`,
    );
    publicKeys.push(await runOn(name, "wg show wg0 public-key"));
  }
  for (const [index, name] of ends.entries()) {
    const { address } = await lab.host(ends[1 - index]!);
    await runOn(name, `wg set wg0 peer ${publicKeys[1 - index]} endpoint ${address}:51820 allowed-ips 10.99.0.0/24`);
  }
}

/** Fails unless packets cross the owner's tunnel. */
const ownersThings = () =>
  runOn(
    HOST,
    "ping -c 1 -w 30 10.99.0.2 >/dev/null",
    "docker inspect --format '{{.Id}} {{.State.Status}} {{.State.StartedAt}}' owners",
    "ip -oneline link show wg0",
    "wg showconf wg0",
  );

let before: { owners: string; host: Awaited<ReturnType<typeof hostState>> };
let samplers: Record<"host" | "home", ReturnType<typeof sampleCommandLines>>;
const startWatches = () => ({
  secrets: recordVersions<Secret>("/api/v1/namespaces/kube-system/secrets"),
  joins: recordVersions(`/apis/${PROVIDER_API_VERSION}/nodejoins`),
  claims: recordVersions(`/apis/devenv.crossplane.io/v1alpha1/namespaces/${NAMESPACE}/devenvironments`),
});
let watches: ReturnType<typeof startWatches>;
const stopCollecting = () => Promise.all(Object.values({ ...samplers, ...watches }).map(({ stop }) => stop()));

// Registered first so that it runs last, when the nodes have left.
afterAll(async () => {
  await stopCollecting();
  for (const name of [HOST, PEER]) await lab.removeHost(name);
});
useNamespaceAndHosts(NAMESPACE, []);
beforeEach(showProviderLogOnFailure);

beforeAll(async () => {
  const system = await systemWithWireGuard();
  for (const name of [HOST, PEER]) await lab.addHost(name, { system });
  await configureSshd(HOST);
  await putFile(HOST, "/root/.ssh/authorized_keys", key.publicKey, "600");
  await putFile(HOST, "/etc/sudoers.d/dev", "Defaults rootpw, logfile=/var/log/sudo.log\ndev ALL=(ALL) ALL\n");
  await lab.on(HOST, ["chpasswd"], { input: `dev:${password}\nroot:${sudoPassword}\n` });
  await lab.reboot(HOST);
  await raiseOwnersTunnel();
  await runOn(HOST, `docker run --detach --name owners --publish 8080:80 busybox:1.37 httpd -f -r ${canary}`);
  before = { owners: await ownersThings(), host: await hostState(HOST) };
  watches = startWatches();
  samplers = { host: sampleCommandLines(HOST), home: sampleCommandLines(controlPlane.name) };
});

const observations = async () =>
  (await list<{ status: { atProvider: NodeJoinObservation } }>("nodejoins", ...NODES)).map(
    ({ status }) => status.atProvider,
  );

const isReadyBy = (claim: string, path: string) =>
  claimBecomes(
    NAMESPACE,
    claim,
    `is Ready, by ${path}`,
    (each) => isReady(each) && each.status?.nodes?.[0]?.path === path,
    DEADLINE_MS,
  );

test("two Claims race for one host, and each gets an address and a port that nobody has", async () => {
  await lab.apply(
    sshSecret(NAMESPACE, { "ssh-privatekey": key.privateKey, passphrase }, "alice"),
    sshSecret(NAMESPACE, { password, "sudo-password": sudoPassword }, "bob"),
  );
  const nodes = [{ name: "one", host: HOST, reclaimPolicy: "Delete" }];
  const volumes = [{ name: "data", storage: { reclaimPolicy: "Delete" } }];
  const singing = { command: ["sh", "-c", `echo "song: ${canary}" | base64; sleep 86400 & wait`] };
  await Promise.all([
    applyClaim(NAMESPACE, "alice", {
      ssh: { secretName: "alice" },
      nodes,
      workloads: [{ name: "db", preset: "postgres", volumes }, idle("canary", singing)],
    }),
    applyClaim(NAMESPACE, "bob", {
      ssh: { user: "dev", secretName: "bob", hostKeys: [(await lab.host(HOST)).hostKey] },
      nodes,
      workloads: [idle("home-canary", { ...singing, scope: "local" })],
    }),
  ]);
  for (const claim of CLAIMS) await isReadyBy(claim, "UDP");

  const [alice, bob] = await observations();
  const { address } = await lab.host(HOST);
  expect(alice!.address).not.toBe(bob!.address);
  expect([alice!.endpoint, bob!.endpoint].sort()).toEqual([`${address}:51821`, `${address}:51822`]);
  expect(await ownersThings()).toBe(before.owners);
});

test("with one node's UDP port blocked, the gateway is given that node's login and not the other's", async () => {
  const port = (await observations())[1]!.endpoint!.split(":")[1];
  const chain = `chain in { type filter hook prerouting priority -500; iifname "eth0" udp dport ${port} drop; }`;
  await lab.inNetworkOf(HOST, ["nft", "-f", "-"], { input: `table ip outer { ${chain}; }\n` });
  await isReadyBy("bob", "SSH");
  await isReadyBy("alice", "UDP");
  await eventually("the gateway holding one login", async () => {
    const peers = secretText(await get<Secret>("secret", "devenv-peers", "-n", "kube-system"), "peers.json");
    expect([peers?.includes(password), peers?.includes(passphrase)]).toEqual([true, false]);
  });
});

test("each kubelet started with a certificate from the provider, as a link that it can renew", async () => {
  const link = "readlink /var/lib/kubelet/pki/kubelet-client-current.pem";
  const links = await runOn(HOST, `${LIST_AGENTS} | xargs -I @ docker exec @ ${link}`);
  expect(links.split("\n")).toEqual(NODES.map(() => "/var/lib/kubelet/pki/kubelet-client-first.pem"));
});

async function collectFromCluster() {
  // Pods' logs are files there, those of containers that have ended too.
  collect("the home node's and its pods' logs", await runOn(controlPlane.name, PRINT_LOGS));
  collect("events", await kubectl("get", "events", "--all-namespaces", "--output=json"));
  const kinds = "devenvironments,xdevenvironments,nodejoins,nodes,pods,deployments,daemonsets,configmaps,csr";
  collect("objects", await kubectl("get", kinds, "--all-namespaces", "--output=json"));
}

async function collectFromAgents() {
  const agents = (await runOn(HOST, LIST_AGENTS)).split("\n");
  expect(agents).toHaveLength(2);
  secrets["the WireGuard keys"] = [await runOn(controlPlane.name, "cat /var/lib/crossplane-devenv/wireguard.key")];
  for (const agent of agents) {
    const inAgent = (script: string) => runOn(HOST, `docker exec ${agent} sh -c '${script}'`);
    secrets["the WireGuard keys"].push(await inAgent("cat /var/lib/devenv/wireguard.key"));
    await inAgent(`echo ${canary} >/proc/1/fd/2`);
    collect("the agents' and their pods' logs", await inAgent(PRINT_LOGS));
    collect("docker logs", await runOn(HOST, `docker logs ${agent} 2>&1`));
  }
  collect("docker inspect", await runOn(HOST, "docker inspect $(docker ps --all --quiet) $(docker volume ls --quiet)"));
}

test("both leave, and the host and its owner's things are as they were", async () => {
  const credentials = await get<Secret>("secret", "db-credentials", "-n", NAMESPACE);
  secrets["the database's password"] = [secretText(credentials, "password")!];
  await collectFromAgents();
  await collectFromCluster();

  await kubectl("delete", "devenvironments", "--all", "-n", NAMESPACE, "--wait=false");
  await eventually(
    "the Claims being gone",
    async () => (await list("devenvironments", "-n", NAMESPACE)).length === 0,
    DEADLINE_MS,
  );
  await lab.inNetworkOf(HOST, ["nft", "delete", "table", "ip", "outer"]);
  expect(await ownersThings()).toBe(before.owners);
  expect(await hostState(HOST)).toEqual(before.host);
});

test("no secret was anywhere to be read, though a canary is found in every place", async () => {
  await runOn(HOST, `sudo true ${canary}`);
  await lab.apply({
    apiVersion: "v1",
    kind: "Event",
    metadata: { name: "canary", namespace: NAMESPACE },
    involvedObject: { kind: "Secret", name: "alice", namespace: NAMESPACE },
    message: btoa(`a${canary}`),
  });
  await stopCollecting();
  await collectFromCluster();
  collect("the host's logs", await runOn(HOST, PRINT_LOGS));
  collect("command lines on the host", samplers.host.text());
  collect("command lines at home", samplers.home.text());
  collect("every version of the Claims and NodeJoins", JSON.stringify([watches.claims, watches.joins]));

  const tokensFor = watches.secrets.versions.map((each) => secretText(each, "description")?.split(" ").at(-1));
  for (const node of NODES) expect(tokensFor, "the nodes that were given a bootstrap token").not.toContain(node);

  expect(placesHolding([canary])).toEqual(Object.keys(collected));
  for (const pod of ["crossplane-devenv-provider", "crossplane-devenv-function", "devenv-gateway", "crossplane-rbac"]) {
    expect(collected["the home node's and its pods' logs"]).toMatch(new RegExp(`==> /var/log/pods/[^/]+_${pod}`));
  }
  expect(collected["the agents' and their pods' logs"]).toContain("ready to accept connections");
  expect(collected["the host's logs"]).toContain("Accepted password for dev");
  expect(collected["command lines on the host"]).toContain("devenv-ctl relay");

  expect(Object.keys(secrets)).toHaveLength(6);
  for (const [what, values] of Object.entries(secrets)) {
    expect(Math.min(...values.map(({ length }) => length)), what).toBeGreaterThanOrEqual(16);
    expect.soft(placesHolding(values), what).toEqual([]);
  }
});
