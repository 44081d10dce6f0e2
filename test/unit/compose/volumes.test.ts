import { describe, expect, it } from "vitest";
import { ENVIRONMENT_LABEL, NAMESPACE_UID_LABEL, RESET_ANNOTATION } from "../../../src/api/labels.ts";
import { VOLUME_CHECK, WORKLOAD_LABEL } from "../../../src/api/names.ts";
import { Cluster, object, settled } from "./cluster.ts";

const CLAIM = "persistentvolumeclaim/db-data";
const MARKS = "configmap/db-volume-marks";
const withStorage = (storage: object = {}, fields: object = {}) => ({
  workloads: [{ name: "db", preset: "postgres", volumes: [{ name: "data", storage }], ...fields }],
});

const recordOf = (cluster: Cluster) => (cluster.get(MARKS).data as { data: string }).data.split(":");

/** Puts a pod on a node, whose check has reported `found`. */
function check(cluster: Cluster, found: string, token = recordOf(cluster)[1]) {
  const terminated = { exitCode: found === "missing" ? 1 : 0, message: `data ${found}:${token}\n` };
  const status = { initContainerStatuses: [{ name: VOLUME_CHECK, state: { terminated } }] };
  const labels = { [ENVIRONMENT_LABEL]: "shop.alice", [WORKLOAD_LABEL]: "db" };
  cluster.others = cluster.others.filter(({ kind }) => kind !== "Pod");
  cluster.others.push(object("v1", "Pod", "db-1", { spec: { nodeName: "nuc.shop.alice" }, status }, { labels }));
  if (found === "missing") cluster.get("deployment.apps/db").status = {};
  return cluster.pass();
}

const bind = (cluster: Cluster) =>
  Object.assign(cluster.get(CLAIM).spec as object, { volumeName: "pv-1", storageClassName: "standard" });

describe("the record of a volume's mark", () => {
  it("asks for the mark once a pod has made it, and restarts nothing", () => {
    const cluster = settled(withStorage());
    const { template } = cluster.deployment("db");
    expect(recordOf(cluster)[0]).toBe("new");
    check(cluster, "marked");
    expect([recordOf(cluster)[0], cluster.deployment("db").template]).toEqual(["marked", template]);
  });

  it.each([
    ["Pending", 5],
    ["Failed", 600],
  ])("is looked for again soon only while a pod may yet report: %s", (phase, ttlSeconds) => {
    const cluster = settled(withStorage());
    const labels = { [ENVIRONMENT_LABEL]: "shop.alice", [WORKLOAD_LABEL]: "db" };
    cluster.others.push(object("v1", "Pod", "db-1", { spec: { nodeName: "nuc" }, status: { phase } }, { labels }));
    expect(cluster.pass().ttlSeconds).toBe(ttlSeconds);
  });

  it("outlasts the pod and the Claim", () => {
    const cluster = settled(withStorage());
    check(cluster, "marked");
    cluster.others = cluster.others.filter(({ kind }) => kind !== "Pod");
    cluster.recreate();
    cluster.pass();
    expect(recordOf(cluster)[0]).toBe("marked");
  });

  it("names the node and the ways on when the mark is missing", () => {
    const cluster = settled(withStorage());
    check(cluster, "marked");
    const { ready, status } = check(cluster, "missing");
    expect([ready, status.reason, recordOf(cluster)[0]]).toEqual([false, "DataMissing", "marked"]);
    expect(status.message).toMatch(/nuc\.shop\.alice.*bring back the host.*data reset db -n alice/);
  });

  it.each([
    ["its claim is made again", (cluster: Cluster) => (cluster.get(CLAIM).metadata.uid = "another")],
    ["it is reset", (cluster: Cluster) => (cluster.get(MARKS).metadata.annotations = { [RESET_ANNOTATION]: "1" })],
  ])("starts again when %s, whatever an old pod found", (_when, change) => {
    const cluster = settled(withStorage());
    check(cluster, "marked");
    change(cluster);
    cluster.pass();
    expect(recordOf(cluster)[0]).toBe("new");
  });

  it("lets no pod start before the claim has been seen", () => {
    const cluster = new Cluster(withStorage());
    cluster.pass();
    expect(recordOf(cluster)[0]).toBe("pending");
  });

  it("takes files for a mark in a folder of the user's own", () => {
    const cluster = settled(withStorage({}, { volumes: [{ name: "data", hostPath: { path: "/srv/db" } }] }));
    check(cluster, "marked");
    expect(recordOf(cluster)[0]).toBe("filled");
  });

  it.each([
    ["running", { availableReplicas: 1 }, "new"],
    ["down", {}, "filled"],
  ])("is begun for an older volume whose server is %s", (_state, status, expected) => {
    const cluster = settled(withStorage());
    bind(cluster);
    cluster.composed.delete(MARKS);
    cluster.get("deployment.apps/db").status = status as object;
    cluster.pass();
    expect(recordOf(cluster)[0]).toBe(expected);
  });

  it("is checked as a user that the pod allows", () => {
    const cluster = settled(withStorage({}, { podSecurityContext: { runAsNonRoot: true } }));
    expect(cluster.deployment("db").template.spec.initContainers).toMatchObject([
      { name: VOLUME_CHECK, securityContext: { runAsUser: 65534 } },
      { name: "prepare-data" },
    ]);
  });
});

it.each([
  ["an earlier namespace", "uid-before", "DataLeftBehind", 0],
  ["this namespace, whose claim was deleted by hand", "uid-alice", undefined, 1],
])("a volume kept from %s", (_from, uid, reason, replicas) => {
  const cluster = new Cluster(withStorage());
  const spec = { persistentVolumeReclaimPolicy: "Retain", claimRef: { name: "db-data", namespace: "alice" } };
  const labels = { [ENVIRONMENT_LABEL]: "shop.alice", [NAMESPACE_UID_LABEL]: uid };
  cluster.others.push(object("v1", "PersistentVolume", "pv-1", { spec }, { namespace: undefined, labels }));
  expect([cluster.settle().status.reason, cluster.deployment("db").replicas]).toEqual([reason, replicas]);
});

describe("a change of a bound volume", () => {
  function edit(storage: object, allowVolumeExpansion = false) {
    const cluster = settled(withStorage({ size: "10Gi" }));
    const metadata = { namespace: undefined };
    cluster.others.push(object("storage.k8s.io/v1", "StorageClass", "standard", { allowVolumeExpansion }, metadata));
    bind(cluster);
    cluster.spec = withStorage(storage, { env: [{ name: "TZ", value: "UTC" }] });
    cluster.pass();
    expect(cluster.deployment("db").template.spec.containers[0]!.env).toContainEqual({ name: "TZ", value: "UTC" });
    bind(cluster);
    cluster.makeReady("deployment.apps/db");
    return { ready: cluster.pass().ready, spec: cluster.get(CLAIM).spec, message: cluster.workload("db")?.message };
  }

  it.each([
    [{ size: "5Gi" }, "cannot shrink from 10Gi to 5Gi"],
    [{ size: "20Gi" }, "cannot grow from 10Gi to 20Gi"],
    [{ size: "10Gi", storageClassName: "fast" }, "cannot move to the StorageClass fast"],
  ])("to %j is named, and blocks nothing else", (storage, problem) => {
    expect(edit(storage)).toMatchObject({
      ready: true,
      spec: { storageClassName: "standard", resources: { requests: { storage: "10Gi" } } },
      message: expect.stringContaining(problem),
    });
  });

  it.each([
    ["20Gi", true],
    ["10240Mi", false],
  ])("to %s is made", (size, expands) => {
    expect(edit({ size }, expands)).toMatchObject({
      spec: { resources: { requests: { storage: size } } },
      message: undefined,
    });
  });
});

it("a claim that has no volume yet is made again with its new class", () => {
  const cluster = settled(withStorage({ storageClassName: "fsat" }));
  cluster.spec = withStorage({ storageClassName: "fast" });
  cluster.settle();
  expect(cluster.get(CLAIM).spec).toMatchObject({ storageClassName: "fast" });
});

it.each([
  [{}, 0],
  [{ reclaimPolicy: "Retain" }, 3],
])("under the Claim's Delete, storage that says %j leaves %i objects", (storage, left) => {
  const cluster = settled({ ...withStorage(storage), reclaimPolicy: "Delete" });
  cluster.recreate();
  expect(cluster.others.slice(2)).toHaveLength(left);
});
