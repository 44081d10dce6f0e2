// npm run test:upgrade: the release runs an environment, and this checkout is installed over it.
// With --attach, `-t` runs the four parts one at a time. What must stay the same is kept among the lab's files.
import { createHash } from "node:crypto";
import { readFile, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { beforeAll, beforeEach, describe, expect, test } from "vitest";
import { type Secret, secretText } from "../../src/kube/resources.ts";
import { claimBecomes, claimIsReady, createNamespace, deleteClaim, get, isReady } from "../e2e/support/cluster.ts";
import { kubectl, lab, showProviderLogOnFailure, type Claim } from "../e2e/support/cluster.ts";
import { checkout, installInto } from "../e2e/support/install.ts";
import { DEADLINE_MS, isServing, onlyPodBecomes, podServes } from "../e2e/support/workloads.ts";
import { eventually } from "../lab/index.ts";
import { inLab } from "../lab/paths.ts";
import { objects } from "../release/inventory.ts";
import { installRelease, RELEASE } from "./release.ts";
import { acknowledgedTicks, applyShop, applyShopWith, CLAIM, NAMESPACE, NODES, psql, query } from "./shop.ts";
import { retained, writer } from "./shop.ts";

const INSTALL_MS = 30 * 60_000;
const recordFile = inLab("upgrade.json");
const nodeNames = NODES.map(({ name }) => `${name}.${CLAIM}.${NAMESPACE}`);

const shopBecomes = (what: string, check: (claim: Claim) => unknown) =>
  claimBecomes(NAMESPACE, CLAIM, what, check, DEADLINE_MS);

const storedLogin = async () => (await get<Secret>("secret", "db-credentials", "-n", NAMESPACE))!;

/** An object that was made again has a new UID. */
const identities = async () => [
  ...(await objects("nodes", [".metadata.uid"], ...nodeNames)),
  ...(await objects("devenvironments,jobs,persistentvolumeclaims", [".metadata.uid"], "-n", NAMESPACE)),
  ...(await objects("configmaps", [".metadata.uid"], "listed", "dropped", "-n", NAMESPACE)),
  ...(await objects("secrets", [".metadata.uid"], "db-credentials", "-n", NAMESPACE)),
];

/** The digest of the program in each of a host's running containers. */
async function agentsOn(host: string) {
  const script = "docker ps --quiet | xargs -I @ docker exec @ sha256sum /opt/devenv/agent.mjs | cut -d ' ' -f 1";
  return (await lab.on(host, ["sh", "-c", script])).stdout;
}

const rights = async () => {
  const can = async (user: string, verb: string) => {
    const question = ["auth", "can-i", verb, "devenvironments", `--as=${user}`, "-n", NAMESPACE];
    return (await lab.kubectl(question, { reject: false })).stdout;
  };
  return [await can("edit", "create"), await can("admin", "create"), await can("view", "get")];
};

const onLoopback = (password: string) => psql("db", `postgres://postgres:${password}@127.0.0.1`, "select 1");

async function record() {
  const login = await storedLogin();
  const url = secretText(login, "url")!;
  return {
    url,
    login: login.data,
    identities: await identities(),
    agent: await agentsOn(NODES[0]!.host),
    serverStart: await query(url, "select pg_postmaster_start_time()"),
  };
}

// Without these steps, the later ones would only wait for their deadlines.
let broken = false;
const stopAtFailure = () => beforeEach(({ onTestFailed }) => onTestFailed(() => void (broken = true)));
beforeEach(({ skip }) => skip(broken, "an earlier step failed"));

describe("the release", () => {
  stopAtFailure();
  test(`${RELEASE} installs on a bare cluster`, { timeout: INSTALL_MS }, async () => {
    expect(await get("namespace", "crossplane-system"), "this needs a lab with no Crossplane").toBeUndefined();
    await installRelease(lab);
  });
});

describe("before the upgrade", () => {
  stopAtFailure();
  test("two hosts join, and run a database, its client and a Job", async () => {
    showProviderLogOnFailure();
    await createNamespace(NAMESPACE);
    await Promise.all(NODES.map(({ host }) => lab.addHost(host)));
    await applyShop(retained("listed"), retained("dropped"));
    await shopBecomes("is Ready", isReady);
    const pods = [await podServes(NAMESPACE, "db"), await podServes(NAMESPACE, "app")];
    expect(pods.map(({ spec }) => spec.nodeName)).toEqual(nodeNames);
  });

  test("a manifest that leaves the Claim is retained", async () => {
    await applyShop(retained("listed"));
    await shopBecomes("lists what it retains", ({ status }) => status?.retained?.includes("configmap/dropped"));
  });

  test("editors may write Claims, and viewers read them", async () => {
    for (const role of ["edit", "admin", "view"]) {
      await kubectl("create", "rolebinding", role, `--clusterrole=${role}`, `--user=${role}`, "-n", NAMESPACE);
    }
    await eventually("the rights", async () => expect(await rights()).toEqual(["yes", "yes", "yes"]));
  });

  test("clients write rows with the generated login", async () => {
    const state = await record();
    await query(
      state.url,
      `create table orders (item text); insert into orders values ('kettle'), ('teapot');
       create unlogged table carts (item text); insert into carts values ('cup');
       create table ticks (id uuid default gen_random_uuid())`,
    );
    await lab.apply(writer);
    await eventually("the writer's first row", async () => (await acknowledgedTicks()).length > 0);
    await writeFile(recordFile, JSON.stringify(state));
  });
});

describe("this checkout", () => {
  stopAtFailure();
  test("installs over it", { timeout: INSTALL_MS }, () => installInto(lab));
});

describe("after the upgrade", () => {
  let before: Awaited<ReturnType<typeof record>>;
  beforeAll(async () => {
    if (!broken) before = JSON.parse(await readFile(recordFile, "utf8"));
  });

  describe("the environment", () => {
    stopAtFailure();
    test("has every node Ready on the new agent", async () => {
      showProviderLogOnFailure();
      const program = await readFile(join(checkout, "dist/agent.js"));
      const agent = createHash("sha256").update(program).digest("hex");
      expect(agent).not.toBe(before.agent);
      for (const { host } of NODES) {
        await eventually(`the new agent on ${host}`, async () => (await agentsOn(host)) === agent, DEADLINE_MS);
      }
      // The Node's condition may still be the old kubelet's. A command in a pod has gone through the new one.
      for (const workload of ["db", "app"]) {
        await eventually(`exec in ${workload}`, () => psql(workload, before.url, "select 1"), DEADLINE_MS);
      }
      const joined = nodeNames.flatMap((name) => [`node/${name}`, `nodejoins/${name}`]);
      await kubectl("wait", "--for=condition=Ready", "--timeout=300s", ...joined);
    });

    test("takes an edit, and is Ready", async () => {
      await applyShop(retained("listed", "second"));
      await kubectl(
        "wait",
        "configmap/listed",
        "-n",
        NAMESPACE,
        "--for=jsonpath={.data.value}=second",
        "--timeout=240s",
      );
      await kubectl("rollout", "status", "deployment/db", "deployment/app", "-n", NAMESPACE, "--timeout=300s");
      await claimIsReady(NAMESPACE, CLAIM);
    });
  });

  test("the login is the same, and no node, volume, Job or retained manifest was made again", async () => {
    expect((await storedLogin()).data).toEqual(before.login);
    expect(await identities()).toEqual(before.identities);
    expect(await kubectl("get", "configmap/dropped", "-n", NAMESPACE, "-o=jsonpath={.data.value}")).toBe("first");
    await shopBecomes("lists what it retains", ({ status }) => status?.retained?.includes("configmap/dropped"));
  });

  async function expectEveryRow() {
    expect(await query(before.url, "select item from orders order by item")).toBe("kettle\nteapot");
    const { length } = await acknowledgedTicks();
    await eventually("the writer going on", async () => (await acknowledgedTicks()).length > length);
    const acknowledged = await acknowledgedTicks();
    const stored = new Set((await query(before.url, "select id from ticks")).split("\n"));
    expect(acknowledged.filter((id) => !stored.has(id))).toEqual([]);
  }

  test("every row is there, with those acknowledged during the upgrade", expectEveryRow);

  test("the release's volume is marked, so an empty folder would not pass for it", () =>
    eventually("the mark", async () =>
      expect(await kubectl("get", "configmap/db-volume-marks", "-n", NAMESPACE, "-o=jsonpath={.data.data}")).toMatch(
        /^marked:/,
      ),
    ));

  test("the finished Job did not run again", async () => {
    expect(await query(before.url, "select count(*) from migrations")).toBe("1");
  });

  test("postgres was shut down cleanly", async () => {
    expect(await query(before.url, "select pg_postmaster_start_time()")).not.toBe(before.serverStart);
    // Recovery from a kill empties every unlogged table, at whichever restart it happened.
    expect(await query(before.url, "select item from carts")).toBe("cup");
    const { metadata } = await podServes(NAMESPACE, "db");
    expect(await kubectl("logs", metadata.name, "-n", NAMESPACE)).toContain("database system was shut down at");
  });

  test("postgres asks for its password on 127.0.0.1", async () => {
    await expect(onLoopback("wrong")).rejects.toThrow("password authentication failed");
    expect(await onLoopback(new URL(before.url).password)).toBe("1");
  });

  test("the release's volume follows its workload to the other host, with every row and its login", async () => {
    showProviderLogOnFailure();
    await applyShopWith("workloads", [retained("listed", "second")]);
    await onlyPodBecomes(NAMESPACE, "db", "has moved", (pod) => isServing(pod) && pod.spec.nodeName === nodeNames[1]);
    await expectEveryRow();
    expect((await storedLogin()).data).toEqual(before.login);
    await claimIsReady(NAMESPACE, CLAIM);
  });

  test("editors and viewers have lost their rights on Claims", async () => {
    await eventually("the rights going", async () => expect(await rights()).toEqual(["no", "no", "no"]), 30_000);
  });

  test("the nodes leave with the Claim, and what is retained stays", async () => {
    await kubectl("delete", "pod/writer", "-n", NAMESPACE);
    await deleteClaim(NAMESPACE, CLAIM);
    expect(await kubectl("get", "nodes,nodejoins", "--output=name")).not.toContain(`.${CLAIM}.${NAMESPACE}`);
    for (const { host } of NODES) expect(await agentsOn(host)).toBe("");
    const kept = ["configmap/listed", "configmap/dropped", "persistentvolumeclaim/db-data", "secret/db-credentials"];
    expect((await kubectl("get", ...kept, "-n", NAMESPACE, "--output=name")).split("\n")).toEqual(kept);

    // Another suite may use this lab next.
    await kubectl("delete", "namespace", NAMESPACE, "--timeout=120s");
    await kubectl("delete", "persistentvolumes", "--all", "--wait=false");
    for (const { host } of NODES) await lab.removeHost(host);
  });
});
