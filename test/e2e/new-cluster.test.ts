// A database outlives its namespace and its cluster. The tests are the steps of one story.
// @module-tag long
import { afterAll, beforeEach, expect, test } from "vitest";
import { eventually } from "../lab/index.ts";
import { claimBecomes, createNamespace, kubectl, lab, showProviderLogOnFailure } from "./support/cluster.ts";
import { stopAtFirstFailure, timed, useNamespaceAndHosts } from "./support/cluster.ts";
import { devenv, installWith } from "./support/install.ts";
import { ledger } from "./support/ledger.ts";
import { shortenTimers } from "./support/timers.ts";

const NAMESPACE = "again";
const HOSTS = ["again-1", "again-2"];
// The port is fixed, so a dead cluster's agent would be in the way.
const nodes = HOSTS.map((host, index) => ({ name: `n${index}`, host, scopes: ["data"], tunnel: { port: 51820 } }));
const [FIRST, SECOND] = nodes.map(({ name }) => `${name}.shop.${NAMESPACE}`) as [string, string];
const db = ledger(NAMESPACE);
const rows: string[] = [];

const docker = async (host: string, ...args: string[]) => (await lab.on(host, ["docker", ...args])).stdout.split("\n");
const keepRows = async () => rows.push(...(await db.acknowledged()));
const on = (node: string) => ({ scope: "data", nodeSelector: { "kubernetes.io/hostname": node } });

async function servesTheSameRows(node: string) {
  await db.servesOn(node);
  await db.startClient();
  await db.hasEveryRow(rows);
}

afterAll(() => db.removeVolumes());
useNamespaceAndHosts(NAMESPACE, HOSTS);
beforeEach(showProviderLogOnFailure);
stopAtFirstFailure();

test("a namespace that is made again gets its rows and its login back", async () => {
  await db.apply(nodes, on(SECOND));
  await servesTheSameRows(SECOND);
  await keepRows();
  await kubectl("delete", "namespace", NAMESPACE, "--timeout=300s");
  await eventually("the nodes leaving", async () => !(await kubectl("get", "nodejoins")).includes(NAMESPACE));
  await createNamespace(NAMESPACE);
  await db.apply(nodes, { scope: "data" });
  await timed("In a new namespace", () => servesTheSameRows(SECOND));
});

test("so does a new cluster, which removes the dead one's agents", { timeout: 1_200_000 }, async () => {
  const agents = () => Promise.all(HOSTS.map((host) => docker(host, "ps", "--all", "--format={{.Names}}")));
  const dead = (await agents()).flat();
  await keepRows();
  await lab.recreateCluster();
  await installWith(devenv, lab);
  await shortenTimers(lab);
  await createNamespace(NAMESPACE);
  await db.apply(nodes, { scope: "data" });
  await timed("In a new cluster", () => servesTheSameRows(SECOND));
  expect((await agents()).map((names) => names.map((name) => dead.includes(name)))).toEqual([[false], [false]]);
  for (const host of HOSTS) expect(await docker(host, "volume", "ls", "--quiet")).toHaveLength(2);
});

test("the volume that it took moves like any other", async () => {
  await db.apply([nodes[0]!, { ...nodes[1]!, scopes: ["idle"] }], { scope: "data" });
  await db.servesOn(FIRST);
  await db.hasEveryRow(rows);
  await claimBecomes(NAMESPACE, "shop", "has two nodes", ({ status }) => status?.nodes?.length === 2);
});
