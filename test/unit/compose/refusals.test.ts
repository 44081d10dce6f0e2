import { describe, expect, it } from "vitest";
import { load } from "../../../src/cli/files/load.ts";
import { json, object, settled, ssh } from "./cluster.ts";

const strict = (await load([], { policy: "examples/policy/strict.yaml" })).policy as object;
const api = { name: "api", image: "api:1" };
const box = { name: "box", host: "192.0.2.10" };
const working = { ssh, workloads: [{ name: "old", image: "old:1" }] };

const withApi = (fields: object) => ({ workloads: [{ ...api, ...fields }] });
const withManifest = (apiVersion: string, kind: string, rest = {}, metadata = {}) => ({
  manifests: [{ apiVersion, kind, metadata: { name: "x", ...metadata }, ...rest }],
});
const withPod = (spec: object) =>
  withManifest("batch/v1", "CronJob", { spec: { jobTemplate: { spec: { template: { spec } } } } });
const sshKey = { secretKeyRef: { name: "lab-ssh", key: "ssh-privatekey" } };

// prettier-ignore
const cases: [name: string, spec: object, reason: string, mentions: string, policy?: object][] = [
  ["another namespace's SSH Secret", { ssh: { secretName: "bob/key" } }, "InvalidSpec", "spec.ssh.secretName"],
  ["another namespace's Secret in hostFrom", { nodes: [{ name: "a", hostFrom: { secretKeyRef: { name: "a", key: "b", namespace: "bob" } } }] }, "InvalidSpec", "secretKeyRef.namespace"],
  ["another namespace's Secret in a manifest", withManifest("aws.upbound.io/v1beta1", "ProviderConfig", { spec: { credentials: { secretRef: { name: "a", namespace: "bob" } } } }), "OutsideNamespace", "secretRef.namespace is bob"],
  ["spec.namespace on a Claim", { namespace: "bob" }, "OutsideNamespace", "spec.namespace"],
  ["a manifest in another namespace", withManifest("v1", "ConfigMap", {}, { namespace: "bob" }), "OutsideNamespace", "metadata.namespace"],
  ["a reserved label on a manifest's pods", withManifest("apps/v1", "Deployment", { spec: { template: { metadata: { labels: { "devenv.crossplane.io/workload": "old" } }, spec: { containers: [api] } } } }), "InvalidSpec", "spec.template.metadata.labels sets the reserved key"],
  ["a reserved label on a Pod", withManifest("v1", "Pod", { spec: { containers: [api] } }, { labels: { "devenv.crossplane.io/workload": "old" } }), "InvalidSpec", "manifests[0].metadata.labels sets the reserved key"],
  ["the SSH Secret as a volume", withApi({ volumes: [{ name: "key", secret: { secretName: "lab-ssh" } }] }), "SshSecretExposed", "lab-ssh"],
  ["the SSH Secret in env", withApi({ env: [{ name: "KEY", valueFrom: sshKey }] }), "SshSecretExposed", "lab-ssh"],
  ["the SSH Secret in a sidecar", withApi({ sidecars: [{ name: "s", image: "s", envFrom: [{ secretRef: { name: "lab-ssh" } }] }] }), "SshSecretExposed", "lab-ssh"],
  ["the SSH Secret in a manifest's pod", withPod({ containers: [], volumes: [{ projected: { sources: [{ secret: { name: "lab-ssh" } }] } }] }), "SshSecretExposed", "lab-ssh"],
  ["a manifest's malformed pod", withPod({ containers: [null] }), "InvalidSpec", "pod's spec"],
  ["RBAC", withManifest("rbac.authorization.k8s.io/v1", "RoleBinding"), "PolicyViolation", "deniedKinds"],
  ["a Composition", withManifest("apiextensions.crossplane.io/v1", "Composition"), "PolicyViolation", "deniedKinds"],
  ["a Provider as a manifest", withManifest("pkg.crossplane.io/v1", "Provider"), "PolicyViolation", "deniedKinds"],
  ["a Namespace", withManifest("v1", "Namespace"), "PolicyViolation", "deniedKinds"],
  ["a cycle", { workloads: [{ ...api, dependsOn: ["web"] }, { name: "web", image: "w", dependsOn: ["api"] }] }, "DependencyCycle", "api -> web -> api"],
  ["a dependency on itself", withApi({ dependsOn: ["api"] }), "DependencyCycle", "api -> api"],
  ["an unknown dependency", { workloads: [api, { name: "web", image: "w", dependsOn: ["apo"] }] }, "UnknownDependency", "change it to api"],
  ["two workloads of one name", { workloads: [api, api] }, "DuplicateName", "spec.workloads[1].name"],
  ["a manifest with a workload's name", { ...withApi({}), ...withManifest("v1", "Service", {}, { name: "api" }) }, "DuplicateName", "service/api"],
  ["one package twice", { providers: [{ package: "a.example/b/c:v1" }, { package: "a.example/b/c:v2" }] }, "DuplicateName", "b-c"],
  ["one port twice", withApi({ ports: [{ name: "a", port: 80 }, { port: 80 }] }), "DuplicateName", "port 80"],
  ["one variable twice", withApi({ env: [{ name: "A" }, { name: "A" }] }), "DuplicateName", "env[1].name"],
  ["an unknown preset", withApi({ preset: "constructor" }), "UnknownPreset", "postgres"],
  ["a mount with no volume", withApi({ volumeMounts: [{ name: "data", mountPath: "/data" }] }), "InvalidSpec", "no volume data"],
  ["another environment's label on a node", { nodes: [{ ...box, labels: { "devenv.crossplane.io/environment": "x" } }] }, "InvalidSpec", "reserved"],
  ["a node with no Secret", { ssh: undefined, nodes: [box] }, "InvalidSpec", "ssh.secretName"],
  ["a user in the host", { nodes: [{ ...box, host: "root@box" }] }, "InvalidSpec", "spec.nodes[0].host"],
  ["a misspelt policy", {}, "InvalidPolicy", "rename it to limits", { limit: {} }],
  ["strict: a node", { nodes: [box] }, "PolicyViolation", "nodes.namespaces", strict],
  ["strict: the engine's scope", withApi({ scope: "engine" }), "PolicyViolation", "engineNamespaces", strict],
  ["strict: a package", { functions: [{ package: "a.example/b/c:v1" }] }, "PolicyViolation", "packages.allowed", strict],
  ["strict: a Secret", withManifest("v1", "Secret"), "PolicyViolation", "allowedKinds", strict],
  ["strict: privileges", withApi({ initContainers: [{ name: "i", image: "i", securityContext: { privileged: true } }] }), "PolicyViolation", "allowPrivileged", strict],
  ["strict: a host path", withApi({ volumes: [{ name: "root", hostPath: { path: "/" } }] }), "PolicyViolation", "allowHostPaths", strict],
  ["strict: tolerations", withApi({ tolerations: [{ operator: "Exists" }] }), "PolicyViolation", "allowTolerations", strict],
  ["strict: replicas", withApi({ replicas: 4 }), "PolicyViolation", "limits.replicas", strict],
  ["the host's network in a manifest", withPod({ containers: [], hostNetwork: true }), "PolicyViolation", "allowPrivileged", { workloads: { allowPrivileged: false } }],
];

describe("a refused spec", () => {
  it.each(cases)("%s", (_name, spec, reason, mentions, policy) => {
    const cluster = settled(working);
    const before = json([...cluster.composed]);
    Object.assign(cluster, { policy, spec: { ssh, ...spec } });
    const { ready, conditions } = cluster.settle();
    expect(ready).toBe(false);
    expect(conditions[0]).toEqual({
      type: "SpecAccepted",
      holds: false,
      reason,
      message: expect.stringContaining(mentions),
    });
    expect(conditions[0]?.message).toMatch(/^[^\n]+ To fix: [^\n]+$/);
    expect([...cluster.composed]).toEqual(before);
  });

  it("shows beside its item, and clears once mended", () => {
    const cluster = settled(withApi({ dependsOn: ["db"] }));
    expect(cluster.workload("api")).toMatchObject({ state: "Refused", reason: "UnknownDependency" });
    cluster.spec = withApi({});
    expect(cluster.settle().ready).toBe(true);
  });

  it("never has Crossplane look up a forbidden kind", () => {
    const { lookups, kindLookups } = settled(withManifest("rbac.authorization.k8s.io/v1", "Role")).last;
    expect([...lookups.keys(), ...kindLookups.keys()].join()).not.toContain("Role");
  });
});

describe("a name that is taken", () => {
  const lasting = (id: string) => ({
    "devenv.crossplane.io/environment": id,
    "devenv.crossplane.io/reclaim-policy": "Retain",
  });
  const db = { workloads: [{ name: "db", preset: "postgres" }] };
  const controlled = { labels: lasting("shop.alice"), ownerReferences: [{ uid: "other-xr", controller: true }] };

  it.each([
    [db, object("apps/v1", "Deployment", "db")],
    [db, object("v1", "Service", "db")],
    [db, object("v1", "Secret", "db-credentials")],
    [db, object("v1", "PersistentVolumeClaim", "db-data", {}, { labels: lasting("other.alice") })],
    [db, object("v1", "PersistentVolumeClaim", "db-data", {}, controlled)],
    [withManifest("v1", "ConfigMap"), object("v1", "ConfigMap", "x")],
    [
      { nodes: [box] },
      object("nodejoin.crossplane.io/v1alpha1", "NodeJoin", "box.shop.alice", {}, { namespace: undefined }),
    ],
  ])("is not taken over, and nothing is deleted (%#)", (spec, existing) => {
    const cluster = settled(working);
    const before = cluster.keys();
    cluster.others.push(existing);
    cluster.spec = { ssh, ...spec };
    const message = expect.stringContaining(`${existing.kind} ${existing.metadata.name}`);
    expect(cluster.settle().status).toMatchObject({ reason: "NameTaken", message });
    expect(cluster.keys()).toEqual(before);
    cluster.others.pop();
    expect(cluster.settle().ready).toBe(true);
  });
});
