// What only a live cluster can show of workloads. There are no hosts, so everything runs at home.
import { mkdtemp, readFile, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { WORKLOAD_LABEL } from "../../src/api/names.ts";
import type { KubeObject } from "../../src/kube/client.ts";
import { inBackground } from "../lab/background.ts";
import { eventually } from "../lab/index.ts";
import { debianSystem } from "../lab/setup/debian.ts";
import { applyClaim, claimBecomes, claimIsReady, get, isReady, kubectl, lab, list } from "./support/cluster.ts";
import { useNamespaceAndHosts, type Claim } from "./support/cluster.ts";
import { devenv } from "./support/install.ts";
import { idle, isServing, onlyPodBecomes, podsAreGone, podServes, podsOf, workloadOf } from "./support/workloads.ts";

const NAMESPACE = "workloads";

useNamespaceAndHosts(NAMESPACE, []);

const inPodOf = (workload: string, ...command: string[]) =>
  kubectl("exec", "-n", NAMESPACE, `deployment/${workload}`, "--", ...command);

/** The laptop has no psql, so it runs the one in the files of the lab's postgres image. */
async function laptopPsql() {
  const roots = (await debianSystem("postgres")).toReversed();
  const libraries = roots.map((root) => join(root, "usr/lib/x86_64-linux-gnu"));
  const loader = join(libraries.at(-1)!, "ld-linux-x86-64.so.2");
  return [loader, "--library-path", libraries.join(":"), join(roots[0]!, "usr/lib/postgresql/17/bin/psql")];
}

const stateBecomes = (claim: string, workload: string, state: string) =>
  claimBecomes(NAMESPACE, claim, `has ${workload} ${state}`, (each) => workloadOf(each, workload)?.state === state);

const replicasOf = async (workload: string) =>
  (await get<{ spec: { replicas: number } }>("deployment", workload, "-n", NAMESPACE))?.spec.replicas;

describe.concurrent("workloads", () => {
  test("a Job runs once per change of its spec", async () => {
    const migrate = (version: string) => idle("migrate", { command: ["echo", version], restartPolicy: "Never" });
    const ran = async (version: string) => {
      const jobs = await eventually(`the Job has run ${version}`, async () => {
        const jobs = await list("jobs", "-n", NAMESPACE, `--selector=${WORKLOAD_LABEL}=migrate`);
        const log = await kubectl("logs", "-n", NAMESPACE, `--selector=${WORKLOAD_LABEL}=migrate`);
        return log === version && jobs;
      });
      await stateBecomes("jobs", "migrate", "Complete");
      expect(jobs).toHaveLength(1);
      return (await podsOf(NAMESPACE, "migrate")).map(({ metadata }) => metadata.uid);
    };
    await applyClaim(NAMESPACE, "jobs", { workloads: [migrate("v1")] });
    const first = await ran("v1");
    expect(first).toHaveLength(1);

    await applyClaim(NAMESPACE, "jobs", { workloads: [migrate("v1"), idle("bystander")] });
    await stateBecomes("jobs", "bystander", "Ready");
    expect(await ran("v1")).toEqual(first);

    await applyClaim(NAMESPACE, "jobs", { workloads: [migrate("v2")] });
    const second = await ran("v2");
    expect(second).toHaveLength(1);
    expect(second).not.toEqual(first);
  });

  test("dependsOn holds back the first start, and never takes a running workload away", async () => {
    const readinessProbe = { exec: { command: ["test", "-e", "/open"] }, periodSeconds: 1, timeoutSeconds: 5 };
    const workloads = [idle("queue", { readinessProbe }), idle("worker", { dependsOn: ["queue"] })];
    await applyClaim(NAMESPACE, "ordered", { workloads });
    await onlyPodBecomes(NAMESPACE, "queue", "runs", ({ status }) => status.phase === "Running");
    const held = await stateBecomes("ordered", "worker", "Waiting");
    expect(workloadOf(held, "worker")?.message).toContain("queue");
    expect(await replicasOf("worker")).toBe(0);

    await inPodOf("queue", "touch", "/open");
    await claimIsReady(NAMESPACE, "ordered");
    const { uid } = (await podServes(NAMESPACE, "worker")).metadata;

    await inPodOf("queue", "rm", "/open");
    // It is Progressing at first, and Failed once its probe has had all its tries.
    await claimBecomes(NAMESPACE, "ordered", "has queue unready", (claim) =>
      /^(Progressing|Failed)$/.test(workloadOf(claim, "queue")?.state ?? ""),
    );
    expect(await replicasOf("worker")).toBe(1);
    expect((await podServes(NAMESPACE, "worker")).metadata.uid).toBe(uid);
  });

  test("a change to a ConfigMap restarts the workload that uses it", async () => {
    const greet = (GREETING: string) =>
      lab.apply({
        apiVersion: "v1",
        kind: "ConfigMap",
        metadata: { name: "greeting", namespace: NAMESPACE },
        data: { GREETING },
      });
    await greet("hello");
    const workloads = [idle("greeter", { envFrom: [{ configMapRef: { name: "greeting" } }] })];
    await applyClaim(NAMESPACE, "configured", { workloads });
    await claimIsReady(NAMESPACE, "configured");
    const { uid } = (await podServes(NAMESPACE, "greeter")).metadata;
    expect(await inPodOf("greeter", "sh", "-c", "echo $GREETING")).toBe("hello");

    await greet("goodbye");
    await onlyPodBecomes(NAMESPACE, "greeter", "is a new one", (pod) => isServing(pod) && pod.metadata.uid !== uid);
    expect(await inPodOf("greeter", "sh", "-c", "echo $GREETING")).toBe("goodbye");
  });

  test("a workload is found by its name with no ports, and still when it gains one", async () => {
    const command = ["sh", "-c", "echo page >/tmp/index.html && exec httpd -f -p 8080 -h /tmp"];
    const apply = (fields: object = {}) =>
      applyClaim(NAMESPACE, "named", { workloads: [idle("page", { command, ...fields }), idle("reader")] });
    const answers = (url: string) =>
      eventually(`${url} answers`, async () => (await inPodOf("reader", "wget", "-qO-", "-T3", url)) === "page");
    const clusterIp = () => kubectl("get", "service", "page", "-n", NAMESPACE, "--output=jsonpath={.spec.clusterIP}");
    await apply();
    await claimIsReady(NAMESPACE, "named");
    expect(await clusterIp()).toBe("None");
    await answers("http://page:8080");
    expect(await inPodOf("page", "hostname")).toBe("page");

    // A Service's cluster IP cannot be changed, so this one has to be made again.
    await apply({ ports: [{ port: 80, targetPort: 8080 }] });
    await eventually("the Service has an address", async () => /^\d/.test(await clusterIp()));
    await answers(`http://${await clusterIp()}`);
  });

  test("suspendAfter stops the workloads by itself, and an edit wakes them", async () => {
    const apply = (suspendAfter: string) =>
      applyClaim(NAMESPACE, "sleepy", { suspendAfter, workloads: [idle("napper")] });
    await apply("1h");
    await claimIsReady(NAMESPACE, "sleepy");

    await apply("5s");
    const claim = await stateBecomes("sleepy", "napper", "Suspended");
    expect(claim.status?.suspended).toBe(true);
    await podsAreGone(NAMESPACE, "napper");
    expect(await replicasOf("napper")).toBe(0);

    await apply("2h");
    await stateBecomes("sleepy", "napper", "Ready");
    await podServes(NAMESPACE, "napper");
  });

  test("postgres asks for its password through forward, also on a volume that trusted loopback", async ({
    onTestFinished,
  }) => {
    const [user, database, localPort] = ["app@team", "sales$2024", 15432];
    const env = [
      { name: "POSTGRES_USER", value: user },
      { name: "POSTGRES_DB", value: "sales$$2024" },
    ];
    await applyClaim(NAMESPACE, "guarded", {
      reclaimPolicy: "Delete",
      workloads: [{ name: "db", preset: "postgres", env, ports: [{ port: 5432, localPort }] }],
    });
    await claimIsReady(NAMESPACE, "guarded");
    const inServer = (...command: string[]) =>
      kubectl("exec", "-n", NAMESPACE, "deployment/db", "-c", "db", "--", ...command);
    const whoAmI = ["--no-password", "-Atc", "select current_user, current_database()"];
    expect(await inServer("psql", ...whoAmI)).toBe(`${user}|${database}`);
    const log = await kubectl("logs", "-n", NAMESPACE, "deployment/db", "-c", "db");
    // A probe may come while the server starts or stops.
    expect(log).not.toMatch(/FATAL: {2}(?!the database system is)/);

    const folder = await mkdtemp(join(tmpdir(), "devenv-forward-"));
    const recordingPid = ["sh", "-c", 'echo $$ >"$0"; exec "$@"', join(folder, "pid")];
    const forward = lab.exec([...recordingPid, ...devenv, "forward", "guarded", "-n", NAMESPACE], { reject: false });
    onTestFinished(async () => {
      process.kill(Number(await readFile(join(folder, "pid"), "utf8")));
      await forward;
      await rm(folder, { recursive: true });
    });
    const secret = await get<{ data: { url: string } }>("secret", "db-credentials", "-n", NAMESPACE);
    const url = new URL(Buffer.from(secret!.data.url, "base64").toString());
    url.host = `127.0.0.1:${localPort}`;
    const anonymous = new URL(url);
    anonymous.password = "";
    const psql = await laptopPsql();
    const answer = async ({ href }: URL) => {
      const { stdout, stderr } = await lab.exec([...psql, href, ...whoAmI], { reject: false });
      return `${stdout}${stderr}`;
    };
    const passwordIsRequired = async () => {
      await eventually("the stored login works", async () => (await answer(url)) === `${user}|${database}`);
      expect(await answer(anonymous)).toContain("no password supplied");
    };
    await passwordIsRequired();

    // forward's relay calls the pod's address. Without a relay it arrives on loopback, as kubectl's port-forward does.
    async function anonymousOnLoopback() {
      const direct = inBackground(lab.exec, ["kubectl", "port-forward", "-n", NAMESPACE, "deployment/db", ":5432"]);
      try {
        const [, port] = await direct.says(/127\.0\.0\.1:(\d+)/);
        return await answer(Object.assign(new URL(anonymous), { port }));
      } finally {
        await direct.stop();
      }
    }
    expect(await anonymousOnLoopback()).toContain("no password supplied");

    // The rules that initdb writes by default, and so those of a volume from an earlier release.
    await inServer("sh", "-c", 'sed -Ei "/127.0.0.1|::1/s/scram-sha-256/trust/" "$PGDATA/pg_hba.conf"');
    await inServer("psql", "-c", "select pg_reload_conf()");
    await eventually("loopback is trusted", async () => (await anonymousOnLoopback()) === `${user}|${database}`);
    await kubectl("delete", "pods", "-n", NAMESPACE, `--selector=${WORKLOAD_LABEL}=db`);
    await podServes(NAMESPACE, "db");
    await passwordIsRequired();
    expect(await anonymousOnLoopback()).toContain("no password supplied");
    expect(await inServer("psql", ...whoAmI)).toBe(`${user}|${database}`);
  });

  test("an XR with no Claim runs in the namespace that it names", async ({ onTestFinished }) => {
    const xr = "xdevenvironment/unclaimed";
    const remove = async () => void (await kubectl("delete", xr, "--ignore-not-found", "--timeout=120s"));
    onTestFinished(remove);
    await lab.apply({
      apiVersion: "devenv.crossplane.io/v1alpha1",
      kind: "XDevEnvironment",
      metadata: { name: "unclaimed" },
      spec: { namespace: NAMESPACE, workloads: [idle("loner")] },
    });
    const { status } = await eventually("the XR is Ready", async () => {
      const composite = (await get<Claim>(xr))!;
      return isReady(composite) && composite;
    });
    expect(status).toMatchObject({ environment: "unclaimed.workloads", scopes: [{ location: "Home" }] });
    await podServes(NAMESPACE, "loner");

    await remove();
    const left = () => list<KubeObject>("all", "-n", NAMESPACE, `--selector=${WORKLOAD_LABEL}=loner`);
    await eventually("its objects are gone", async () => (await left()).length === 0);
  });
});
