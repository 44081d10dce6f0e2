import { expect, it } from "vitest";
import { routesOf } from "../../../src/cli/forward/forward.ts";
import { compose } from "../../../src/compose/compose.ts";
import { secretData } from "../../../src/kube/resources.ts";
import { Cluster, json, object, ssh } from "./cluster.ts";

const from = (field: string, name = "values") => ({
  toFieldPath: field,
  secretKeyRef: { name, key: field },
  format: field === "image" ? undefined : "JSON",
});

const VALUES = {
  image: "hush/web:7\n",
  ports: '[{"port": 4711, "localPort": 4712}]',
  volumes: '[{"name": "data", "storage": {"reclaimPolicy": "Delete"}}]',
  securityContext: "{}",
};

function running(policy?: object) {
  const cluster = new Cluster(
    { workloads: [{ name: "web", valuesFrom: Object.keys(VALUES).map((key) => from(key)) }] },
    policy,
  );
  const secret = object("v1", "Secret", "values");
  const store = (values: Record<string, string>) => Object.assign(secret, { data: secretData(values) });
  cluster.others.push(store(VALUES));
  expect(cluster.settle().ready).toBe(true);
  return { cluster, store };
}

it("fills a workload's fields, follows their Secret, and shows no value in the status", () => {
  const { cluster, store } = running();
  const container = () => cluster.deployment("web").template.spec.containers[0];
  expect(container()).toMatchObject({ image: "hush/web:7", ports: [{ containerPort: 4711 }] });
  expect(cluster.keys("persistentvolumeclaim")).toHaveLength(1);
  expect(JSON.stringify(cluster.status)).not.toMatch(/hush|471/);
  store({ ...VALUES, image: "hush/web:8" });
  cluster.settle();
  expect(container()?.image).toBe("hush/web:8");
});

it("has `forward` find such ports on the Service", () => {
  const { cluster } = running();
  const claim = { ...object("v1", "Claim", "shop"), status: cluster.last.status };
  expect([...routesOf([claim], [], [cluster.get("service/web")]).routes.values()]).toEqual([
    { localPort: 4712, namespace: "alice", workload: "web", port: 4711, isHidden: true },
  ]);
  expect(routesOf([claim], [4712], [cluster.get("service/web")]).skipped).toEqual([expect.not.stringContaining("471")]);
});

it.each<[string, Record<string, string>, string]>([
  ["a key is missing", { image: "x", ports: "[]", securityContext: "{}" }, "ConfigMissing"],
  ["a value is not JSON", { ...VALUES, volumes: "[hush" }, "ValueRefused"],
  ["a value is of the wrong shape", { ...VALUES, ports: '[{"hush": 1}]' }, "ValueRefused"],
  ["a value is against the policy", { ...VALUES, securityContext: '{"privileged": true}' }, "ValueRefused"],
])("changes nothing while %s", (_, values, reason) => {
  const { cluster, store } = running({ workloads: { allowPrivileged: false } });
  const specs = () => json([...cluster.composed].map(([key, { spec }]) => [key, spec]).sort());
  const before = specs();
  store(values);
  const { ready, status } = cluster.settle();
  expect([ready, status.reason, specs()]).toEqual([false, reason, before]);
  expect(JSON.stringify(status)).not.toContain("hush");
  store(VALUES);
  expect(cluster.settle().ready).toBe(true);
});

it("names the Secret in place of an image that cannot be pulled", () => {
  const { cluster, store } = running();
  const { metadata } = cluster.deployment("web").template;
  const containerStatuses = [{ name: "web", image: "hush/web:7", state: { waiting: { reason: "ImagePullBackOff" } } }];
  cluster.others.push(
    object("v1", "Pod", "web-1", { spec: { nodeName: "n" }, status: { containerStatuses } }, metadata),
  );
  cluster.get("deployment.apps/web").status = {};
  const { status } = cluster.pass();
  expect(status.message).toContain("cannot pull the image <key image of the Secret values>");
  store({});
  expect(JSON.stringify([status, cluster.pass().status])).not.toContain("hush");
});

it("renders such a workload with no Secret at hand", () => {
  const cluster = new Cluster({ workloads: [{ name: "web", valuesFrom: [from("image"), from("ports")] }] });
  const { desired } = compose({ ...cluster.input(), found: { get: () => [] }, assumeReady: true });
  expect(JSON.stringify(desired.get("deployment.apps/web"))).toContain('"image":"in-secret.invalid/web"');
});

it.each<[string, object, object?]>([
  ["SshSecretExposed", from("image", ssh.secretName), { ssh, nodes: [{ name: "n", host: "h" }] }],
  ["InvalidSpec", from("image"), { manifests: [{ apiVersion: "v1", kind: "Secret", metadata: { name: "values" } }] }],
  ["InvalidSpec", from("scope")],
  ["InvalidSpec", from("ports")],
])("refuses with %s the entry %j", (reason, entry, rest) => {
  const { refusals } = new Cluster({ workloads: [{ name: "web", valuesFrom: [entry] }], ...rest }).plan();
  expect(refusals[0]).toMatchObject({ reason });
});
