// Three databases, one on each kind of lasting volume, and a client that records every row that they acknowledge.
// Joins are slow, so the tests are the steps of one story.
// @module-tag long
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { WORKLOAD_LABEL } from "../../src/api/names.ts";
import type { PersistentVolume } from "../../src/kube/resources.ts";
import { eventually } from "../lab/index.ts";
import { applyClaim, claimBecomes, conditionOf, createNamespace, deleteClaim, isReady } from "./support/cluster.ts";
import { get, kubectl, lab, list, stopAtFirstFailure, timed, useNamespaceAndHosts } from "./support/cluster.ts";
import type { Claim } from "./support/cluster.ts";
import { devenv } from "./support/install.ts";
import { DEADLINE_MS, idle, isServing, onlyPodBecomes, podServes, podsOf, workloadOf } from "./support/workloads.ts";

const NAMESPACE = "data";
const [HOST, OTHER_HOST] = ["data-1", "data-2"];
const NODE = "n.shop.data";

const VOLUMES = {
  stored: { storage: { size: "2Gi" } },
  claimed: { persistentVolumeClaim: { claimName: "restored" } },
  mounted: { hostPath: { path: "/mnt/db" } },
};
const DATABASES = Object.keys(VOLUMES);

/** Slow to stop, and notes on the volume when it starts and when it has stopped. */
const witness = idle("witness", {
  command: ["sh", "-c", "trap 'sleep 4; echo stop >>/v/log; exit' TERM; echo start >>/v/log; sleep 86400 & wait"],
  volumeMounts: [{ name: "data", mountPath: "/v" }],
  terminationGracePeriodSeconds: undefined,
});

const INSERT_ROWS = `n=0; while n=$((n + 1)); sleep 0.2; do
  psql "$URL" -qc "create table if not exists rows (n int); insert into rows values ($n)" 2>/dev/null && echo $n; done`;

const clientOf = (database: string) =>
  idle(`${database}-client`, {
    image: "postgres:17",
    scope: "local",
    command: ["sh", "-c", INSERT_ROWS],
    env: [
      { name: "URL", valueFrom: { secretKeyRef: { name: `${database}-credentials`, key: "url" } } },
      { name: "PGCONNECT_TIMEOUT", value: "2" },
    ],
  });

const shop = { host: HOST, drain: false, zone: "UTC", clients: true, volumes: VOLUMES };

function applyShop(changes: Partial<typeof shop> = {}) {
  const { host, drain, zone, clients, volumes } = Object.assign(shop, changes);
  const databases = Object.entries(volumes).map(([name, source]) => ({
    name,
    preset: "postgres",
    env: [{ name: "TZ", value: zone }],
    volumes: [{ name: "data", ...source }],
    sidecars: [witness],
  }));
  const spec = { accessModes: ["ReadWriteOnce"], resources: { requests: { storage: "1Gi" } } };
  return applyClaim(NAMESPACE, "shop", {
    ssh: { secretName: "lab-ssh" },
    nodes: [{ name: "n", host, drain, mounts: [{ hostPath: "/srv/db", mountPath: "/mnt/db" }] }],
    workloads: [...databases, ...(clients ? DATABASES.map(clientOf) : [])],
    manifests: [{ apiVersion: "v1", kind: "PersistentVolumeClaim", metadata: { name: "restored" }, spec }],
  });
}

const shopBecomes = (what: string, check: (claim: Claim) => unknown) =>
  claimBecomes(NAMESPACE, "shop", what, check, DEADLINE_MS);

const each = <T>(work: (database: string) => Promise<T>, names = DATABASES) => Promise.all(names.map(work));

const inDatabase = (database: string, container: string, ...command: string[]) =>
  eventually(`exec works in ${database}`, () =>
    kubectl("exec", "-n", NAMESPACE, `deployment/${database}`, "-c", container, "--", ...command),
  );

const sql = (database: string, statement: string) =>
  inDatabase(database, database, "psql", "--username=postgres", "-Atc", statement);

const acknowledged = new Map<string, string[]>();

/** Waits until the client has had one more row acknowledged. */
async function recordRows(database: string) {
  const read = async () => (await kubectl("logs", "-n", NAMESPACE, `deployment/${database}-client`)).split("\n");
  const before = (await eventually("the client runs", read)).length;
  await eventually(`${database} takes rows`, async () => {
    acknowledged.set(database, await read());
    return acknowledged.get(database)!.length > before;
  });
}

async function expectEveryRow(database: string) {
  await podServes(NAMESPACE, database);
  if (shop.clients) await recordRows(database);
  const stored = new Set((await sql(database, "select n from rows")).split("\n"));
  expect(acknowledged.get(database)!.filter((row) => !stored.has(row))).toEqual([]);
}

let starts = 1;

async function expectOneWriterAtATime(replacePods: () => Promise<unknown>) {
  const old = (await each((database) => podServes(NAMESPACE, database))).map(({ metadata }) => metadata.uid);
  await replacePods();
  starts += 1;
  await each(async (database) => {
    await onlyPodBecomes(NAMESPACE, database, "is new", (pod) => isServing(pod) && !old.includes(pod.metadata.uid));
    await expectEveryRow(database);
    const log = await inDatabase(database, "witness", "cat", "/v/log");
    expect(log, database).toBe(Array(starts).fill("start").join("\nstop\n"));
  });
}

async function expectHeld(reason: string, databases: string[]) {
  // Crossplane copies a Claim's conditions one write after the rest of its status.
  const claim = await shopBecomes(
    `says ${reason}`,
    (claim) =>
      !isReady(claim) &&
      (conditionOf(claim, "WorkloadsReady")?.reason ?? "Progressing") !== "Progressing" &&
      databases.every((name) => workloadOf(claim, name)?.reason === reason),
  );
  const { message } = conditionOf(claim, "WorkloadsReady")!;
  expect(message).toContain(NODE);
  expect(message).toContain("kubectl devenv data reset");
}

/** The folders on a host in which a server has made a database. */
const databasesOn = async (host: string) =>
  (
    await lab.on(host, ["sh", "-c", "ls -d /var/lib/docker/volumes/*-data/_data/*/pgdata /srv/db/pgdata || true"])
  ).stdout
    .split("\n")
    .filter(Boolean);

const volumes = async () =>
  (await list<PersistentVolume>("persistentvolumes")).filter(({ spec }) => spec.claimRef?.namespace === NAMESPACE);

// Runs last, when the namespace has gone.
afterAll(async () => {
  for (const { metadata } of await volumes())
    await kubectl("delete", "persistentvolume", metadata.name, "--wait=false");
});
useNamespaceAndHosts(NAMESPACE, [HOST, OTHER_HOST]);
stopAtFirstFailure();
beforeAll(async () => {
  for (const host of [HOST, OTHER_HOST]) await lab.on(host, ["mkdir", "-p", "/srv/db"]);
  await applyShop();
  await shopBecomes("is Ready", isReady);
  await each(expectEveryRow);
});

describe("no two writers overlap and no row is lost", () => {
  test("through an edit, which also asks for a size that a volume cannot take", async () => {
    const volumes = { ...VOLUMES, stored: { storage: { size: "1Gi" } } };
    await expectOneWriterAtATime(() => applyShop({ zone: "Europe/Paris", volumes }));
    const claim = await shopBecomes("is Ready", isReady);
    expect(workloadOf(claim, "stored")).toMatchObject({
      reason: "VolumeUnchanged",
      message: expect.stringContaining("cannot shrink from 2Gi to 1Gi"),
    });
    expect(await inDatabase("stored", "stored", "printenv", "TZ")).toBe("Europe/Paris");
  });

  test("through a deleted pod", () =>
    expectOneWriterAtATime(() =>
      kubectl("delete", "pods", "-n", NAMESPACE, `--selector=${WORKLOAD_LABEL} in (${DATABASES})`, "--wait=false"),
    ));

  test("through a drain that is called off while the pods stop", () =>
    expectOneWriterAtATime(async () => {
      await applyShop({ drain: true });
      await each((database) =>
        eventually(`${database} is evicted`, async () =>
          (await podsOf(NAMESPACE, database)).some(({ spec }) => !spec.nodeName),
        ),
      );
      await applyShop({ drain: false });
    }));
});

describe("an empty folder does not pass for the data", () => {
  test("after a change from a host that is off, until the host is brought back", async () => {
    await applyShop({ clients: false });
    await lab.powerOff(HOST);
    await kubectl("wait", `node/${NODE}`, "--for=condition=Ready=Unknown", "--timeout=180s");
    await applyShop({ host: OTHER_HOST });
    await timed("Held after a change of host", () => expectHeld("DataMissing", DATABASES));
    expect(await databasesOn(OTHER_HOST)).toEqual([]);
    await lab.powerOn(HOST);
    await eventually(
      "the old agent running again",
      async () => (await lab.on(HOST, ["docker", "ps", "--quiet"])).stdout !== "",
    );
    await applyShop({ host: HOST });
    await timed("Back on the earlier host", () => each(expectEveryRow));
    await eventually("one node being left", async () => (await list("nodejoins")).length === 1);
    expect((await lab.on(OTHER_HOST, ["docker", "ps", "--all", "--quiet"])).stdout).toBe("");
  });

  test("after the namespace is made again, when each claim gets its volume back", async () => {
    const before = await databasesOn(HOST);
    await deleteClaim(NAMESPACE, "shop");
    await kubectl("delete", "namespace", NAMESPACE, "--timeout=300s");
    await createNamespace(NAMESPACE);
    await applyShop();
    await each(expectEveryRow);
    expect(await databasesOn(HOST)).toEqual(before);
    await shopBecomes("is Ready", isReady);
  });

  test("after the host's Docker is tidied, until it is reset", async () => {
    await lab.on(HOST, ["sh", "-c", "docker rm -f $(docker ps -q) && docker volume prune --all --force"]);
    await timed("Held after a prune", () => expectHeld("DataMissing", ["stored", "claimed"]));
    expect(await databasesOn(HOST)).toEqual(["/srv/db/pgdata"]);

    const claim = () => get("persistentvolumeclaim", "stored-data", "-n", NAMESPACE);
    const { uid } = (await claim())!.metadata;
    const reset = (name: string, input: string) =>
      lab.exec([...devenv, "data", "reset", name, "-n", NAMESPACE], { input, reject: false });
    expect(await reset("stored", "n\n")).toMatchObject({ exitCode: 1, stdout: expect.stringContaining("stored-data") });
    expect((await claim())!.metadata).toMatchObject({ uid });
    for (const name of ["stored", "claimed"]) expect(await reset(name, "y\n")).toMatchObject({ exitCode: 0 });
    await shopBecomes("is Ready", isReady);
    expect(await sql("stored", "select count(*) from pg_tables where tablename = 'rows'")).toBe("0");
    await expectEveryRow("mounted");
  });
});
