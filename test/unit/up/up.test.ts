import { describe, expect, it, onTestFinished, vi } from "vitest";
import { environmentSpecSchema } from "../../../src/api/environment.ts";
import type { NodeStatus } from "../../../src/api/status.ts";
import { exclusively } from "../../../src/cli/cluster/lease.ts";
import { applySecrets, withJobsFollowingFiles } from "../../../src/cli/up/apply.ts";
import { writtenSpec } from "../../../src/cli/up/export.ts";
import { nodeNameFor } from "../../../src/cli/up/hosts.ts";
import { Faults } from "../../../src/cli/up/progress.ts";
import { readRecord, updateRecord } from "../../../src/cli/up/record.ts";
import { allScopes, architecturesOf, scopesWithDataAtHome, withDataOnAnyHost } from "../../../src/cli/up/scopes.ts";
import { unwatchedBy } from "../../../src/cli/up/images/ignore.ts";
import { CONFIG_MAPS, LEASES, type Node, type Secret, SECRETS, type VolumeClaim } from "../../../src/kube/resources.ts";
import { json } from "../compose/cluster.ts";
import { MemoryKube } from "../support/memory-kube.ts";

const claim = { name: "shop", namespace: "shop" };
const node = (scopes: string[], architecture?: string): NodeStatus => ({
  name: "a",
  state: "Ready",
  scopes,
  architecture,
});
const spec = {
  workloads: [
    { name: "db", scope: "data" },
    { name: "web", scope: "local" },
    { name: "gpu", scope: "gpu" },
  ],
};

describe("scopes", () => {
  it("of a host are all but local", () => expect(allScopes(spec)).toEqual(["data", "gpu", "workloads"]));

  it("stay at home with their data", () => {
    const on = (selected: string) => {
      const annotations = { "volume.kubernetes.io/selected-node": selected };
      const metadata = { name: "db-data", labels: { "devenv.crossplane.io/workload": "db" }, annotations };
      return scopesWithDataAtHome(spec, [{ metadata } as unknown as VolumeClaim], ["home"]);
    };
    expect([on("home"), on("nuc.shop.shop")]).toEqual([["data"], []]);
  });

  it.each([
    [[node(["workloads"])], [], undefined],
    [[node(["workloads"])], ["data"], "data"],
    [[node(["workloads"]), node(["data"])], [], "data"],
    [[], [], "data"],
  ])("with the nodes %j, and %j at home, put the database in %s", (nodes, staying, scope) => {
    expect(withDataOnAnyHost(spec, nodes, staying).workloads![0]!.scope).toBe(scope);
  });

  it("need images for their own nodes, or else for those at home", () => {
    const home = [{ metadata: { name: "home" }, status: { nodeInfo: { architecture: "arm64" } } } as Node];
    const own = [node(["a", "b"], "amd64"), node(["b"], "arm64")];
    const found = ["a", "b", "local"].map((scope) => architecturesOf(scope, spec, own, home));
    expect(found).toEqual([["amd64"], ["amd64", "arm64"], ["arm64"]]);
  });
});

it.each([
  ["NUC.lan", "nuc"],
  ["büro", "buro"],
  ["192.0.2.11", "host-192-0-2-11"],
  ["2001:db8::1", "host-2001-db8-1"],
])("names the node of %s %s", (name, expected) => expect(nodeNameFor({ name })).toBe(expected));

describe("the wait", () => {
  const failing = (reason: string, state: "Failed" | "Refused" = "Failed") => ({
    reason,
    workloads: [{ name: "api", state, reason, message: "why" }],
  });

  it("ends for a container that goes on crashing, and not for one that recovers in between", () => {
    const faults = new Faults();
    expect(faults.lasting(failing("ContainerFailing"), 0)).toBeUndefined();
    expect(faults.lasting({ reason: "Progressing" }, 10_000)).toBeUndefined();
    expect(faults.lasting(failing("ContainerFailing"), 30_000)).toBeUndefined();
    const failure = { message: "workload api: ContainerFailing: why", reason: "ContainerFailing", workload: "api" };
    expect(faults.lasting(failing("ContainerFailing"), 55_000)).toEqual(failure);
  });

  it.each([failing("JobFailed"), failing("PolicyViolation", "Refused"), { reason: "InvalidSpec", message: "why" }])(
    "ends at once for $reason",
    (status) => expect(new Faults().lasting(status, 0)?.message).toContain(`${status.reason}: why`),
  );
});

it("runs a Job again when a file or a Secret of its own changes, and for no other", () => {
  const annotationsWith = (sql: string, page: string, version: string) => {
    const configMap = (name: string, text: string) => ({
      apiVersion: "v1",
      kind: "ConfigMap",
      metadata: { name },
      data: { text },
    });
    const job = { name: "migrate", restartPolicy: "Never" as const, envFrom: [{ secretRef: { name: "env" } }] };
    const workloads = [{ ...job, volumes: [{ name: "a", configMap: { name: "sql" } }] }];
    const manifests = [configMap("sql", sql), configMap("page", page)];
    return JSON.stringify(withJobsFollowingFiles({ workloads, manifests }, new Map([["env", version]])).workloads);
  };
  const first = annotationsWith("a", "a", "1");
  const others = [annotationsWith("b", "a", "1"), annotationsWith("a", "a", "2"), annotationsWith("a", "b", "1")];
  expect(others.map((each) => each === first)).toEqual([false, false, true]);
});

it("exports a Claim as it was written, without what was built or added", () => {
  const build = { context: "." };
  const manifests = [{ apiVersion: "v1", kind: "ConfigMap", metadata: { name: "a" }, data: { replicas: "1" } }];
  const others = { ssh: { secretName: "a" }, nodes: [{ name: "a", host: "a" }], manifests };
  const workload = { name: "api", build, ports: [{ port: 80 }] };
  const stored = environmentSpecSchema.parse({
    ...others,
    workloads: [{ ...workload, image: `a/b@sha256:${"0".repeat(64)}` }],
  });
  expect(json(writtenSpec({ ...stored, resourceRef: { name: "x" } }))).toEqual({ ...others, workloads: [workload] });
});

it.each([
  ["node_modules\r\n*.log", { node_modules: true, "a.log": true, "src/a.log": false, ".git": true, "": false }],
  ["*\n!src/main.js", { src: false, "src/main.js": false, "src/other.js": true, docs: true }],
  ["# tmp\n/build/", { tmp: false, build: true, "src/build": false }],
])("with the .dockerignore %j, watches what Docker reads", (rules, expected) => {
  expect(Object.fromEntries(Object.keys(expected).map((path) => [path, unwatchedBy(rules)(path)]))).toEqual(expected);
});

describe("in the cluster", () => {
  it("a Secret that `up` did not make is never changed", async () => {
    const kube = new MemoryKube();
    await kube.create(SECRETS, { metadata: { name: "env", namespace: "shop" }, data: { a: "YQ==" } });
    const apply = (a: string) =>
      applySecrets(kube, claim, [{ metadata: { name: "env" }, data: { a } } as unknown as Secret]);
    await apply("YQ==");
    await expect(apply("Yg==")).rejects.toMatchObject({ reason: "NameTaken" });
    expect(await kube.list(SECRETS)).toMatchObject([{ data: { a: "YQ==" } }]);
  });

  it("the record loses no write, and is refused in a newer format", async () => {
    const kube = new MemoryKube();
    const add = (name: string) =>
      updateRecord(kube, claim, ({ destinations }) => ({ destinations: { ...destinations, [name]: { name } } }));
    await Promise.all(["a", "b", "c"].map(add));
    expect(Object.keys((await readRecord(kube, claim)).destinations).sort()).toEqual(["a", "b", "c"]);
    await kube.patch(CONFIG_MAPS, { ...claim, name: "shop-devenv-record" }, { data: { format: "2" } });
    await expect(readRecord(kube, claim)).rejects.toMatchObject({ reason: "NewerFormat" });
  });

  it("a lock is kept for as long as its holder works, and taken from one that died", async () => {
    vi.useFakeTimers();
    onTestFinished(() => void vi.useRealTimers());
    const kube = new MemoryKube();
    await kube.create(LEASES, { metadata: claim });
    const order: string[] = [];
    const work = (name: string) =>
      exclusively(kube, claim, async () => {
        order.push(name);
        await new Promise((resolve) => setTimeout(resolve, 60_000));
        order.push(name);
      });
    const both = Promise.all([work("a"), work("b")]);
    await vi.advanceTimersByTimeAsync(200_000);
    await both;
    expect([order.join(""), await kube.list(LEASES)]).toEqual([expect.stringMatching(/^(aabb|bbaa)$/), []]);
  });
});
