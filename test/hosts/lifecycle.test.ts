// One node's life: it moves to another host, is stopped and replaced there, gets new certificates, and then leaves with
// its namespace gone and a pod that will not drain.
// @module-tag long
import { afterAll, beforeAll, beforeEach, expect, test } from "vitest";
import { CERTIFICATE_FILE } from "../../src/agent/paths.ts";
import { secretText, type Secret } from "../../src/kube/resources.ts";
import { signalKubelet } from "../chaos/blows.ts";
import { applyClaim, claimBecomes, claimIsReady, createNamespace, get, isReady } from "../e2e/support/cluster.ts";
import { kubectl, lab, list, showProviderLogOnFailure, timed, useNamespaceAndHosts } from "../e2e/support/cluster.ts";
import { hostState } from "../e2e/support/host-state.ts";
import { inAgent } from "../e2e/support/local-images.ts";
import { DEADLINE_MS, idle, podServes } from "../e2e/support/workloads.ts";
import { controlPlane, eventually } from "../lab/index.ts";
import { poll } from "./support/poll.ts";
import { runOn } from "./support/ssh.ts";

const [NAMESPACE, NEIGHBOUR] = ["lifecycle", "lifecycle-neighbour"];
const [OLD, NEW] = ["lifecycle-old", "lifecycle-new"];
const NODE = "n.app.lifecycle";

useNamespaceAndHosts(NEIGHBOUR, [OLD, NEW]);
beforeAll(() => createNamespace(NAMESPACE));
beforeEach(showProviderLogOnFailure);
afterAll(() => kubectl("delete", "namespace", NAMESPACE, "--ignore-not-found", "--timeout=400s"));

const on = (host: string, node: object = {}, ...workloads: object[]) => ({
  ssh: { secretName: "lab-ssh" },
  nodes: [{ name: "n", host, reclaimPolicy: "Delete", ...node }],
  workloads: [idle("app"), ...workloads],
});
const database = { name: "db", preset: "postgres", volumes: [{ name: "data", storage: { reclaimPolicy: "Delete" } }] };
const atHome = idle("home", { scope: "local" });

/** A pod on the node that runs `script` when it gets SIGTERM, and then ends. */
async function startPod(name: string, script: string, container: object = {}, spec: object = {}) {
  const command = ["sh", "-c", `trap '${script}; exit' TERM; echo started; sleep 86400 & wait`];
  const containers = [{ name, image: "busybox:1.37", command, ...container }];
  const metadata = { name, namespace: NEIGHBOUR, labels: { app: name } };
  await lab.apply({ apiVersion: "v1", kind: "Pod", metadata, spec: { nodeName: NODE, containers, ...spec } });
  await eventually(`${name} starting`, async () => (await kubectl("logs", name, "-n", NEIGHBOUR)) === "started");
}

async function sql(statement: string) {
  const input = secretText(await get<Secret>("secret", "db-credentials", "-n", NAMESPACE), "url");
  const psql = ["sh", "-c", 'read -r url; exec timeout 10 psql "$url" -qAtc "$0"', statement];
  return (await lab.kubectl(["exec", "-i", "-n", NAMESPACE, "deployment/db", "--", ...psql], { input })).stdout;
}

/** After a crash, postgres empties every UNLOGGED table. */
async function databaseSurvives(stop: () => Promise<unknown>) {
  const startTime = () => sql("select pg_postmaster_start_time()");
  const started = await eventually("the database answering", startTime);
  await sql("drop table if exists cache; create unlogged table cache as select generate_series(1, 100)");
  await stop();
  await eventually("the database having restarted", async () => (await startTime()) !== started, DEADLINE_MS);
  const log = await eventually("its log", () => kubectl("logs", "--previous", "-n", NAMESPACE, "deployment/db"));
  // "Fast" is its answer to SIGINT, the image's stop signal.
  expect(log.split("ready to accept connections").at(-1)).toMatch(
    /fast shutdown request[^]*database system is shut down/,
  );
  expect(await sql("select count(*) from cache")).toBe("100");
}

const before = new Map<string, unknown>();

test("a node moves when its host changes, and leaves the old one clean", async () => {
  await runOn(NEW, "printf 'search office.lab.test\\noptions ndots:2 rotate\\n' >>/etc/resolv.conf");
  for (const host of [OLD, NEW]) before.set(host, await hostState(host));
  await applyClaim(NAMESPACE, "app", on(OLD));
  await claimIsReady(NAMESPACE, "app");

  await applyClaim(NAMESPACE, "app", on(NEW));
  await eventually("the new host's agent", async () => !!(await lab.on(NEW, ["docker", "ps", "--quiet"])).stdout);
  expect(await hostState(OLD)).toEqual(before.get(OLD));
  await kubectl("wait", "--for=jsonpath={.status.atProvider.step}=Ready", `nodejoins/${NODE}`, "--timeout=400s");
  await claimBecomes(NAMESPACE, "app", "is Ready there", isReady);
  expect((await podServes(NAMESPACE, "app")).spec.nodeName).toBe(NODE);
  expect((await lab.on(NEW, ["sh", "-c", "docker top $(docker ps --quiet)"])).stdout).toContain("sleep 86400");
});

test("its pods resolve names as those at home do, whatever the host searches", async () => {
  await applyClaim(NAMESPACE, "app", on(NEW, {}, database, atHome));
  await startPod(
    "slow",
    "sleep 12; echo stopped",
    { lifecycle: { preStop: { exec: { command: ["sh", "-c", "echo hook >/proc/1/fd/1"] } } } },
    { dnsPolicy: "Default" },
  );
  expect((await podServes(NAMESPACE, "home")).spec.nodeName).not.toBe(NODE);
  const resolvConf = (namespace: string, pod: string) =>
    kubectl("exec", "-n", namespace, pod, "--", "cat", "/etc/resolv.conf");

  expect(await inAgent(NEW, "cat", "/etc/resolv.conf")).toContain("office.lab.test");
  expect(await resolvConf(NAMESPACE, "deployment/app")).toBe(await resolvConf(NAMESPACE, "deployment/home"));
  expect(await resolvConf(NEIGHBOUR, "slow")).toMatch(/^nameserver \S+$/);
});

test("when its container is replaced, postgres shuts down cleanly, and a slow pod gets its hook and its time", async () => {
  const mounts = [{ hostPath: "/mnt", mountPath: "/mnt/host" }];
  await timed("Replacing the container, with a pod that takes 12 s to stop", () =>
    databaseSurvives(() => applyClaim(NAMESPACE, "app", on(NEW, { mounts }, database, atHome))),
  );
  await inAgent(NEW, "grep", " /mnt/host ", "/proc/mounts");
  const log = await eventually("the slow pod's log", () => kubectl("logs", "--previous", "slow", "-n", NEIGHBOUR));
  expect(log).toBe("started\nhook\nstopped");
  await kubectl("delete", "pod", "slow", "-n", NEIGHBOUR, "--grace-period=1");
});

test("so it does when Docker stops, as in the host's shutdown", () =>
  databaseSurvives(async () => {
    await timed("Stopping Docker", () => runOn(NEW, "service docker stop"));
    await runOn(NEW, "service docker start");
  }));

const certificate = () => inAgent(NEW, "openssl", "x509", "-in", CERTIFICATE_FILE);
const certificateLasts = () => inAgent(NEW, "openssl", "x509", "-in", CERTIFICATE_FILE, "-checkend", `${30 * 86_400}`);

/** Signs the kubelet's certificate again, as if that had been done a year ago. */
async function ageCertificate(daysLeft: number) {
  const date = (days: number) => new Date(Date.now() + days * 86_400_000).toISOString().replace(/[-:T]|\.\d+/g, "");
  const ca = ["-CA", "/etc/kubernetes/pki/ca.crt", "-CAkey", "/etc/kubernetes/pki/ca.key"];
  const sign = ["openssl", "x509", ...ca, "-not_before", date(-365), "-not_after", date(daysLeft)];
  const { stdout: aged } = await lab.on(controlPlane.name, sign, { input: await certificate() });
  await inAgent(
    NEW,
    "sh",
    "-c",
    'key=$(openssl pkey -in "$0") && printf "%s\\n" "$1" "$key" >"$0"',
    CERTIFICATE_FILE,
    aged,
  );
  await expect(certificateLasts()).rejects.toThrow();
}

test("the kubelet renews a certificate that is nearly expired, by itself", async () => {
  await ageCertificate(1);
  // It plans its renewal as it starts.
  expect(signalKubelet(NEW, "SIGKILL")).toBe(true);
  await eventually("a new certificate", certificateLasts);
  expect(await inAgent(NEW, "readlink", CERTIFICATE_FILE)).toMatch(/kubelet-client-\d/);
});

test("the host is refused another node's certificate, and gets its own when that has expired", async () => {
  const askFor = (from: string, to: string) =>
    inAgent(NEW, "sed", "-i", `s/node:${from}"/node:${to}"/`, "/usr/local/bin/devenv-ctl");
  await askFor("$2", "another-node");
  await ageCertificate(-1);
  const expired = await certificate();
  await eventually("the agent noticing", async () => !JSON.parse(await inAgent(NEW, "devenv-ctl", "report")).certified);
  await poll(NODE);
  await claimBecomes(NAMESPACE, "app", "names the request", ({ status }) =>
    status?.nodes?.[0]?.message?.includes('certificate of "O=system:nodes, CN=system:node:another-node"'),
  );
  expect(await certificate()).toBe(expired);
  expect(await get("csr", `devenv-${NODE}`)).toBeUndefined();
  // Nor would the cluster approve it, if the host asked there with its own certificate.
  const asNode = [`--as=system:node:${NODE}`, "--as-group=system:nodes"];
  const approves = ["auth", "can-i", "create", "certificatesigningrequests", "--subresource=nodeclient", ...asNode];
  expect((await lab.kubectl(approves, { reject: false })).stdout).toBe("no");

  await askFor("another-node", "$2");
  await poll(NODE);
  await eventually("a new certificate", certificateLasts);
  await claimIsReady(NAMESPACE, "app");
});

test("it leaves with its namespace deleted first, and names and stops the pod that would not drain", async () => {
  const metadata = { name: "stubborn", namespace: NEIGHBOUR, labels: { app: "stubborn" } };
  const volumes = [{ name: "host", hostPath: { path: "/mnt/host" } }];
  const volumeMounts = [{ name: "host", mountPath: "/host" }];
  await startPod("stubborn", "echo stopped >/host/stubborn", { volumeMounts }, { volumes });
  await lab.apply({
    apiVersion: "policy/v1",
    kind: "PodDisruptionBudget",
    metadata,
    spec: { minAvailable: 1, selector: { matchLabels: metadata.labels } },
  });
  await kubectl("wait", "--for=condition=Ready", "pod/stubborn", "-n", NEIGHBOUR, "--timeout=180s");

  await timed("Leaving with a pod that will not drain", async () => {
    await kubectl("delete", "namespace", NAMESPACE, "--timeout=400s");
    await eventually("the NodeJoin going", async () => !(await get("nodejoins", NODE)));
  });
  const events = await list<{ message: string }>("events", "-A", "--field-selector=reason=DrainBlocked");
  expect(events.map(({ message }) => message).join()).toContain(`${NEIGHBOUR}/stubborn`);
  expect(await kubectl("get", "nodes,secrets,pods", "--all-namespaces", "--output=wide")).not.toContain(NODE);
  expect(await runOn(NEW, "cat /mnt/stubborn", "rm /mnt/stubborn")).toBe("stopped");
  expect(await hostState(NEW)).toEqual(before.get(NEW));
});
