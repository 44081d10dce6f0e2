// What a Claim takes from the things that Crossplane, or another tool, provisions.
import { describe, expect, it } from "vitest";
import { compose } from "../../../src/compose/compose.ts";
import { keyOf, type KubeObject } from "../../../src/compose/objects.ts";
import { Cluster, conditions, object, ssh } from "./cluster.ts";

const GROUP = "ec2.aws.upbound.io";
const resource = (kind: string, name: string, spec: object = {}, rest: object = {}) => ({
  apiVersion: `${GROUP}/v1`,
  kind,
  metadata: { name },
  spec: { forProvider: {}, ...spec },
  ...rest,
});
const writing = (name: string) => ({ writeConnectionSecretToRef: { namespace: "alice", name } });
const secret = (name: string, values: Record<string, string>) =>
  object("v1", "Secret", name, {
    data: Object.fromEntries(
      Object.entries(values).map(([key, value]) => [key, Buffer.from(value).toString("base64")]),
    ),
  });

function start(spec: object, others: KubeObject[] = [], policy?: object) {
  const cluster = Object.assign(new Cluster(spec, policy), { kinds: ["Instance", "Subnet", "Pod", "Database"] });
  cluster.others.push(...others);
  cluster.pass();
  cluster.pass();
  return cluster;
}
const refusalsOf = (spec: object) => start(spec).last.refusals.map(({ reason, remedy }) => `${reason}: ${remedy}`);
const INSTANCE = `instance.${GROUP}/db`;

describe("a workload that depends on a manifest", () => {
  const manifests = [resource("Instance", "db", writing("db-connection"))];
  const app = { name: "app", image: "app:1" };

  it.each(["Instance/db", "instance/db", `Instance.${GROUP}/db`])(
    "named %s starts once that is ready, and stays",
    (name) => {
      const cluster = start({ manifests, workloads: [{ ...app, dependsOn: [name] }] });
      expect([cluster.deployment("app").replicas, cluster.workload("app")?.message]).toEqual([
        0,
        `Waiting for ${name}`,
      ]);
      expect(cluster.settle().ready).toBe(true);
      cluster.get(INSTANCE).status = {};
      cluster.pass();
      expect(cluster.deployment("app").replicas).toBe(1);
    },
  );

  const pod = { containers: [{ name: "c", image: "c" }] };
  const daemons = { selector: { matchLabels: { a: "b" } }, template: { metadata: { labels: { a: "b" } }, spec: pod } };
  const ready = { conditions: conditions("Ready") };
  const ended = { phase: "Succeeded", conditions: [{ type: "Ready", status: "False" }] };
  it.each([
    ["example.com/v1", "Database", {}, { phase: "Setting up" }, ready],
    ["example.com/v1", "Database", { compositionRef: { name: "small" } }, {}, ready],
    ["v1", "Pod", pod, { phase: "Pending" }, ready],
    ["v1", "Pod", pod, {}, ended],
    ["apps/v1", "DaemonSet", daemons, { observedGeneration: 1, numberUnavailable: 1 }, { observedGeneration: 1 }],
  ])("of %s %s with %j waits at %j, and starts at %j", (apiVersion, kind, spec, early, late) => {
    const manifest = { apiVersion, kind, metadata: { name: "db" }, spec };
    const cluster = start({ manifests: [manifest], workloads: [{ ...app, dependsOn: [`${kind}/db`] }] });
    const replicas = [early, late].map((status) => {
      cluster.get(keyOf(manifest)).status = status;
      cluster.pass();
      return cluster.deployment("app").replicas;
    });
    expect(replicas).toEqual([0, 1]);
  });

  it("waits for a ConfigMap that waits for its values, even an optional one", () => {
    const valuesFrom = [{ toFieldPath: "data.HOST", secretKeyRef: { name: "db-connection", key: "host" } }];
    const cluster = start({
      manifests: [...manifests, { apiVersion: "v1", kind: "ConfigMap", metadata: { name: "settings" }, valuesFrom }],
      workloads: [{ ...app, envFrom: [{ configMapRef: { name: "settings", optional: true } }] }],
    });
    cluster.settle();
    expect(cluster.workload("app")?.message).toBe("Waiting for the ConfigMap settings");
    cluster.others.push(secret("db-connection", { host: "db.example.com" }));
    expect(cluster.settle().ready).toBe(true);
  });

  it("waits for its connection Secret, with no fault", () => {
    const cluster = start({ manifests, workloads: [{ ...app, envFrom: [{ secretRef: { name: "db-connection" } }] }] });
    cluster.settle();
    expect([cluster.deployment("app").replicas, cluster.last.status.reason]).toEqual([0, "Progressing"]);
    cluster.others.push(secret("db-connection", { host: "db.example.com" }));
    expect(cluster.settle().ready).toBe(true);
  });

  it.each([
    ["db", "change it to Instance/db"],
    ["Instanse/db", "change it to Instance/db"],
    ["Bucket/uploads", "add that manifest, or remove the name"],
  ])("is refused if it names %s", (name, remedy) => {
    expect(refusalsOf({ manifests, workloads: [{ ...app, dependsOn: [name] }] })).toEqual([
      `UnknownDependency: ${remedy}`,
    ]);
  });
});

describe("valuesFrom", () => {
  const from = (toFieldPath: string, more: object = {}) => ({
    valuesFrom: [{ toFieldPath, secretKeyRef: { name: "outputs", key: "id" }, ...more }],
  });
  const subnet = (toFieldPath = "spec.forProvider.vpcId", more?: object) =>
    resource("Subnet", "a", { forProvider: { rules: [{}] } }, from(toFieldPath, more));
  const SUBNET = `subnet.${GROUP}/a`;
  const outputs = (id: string) => [secret("outputs", { id })];

  it.each([
    ["spec.forProvider.vpcId", "vpc-1", {}, { spec: { forProvider: { vpcId: "vpc-1" } } }],
    ["spec.forProvider.vpcId", "\uFEFFvpc-1\r\n", {}, { spec: { forProvider: { vpcId: "vpc-1" } } }],
    ["spec.forProvider.pem", "a\nb\n", {}, { spec: { forProvider: { pem: "a\nb\n" } } }],
    ["spec.forProvider.rules[0].to.id", "7", {}, { spec: { forProvider: { rules: [{ to: { id: "7" } }] } } }],
    ["spec.forProvider.ids", '["a", 2]\n', { format: "JSON" }, { spec: { forProvider: { ids: ["a", 2] } } }],
    [
      "metadata.annotations[crossplane.io/external-name]",
      "x",
      {},
      { metadata: { annotations: { "crossplane.io/external-name": "x" } } },
    ],
  ])("sets %s from %j", (path, text, more, expected) => {
    const made = start({ manifests: [subnet(path, more)] }, outputs(text)).get(SUBNET);
    expect(made).toMatchObject(expected);
    expect(made).not.toHaveProperty("valuesFrom");
  });

  it("changes no prototype", () => {
    start(
      {
        manifests: [
          subnet("spec.__proto__.polluted"),
          resource("Subnet", "b", {}, from("spec.constructor.prototype.polluted")),
        ],
      },
      outputs("yes"),
    );
    expect({}).not.toHaveProperty("polluted");
  });

  it("makes nothing before the key exists, follows it, and keeps the object when it goes", () => {
    const cluster = start({ reclaimPolicy: "Delete", manifests: [subnet()] });
    expect([cluster.keys(), cluster.last.status.reason]).toEqual([[], "ConfigMissing"]);
    for (const id of ["vpc-1", "vpc-2"]) {
      cluster.others[2] = outputs(id)[0]!;
      expect(cluster.settle().ready).toBe(true);
    }
    cluster.others.pop();
    expect(cluster.settle().status.reason).toBe("ConfigMissing");
    expect(cluster.get(SUBNET)).toMatchObject({ spec: { forProvider: { vpcId: "vpc-2" } } });
  });

  it("waits with no fault for a Secret that another manifest writes", () => {
    const { status } = start({ manifests: [subnet(), resource("Instance", "db", writing("outputs"))] }).last;
    expect([status.reason, status.manifests?.[1]?.message]).toEqual([
      "Progressing",
      "Waiting for the key id of the Secret outputs",
    ]);
  });

  const pod = {
    apiVersion: "v1",
    kind: "Pod",
    metadata: { name: "p" },
    spec: { containers: [{ name: "c", image: "c" }] },
  };
  it.each([
    ["another namespace", subnet("spec.forProvider.keyRef", { format: "JSON" }), '{"name": "k", "namespace": "hush"}'],
    [
      "a privilege",
      { ...pod, ...from("spec.volumes", { format: "JSON" }) },
      '[{"name": "hush", "hostPath": {"path": "/"}}]',
    ],
    ["an unknown field", { ...pod, ...from("spec.securityContext", { format: "JSON" }) }, '{"hush": 1}'],
    ["broken JSON", subnet("spec.forProvider.ids", { format: "JSON" }), "hush"],
  ])("brings in no value that holds %s, and shows none", (_what, manifest, text) => {
    const policy = { workloads: { allowHostPaths: false } };
    const cluster = start({ manifests: [manifest] }, outputs(text), policy);
    expect([cluster.keys(), cluster.last.status.reason]).toEqual([[], "ValueRefused"]);
    expect(JSON.stringify([cluster.last.status, cluster.last.conditions])).not.toContain("hush");
  });

  it.each([
    "kind",
    "metadata.namespace",
    "metadata.labels.a",
    "metadata.annotations",
    "metadata.annotations[devenv.crossplane.io/kept-for]",
    "spec.forProvider.rules[1]",
    "spec.forProvider.absent[0]",
    "spec..a",
  ])("cannot set %s", (path) => {
    expect(refusalsOf({ manifests: [subnet(path)] })).toEqual([expect.stringMatching(/^InvalidSpec/)]);
  });

  it("cannot open a preset that has no login", () => {
    const spec = { selector: { "app.kubernetes.io/name": "cache" }, ports: [{ port: 6379 }] };
    const service = { apiVersion: "v1", kind: "Service", metadata: { name: "open" }, spec, ...from("spec.type") };
    const cluster = start(
      { workloads: [{ name: "cache", preset: "redis" }], manifests: [service] },
      outputs("NodePort"),
    );
    expect(cluster.last.status.manifests?.[0]?.message).toContain("LoginRequired");
    expect(cluster.keys("service/open")).toEqual([]);
  });

  it("cannot read the hosts' login", () => {
    expect(refusalsOf({ ssh: { secretName: "outputs" }, manifests: [subnet()] })).toEqual([
      expect.stringMatching(/^SshSecretExposed/),
    ]);
  });

  it("is rendered as the name of its source", () => {
    const input = { ...new Cluster({ manifests: [subnet()] }).input(), found: { get: () => [] }, assumeReady: true };
    expect(compose(input).desired.get(SUBNET)?.object).toMatchObject({
      spec: { forProvider: { vpcId: "<key id of the Secret outputs>" } },
    });
  });
});

describe("a node on a machine that a manifest makes", () => {
  const JOIN = "nodejoin.nodejoin.crossplane.io/vm.shop.alice";
  const spec = {
    ssh,
    reclaimPolicy: "Delete",
    nodes: [{ name: "vm", hostFrom: { secretKeyRef: { name: "vm", key: "address" } } }],
    manifests: [resource("Instance", "db", writing("vm"))],
  };

  it("joins once the machine is ready, and is deleted before it", () => {
    const cluster = start(spec);
    expect([cluster.keys(), cluster.last.status.nodes?.[0]?.message]).toEqual([[INSTANCE], "Waiting for Instance/db"]);
    expect(cluster.settle().ready).toBe(true);
    expect(cluster.keys("clusterusage").map((key) => cluster.get(key).spec)).toMatchObject([
      { by: { kind: "NodeJoin" }, of: { kind: "Instance" }, replayDeletion: true },
    ]);
  });

  it("holds the machine while it leaves, when both leave the spec", () => {
    const cluster = start(spec);
    cluster.kinds.push("NodeJoin");
    cluster.settle();
    const join = cluster.get(JOIN);
    cluster.spec = { reclaimPolicy: "Delete" };
    cluster.pass();
    cluster.others.push({ ...join, metadata: { ...join.metadata, deletionTimestamp: "2026-01-01T00:00:00Z" } });
    cluster.settle();
    expect([cluster.keys("instance"), cluster.keys("nodejoin")]).toEqual([[INSTANCE], []]);
    cluster.others.pop();
    cluster.settle();
    expect(cluster.keys()).toEqual([]);
  });

  it.each([
    ["another that a manifest makes", { hostFrom: { secretKeyRef: { name: "next", key: "address" } } }],
    ["a plain host", { host: "nuc.lan" }],
  ])("holds the machine until it is on %s", (_what, host) => {
    const cluster = start(spec);
    cluster.kinds.push("NodeJoin");
    cluster.settle();
    const nodes = [{ name: "vm", ...host }];
    cluster.spec = { ...spec, nodes, manifests: [resource("Instance", "next", writing("next"))] };
    cluster.pass();
    for (const status of [
      { conditions: [...conditions("Ready"), { type: "Healthy", status: "False" }] },
      { conditions: conditions("Ready"), atProvider: { nextHost: "nuc.lan" } },
      {},
    ]) {
      cluster.get(JOIN).status = status;
      for (let pass = 0; pass < 3; pass++) cluster.pass();
      expect(cluster.keys()).toContain(INSTANCE);
    }
    expect(cluster.settle().ready).toBe(true);
    expect(cluster.keys()).not.toContain(INSTANCE);
  });

  it.each([{}, { allocationIdSelector: { matchControllerRef: true } }])(
    "leaves a machine with %j that is kept, and is not kept with it",
    (forProvider) => {
      const manifests = [resource("Instance", "db", { ...writing("vm"), forProvider })];
      const cluster = start({ ...spec, manifests, reclaimPolicy: undefined });
      expect(cluster.settle().status.keptResources).toEqual([INSTANCE]);
      cluster.recreate();
      expect(cluster.others.slice(2).map(({ kind }) => kind)).toEqual(["Instance"]);
    },
  );
});
