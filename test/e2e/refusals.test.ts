// What a Claim may not do. Each refusal names its cause, and deletes and takes over nothing.
import { beforeAll, describe, expect, test } from "vitest";
import type { KubeObject } from "../../src/kube/client.ts";
import type { KubeEvent } from "../../src/kube/resources.ts";
import { eventually } from "../lab/index.ts";
import {
  applyClaim,
  claimBecomes,
  claimIsReady,
  deleteClaim,
  get,
  isReady,
  kubectl,
  lab,
  list,
  sshSecret,
  useNamespaceAndHosts,
} from "./support/cluster.ts";
import { devenv } from "./support/install.ts";

const NAMESPACE = "refusals";
const NEIGHBOUR = "refusals-neighbour";
useNamespaceAndHosts(NAMESPACE, []);
useNamespaceAndHosts(NEIGHBOUR, []);

const workload = (name: string, more: object = {}) => ({
  name,
  image: "busybox:1.37",
  command: ["sleep", "inf"],
  terminationGracePeriodSeconds: 0,
  ...more,
});
const configMap = (metadata: object, owner: string) => ({
  apiVersion: "v1",
  kind: "ConfigMap",
  metadata,
  data: { owner },
});
const node = { name: "one", host: "nowhere.lab.test" };

describe.concurrent("a Claim at work is changed to", () => {
  // No wrong spec repeats these, so acting on any part of one would delete them.
  const working = { workloads: [workload("web")], manifests: [configMap({ name: "settings" }, "claim")] };

  async function objects() {
    const all = await list<KubeObject & { data?: object }>("deployments,services,configmaps,pods", "-A");
    return all
      .filter(({ metadata }) => [NAMESPACE, NEIGHBOUR].includes(metadata.namespace!))
      .map(({ kind, metadata: { resourceVersion, ...metadata }, spec, data }) => ({ kind, metadata, spec, data }));
  }
  let before: Awaited<ReturnType<typeof objects>>;

  beforeAll(async () => {
    await lab.apply(
      configMap({ name: "theirs", namespace: NAMESPACE }, "them"),
      configMap({ name: "theirs", namespace: NEIGHBOUR }, "them"),
    );
    await kubectl("create", "deployment", "theirs", "-n", NAMESPACE, "--image=busybox:1.37", "--replicas=0");
    await kubectl("create", "service", "clusterip", "their-service", "-n", NAMESPACE, "--tcp=80");
    await applyClaim(NAMESPACE, "app", working);
    await claimIsReady(NAMESPACE, "app");
    before = await objects();
  });

  const secretKeyRef = { namespace: NEIGHBOUR, name: "lab-ssh", key: "host" };
  test.sequential.each([
    ["another namespace's SSH Secret", { ssh: { secretName: `${NEIGHBOUR}/lab-ssh` } }, "spec.ssh.secretName"],
    [
      "a host from another namespace's Secret",
      { ssh: { secretName: "lab-ssh" }, nodes: [{ name: "one", hostFrom: { secretKeyRef } }] },
      'unknown field "spec.nodes[0].hostFrom.secretKeyRef.namespace"',
    ],
    ["two workloads of one name", { workloads: [workload("twin"), workload("twin")] }, /Duplicate value.*twin/],
  ])("%s, which kubectl apply refuses", async (_what, spec, cause) => {
    await expect(applyClaim(NAMESPACE, "app", spec)).rejects.toThrow(cause);
    expect(await objects()).toEqual(before);
  });

  const keys = {
    volumes: [{ name: "keys", secret: { secretName: "lab-ssh" } }],
    volumeMounts: [{ name: "keys", mountPath: "/keys" }],
  };
  const providerConfig = {
    apiVersion: "aws.upbound.io/v1beta1",
    kind: "ProviderConfig",
    metadata: { name: "borrowed" },
    spec: { credentials: { source: "Secret", secretRef: secretKeyRef } },
  };
  const binding = {
    apiVersion: "rbac.authorization.k8s.io/v1",
    kind: "RoleBinding",
    metadata: { name: "viewers" },
    roleRef: { apiGroup: "rbac.authorization.k8s.io", kind: "ClusterRole", name: "view" },
  };
  test.sequential.each([
    [
      "a manifest that reads another namespace's Secret",
      { manifests: [providerConfig] },
      "OutsideNamespace",
      `secretRef.namespace is ${NEIGHBOUR}`,
    ],
    [
      "a workload that mounts the SSH Secret",
      { ssh: { secretName: "lab-ssh" }, workloads: [workload("curious", keys)] },
      "SshSecretExposed",
      "refers to the Secret lab-ssh",
    ],
    [
      "a manifest in another namespace",
      { manifests: [configMap({ name: "theirs", namespace: NEIGHBOUR }, "claim")] },
      "OutsideNamespace",
      `metadata.namespace is ${NEIGHBOUR}`,
    ],
    [
      "a manifest that the API server would refuse",
      { manifests: [{ ...configMap({ name: "ports" }, "claim"), data: { PORT: 8080 } }] },
      "InvalidSpec",
      "spec.manifests[0].data.PORT is not valid",
    ],
    [
      "half a byte of memory",
      { workloads: [workload("tiny", { resources: { limits: { memory: "512m" } } })] },
      "InvalidSpec",
      "write 512Mi",
    ],
    [
      "a misspelt scope",
      {
        ssh: { secretName: "lab-ssh" },
        nodes: [{ ...node, scopes: ["data"] }],
        workloads: [workload("db", { scope: "date" })],
      },
      "InvalidSpec",
      "scope is date, which no node declares, but one declares data",
    ],
    ["a manifest that the policy forbids", { manifests: [binding] }, "PolicyViolation", "is RoleBinding.rbac"],
    ["a workload named as their Deployment", { workloads: [workload("theirs")] }, "NameTaken", "Deployment theirs"],
    [
      "a workload named as their Service",
      { workloads: [workload("their-service")] },
      "NameTaken",
      "Service their-service",
    ],
    [
      "a manifest named as their ConfigMap",
      { manifests: [configMap({ name: "theirs" }, "claim")] },
      "NameTaken",
      "ConfigMap theirs",
    ],
    [
      "a dependsOn cycle",
      { workloads: [workload("a", { dependsOn: ["b"] }), workload("b", { dependsOn: ["a"] })] },
      "DependencyCycle",
      "a -> b -> a",
    ],
    [
      "an unknown name in dependsOn",
      { workloads: [workload("api", { dependsOn: ["databse"] }), workload("database")] },
      "UnknownDependency",
      "names databse, which is not a workload",
    ],
  ])("%s, which the Claim reports", async (_what, spec, reason, cause) => {
    await applyClaim(NAMESPACE, "app", spec);
    const { status } = await claimBecomes(
      NAMESPACE,
      "app",
      `is not Ready, and says "${cause}"`,
      (claim) => claim.status?.message?.includes(cause) && !isReady(claim),
    );
    expect(status).toMatchObject({ reason, message: expect.stringContaining("To fix: ") });
    expect(await objects()).toEqual(before);
  });

  test.sequential("what it was, and is Ready with the same objects. Its deletion leaves theirs", async () => {
    await applyClaim(NAMESPACE, "app", working);
    await claimIsReady(NAMESPACE, "app");
    expect(await objects()).toEqual(before);

    await deleteClaim(NAMESPACE, "app");
    const theirs = (all: typeof before) => all.filter(({ metadata }) => metadata.name.startsWith("their"));
    expect(theirs(await objects())).toHaveLength(4);
    expect(theirs(await objects())).toEqual(theirs(before));
  });
});

describe.concurrent("in a namespace of its own", () => {
  const OWN = "refusals-quota";
  useNamespaceAndHosts(OWN, []);

  test("an SSH Secret that only another namespace has is not found", async () => {
    await lab.apply(sshSecret(NEIGHBOUR, { "ssh-privatekey": await lab.sshKey() }, "neighbours-key"));
    await applyClaim(OWN, "keyless", { ssh: { secretName: "neighbours-key" }, nodes: [node] });
    const { status } = await claimBecomes(OWN, "keyless", "fails", (each) => each.status?.nodes?.[0]?.reason);
    expect(status?.nodes?.[0]?.message).toContain(`${OWN}/neighbours-key`);
    expect(status?.reason).toMatch(/Secret/);
  });

  test("a scope that runs at home although there are nodes says so, in the Claim and in status", async () => {
    const workloads = [workload("cache", { scope: "memory", replicas: 0 })];
    await applyClaim(OWN, "homely", { ssh: { secretName: "absent" }, nodes: [node], workloads });
    const { status } = await claimBecomes(OWN, "homely", "has scopes", (each) => each.status?.scopes?.length);
    const message = expect.stringContaining("No node declares the scope memory");
    expect(status?.scopes).toMatchObject([{ name: "memory", location: "Home", message }, { location: "Nodes" }]);
    const { stdout } = await lab.exec([...devenv, "status", "homely", "-n", OWN], { reject: false });
    expect(stdout).toMatch(/memory +At home +cache\n.*No node declares the scope memory/);
  });

  test("an apply refused by a quota shows on the Claim, and goes through once the quota allows", async () => {
    await kubectl("create", "quota", "small", "-n", OWN, "--hard=services=0");
    await kubectl("wait", "quota/small", "-n", OWN, "--for=jsonpath={.status.used.services}=0", "--timeout=120s");
    await applyClaim(OWN, "greedy", { workloads: [workload("web", { ports: [{ port: 80 }] })] });

    const event = await eventually("the Claim has an Event about the quota", async () => {
      const selector = "--field-selector=involvedObject.kind=DevEnvironment,involvedObject.name=greedy";
      const events = await list<KubeEvent>("events", "-n", OWN, selector);
      return events.find(({ reason }) => reason === "QuotaExceeded") ?? false;
    });
    expect(event.message).toMatch(/service\/web.*exceeded quota: small.*To fix: ask for less/s);
    expect(await get("service", "web", "-n", OWN)).toBeUndefined();

    await kubectl("delete", "quota", "small", "-n", OWN);
    await claimIsReady(OWN, "greedy");
  });
});
