import { expect, it } from "vitest";
import { ADOPTED_ANNOTATION } from "../../../src/api/kept.ts";
import { HOLDS_VOLUMES_ANNOTATION } from "../../../src/api/volume-move.ts";
import { LOCAL_PATH, SELECTED_NODE, STORAGE_PROVISIONER } from "../../../src/kube/volumes.ts";
import { Cluster, settled, ssh } from "./cluster.ts";

const CLAIM = "persistentvolumeclaim/db-data";
const [one, two] = ["one", "two"].map((name) => ({ name, host: `${name}.lan`, scopes: [name, "both"] })) as [
  object,
  object,
];
const shop = (scope: string, nodes = [one, two]) => ({
  ssh,
  nodes,
  workloads: [{ name: "db", preset: "postgres", scope }],
});

/** One pass, after which the claim is bound on that node as before. */
function passWithVolumeOn(cluster: Cluster, node: string) {
  const claim = cluster.get(CLAIM);
  Object.assign(claim.spec as object, { volumeName: "pv-1" });
  Object.assign(claim.metadata.annotations!, {
    [SELECTED_NODE]: `${node}.shop.alice`,
    [STORAGE_PROVISIONER]: LOCAL_PATH,
  });
  cluster.pass();
}
const moveOf = (cluster: Cluster) => cluster.keys("volumemove").map((key) => cluster.get(key))[0];

it("a workload runs on until its volume is to be copied, and starts on the new node only when it is there", () => {
  const cluster = settled(shop("one"));
  const { template } = cluster.deployment("db");
  cluster.spec = shop("two");
  passWithVolumeOn(cluster, "one");
  expect(moveOf(cluster)?.spec).toMatchObject({ forProvider: { claimName: "db-data", nodes: ["two.shop.alice"] } });
  expect([cluster.deployment("db"), cluster.last.ready]).toMatchObject([{ replicas: 1, template }, false]);

  const atProvider = { step: "Copying", from: "one", to: "two", copiedBytes: 2 ** 28, totalBytes: 2 ** 30 };
  Object.assign(moveOf(cluster)!, { status: { atProvider } });
  passWithVolumeOn(cluster, "one");
  expect(cluster.deployment("db")).toMatchObject({ replicas: 0, template });
  expect(cluster.workload("db")?.message).toMatch(/from one to two: 256 ?Mi.* \(25%\)/);

  passWithVolumeOn(cluster, "two");
  expect([moveOf(cluster), cluster.deployment("db").replicas]).toEqual([undefined, 1]);
  expect(JSON.stringify(cluster.deployment("db").template)).toContain("/two");
});

it("a node that is taken out stays until its volume has left", () => {
  const cluster = settled(shop("both"));
  cluster.spec = shop("both", [two]);
  passWithVolumeOn(cluster, "one");
  expect(cluster.keys("nodejoin")).toHaveLength(2);
  passWithVolumeOn(cluster, "two");
  expect(cluster.keys("nodejoin")).toHaveLength(1);
});

it("a first start waits for a host of its scope that may have its earlier data, but not for one that is down", () => {
  const cluster = new Cluster(shop("both"));
  const slow = (status: object) => {
    for (const key of cluster.keys()) if (!key.includes("two.shop")) cluster.makeReady(key);
    Object.assign(cluster.get(cluster.keys("nodejoin")[1]!), { status });
    cluster.pass();
    return cluster.deployment("db").replicas;
  };
  cluster.pass();
  const down = { conditions: [{ type: "Healthy", status: "False", reason: "HostUnreachable", message: "down" }] };
  expect([slow({ atProvider: { step: "Inspect" } }), slow(down)]).toEqual([0, 1]);
});

it("a volume that was taken back keeps the image that wrote it, and must not be empty", () => {
  const cluster = settled(shop("one"));
  cluster.get(CLAIM).metadata.annotations![ADOPTED_ANNOTATION] = "postgres:16-bookworm";
  cluster.pass();
  expect(cluster.deployment("db").template.spec.containers[0]?.image).toBe("postgres:16-bookworm");
  expect(cluster.get("configmap/db-volume-marks").data).toEqual({ data: expect.stringMatching(/^filled:/) });
});

it("a node hands over its volume also while a lender is away", () => {
  const cluster = settled(shop("both"));
  cluster.spec = { ...shop("both", [two]), nodesFrom: [{ name: "gone" }] };
  passWithVolumeOn(cluster, "one");
  expect([cluster.keys("nodejoin").length, moveOf(cluster)?.spec]).toMatchObject([
    2,
    { forProvider: { nodes: ["two.shop.alice"] } },
  ]);
});

it("a node that changes its host is not held by a volume whose data it lacks", () => {
  const cluster = settled(shop("one"));
  const [join] = cluster.keys("nodejoin") as [string];
  const isHeld = () => (
    passWithVolumeOn(cluster, "one"),
    HOLDS_VOLUMES_ANNOTATION in (cluster.get(join).metadata.annotations ?? {})
  );
  Object.assign(cluster.get(join).status!, { atProvider: { nextHost: "earlier.lan" } });
  expect([isHeld(), moveOf(cluster)?.spec]).toMatchObject([true, { forProvider: { nodes: ["next.one.shop.alice"] } }]);

  const moveSays = (reason: string) =>
    Object.assign(moveOf(cluster)!, { status: { conditions: [{ type: "Healthy", status: "False", reason }] } });
  moveSays("NoRoom");
  expect(isHeld()).toBe(true);
  moveSays("DataMissing");
  expect([isHeld(), isHeld()]).toEqual([false, false]);
  Object.assign(cluster.get(join).status!.atProvider!, { step: "Leaving" });
  moveSays("VolumeUnreachable");
  expect(isHeld()).toBe(false);
});
