import { describe, expect, it } from "vitest";
import { API_VERSION } from "../../../src/api/environment.ts";
import { Cluster, object, settled, ssh } from "./cluster.ts";

const JOIN = "nodejoin.nodejoin.crossplane.io/box.shop.alice";
const ENVIRONMENT = "devenv.crossplane.io/environment";
const box = { name: "box", host: "192.0.2.10" };
const api = { name: "api", image: "api:1" };

describe("nodes", () => {
  it("become NodeJoins with the environment's labels, taint and Secrets", () => {
    const hostFrom = { secretKeyRef: { name: "outputs", key: "ip" } };
    const node = { name: "box", hostFrom, cpu: 0.5, scopes: ["data"], ssh: { user: "ubuntu", jump: { host: "gate" } } };
    const secretRef = { namespace: "alice", name: "lab-ssh" };
    expect(settled({ ssh: { ...ssh, port: 2222 }, nodes: [node] }).get(JOIN).spec).toEqual({
      providerConfigRef: { name: "default" },
      forProvider: {
        hostFrom: { secretKeyRef: { namespace: "alice", name: "outputs", key: "ip" } },
        ssh: { user: "ubuntu", port: 2222, secretRef, jump: { host: "gate", user: "ubuntu", port: 22, secretRef } },
        environment: "shop.alice",
        cpu: "0.5",
        labels: { [ENVIRONMENT]: "shop.alice", "scope.devenv.crossplane.io/data": "true" },
        taints: [{ key: ENVIRONMENT, value: "shop.alice", effect: "NoSchedule" }],
        drain: false,
        reclaimPolicy: "Retain",
      },
    });
  });

  it("are not tainted unless dedicated", () => {
    const cluster = settled({ ssh, nodes: [{ ...box, dedicated: false }] });
    expect(cluster.get(JOIN).spec).toMatchObject({ forProvider: { taints: [] } });
  });

  it("do not fail a workload on a verdict that the scheduler gave before they had joined", () => {
    const cluster = settled({ ssh, nodes: [box], workloads: [api] });
    const joined = { type: "Ready", status: "True", lastTransitionTime: cluster.now.toISOString() };
    cluster.get(JOIN).status = { conditions: [joined] };
    const deployment = cluster.get("deployment.apps/api");
    deployment.status = {};
    const conditions = [{ type: "PodScheduled", status: "False", reason: "Unschedulable" }];
    const { labels } = deployment.metadata;
    cluster.others.push(object("v1", "Pod", "api-1", { status: { conditions } }, { labels }));
    expect(cluster.pass().status.reason).toBe("Progressing");
    cluster.now = new Date(cluster.now.getTime() + 60_000);
    expect(cluster.pass().status.reason).toBe("PodUnschedulable");
  });

  it.each([
    ["Register", "Joining, at step Register"],
    ["Ready", "Joined, and waiting for provider-nodejoin to report it ready"],
    ["Leaving", "Leaving its host"],
  ])("say what they are doing at step %s, while they are not ready", (step, message) => {
    const cluster = settled({ ssh, nodes: [box] });
    cluster.get(JOIN).status = { atProvider: { step } } as object;
    expect(cluster.pass().status.nodes).toMatchObject([{ state: "Progressing", message }]);
  });

  it("do not deny that the engine is placed, while its Ready condition is still to come", () => {
    const cluster = settled({ ssh, nodes: [{ ...box, scopes: ["engine"] }] });
    cluster.get(cluster.keys("engineplacement")[0]!).status = { atProvider: { state: "Placed" } } as object;
    expect(cluster.pass().status.engine?.message).toBe("Placed, and waiting for provider-nodejoin to report it ready");
  });

  it("carry the provider's fault to the Claim, while their pods wait in place", () => {
    const cluster = settled({ ssh, nodes: [box], workloads: [api] });
    const before = cluster.deployment("api");
    const fault = { reason: "SshRefused", message: "Port closed. To fix: open it." };
    cluster.get(JOIN).status = { conditions: [{ type: "Healthy", status: "False", ...fault }] };
    cluster.get("deployment.apps/api").status = {};
    const { status, conditions, ready } = cluster.pass();
    expect(ready).toBe(false);
    expect(status.nodes).toMatchObject([{ state: "Failed", ...fault }]);
    expect(conditions).toContainEqual({
      type: "NodesReady",
      holds: false,
      ...fault,
      message: `Node box: ${fault.message}`,
    });
    expect(cluster.workload("api")).toMatchObject({
      state: "Waiting",
      message: "Waiting for a node of scope workloads",
    });
    expect(cluster.deployment("api")).toEqual(before);
  });

  it("warn of an upgrade that was rolled back, and go on taking workloads", () => {
    const cluster = settled({ ssh, nodes: [box], workloads: [api] });
    const fault = { reason: "UpgradeFailed", message: "The upgrade failed. To fix: install another release." };
    const unhealthy = { type: "Healthy", status: "False", ...fault };
    cluster.get(JOIN).status = { conditions: [unhealthy] };
    expect(cluster.pass().status.nodes).toMatchObject([{ state: "Failed", ...fault }]);

    cluster.get(JOIN).status = { conditions: [{ type: "Ready", status: "True" }, unhealthy] };
    const { status, conditions, ready, desired } = cluster.pass();
    expect(status).toMatchObject({ nodesReady: "1/1", nodes: [{ state: "Ready", ...fault }] });
    expect([ready, desired.get(JOIN)?.ready]).toEqual([true, true]);
    const message = `Node box: ${fault.message}`;
    expect(conditions).toContainEqual({ type: "NodesReady", holds: true, reason: fault.reason, message });
    cluster.get("deployment.apps/api").status = {};
    expect(cluster.pass().status.workloads).toMatchObject([{ state: "Progressing" }]);
  });

  it("stay as they are while they wait for their turn to upgrade", () => {
    const cluster = settled({ ssh, nodes: [box], workloads: [api] });
    const before = cluster.last.status;
    Object.assign(cluster.get(JOIN).status!, { atProvider: { upgradeWaitsFor: "other" } });
    expect(cluster.pass().status).toEqual(before);
  });

  it.each([
    [["engine"], ["engineplacement.nodejoin.crossplane.io/shop.alice"]],
    [["data"], []],
  ])("with scopes %j place the engine: %j", (scopes, keys) => {
    expect(settled({ ssh, nodes: [{ ...box, scopes }] }).keys("engineplacement")).toEqual(keys);
  });

  it("leave a scope that none declares at home", () => {
    const cluster = settled({ ssh, nodes: [box], workloads: [{ ...api, scope: "gpu" }] });
    expect(cluster.last.status.scopes).toMatchObject([
      { name: "gpu", location: "Home" },
      { name: "workloads", location: "Nodes", nodeSelector: { [ENVIRONMENT]: "shop.alice" } },
    ]);
    expect(JSON.stringify(cluster.deployment("api").template.spec.affinity)).toContain("DoesNotExist");
  });
});

describe("an XR with no Claim", () => {
  it("uses its own name and spec.namespace", () => {
    const cluster = settled({ claimRef: undefined, namespace: "alice", ssh, nodes: [box] });
    expect(cluster.keys()).toEqual(["nodejoin.nodejoin.crossplane.io/box.shop-x7k2p.alice"]);
  });

  it.each([
    [undefined, "InvalidSpec"],
    ["nowhere", "NamespaceMissing"],
  ])("with the namespace %s makes nothing", (namespace, reason) => {
    const cluster = settled({ claimRef: undefined, namespace, workloads: [api] });
    expect([cluster.last.status.reason, cluster.keys()]).toEqual([reason, []]);
  });
});

describe("borrowed nodes", () => {
  const lender = (shareWith?: object) => {
    const spec = { shareWith, nodes: [{ name: "a", scopes: ["workloads"] }] };
    const status = { nodes: [{ name: "a", state: "Ready" }] };
    return object(API_VERSION, "DevEnvironment", "pool", { spec, status }, { namespace: "platform" });
  };
  const borrower = (shareWith?: object, rest = {}) => {
    const cluster = new Cluster({ nodesFrom: [{ name: "pool", namespace: "platform" }], workloads: [api], ...rest });
    cluster.others[0]!.metadata.labels = { team: "a" };
    cluster.others.push(lender(shareWith));
    cluster.settle();
    return cluster;
  };
  const usesPool = (cluster: Cluster) => JSON.stringify(cluster.deployment("api")).includes("pool.platform");
  const expression = (operator: string, values?: string[]) => ({
    matchExpressions: [{ key: "team", operator, values }],
  });

  it.each([
    [undefined, false],
    [{}, true],
    [{ matchLabels: { team: "a" } }, true],
    [{ matchLabels: { team: "b" } }, false],
    [{ matchLabels: { "kubernetes.io/metadata.name": "alice" } }, true],
    [expression("In", ["a", "b"]), true],
    [expression("NotIn", ["a"]), false],
    [expression("Exists"), true],
    [expression("DoesNotExist"), false],
  ])("shareWith %j lends: %s", (shareWith, lends) => {
    const cluster = borrower(shareWith);
    expect([usesPool(cluster), cluster.last.status.reason]).toEqual([lends, lends ? undefined : "NotShared"]);
    expect(cluster.last.status.scopes).toMatchObject([{ location: "Nodes" }]);
  });

  it("serve a scope together with the environment's own", () => {
    const scopes = borrower({}, { ssh, nodes: [box] }).last.status.scopes;
    expect(scopes).toMatchObject([{ environments: ["pool.platform", "shop.alice"] }]);
  });

  it("leave pods waiting as they are when the lender goes", () => {
    const cluster = borrower({});
    const before = cluster.deployment("api");
    cluster.others.pop();
    expect(cluster.settle().status.reason).toBe("LenderMissing");
    expect(cluster.deployment("api")).toEqual(before);
  });

  it("are left at once when the lender stops sharing", () => {
    const cluster = borrower({});
    cluster.others.splice(-1, 1, lender());
    cluster.settle();
    expect([usesPool(cluster), cluster.deployment("api").strategy.type]).toEqual([false, "Recreate"]);
  });
});
