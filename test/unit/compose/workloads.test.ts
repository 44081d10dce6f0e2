import { describe, expect, it } from "vitest";
import { Cluster, object, settled } from "./cluster.ts";

const db = { name: "db", preset: "postgres" };
const api = { name: "api", image: "api:1" };
const migrate = { name: "migrate", image: "migrate:1", restartPolicy: "Never" };

describe("a workload", () => {
  it("is a Deployment and a Service of its own name", () => {
    const ports = [{ port: 80, targetPort: 8080, localPort: 3000 }, { name: "http", port: 8080 }]; // prettier-ignore
    const cluster = settled({ workloads: [{ ...api, ports, podSecurityContext: { fsGroup: 7 } }] });
    expect(cluster.deployment("api").template.spec).toMatchObject({
      enableServiceLinks: false,
      securityContext: { fsGroup: 7 },
      containers: [{ name: "api", image: "api:1", ports: [{ containerPort: 8080 }] }],
    });
    expect(cluster.get("service/api").spec).toMatchObject({
      ports: [{ name: "tcp-80", targetPort: 8080 }, { name: "http" }],
    });
    expect(cluster.workload("api")?.endpoints?.[0]).toEqual({
      address: "api.alice:80",
      protocol: "TCP",
      localPort: 3000,
    });
    expect(cluster.last.ready).toBe(true);
  });

  it("has its headless Service replaced when it gains a port", () => {
    const cluster = settled({ workloads: [api] });
    expect(cluster.get("service/api").spec).toMatchObject({ clusterIP: "None" });
    cluster.spec = { workloads: [{ ...api, ports: [{ port: 80 }] }] };
    expect(cluster.pass().ready).toBe(false);
    expect(cluster.keys()).toEqual(["deployment.apps/api"]);
    cluster.settle();
    expect(cluster.get("service/api").spec).toMatchObject({ type: "ClusterIP" });
  });

  it("is not ready on the strength of its previous spec", () => {
    const cluster = settled({ workloads: [api] });
    cluster.spec = { workloads: [{ ...api, image: "api:2" }] };
    expect(cluster.pass().ready).toBe(false);
  });

  it.each([
    ["1 Insufficient memory, 1 node(s) were unschedulable", "ask for less"],
    ["1 node(s) didn't match PersistentVolume's node affinity", "node that holds its volume"],
    ["1 node(s) had volume node affinity conflict", "node that holds its volume"],
    ["1 node(s) were unschedulable", "end the drain"],
    ["1 node(s) had untolerated taint(s)", "nodeSelector and tolerations"],
  ])("gives the remedy for the scheduler's verdict: %s", (verdict, remedy) => {
    const cluster = new Cluster({ workloads: [api] });
    cluster.pass();
    const { labels } = cluster.get("deployment.apps/api").metadata;
    const message = `0/2 nodes are available: ${verdict}. no new claims to deallocate, preemption: not helpful.`;
    const conditions = [{ type: "PodScheduled", status: "False", reason: "Unschedulable", message }];
    cluster.others[2] = object("v1", "Pod", "api-1", { status: { conditions } }, { labels });
    const { status } = cluster.pass();
    expect(status.reason).toBe("PodUnschedulable");
    expect(status.message).toContain(verdict);
    expect(status.message).toContain(remedy);
    expect(status.message).not.toMatch(/deallocate|preemption/);
  });

  it.each([
    ["ImagePullFailed", [{ waiting: { reason: "ErrImagePull" } }, { waiting: { reason: "ImagePullBackOff" } }]],
    ["ContainerFailing", [{ waiting: { reason: "CrashLoopBackOff" } }, { running: {} }]],
  ])("reports %s in the same words through a back-off", (reason, states) => {
    const cluster = new Cluster({ workloads: [api] });
    cluster.pass();
    const { labels } = cluster.get("deployment.apps/api").metadata;
    const statuses = states.map((state, round) => {
      const lastState = { terminated: { exitCode: 1, reason: "Error" } };
      const containerStatuses = [{ name: "api", image: "api:1", state, lastState, restartCount: 2 + round }];
      cluster.others[2] = object("v1", "Pod", "api-1", { status: { containerStatuses } }, { labels });
      return cluster.pass().status;
    });
    expect(statuses[0]?.reason).toBe(reason);
    expect(statuses[1]).toEqual(statuses[0]);
  });

  it("is not failing while it starts again after its node has restarted", () => {
    const cluster = new Cluster({ workloads: [api] });
    cluster.pass();
    const { labels } = cluster.get("deployment.apps/api").metadata;
    const lastState = { terminated: { exitCode: 255, reason: "Unknown" } };
    const containerStatuses = [{ name: "api", state: { running: {} }, lastState, restartCount: 3 }];
    cluster.others[2] = object("v1", "Pod", "api-1", { status: { containerStatuses } }, { labels });
    expect(cluster.pass().status.reason).toBe("Progressing");
  });
});

describe("dependsOn", () => {
  it("holds back the first start, in order, and never a running workload", () => {
    const cluster = new Cluster({
      workloads: [db, { ...migrate, dependsOn: ["db"] }, { ...api, dependsOn: ["migrate"] }],
    });
    cluster.pass();
    const job = cluster.keys("job")[0]!;
    const running = () => [
      cluster.deployment("db").replicas > 0,
      !(cluster.get(job).spec as { suspend: boolean }).suspend,
      cluster.deployment("api").replicas > 0,
    ];
    const seen = [running()];
    for (const key of ["secret/db-credentials", "deployment.apps/db", job]) {
      cluster.makeReady(key);
      cluster.pass();
      seen.push(running());
    }
    expect(seen.map((step) => step.filter(Boolean).length)).toEqual([0, 1, 2, 3]);
    cluster.get("deployment.apps/db").status = {};
    cluster.get(job).status = {};
    cluster.pass();
    expect(running()).toEqual([true, true, true]);
  });
});

describe("a Job", () => {
  it("runs again when its spec changes, but not when its scope gains a node", () => {
    const cluster = settled({ workloads: [migrate] });
    const first = cluster.keys("job");
    cluster.spec = { ssh: { secretName: "key" }, nodes: [{ name: "box", host: "box" }], workloads: [migrate] };
    cluster.pass();
    expect([cluster.keys("job"), cluster.workload("migrate")?.state]).toEqual([first, "Complete"]);
    cluster.spec = { workloads: [{ ...migrate, args: ["up"] }] };
    cluster.pass();
    expect(cluster.keys("job")).toHaveLength(1);
    expect(cluster.keys("job")).not.toEqual(first);
  });

  it("can finish beside a sidecar", () => {
    const cluster = settled({ workloads: [{ ...migrate, sidecars: [{ name: "proxy", image: "proxy:1" }] }] });
    const spec = { containers: [{ name: "migrate" }], initContainers: [{ name: "proxy", restartPolicy: "Always" }] };
    expect(cluster.get(cluster.keys("job")[0]!).spec).toMatchObject({ template: { spec } });
  });
});

describe("a preset", () => {
  it("takes overrides into its login", () => {
    const cluster = settled({
      workloads: [{ ...db, image: "postgres:16", env: [{ name: "POSTGRES_DB", value: "shop" }] }],
    });
    const template =
      cluster.get("secret/db-credentials").metadata.annotations?.["devenv.crossplane.io/credentials-template"];
    expect(JSON.parse(template!).url).toBe("postgres://postgres:{{password}}@db:5432/shop");
    expect(cluster.deployment("db")).toMatchObject({
      strategy: { type: "Recreate" },
      template: { spec: { containers: [{ image: "postgres:16" }] } },
    });
  });

  it("makes no login or volume where the workload brings its own", () => {
    const cluster = settled({ workloads: [{ ...db, volumes: [], env: [{ name: "POSTGRES_PASSWORD", value: "x" }] }] });
    expect(cluster.keys()).toEqual(["deployment.apps/db", "service/db"]);
  });

  it("may come from the policy", () => {
    const cluster = settled(
      { workloads: [{ name: "kv", preset: "etcd" }] },
      { presets: { etcd: { image: "etcd:3" } } },
    );
    expect(cluster.deployment("kv").template.spec.containers).toMatchObject([{ image: "etcd:3" }]);
  });
});

describe("configuration", () => {
  it.each([
    ["ConfigMap", { envFrom: [{ configMapRef: { name: "settings" } }] }],
    ["Secret", { env: [{ name: "A", valueFrom: { secretKeyRef: { name: "settings", key: "a" } } }] }],
    ["Secret", { volumes: [{ name: "files", secret: { secretName: "settings" } }] }],
  ])("a changed %s restarts its user, and a deleted one does not", (kind, use) => {
    const cluster = new Cluster({ workloads: [{ ...api, ...use }] });
    expect(cluster.pass().status.reason).toBe("ConfigMissing");
    const templates = ["MQ==", "Mg==", undefined].map((a) => {
      cluster.others.splice(2, 1, ...(a ? [object("v1", kind, "settings", { data: { a } })] : []));
      cluster.settle();
      return cluster.deployment("api").template;
    });
    expect(templates[1]).not.toEqual(templates[0]);
    expect(templates[2]).toEqual(templates[1]);
  });

  it("restarts nothing when its own manifest is created", () => {
    const manifests = [{ apiVersion: "v1", kind: "ConfigMap", metadata: { name: "settings" }, data: { a: "1" } }];
    const cluster = new Cluster({
      manifests,
      workloads: [{ ...api, envFrom: [{ configMapRef: { name: "settings" } }] }],
    });
    cluster.pass();
    const first = cluster.deployment("api");
    cluster.settle();
    expect(cluster.deployment("api")).toEqual(first);
  });
});

describe("suspension", () => {
  it("scales to zero, keeps the data, and resumes without waiting on dependencies", () => {
    const workloads = [db, { ...api, dependsOn: ["db"] }];
    const cluster = settled({ workloads });
    const keys = cluster.keys();
    cluster.spec = { workloads, suspend: true };
    expect(cluster.settle().ready).toBe(true);
    expect([cluster.deployment("api").replicas, cluster.keys()]).toEqual([0, keys]);
    cluster.spec = { workloads };
    cluster.pass();
    expect(cluster.deployment("api").replicas).toBe(1);
  });

  it("comes that long after the last change", () => {
    const cluster = settled({ workloads: [api], suspendAfter: "1d1h" });
    cluster.now = new Date("2026-01-02T00:59:50Z");
    expect(cluster.pass()).toMatchObject({ ttlSeconds: 9, status: { suspended: false } });
    cluster.now = new Date("2026-01-02T01:00:00Z");
    expect(cluster.pass().status.suspended).toBe(true);
    cluster.spec = { workloads: [{ ...api, image: "api:2" }], suspendAfter: "1d1h" };
    expect(cluster.pass().status).toMatchObject({ suspended: false, suspension: { at: "2026-01-03T02:00:00.000Z" } });
  });
});

describe("what Crossplane says of the XR", () => {
  it("shortens the TTL while the circuit breaker is open", () => {
    const cluster = settled({ workloads: [api] });
    expect(cluster.last.ttlSeconds).toBe(600);
    cluster.status = { conditions: [{ type: "Responsive", status: "False" }] };
    expect(cluster.pass().ttlSeconds).toBe(3);
  });

  it("reaches the Claim when an object is invalid", () => {
    const cluster = settled({ workloads: [api] });
    cluster.status = { conditions: [{ type: "Synced", status: "False", message: "Unsynced resources: service/api" }] };
    expect(cluster.pass().status).toMatchObject({
      reason: "ObjectRejected",
      message: expect.stringContaining("service/api"),
    });
  });
});
