// One database on one host, through everything that must not lose its rows. Joins are slow, so the tests are the
// steps of one story, and the previews borrow the same node.
// @module-tag long
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { WORKLOAD_LABEL } from "../../src/api/names.ts";
import type { KubeObject } from "../../src/kube/client.ts";
import { COPY_OF_LABEL } from "../../src/api/volume-move.ts";
import { devenv } from "./support/install.ts";
import { controlPlane, eventually } from "../lab/index.ts";
import { applyClaim, claimBecomes, conditionOf, deleteClaim, isReady } from "./support/cluster.ts";
import { get, kubectl, lab, list, stopAtFirstFailure, useNamespaceAndHosts, type Claim } from "./support/cluster.ts";
import { hostState } from "./support/host-state.ts";
import { idle, isServing, isUnschedulable, onlyPodBecomes, podsAreGone, podServes } from "./support/workloads.ts";
import { DEADLINE_MS, workloadOf, type Pod } from "./support/workloads.ts";

const NAMESPACE = "storage";
const HOST = "storage-1";
const NODE = "data.shop.storage";
const PREVIEWS = Array.from({ length: 10 }, (_, index) => `storage-preview-${index}`);
const STRANGER = "storage-stranger";
const SHARED = { "lab.test/borrows-from": "shop" };

const node = { name: "data", host: HOST, scopes: ["data", "workloads"] };
const db = { name: "db", preset: "postgres", scope: "data", image: "postgres:17.1" };

const applyShop = (changes: object = {}) =>
  applyClaim(NAMESPACE, "shop", {
    ssh: { secretName: "lab-ssh" },
    nodes: [node],
    shareWith: { matchLabels: SHARED },
    workloads: [db],
    ...changes,
  });

const shopBecomes = (what: string, check: (claim: Claim) => unknown) =>
  claimBecomes(NAMESPACE, "shop", what, check, DEADLINE_MS);

async function storedUrl() {
  const secret = await get<{ data: { url: string } }>("secret", "db-credentials", "-n", NAMESPACE);
  return Buffer.from(secret!.data.url, "base64").toString();
}

async function query(url: string, sql: string) {
  const { metadata } = await podServes(NAMESPACE, "db");
  const psql = ["psql", url, "--no-password", "--no-align", "--tuples-only", "--command", sql];
  // A node that has joined again is Ready before its new certificate lets `exec` through.
  const exec = ["exec", "-n", NAMESPACE, metadata.name, "--"];
  await eventually("exec works", () => kubectl(...exec, "true"));
  return kubectl(...exec, ...psql);
}

let firstUrl: string;
let untouchedHost: Awaited<ReturnType<typeof hostState>>;

async function expectRowsAndLogin() {
  expect(await query(firstUrl, "select item from orders order by item")).toBe("kettle\nteapot");
  expect(await storedUrl()).toBe(firstUrl);
  expect((await podServes(NAMESPACE, "db")).spec.nodeName).toBe(NODE);
}

const volumes = async () =>
  (await list<KubeObject & { spec: { claimRef?: { namespace: string } } }>("persistentvolumes")).filter(
    ({ spec }) => spec.claimRef?.namespace === NAMESPACE,
  );

/** Waits until each of the ten previews has one object of a kind, and all of them pass the check. */
const previewsBecome = <T extends KubeObject>(what: string, query: string[], check: (object: T) => boolean) =>
  eventually(`every preview ${what}`, async () => {
    const all = await list<T>(...query, "--all-namespaces");
    const ours = all.filter(({ metadata }) => PREVIEWS.includes(metadata.namespace!));
    const behind = ours.find((object) => !check(object));
    if (behind) throw new Error(JSON.stringify(behind));
    expect(ours.map(({ metadata }) => metadata.namespace).sort()).toEqual(PREVIEWS);
    return ours;
  });

const previewClaimsBecome = (what: string, check: (claim: Claim) => boolean) =>
  previewsBecome(what, ["devenvironments"], check);

const previewPodsBecome = (what: string, check: (pod: Pod) => boolean) =>
  previewsBecome(what, ["pods", `--selector=${WORKLOAD_LABEL}=web`], check);

const previewsRunOnTheNode = async () => {
  await previewPodsBecome("runs on the node", (pod) => isServing(pod) && pod.spec.nodeName === NODE);
  await previewClaimsBecome("is Ready", isReady);
};

const removePreviews = () =>
  kubectl("delete", "namespace", ...PREVIEWS, STRANGER, "--ignore-not-found", "--wait=false");

useNamespaceAndHosts(NAMESPACE, [HOST]);
beforeAll(async () => {
  untouchedHost = await hostState(HOST);
});
afterAll(removePreviews);

stopAtFirstFailure();

describe("a database's rows and login", () => {
  test("are made on the node, and no other password opens them", async () => {
    await applyShop({ workloads: [{ name: "db", preset: "postgres", scope: "data" }] });
    await shopBecomes("is Ready", isReady);
    expect((await podServes(NAMESPACE, "db")).spec.containers[0]!.image).toBe("postgres:17-trixie");
    firstUrl = await storedUrl();
    await query(firstUrl, "create table orders (item text); insert into orders values ('teapot'), ('kettle')");
    await expectRowsAndLogin();
    const wrong = query("postgres://postgres:wrong@db:5432/postgres", "select 1");
    await expect(wrong).rejects.toThrow("password authentication failed");
  });

  test("survive a change of image", async () => {
    await applyShop();
    await onlyPodBecomes(NAMESPACE, "db", "has the new image", ({ spec }) => spec.containers[0]!.image === db.image);
    await expectRowsAndLogin();
  });

  test("survive suspend", async () => {
    await applyShop({ suspend: true });
    await shopBecomes("is suspended", (claim) => workloadOf(claim, "db")?.state === "Suspended");
    await podsAreGone(NAMESPACE, "db");
    await applyShop();
    await expectRowsAndLogin();
  });

  test("survive the removal of their workload", async () => {
    await applyShop({ workloads: [] });
    const claim = await shopBecomes("lists what it retains", ({ status }) => status?.retained?.length);
    expect(claim.status?.retained).toEqual([
      "configmap/db-volume-marks",
      "persistentvolumeclaim/db-data",
      "secret/db-credentials",
    ]);
    await podsAreGone(NAMESPACE, "db");
    expect(await get("deployment", "db", "-n", NAMESPACE)).toBeUndefined();
    await applyShop();
    await expectRowsAndLogin();
  });

  test("survive the removal of their node", async () => {
    await applyShop({ nodes: [] });
    await eventually("the node has left", async () => !(await get("nodejoins", NODE)));
    expect(await get("node", NODE)).toBeUndefined();
    expect((await hostState(HOST)).containers).toEqual(untouchedHost.containers);
    await onlyPodBecomes(NAMESPACE, "db", "is at home", ({ spec }) => spec.nodeName === controlPlane.name);
    await shopBecomes("is Ready", isReady);
    await applyShop();
    await onlyPodBecomes(NAMESPACE, "db", "is on the node again", ({ spec }) => spec.nodeName === NODE);
    await expectRowsAndLogin();
    await shopBecomes("is Ready", isReady);
    const copies = (await list("persistentvolumes", `--selector=${COPY_OF_LABEL}=shop.${NAMESPACE}`)).map(
      ({ metadata }) => metadata.name,
    );
    expect(copies).toHaveLength(2);
    await lab.exec([...devenv, "data", "delete", ...copies, "--yes"]);
  });
});

describe("previews", () => {
  const borrow = (namespace: string, labels: Record<string, string>) => [
    { apiVersion: "v1", kind: "Namespace", metadata: { name: namespace, labels } },
    {
      apiVersion: "devenv.crossplane.io/v1alpha1",
      kind: "DevEnvironment",
      metadata: { name: "preview", namespace },
      spec: { nodesFrom: [{ name: "shop", namespace: NAMESPACE }], workloads: [idle("web")] },
    },
  ];

  test("ten Claims in ten namespaces run on one environment's node", async () => {
    await lab.apply(...PREVIEWS.flatMap((namespace) => borrow(namespace, SHARED)), ...borrow(STRANGER, {}));
    await previewsRunOnTheNode();
  });

  test("one from a namespace not shared with is refused, with the reason", async () => {
    const claim = await claimBecomes(STRANGER, "preview", "is refused", ({ status }) => status?.reason === "NotShared");
    expect(conditionOf(claim, "NodesReady")).toMatchObject({
      status: "False",
      message: expect.stringContaining(`shop.storage does not share its nodes with namespace ${STRANGER}`),
    });
    expect(isReady(claim)).toBe(false);
    await onlyPodBecomes(STRANGER, "web", "has nowhere to run", isUnschedulable);
  });
});

describe("when the Claim is deleted", () => {
  test("its borrowers' pods wait, and their Claims say why", async () => {
    await deleteClaim(NAMESPACE, "shop");
    expect(await get("node", NODE)).toBeUndefined();
    await previewPodsBecome("waits for a node", isUnschedulable);
    const claims = await previewClaimsBecome(
      "says that its lender is gone",
      (claim) => claim.status?.reason === "LenderMissing" && workloadOf(claim, "web")?.state === "Waiting",
    );
    for (const claim of claims) {
      expect(conditionOf(claim, "NodesReady")?.message).toContain("no environment shop in namespace storage");
      expect(workloadOf(claim, "web")?.message).toContain("shop.storage");
    }
  });

  test("applying it again brings back the rows, the login and the borrowers", async () => {
    await applyShop();
    await expectRowsAndLogin();
    await previewsRunOnTheNode();
    await removePreviews();
  });
});

test("drain empties a node that stays joined, until it is taken back", async () => {
  const read = async () => (await get<KubeObject & { spec: { unschedulable?: boolean } }>("node", NODE))!;
  const { uid } = (await read()).metadata;
  await applyShop({ nodes: [{ ...node, drain: true }] });
  await onlyPodBecomes(NAMESPACE, "db", "has been evicted", isUnschedulable);
  expect(await read()).toMatchObject({ metadata: { uid }, spec: { unschedulable: true } });
  await applyShop();
  await expectRowsAndLogin();
  expect((await read()).metadata.uid).toBe(uid);
});

test("with Delete, nothing stays in the cluster or on the host", async () => {
  const stored = ["persistentvolumeclaim/db-data", "secret/db-credentials", "-n", NAMESPACE];
  expect(await volumes()).toHaveLength(1);
  await applyShop({
    nodes: [{ ...node, reclaimPolicy: "Delete" }],
    workloads: [{ ...db, volumes: [{ name: "data", storage: { reclaimPolicy: "Delete" } }] }],
  });
  await eventually("the policy has been applied", async () => {
    const join = await get<{ spec: { forProvider: { reclaimPolicy: string } } }>("nodejoins", NODE);
    const owners = (await list(...stored)).flatMap(({ metadata }) => metadata.ownerReferences ?? []);
    return join?.spec.forProvider.reclaimPolicy === "Delete" && owners.every(({ kind }) => kind !== "Namespace");
  });
  await deleteClaim(NAMESPACE, "shop");

  expect(await list(...stored)).toEqual([]);
  expect(await volumes()).toEqual([]);
  expect(await get("node", NODE)).toBeUndefined();
  expect(await hostState(HOST)).toEqual(untouchedHost);
});
