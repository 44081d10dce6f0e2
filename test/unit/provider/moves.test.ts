import { expect, test } from "vitest";
import { Fault } from "../../../src/api/fault.ts";
import { UNPROVEN_TAINT } from "../../../src/api/labels.ts";
import { COPY_LABEL } from "../../../src/api/volume-move.ts";
import { type Node, VOLUME_CLAIMS, VOLUMES } from "../../../src/kube/resources.ts";
import { LOCAL_PATH, onNode, PROVISIONED_BY, selectedNode } from "../../../src/kube/volumes.ts";
import { Binding, placeOf } from "../../../src/provider/moves/binding.ts";
import { chooseTarget, measureFault, routeFault } from "../../../src/provider/moves/choice.ts";
import { MemoryKube } from "../support/memory-kube.ts";

const parameters = { namespace: "alice", claimName: "db-data", environment: "shop.alice" };
const key = { namespace: "alice", name: "db-data" };
const folder = "/var/local-path-provisioner/pvc-1";
const [source, target] = [
  { node: "one", folder },
  { node: "two", folder: `${folder}.moved-1` },
];

test("wherever a move dies, settling leaves the claim one whole folder, and marks only a partial one for deletion", async () => {
  const outcomes = new Set<string>();
  for (let writes = 0, isWhole = false; !isWhole; writes++) {
    const kube = new MemoryKube();
    const { uid } = kube.put(VOLUME_CLAIMS, { metadata: key, spec: { volumeName: "pv" } }).metadata;
    const volume = kube.put(VOLUMES, {
      metadata: { name: "pv", finalizers: ["protection"], annotations: { [PROVISIONED_BY]: LOCAL_PATH } },
      spec: { hostPath: { path: folder }, nodeAffinity: onNode("one"), claimRef: { ...key, uid } },
    });
    let [left, isCommitted] = [writes, false];
    kube.intercept = ({ verb }) => {
      if (verb !== "get" && verb !== "list" && left-- <= 0) throw new Error("killed");
    };
    const binding = new Binding(kube, parameters);
    const move = async () => {
      await binding.lock(volume, target, { bytes: 1 });
      expect(kube.peek(VOLUMES, { name: "pv" })).toBeUndefined();
      await binding.commit(volume, target);
      isCommitted = true;
      await binding.settle();
      isWhole = true;
    };
    await move().catch((error: Error) => expect(error.message).toBe("killed"));
    kube.intercept = () => undefined;
    await new Binding(kube, parameters).settle();

    const bound = kube.peek(VOLUMES, { name: "pv" })!;
    expect([placeOf(bound), bound.metadata.deletionTimestamp, bound.spec.claimRef?.uid]).toEqual([
      isCommitted ? target : source,
      undefined,
      uid,
    ]);
    if (isCommitted) expect(selectedNode(kube.peek(VOLUME_CLAIMS, key)!)).toBe("two");
    const copies = kube.all(VOLUMES, { labelSelector: COPY_LABEL }).map((copy) => {
      return `${copy.metadata.labels?.[COPY_LABEL]} on ${placeOf(copy).node}: ${copy.spec.persistentVolumeReclaimPolicy}`;
    });
    outcomes.add(`${placeOf(bound).node} [${copies.join()}]`);
  }
  expect([...outcomes]).toEqual(["one []", "one [partial on two: Delete]", "two [old on one: Retain]"]);
});

const node = (name: string, architecture = "amd64", spec: object = {}, ready = "True") =>
  ({
    metadata: { name, labels: { "nodejoin.crossplane.io/joined": "true" } },
    spec,
    status: { nodeInfo: { architecture }, conditions: [{ type: "Ready", status: ready }] },
  }) as unknown as Node;

test("a volume goes to a node that could run its workload, and of its own architecture if there is one", () => {
  const taints = [{ key: "gpu", effect: "NoSchedule" }];
  const nodes = [
    node("a", "amd64", {}, "False"),
    node("b", "amd64", { unschedulable: true }),
    node("c", "arm64"),
    node("d", "amd64", { taints }),
    node("e"),
    node("f", "amd64", { taints: [{ key: UNPROVEN_TAINT, effect: "NoSchedule" }] }),
  ];
  const choose = (names: string, more: object = {}, others: string[] = []) => {
    const target = chooseTarget({ ...parameters, nodes: [...names], ...more }, node("source"), nodes, others);
    return target instanceof Fault ? target.problem : target?.metadata.name;
  };
  const tolerations = [{ key: "gpu", operator: "Exists" }];
  expect([choose("abcde"), choose("abcd"), choose("abcd", { tolerations })]).toEqual(["e", "c", "d"]);
  expect(choose("af"), "nodes that are down or joining are waited for").toBeUndefined();
  expect(choose("abd")).toBe("No node can take the volume db-data: b is cordoned, d has the taint gpu");
  expect(choose("e", { nodeSelector: { disk: "ssd" } })).toContain("e does not match the workload's nodeSelector");
  const follows = ["source", "c", "a"].map((other) => choose("ace", {}, [other]));
  expect(follows, "it follows its workload's other volumes").toEqual(["e", "c", undefined]);
});

test("what rules a move out", () => {
  const route = { parameters, source: node("one"), target: node("two"), folder, alongside: [] };
  const toArm = { ...route, target: node("two", "arm64") };
  const volume = { bytes: 2 ** 30, holdsData: true, freeBytes: 0 };
  const room = (gib: number) => ({ ...volume, freeBytes: gib * 2 ** 30 });
  const faults = [
    routeFault(route),
    routeFault(toArm),
    routeFault({ ...toArm, parameters: { ...parameters, portable: true } }),
    measureFault(route, volume, room(1.5)),
    measureFault(route, volume, room(1.4)),
    measureFault(route, volume, room(1.5), 1),
    measureFault(route, { ...volume, holdsData: false }, room(9)),
  ];
  expect(faults.map((fault) => fault?.reason)).toEqual([
    undefined,
    "ArchitectureDiffers",
    undefined,
    undefined,
    "NoRoom",
    "NoRoom",
    "DataMissing",
  ]);
});
