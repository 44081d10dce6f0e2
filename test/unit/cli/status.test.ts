import { expect, it } from "vitest";
import { WORKLOAD_LABEL } from "../../../src/api/names.ts";
import { CLAIMS, COMPOSITES, type Environment, listEnvironments } from "../../../src/cli/cluster/environments.ts";
import { mermaid } from "../../../src/cli/status/status.ts";
import { summarize } from "../../../src/cli/status/summary.ts";
import { tree } from "../../../src/cli/status/tree.ts";
import { KubeError } from "../../../src/kube/client.ts";
import type { KubeEvent, Pod } from "../../../src/kube/resources.ts";
import { MemoryKube } from "../support/memory-kube.ts";

const now = Date.parse("2026-01-01T12:00:00Z");
const shop: Environment = {
  ...{ apiVersion: CLAIMS.apiVersion, kind: CLAIMS.kind, metadata: { name: "shop", namespace: "alice" } },
  status: {
    environment: "shop.alice",
    nodes: [
      {
        ...{ name: "big", nodeName: "big.shop.alice", state: "Ready", scopes: ["data", "engine"] },
        ...{ host: "192.0.2.11", address: "100.64.0.2", architecture: "amd64", path: "UDP" },
      },
      {
        name: "vm",
        state: "Failed",
        scopes: ["workloads"],
        reason: "HostUnreachable",
        message: "Off. To fix: start it.",
      },
    ],
    scopes: [{ name: "local", location: "Home" }],
    engine: { name: "shop.alice", state: "Ready", deployments: ["crossplane-system/crossplane"] },
    packages: [{ name: "s3", state: "Ready", kind: "Provider", package: "example.com/s3:v1" }],
    workloads: [
      { name: "api", state: "Waiting", scope: "workloads", replicas: "0/1", message: "Waiting for a node" },
      { name: "db", state: "Ready", scope: "data", replicas: "1/1" },
      {
        ...{ name: "web", state: "Ready", scope: "local", replicas: "1/1" },
        endpoints: [{ address: "web.alice:80", protocol: "TCP", localPort: 3000 }],
      },
    ],
  },
};
const pod = (name: string, nodeName: string) =>
  ({ metadata: { name, labels: { [WORKLOAD_LABEL]: name } }, spec: { nodeName } }) as unknown as Pod;
const pods = [pod("db", "big.shop.alice"), pod("web", "laptop")];
const event = (reason: string, message: string, minutesAgo: number, type = "Warning") =>
  ({ type, reason, message, lastTimestamp: new Date(now - minutesAgo * 60_000).toISOString() }) as KubeEvent;

it("shows the warning of a node that is Ready", () => {
  const warning = { reason: "UpgradeFailed", message: "It went back. To fix: try again." };
  const summary = summarize({ ...shop, status: { nodes: [{ name: "vm", state: "Ready", ...warning }] } }, [], [], now);
  expect(tree(summary, now, (colour, text) => `${colour}:${text}`)).toContain(`└─ vm  yellow:Ready
        UpgradeFailed: It went back.
        To fix: try again.`);
});

it("draws the tree, with each remedy beside its fault", () => {
  const events = [event("QuotaExceeded", "Too much\x1b[2J. To fix: ask for less.", 3)];
  expect(tree(summarize(shop, pods, events, now), now)).toBe(`alice/shop  NotReady
├─ Nodes
│  ├─ big  Ready   192.0.2.11  amd64  100.64.0.2 over UDP  scopes: data, engine
│  └─ vm   Failed  scopes: workloads
│       HostUnreachable: Off.
│       To fix: start it.
├─ Engine
│  └─ Crossplane  Ready  on big  crossplane-system/crossplane
├─ Packages
│  └─ s3  Ready  Provider  example.com/s3:v1
├─ Workloads
│  ├─ api  Waiting  0/1  scope workloads
│  │    Waiting for a node
│  ├─ db   Ready    1/1  on big
│  └─ web  Ready    1/1  on laptop (home)  web.alice:80 (localPort 3000)
└─ Warnings
   └─ QuotaExceeded  3m ago
        Too much [2J.
        To fix: ask for less.
`);
});

it("keeps the Warning Events that are current and say something new", () => {
  const events = [
    event("ApplyRefused", "Passed", 30),
    event("HostAbandoned", "Remains", 50),
    event("DrainBlocked", "Stuck", 2),
    event("DrainBlocked", "Stuck", 1),
    event("ComposeResources", "Node vm: Off. To fix: start it.", 1),
    event("TunnelDown", "Node big: Mended since.", 1),
    event("PolicyViolation", "Mended since.", 1),
    event("Joined", "Fine", 1, "Normal"),
  ];
  const summary = summarize(shop, [], events, now);
  expect(summary.warnings.map(({ reason }) => reason)).toEqual(["DrainBlocked", "HostAbandoned"]);
  expect(tree(summary, now)).toMatch(/Stuck\.\n.*To fix: \w/);
});

it("draws what runs where as Mermaid", () => {
  expect(mermaid([summarize(shop, pods, [], now)])).toBe(`flowchart LR
  subgraph p0["Home"]
    p0_0["API server"]
    p0_1["web 1/1"]
  end
  subgraph p1["big (192.0.2.11), scopes: data, engine"]
    p1_0["Crossplane"]
    p1_1["db 1/1"]
  end
  p0 ===|"WireGuard over UDP"| p1
  subgraph p2["vm: HostUnreachable, scopes: workloads"]
  end
  p0 -.- p2
  subgraph p3["Not running"]
    p3_0["api 0/1: Waiting"]:::unready
  end
  classDef unready stroke:#d33,stroke-width:2px
`);
});

it("says that a new Claim has no status yet, and that a deleted one is going", () => {
  expect(tree(summarize({ ...shop, status: undefined }, [], [], now), now)).toContain("has not reported");
  expect(summarize({ ...shop, metadata: { name: "x", deletionTimestamp: "t" } }, [], [], now).state).toBe("Deleting");
});

it("lists Claims, and XRs that have none where it may", async () => {
  const kube = new MemoryKube();
  kube.put(CLAIMS, shop);
  kube.put(COMPOSITES, { metadata: { name: "shop-x1" }, spec: { claimRef: shop.metadata } });
  kube.put(COMPOSITES, { metadata: { name: "preview" }, spec: { namespace: "bob" } });
  const names = async (namespace?: string) =>
    (await listEnvironments(kube, namespace)).map((each) => each.metadata.name);
  expect([await names("alice"), await names("bob"), await names()]).toEqual([
    ["shop"],
    ["preview"],
    ["shop", "preview"],
  ]);

  kube.intercept = ({ kind }) => kind === COMPOSITES.kind && Promise.reject(new KubeError(403, "Forbidden", "no"));
  expect(await names()).toEqual(["shop"]);
  kube.intercept = () => Promise.reject(new KubeError(404, "NotFound", "no"));
  await expect(names()).rejects.toMatchObject({ reason: "NotInstalled" });
});
