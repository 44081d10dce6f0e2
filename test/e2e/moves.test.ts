// One database follows the edits of its Claim, and comes back from an export. The tests are the steps of one story.
// @module-tag long
import { mkdtemp, readFile, rm, stat, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, beforeEach, expect, test } from "vitest";
import { controlPlane, eventually } from "../lab/index.ts";
import type { RunOptions } from "../lab/process.ts";
import { get, kubectl, lab, list, showProviderLogOnFailure, stopAtFirstFailure, timed } from "./support/cluster.ts";
import { type Claim, conditionOf, useNamespaceAndHosts } from "./support/cluster.ts";
import { devenv } from "./support/install.ts";
import { inAgent, ledger, VOLUMES } from "./support/ledger.ts";

const NAMESPACE = "moves";
const [HOST_1, HOST_2] = ["moves-1", "moves-2"];
const [one, two] = [
  { name: "one", host: HOST_1, scopes: ["one"] },
  { name: "two", host: HOST_2, scopes: ["two"] },
];
const nodeName = ({ name }: { name: string }) => `${name}.shop.${NAMESPACE}`;
const db = ledger(NAMESPACE);
const scratch = await mkdtemp(join(tmpdir(), "devenv-moves-"));
const data = (args: string[], options?: RunOptions) =>
  lab.exec([...devenv, "data", ...args, "-n", NAMESPACE], { cwd: scratch, reject: false, ...options });
const kept = async (): Promise<{ name: string; state: string; host: string; environment: string }[]> =>
  JSON.parse((await data(["list", "--output=json"])).stdout).items.filter(
    ({ environment }: { environment: string }) => environment === `shop.${NAMESPACE}`,
  );
const databasesOn = async (host: string) =>
  (await lab.on(host, ["sh", "-c", "ls -d /var/lib/docker/volumes/*-data/_data/*/*/pgdata || true"])).stdout
    .split("\n")
    .filter(Boolean);

// Runs last, when the namespace has gone.
afterAll(() => Promise.all([db.removeVolumes(), rm(scratch, { recursive: true })]));
useNamespaceAndHosts(NAMESPACE, [HOST_1, HOST_2]);
beforeEach(showProviderLogOnFailure);
stopAtFirstFailure();

const ODD_FILES = `cd /var/lib/postgresql/data && mkdir odd && cd odd && echo x >"$(printf 'n\\377me')" && echo y >file && ln file hard && ln -s /nowhere link &&
  truncate -s 200M sparse && mkfifo pipe && chown 1234:5678 file && chmod 4750 file && touch -h -d 2001-02-03 file link`;
const DESCRIBE = "cd /var/lib/postgresql/data/odd && stat -c '%N %F %a %u:%g %h %s %b %Y' *";
const inDatabase = (script: string) =>
  eventually("exec working", () =>
    kubectl("exec", "-n", NAMESPACE, "deployment/db", "-c", "db", "--", "sh", "-c", script),
  );

test("home, host 1, host 2 and home again, with every row, the same password and every kind of file", async () => {
  await db.apply([one, two], { scope: "local" });
  await db.servesOn(controlPlane.name);
  await db.startClient();
  await db.hasEveryRow();
  await inDatabase(ODD_FILES);
  const files = await inDatabase(DESCRIBE);
  const { uid } = (await get("persistentvolumeclaim", "db-data", "-n", NAMESPACE))!.metadata;

  for (const [scope, node] of [
    ["one", nodeName(one)],
    ["two", nodeName(two)],
    ["local", controlPlane.name],
  ] as const) {
    await db.apply([one, two], { scope });
    await timed(`From the edit until it is Ready on ${node}`, () => db.servesOn(node));
    await db.hasEveryRow();
    expect(await inDatabase(DESCRIBE)).toBe(files);
  }
  expect((await get("persistentvolumeclaim", "db-data", "-n", NAMESPACE))!.metadata.uid).toBe(uid);
  await eventually("nothing being left of the moves", async () => {
    expect([await list("volumemoves"), await list("pods", "-A", "--selector=devenv.crossplane.io/copier")]).toEqual([
      [],
      [],
    ]);
  });
});

test("the old copies are listed, and only they can be deleted", async () => {
  const all = await kept();
  expect(all.map(({ state, host }) => `${state} on ${host}`).sort()).toEqual([
    ...["home", HOST_1, HOST_2].map((host) => `old copy of moves/db-data on ${host}`),
    "used by db on home",
  ]);
  expect((await data(["delete", "db-data", "--yes"])).stderr).toContain("is used by db");
  const copies = all.filter(({ state }) => state.startsWith("old")).map(({ name }) => name);
  expect(await data(["delete", ...copies], { input: "n\n" })).toMatchObject({
    exitCode: 1,
    stdout: expect.stringContaining(copies[0]!),
  });
  expect(await databasesOn(HOST_1)).toHaveLength(1);
  expect(await data(["delete", ...copies, "--yes"])).toMatchObject({ exitCode: 0 });
  expect([await databasesOn(HOST_1), await databasesOn(HOST_2), (await kept()).length]).toEqual([[], [], 1]);
  await db.hasEveryRow();
});

test("a workload's two volumes stay together while the new node has room for only one", async () => {
  const volumes = [
    { name: "data", storage: { size: "1Gi" } },
    { name: "dumps", storage: { size: "1Gi" } },
  ];
  const withDumps = { volumes, volumeMounts: [{ name: "dumps", mountPath: "/dumps" }] };
  await db.apply([one, two], { scope: "local", ...withDumps });
  await inDatabase("mountpoint /dumps && head -c 200M /dev/zero >/dumps/big");
  await db.servesOn(controlPlane.name);
  await inAgent(HOST_2, `mount -t tmpfs -o size=650m tmpfs ${VOLUMES}`);
  await db.apply([one, two], { scope: "two", ...withDumps });
  await eventually("both moves saying NoRoom", async () => {
    const moves = await list<Claim>("volumemoves");
    expect(moves.map((move) => conditionOf(move, "Healthy")?.reason)).toEqual(["NoRoom", "NoRoom"]);
  });
  await db.says(/NoRoom/);
  await db.hasEveryRow();

  await inAgent(HOST_2, `umount --lazy ${VOLUMES}`);
  await db.servesOn(nodeName(two));
  await db.hasEveryRow();
  expect(await inDatabase("stat -c %s /dumps/big")).toBe(String(200 * 2 ** 20));
});

test("a node that is renamed hands over its volume before it leaves", async () => {
  await db.apply([one, two], { scope: "two" });
  await db.servesOn(nodeName(two));
  const renamed = { ...two, name: "deux" };
  await db.apply([one, renamed], { scope: "two" });
  await timed("A rename", () => db.servesOn(nodeName(renamed)));
  await db.hasEveryRow();
  await eventually("the old node leaving", async () => !(await get("nodejoin", nodeName(two))));
});

test("the volume follows a node to another host", async () => {
  await db.apply([one], { scope: "one" });
  await db.servesOn(nodeName(one));
  const before = (await databasesOn(HOST_2)).length;
  await db.apply([{ ...one, host: HOST_2 }], { scope: "one" });
  await timed("A change of host", async () => {
    await eventually(
      "one node being left, on the new host",
      async () => expect(await list("nodejoins")).toMatchObject([{ status: { atProvider: { host: HOST_2 } } }]),
      420_000,
    );
    await db.servesOn(nodeName(one));
  });
  await db.hasEveryRow();
  expect([(await databasesOn(HOST_1)).length, (await databasesOn(HOST_2)).length]).toEqual([1, before + 1]);
  expect((await lab.on(HOST_1, ["docker", "ps", "--all", "--quiet"])).stdout).toBe("");
  // A later cluster must not take the old copy for the data.
  const record = await lab.on(HOST_1, ["sh", "-c", "cat /var/lib/docker/volumes/*-data/_data/.kept.json"]);
  expect(JSON.parse(record.stdout).volumes).toEqual([]);
});

test("with the host's volumes pruned, an import brings the database back, login included", async () => {
  const node = {
    ...one,
    host: (await get<{ spec: { forProvider: { host: string } } }>("nodejoin", nodeName(one)))!.spec.forProvider.host,
  };
  await db.apply([node], { scope: "one" });
  await db.servesOn(nodeName(one));
  await db.sql("create table seed as select 42 as answer");
  await inDatabase("mkdir /var/lib/postgresql/data/.devenv-import");
  const url = await db.storedUrl();
  const exported = await lab.exec(
    ["sh", "-c", '"$@" >seed.tar', "sh", ...devenv, "data", "export", "db", "-n", NAMESPACE],
    { cwd: scratch },
  );
  expect([exported.stderr, (await stat(join(scratch, "seed.tar"))).mode & 0o777]).toEqual([
    expect.stringContaining("holds its login"),
    0o600,
  ]);
  const { stdout: names } = await lab.exec(["tar", "-tf", "seed.tar"], { cwd: scratch });
  expect(names).toMatch(/^devenv.json\n[^]*volumes\/data\/pgdata\/PG_VERSION/);
  expect(names, "what a killed import leaves").not.toContain(".devenv-import");
  await db.servesOn(nodeName(one));

  await lab.on(node.host, ["sh", "-c", "docker rm -f $(docker ps -q) && docker volume prune --all --force"]);
  await kubectl("delete", "secret", "db-credentials", "-n", NAMESPACE);
  await db.says(/DataMissing/);
  expect(await db.storedUrl()).not.toBe(url);
  expect((await data(["export", "db", "-o", "empty.tar"])).stderr).toContain("is not on the node");
  await writeFile(join(scratch, "cut.tar"), (await readFile(join(scratch, "seed.tar"))).subarray(0, 2 ** 20));
  expect((await data(["import", "db", "cut.tar", "--yes"])).stderr).toContain("cut short");

  const imported = await lab.exec(
    ["sh", "-c", 'cat seed.tar | "$@"', "sh", ...devenv, "data", "import", "db", "--yes", "-n", NAMESPACE],
    { cwd: scratch },
  );
  expect(imported.stdout).toContain("replace  all that the volume db-data holds");
  await db.servesOn(nodeName(one));
  expect([await db.sql("table seed"), await db.storedUrl()]).toEqual(["42", url]);
});
