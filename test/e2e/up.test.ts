// The working day with examples/shop: `up`, edits, `export` and `down`. One environment lives through every test.
import { cp, readFile, rm, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { quote } from "shlex";
import { afterAll, beforeAll, expect, onTestFinished, test } from "vitest";
import type { Job, Pod } from "../../src/kube/resources.ts";
import { controlPlane, eventually } from "../lab/index.ts";
import { claimIsReady, get, kubectl, lab, list, stopAtFirstFailure, timed } from "./support/cluster.ts";
import { checkout, devenv } from "./support/install.ts";
import { copyOfShop, copyToDocker } from "./support/shop.ts";
import { podIsBack } from "./support/workloads.ts";

const [NAMESPACE, HOST, NODE] = ["up-shop", "up-1", "nuc.up-shop.up-shop"];
const PASSWORD = "only-for-this-example";
const place = ["-n", NAMESPACE];

const shop = await copyOfShop({ COMPOSE_PROJECT_NAME: NAMESPACE });
let ssh: string;
beforeAll(async () => {
  await lab.addHost(HOST);
  ssh = await shop.aliasFor(HOST);
});
afterAll(async () => {
  await kubectl("delete", "devenvironments", "--all", ...place, "--timeout=400s");
  await kubectl("delete", "namespace", NAMESPACE, "--ignore-not-found");
  await kubectl("delete", "persistentvolumes", `--selector=devenv.crossplane.io/environment=up-shop.${NAMESPACE}`);
  await lab.removeHost(HOST);
  await shop.remove();
});
stopAtFirstFailure();

const check = async () => (await shop.exec(["./check.sh"])).stdout;
const up = (...flags: string[]) => shop.devenv(["up", "--detach", ssh, ...flags], { reject: false });
const pods = (...selectors: string[]) => list<Pod>("pods", ...place, ...selectors);
const podOf = async (workload: string) =>
  (await pods(`--selector=devenv.crossplane.io/workload=${workload}`)).find((pod) => !pod.metadata.deletionTimestamp)!;
const versions = () =>
  kubectl(
    "get",
    "devenvironments,secrets,configmaps,deployments,jobs",
    ...place,
    "-o=jsonpath={.items[*].metadata.resourceVersion}",
  );
const inRegistry = async (script: string) =>
  (
    await lab.on(controlPlane.name, [
      "sh",
      "-c",
      `cd /var/lib/crossplane-devenv-registry/docker/registry/v2; ${script}`,
    ])
  ).stdout;

test("the script passes under Compose", async () => {
  await copyToDocker(shop.folder);
  onTestFinished(async () => void (await shop.exec(["docker-compose", "down", "--volumes", "--rmi=local"])));
  await shop.exec(["docker-compose", "up", "--detach", "--build"]);
  expect(await check()).toBe("Order 1 is shipped.");
});

test("and under `up --host`, though a first try was killed, with the logs and no value of .env", async () => {
  const killed = shop.start(["up", "--host=nuc", ssh]);
  await killed.says(/Joining nuc/);
  await killed.stop("SIGKILL");

  const running = shop.start(["up", "--host=nuc", ssh]);
  onTestFinished(async () => void (await running.stop()));
  await timed("From the join until Ready", () => running.says(/up-shop is Ready[^]*Forwarding from 127.0.0.1:8080/));
  expect(await check()).toBe("Order 1 is shipped.");
  await running.says(/worker +\| Shipped 1/);
  expect(await running.stop()).toBe(0);

  expect(new Set((await pods()).map(({ spec }) => spec!.nodeName))).toEqual(new Set([NODE]));
  const { stdout: status } = await shop.devenv(["status", "--output=yaml"]);
  expect(status).toContain("name: up-shop");
  expect(status, "the engine of a cluster that is not our own stays").not.toContain("engine");
  const stored = await kubectl("get", "devenvironments,deployments,jobs,configmaps", ...place, "--output=yaml");
  expect(stored + status + killed.output() + running.output()).not.toContain(PASSWORD);
  expect(killed.output()).toContain("kubectl devenv export");
});

test("a second run writes nothing, and the registry lists no tag", async () => {
  const before = await versions();
  const { exitCode, stderr } = await up();
  expect([exitCode, await versions()], stderr).toEqual([0, before]);
  expect(stderr).not.toContain("Sent");
  expect(await inRegistry(`ls repositories/projects/${NAMESPACE}/up-shop/_manifests`)).toBe("revisions");
});

test("`run` finds the ports of services that declare none, and the image's EXPOSE when there is no pod to ask", async () => {
  const api = ["node", join(checkout, "node_modules/tsx/dist/cli.mjs"), join(checkout, "test/demo/api.ts"), "3000"];
  for (const flags of [[], ["--rewrite"]]) {
    await eventually("api listening", async () => (await shop.devenv(["logs", "api"])).stdout.includes("Listening"));
    const { stdout } = await shop.devenv(["run", "api", ...flags, "--", ...api]);
    expect(stdout).toMatch(/the laptop.*teapot/);
    await podIsBack(NAMESPACE, NAMESPACE, "api");
  }
  // The image is built on PostgreSQL's.
  expect((await shop.devenv(["run", "worker", "--", "true"])).stderr).toContain("port 5432 leads to 127.0.0.1:5432");
  await podIsBack(NAMESPACE, NAMESPACE, "worker");
  await claimIsReady(NAMESPACE, NAMESPACE);
});

test("on a terminal it shows the same list", async () => {
  const command = [...devenv, "up", "--detach"].map(quote).join(" ");
  const { stdout } = await shop.exec([
    "script",
    "--quiet",
    "--return",
    `--command=stty rows 40 cols 100; ${command}`,
    "/dev/null",
  ]);
  expect(stdout).toMatch(/✓ workload api: Ready[^]*✓ workload db: Ready[^]*is Ready, after/);
});

test("`--watch` sends only what changed, migrates first, outlives a failed build, and collects", async () => {
  const watching = shop.start(["up", "--watch", ssh]);
  onTestFinished(async () => void (await watching.stop()));
  await watching.says(/Forwarding from/);
  const earlier = (await podOf("api")).spec!.containers[0]!.image!.replace(/.*sha256:/, "");
  const blobOfEarlier = () => inRegistry(`find blobs -path '*/${earlier}/data'`);
  expect(await blobOfEarlier()).not.toBe("");

  await shop.edit(
    "app/schema.sql",
    /$/,
    "SELECT pg_sleep(3); CREATE TABLE IF NOT EXISTS offers AS SELECT 'cup' AS name;\n",
  );
  await shop.edit("app/api.ts", /(?= {2}\["GET \/motto")/, `["GET /offers", () => query("TABLE offers")],\n`);
  await eventually("the new route", async () => (await shop.get("/api/offers")) === "cup");
  await watching.says(/is Ready/);
  expect(watching.output()).toMatch(/Sent \d{1,2} kB/);
  const [migration] = await list<Job>("jobs", ...place);
  const { creationTimestamp, uid } = (await podOf("api")).metadata;
  expect(Date.parse(creationTimestamp!)).toBeGreaterThanOrEqual(Date.parse(migration!.status!.completionTime!));
  await eventually(
    "the earlier image being collected",
    async () => expect(await blobOfEarlier(), watching.output()).toBe(""),
    60_000,
  );

  await shop.edit("app/Dockerfile", /$/, "RUN echo broken-step && false\n");
  await watching.says(/broken-step[^]*Waiting for the next change/);
  expect((await podOf("api")).metadata.uid).toBe(uid);
  // The lab's DNS may give the address of the pod before it for a few seconds.
  await eventually("the last good build answering", async () => (await shop.get("/api/offers")) === "cup");
  await shop.edit("app/Dockerfile", /RUN echo broken.*\n/, "");

  await shop.edit("web.json", "Shop", "Open late");
  await eventually("the edited page", async () => (await shop.get("/")).includes("Open late"));
  await shop.edit("web.json", "Open late", "Shop");
  expect(watching.output().match(/Building web/g), "a context that did not change").toHaveLength(1);
});

test("a failing migration gives its cause and its log, and the running code stays", { tags: "long" }, async () => {
  const { metadata } = await podOf("api");
  await shop.edit("app/schema.sql", "pg_sleep(3)", "no_such_function()");
  const { exitCode, stderr } = await timed("Until `up` gives up", up);
  expect(exitCode).toBe(1);
  expect(stderr).toMatch(/last lines of migrate[^]*no_such_function[^]*error: workload migrate: ContainerFailing/);
  expect((await podOf("api")).metadata.uid).toBe(metadata.uid);
  await shop.edit("app/schema.sql", "no_such_function()", "1");
});

test("an image, a port and a build that come from .env work, and show neither in the Claim nor in any output", async () => {
  const [env, compose] = await Promise.all(
    [".env", "compose.yaml"].map((name) => readFile(join(shop.folder, name), "utf8")),
  );
  onTestFinished(async () => {
    await writeFile(join(shop.folder, ".env"), env!);
    await writeFile(join(shop.folder, "compose.yaml"), compose!);
  });
  await shop.edit(".env", /$/, "SHELL_IMAGE=busybox:1.37\nWEB_PORT=18471\nWEB_FILE=hush.Dockerfile\n");
  await cp(join(shop.folder, "web/Dockerfile"), join(shop.folder, "web/hush.Dockerfile"));
  await shop.edit("compose.yaml", "build: ./web", 'build: {context: ./web, dockerfile: "${WEB_FILE}"}');
  await shop.edit("compose.yaml", "8080:8080", "${WEB_PORT}:8080");
  await shop.edit(
    "compose.yaml",
    "  db:\n    image",
    '  shell: {image: "${SHELL_IMAGE}", tty: true}\n  db:\n    image',
  );

  const running = shop.start(["up", ssh]);
  onTestFinished(async () => void (await running.stop()));
  await running.says(/up-shop is Ready[^]*Forwarding from .* -> web/);
  await eventually("the port of .env", () => shop.exec(["curl", "-sf", "-m", "5", "http://127.0.0.1:18471"]));
  expect((await podOf("shell")).spec!.containers).toMatchObject([{ image: "busybox:1.37" }]);
  const shown = await Promise.all([["status"], ["export"]].map(async (args) => (await shop.devenv(args)).stdout));
  const claim = await kubectl("get", "devenvironments", ...place, "--output=yaml");
  expect(claim).toContain("shell-values");
  expect([claim, ...shown, running.output()].join()).not.toMatch(/busybox|\b18471\b|hush/);
});

test("after `down` the host is clean, and `up` brings back the host and the rows", async () => {
  expect((await shop.devenv(["down"])).stdout).toContain("Its data is kept (db-data)");
  expect([await get("node", NODE), await get("secret", "db-env", ...place)]).toEqual([undefined, undefined]);
  expect((await lab.on(HOST, ["docker", "ps", "--all", "--quiet"])).stdout).toBe("");

  const running = shop.start(["up", ssh]);
  onTestFinished(async () => void (await running.stop()));
  await timed("From `down` until Ready", () => running.says(/Forwarding from/));
  expect(await check()).toBe("Order 2 is shipped.");
});

test("`export` gives a file that validates, and that `up` takes over with no restart", async () => {
  await shop.devenv(["export", "-o", "devenv.yaml"]);
  const text = await readFile(join(shop.folder, "devenv.yaml"), "utf8");
  expect(text).not.toMatch(new RegExp(`${PASSWORD}|sha256:|resourceRef|replicas`));
  const { stdout: rendered } = await shop.devenv(["render", "devenv.yaml"]);
  expect(rendered).toContain("kind: NodeJoin");
  expect(rendered).not.toContain(PASSWORD);

  const uids = async () => (await pods()).map(({ metadata }) => metadata.uid);
  const before = await uids();
  await rm(join(shop.folder, "compose.yaml"));
  const { exitCode, stderr } = await up();
  expect([exitCode, await uids()], stderr).toEqual([0, before]);
});

test("no image is built that could get the Secrets' file", async () => {
  await shop.edit("devenv.yaml", "context: web", "context: .\n        dockerfile: web/Dockerfile");
  expect((await up()).stderr).toContain("add the line devenv.secrets.yaml to");
  await shop.edit("devenv.yaml", /context: \.\n.*/, "context: web");
});

test("a built image reaches a home node", async () => {
  await shop.edit("devenv.yaml", "- name: worker\n", "- name: worker\n      scope: local\n");
  const { exitCode, stderr } = await up();
  expect([exitCode, (await podOf("worker")).spec!.nodeName], stderr).toEqual([0, controlPlane.name]);
});

test("`down --volumes` asks, and deletes the data even of a host that has left", { tags: "long" }, async () => {
  const refused = await shop.devenv(["down", "--volumes"], { input: "n\n", reject: false });
  expect([refused.exitCode, refused.stdout]).toEqual([1, expect.stringContaining(`db-data (1Gi, on ${NODE})`)]);
  expect(await get("node", NODE)).toBeDefined();

  await shop.devenv(["down"]);
  const onHost = async () => (await lab.on(HOST, ["find", "/var/lib/docker/volumes", "-name", "PG_VERSION"])).stdout;
  expect(await onHost()).not.toBe("");
  expect((await shop.devenv(["down", "--volumes", "--yes", ssh])).stdout).toMatch(
    /up-shop is down in lab, namespace up-shop\.$/,
  );
  expect([await onHost(), await list("persistentvolumeclaims", ...place)]).toEqual(["", []]);
});

test(
  "with its host forgotten it runs at home, and a name that never was is not reported as down",
  { tags: "long" },
  async () => {
    await shop.edit("devenv.yaml", /^ {2}nodes:\n( {4}.*\n)+/m, "");
    await shop.devenv(["down", "--forget-hosts"]);
    const { exitCode, stderr } = await up();
    expect([exitCode, (await podOf("db")).spec!.nodeName], stderr).toEqual([0, controlPlane.name]);
    expect((await shop.devenv(["down", "shpo"], { reject: false })).stderr).toContain(
      "There is no environment shpo in lab",
    );
    await shop.devenv(["down", "--volumes", "--yes"]);
  },
);

test("outside a project, neither command guesses", async () => {
  const there = { cwd: shop.scratch, reject: false };
  expect((await shop.devenv(["down"], there)).stderr).toContain("`up` has not been run in this folder");
  expect((await shop.devenv(["up"], there)).stderr).toContain("neither devenv.yaml nor a Compose file");
  await writeFile(
    join(shop.scratch, "devenv.yaml"),
    "apiVersion: devenv.crossplane.io/v1alpha1\nkind: DevEnvironment\nmetadata: {name: a}\nspec: {workload: []}\n",
  );
  expect((await shop.devenv(["up"], there)).stderr).toMatch(/devenv\.yaml:4.*workloads/);
  expect(await get("namespace", "a")).toBeUndefined();
});
