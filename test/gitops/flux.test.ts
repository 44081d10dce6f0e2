// One story in order, on a copy of examples/gitops that real Flux reads from a Git server in the lab.
import { rm, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { PassThrough } from "node:stream";
import { afterAll, beforeAll, beforeEach, expect, it, onTestFailed, onTestFinished } from "vitest";
import { stringify } from "yaml";
import { ENVIRONMENT_LABEL } from "../../src/api/labels.ts";
import { WORKLOAD_LABEL } from "../../src/api/names.ts";
import { RELAY_LABEL } from "../../src/api/relay.ts";
import { objectName } from "../../src/cli/installation/release.ts";
import { conditionOf, get, isReady, kubectl, lab, list, sshSecret, type Claim } from "../e2e/support/cluster.ts";
import { hostState } from "../e2e/support/host-state.ts";
import { devenv } from "../e2e/support/install.ts";
import { internetNetwork, servicesAddress } from "../lab/addresses.ts";
import { inBackground } from "../lab/background.ts";
import { eventually, registry } from "../lab/index.ts";
import { run } from "../lab/process.ts";
import { copyExample, editYaml, IMAGE, objectsIn } from "./example.ts";
import { FLUX, installFlux, removeFlux } from "./flux/install.ts";

const HOST = "gitops-1";
const POOL = "team-pool";
const NODE = `a.${POOL}.${POOL}`;
const STAGING = "shop-staging";
/** Of the XRs, and of their namespaces. */
const NAMES = [STAGING, "shop-ci", POOL];
const GIT_PORT = "8418";
const PATIENCE_MS = 600_000;

const repository = await copyExample();
const serverInput = new PassThrough();
let server: Promise<unknown> | undefined;
let untouched: unknown;
let joinCommit: string;

async function git(...args: string[]) {
  const env = { GIT_CONFIG_GLOBAL: "/dev/null" };
  const identity = ["-c", "user.name=Test", "-c", "user.email=test@example.com"];
  return (await run(["git", ...identity, ...args], { cwd: repository, env })).stdout;
}

async function commit(message: string) {
  await git("add", "--all");
  await git("commit", "--message", message);
  return git("rev-parse", "HEAD");
}

const setNodes = (nodes: object[]) =>
  editYaml(join(repository, "environments/pool/pool.yaml"), (pool) => pool.setIn(["spec", "nodes"], nodes));

/** The example's own Flux objects, with shorter intervals. */
async function applyFlux(kind: string, name: string, spec: object = {}) {
  const { stdout } = await run([lab.tool("kustomize"), "build", "flux"], { cwd: repository });
  const object = objectsIn(stdout).find((each) => each.kind === kind && each.metadata.name === name);
  // A Kustomization that is being reconciled holds up those that depend on it, so the platform's stay slow.
  if (object.spec.interval === "1m") object.spec.interval = "5s";
  object.spec.retryInterval &&= "5s";
  await lab.apply({ ...object, spec: { ...object.spec, ...spec } });
}

const fluxReports = (name: string, what: string, check: (kustomization: Claim) => unknown) =>
  eventually(
    `Flux says that ${name} ${what}`,
    async () => {
      const kustomization = (await get<Claim>("kustomization", name, "-n", FLUX))!;
      if (check(kustomization)) return kustomization;
      throw new Error(JSON.stringify(kustomization.status?.conditions, null, 1));
    },
    PATIENCE_MS,
  );

async function fluxIsReady(name: string) {
  const head = await git("rev-parse", "HEAD");
  await fluxReports(
    name,
    `is ready at ${head}`,
    (it) => isReady(it) && conditionOf(it, "Ready")?.message?.includes(head),
  );
}

const pool = async () => (await get<Claim & { spec: { nodes: object[] } }>("xdevenvironment", POOL))!;

beforeAll(async () => {
  await lab.addHost(HOST);
  untouched = await hostState(HOST);
  await installFlux();

  await setNodes([]);
  // The lab is installed already, so Flux only judges its packages, and leaves its ProviderConfig alone.
  const note = (name: string) =>
    stringify({ apiVersion: "v1", kind: "ConfigMap", metadata: { name, namespace: FLUX } });
  await writeFile(join(repository, "platform/packages/install.yaml"), note("packages"));
  await writeFile(join(repository, "platform/config/provider-config.yaml"), note("provider-config"));
  await git("init", "--initial-branch=main");
  await commit("Start with an empty pool");

  const serve = [process.execPath, "--import=tsx", join(import.meta.dirname, "git-server.ts")];
  server = lab.inNetworkOf(internetNetwork.router, [...serve, repository, servicesAddress, GIT_PORT], {
    input: serverInput,
  });
  await applyFlux("GitRepository", "environments", { url: `http://${servicesAddress}:${GIT_PORT}/environments.git` });
});

beforeEach(() => {
  onTestFailed(async () => console.log(await kubectl("logs", "-n", FLUX, "--selector=app", "--tail=20")));
});

afterAll(async () => {
  await removeFlux();
  await kubectl("delete", "xdevenvironments", ...NAMES, "--ignore-not-found", "--cascade=foreground");
  await kubectl("delete", "namespaces", ...NAMES, "--ignore-not-found");
  await kubectl("wait", "--for=delete", `nodejoin/${NODE}`, "--timeout=400s");
  serverInput.end();
  await Promise.all([server, lab.removeHost(HOST), rm(repository, { recursive: true })]);
});

it("applies the platform and an empty pool, in order", async () => {
  const healthChecks = (["Provider", "Function", "Configuration"] as const).map((kind) => ({
    apiVersion: "pkg.crossplane.io/v1",
    kind,
    name: objectName(kind.toLowerCase() as Lowercase<typeof kind>),
  }));
  await applyFlux("Kustomization", "packages", { wait: false, healthChecks });
  await applyFlux("Kustomization", "provider-config");
  await applyFlux("Kustomization", "pool");
  await fluxIsReady("pool");
  expect((await pool()).status).toMatchObject({ nodesReady: "0/0" });
});

it("fails the health check of a commit that cannot join", async () => {
  await setNodes([{ name: "a", host: HOST }]);
  joinCommit = await commit("Join a host");
  const stalled = /stalled.*XDevEnvironment\/team-pool/;
  await fluxReports("pool", "has failed", (it) => stalled.test(conditionOf(it, "Healthy")?.message ?? ""));
  expect((await pool()).status).toMatchObject({ reason: "SshSecretMissing" });
});

it("joins the commit's node once its Secret exists, and is ready no sooner than the node", async () => {
  await lab.apply(sshSecret(POOL, { "ssh-privatekey": await lab.sshKey() }, "pool-ssh"));
  await fluxIsReady("pool");
  expect(isReady((await get<Claim>("node", NODE))!)).toBe(true);
  expect(await hostState(HOST)).not.toEqual(untouched);
});

it("undoes a hand edit to the XR, and keeps the node", async () => {
  const [before, node] = [await pool(), await get("node", NODE)];
  const patch = [
    { op: "replace", path: "/spec/nodes/0/scopes", value: ["by-hand"] },
    { op: "replace", path: "/spec/shareWith/matchLabels/example.com~1pool", value: "by-hand" },
  ];
  const edited = await kubectl("patch", "xdevenvironment", POOL, "--type=json", "-p", JSON.stringify(patch), "-o=yaml");
  expect(edited).toContain("by-hand");

  await eventually("the edit is undone", async () => !JSON.stringify(await pool()).includes("by-hand"), PATIENCE_MS);
  await fluxIsReady("pool");
  expect((await pool()).spec).toEqual(before.spec);
  expect((await get("node", NODE))?.metadata.uid).toBe(node!.metadata.uid);
});

it("runs the version that CI commits on the pool", async () => {
  const image = `${registry}/shop/api:2`;
  await lab.exec(["docker", "build", "--tag", image, "app"], { cwd: repository });
  await lab.exec(["docker", "push", image]);
  const cwd = join(repository, "environments/staging");
  await run([lab.tool("kustomize"), "edit", "set", "image", `${IMAGE}=${image}`], { cwd });
  await commit("Run 2 in staging");
  await applyFlux("Kustomization", "staging");
  await fluxIsReady("staging");

  const pods = await list("pods", "-n", STAGING, "-l", ENVIRONMENT_LABEL);
  const api = { nodeName: NODE, initContainers: [{ image }], containers: [{ image }, { image }] };
  expect(pods).toMatchObject([{ spec: api }, { spec: { nodeName: NODE } }]);
});

it("sees no drift in a swap, and does not undo it", async () => {
  const server = 'require("http").createServer((_, answer) => answer.end("the laptop")).listen(18088)';
  const running = inBackground(lab.exec, [
    ...devenv,
    "run",
    "api",
    "-n",
    STAGING,
    "--port=8080:18088",
    "--",
    "node",
    "-e",
    server,
  ]);
  onTestFinished(async () => void (await running.stop()));
  const generation = async () => (await get("xdevenvironment", STAGING))!.metadata.generation;
  const applies = async () =>
    (await kubectl("logs", "-n", FLUX, "deploy/kustomize-controller"))
      .split("\n")
      .filter((line) => line.includes(`XDevEnvironment/${STAGING}"`));
  const [before, applied] = [await generation(), (await applies()).length];
  const answer = () => kubectl("get", `--raw=/api/v1/namespaces/${STAGING}/services/api:80/proxy/db.txt`);
  const realPods = () => list("pods", "-n", STAGING, "-l", `${WORKLOAD_LABEL}=api,!${RELAY_LABEL}`);
  await eventually("api's own pod being gone", async () => (await realPods()).length === 0);

  for (const request of ["first", "second"]) {
    await kubectl(
      "annotate",
      "kustomization/staging",
      "-n",
      FLUX,
      "--overwrite",
      `reconcile.fluxcd.io/requestedAt=${request}`,
    );
    await fluxReports(
      "staging",
      "has applied again",
      (it) => isReady(it) && JSON.stringify(it.status).includes(`"${request}"`),
    );
  }
  expect([await answer(), await realPods(), await generation()]).toEqual(["the laptop", [], before]);
  const since = (await applies()).slice(applied);
  expect(since.length).toBeGreaterThanOrEqual(2);
  expect(since.filter((line) => !line.includes(`XDevEnvironment/${STAGING}":"unchanged"`))).toEqual([]);
  await running.stop();
  await eventually("api's own pod answering", async () => (await answer()) !== "the laptop");
});

it("keeps a pruned environment's data", async () => {
  await kubectl("delete", "kustomization", "staging", "-n", FLUX);
  await kubectl("wait", "--for=delete", `xdevenvironment/${STAGING}`, "--timeout=300s");
  expect(await list("pvc", "-n", STAGING)).toMatchObject([{ status: { phase: "Bound" } }]);
  expect(await get("namespace", STAGING)).toMatchObject({ status: { phase: "Active" } });
  const volume = await kubectl("get", "pvc/db-data", "-n", STAGING, "--output=jsonpath={.spec.volumeName}");
  await kubectl("delete", "namespace", STAGING);
  await eventually("deleting the data", () => lab.exec([...devenv, "data", "delete", volume, "--yes"]));
});

it("hands the host back on a revert", async () => {
  await git("revert", "--no-edit", joinCommit);
  await fluxIsReady("pool");
  await kubectl("wait", "--for=delete", `nodejoin/${NODE}`, "--timeout=400s");
  expect(await get("node", NODE)).toBeUndefined();
  expect(await hostState(HOST)).toEqual(untouched);
});

it("passes the kuttl test of the example's workflow", async () => {
  const cwd = join(repository, "environments/ci");
  await run([lab.tool("kustomize"), "edit", "set", "image", `${IMAGE}=${registry}/shop/api:2`], { cwd });
  const { stdout } = await lab.exec(["kubectl", "kuttl", "test", "--config", "tests/kuttl-test.yaml"], {
    cwd: repository,
  });
  expect(stdout).toContain("--- PASS: kuttl/harness/shop");
});
