// `up` and `up --watch` on a joined host, against Compose on the laptop, with examples/shop.
import { ok } from "node:assert/strict";
import { randomBytes } from "node:crypto";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { copyOfShop, copyToDocker } from "../../e2e/support/shop.ts";
import { condaPackages } from "../../lab/setup/tools.ts";
import { figure, inTurn, median, seconds, type Figures } from "../measure.ts";
import { lab, settle } from "./bench-lab.ts";

const [PROJECT, HOST] = ["bench-shop", "bench-shop"];
const UNCHANGED_BYTES = 100_000_000;
const [OUR_PORT, COMPOSE_PORT] = [8080, 8081];

type Shop = Awaited<ReturnType<typeof copyOfShop>>;

async function prepare(port: number) {
  const shop = await copyOfShop({ COMPOSE_PROJECT_NAME: PROJECT });
  if (port !== OUR_PORT) await shop.edit("compose.yaml", `"${OUR_PORT}:`, `"${port}:`);
  await shop.edit("web/Dockerfile", "COPY", `RUN head -c ${UNCHANGED_BYTES} /dev/urandom >/unchanged\nCOPY`);
  await shop.edit("web/web.ts", "<!doctype html>", "<!doctype html><!-- edit:0 -->");
  return shop;
}

/** One process polls, since starting one for each try would take the processor from what is measured. */
const POLL = `for (;;) {
  const text = await fetch(process.argv[1], { signal: AbortSignal.timeout(1000), headers: { connection: "close" } }).then((answer) => answer.text()).catch(() => "");
  if (text.includes(process.argv[2])) break;
  await new Promise((resolve) => setTimeout(resolve, 100));
}`;
const answers = (port: number, path: string, text: string) =>
  lab.exec([process.execPath, "--input-type=module", "-e", POLL, `http://127.0.0.1:${port}${path}`, text], {
    timeout: 300_000,
  });

/** It has BuildKit inside. Later ones want a newer Buildx than Debian's, and without it use the slower classic builder. */
async function compose(shop: Shop, ...args: string[]) {
  const program = join(await condaPackages("compose-2", ["docker-compose=2.39"]), "bin/docker-compose");
  return shop.exec([program, ...args], { env: { DOCKER_BUILDKIT: "1", COMPOSE_BAKE: "false" } });
}
const composeUp = (shop: Shop) => compose(shop, "up", "--build", "--wait");

async function editBench(ours: Shop, theirs: Shop): Promise<Figures> {
  const watching = ours.start(["up", "--watch"]);
  await watching.says(/Forwarding from/);
  await composeUp(theirs);
  async function edit(shop: Shop, port: number, apply?: () => Promise<unknown>) {
    const mark = `edit:${randomBytes(4).toString("hex")}`;
    await settle();
    const answered = answers(port, "/", mark);
    // Lets the poller start.
    await sleep(300);
    let applying: Promise<unknown> | undefined;
    const took = await seconds(async () => {
      await shop.edit("web/web.ts", /edit:\w+/, mark);
      applying = apply?.();
      await answered;
    });
    await applying;
    return took;
  }
  const sent: number[] = [];
  const medians = await inTurn({
    async ours() {
      const took = await edit(ours, OUR_PORT);
      const [, amount, unit] = await watching.says(/Sent (\d+) (kB|MB)[^]*is Ready/);
      sent.push(Number(amount) * (unit === "MB" ? 1000 : 1));
      return took;
    },
    compose: () => edit(theirs, COMPOSE_PORT, () => composeUp(theirs)),
  }).finally(() => watching.stop());
  // The changed layer holds web.ts and its folder: 4 kB as a tar archive.
  return { edit: figure(medians.ours, medians.compose, "s"), editBytes: figure(median(sent), 2 * 4 + 100, "kB") };
}

async function upBench(ours: Shop, theirs: Shop): Promise<Figures> {
  const kubectl = async (...args: string[]) => (await lab.kubectl([...args, "-n", PROJECT])).stdout;
  const medians = await inTurn({
    async ours() {
      const stop = '--patch={"spec": {"workloads": null, "manifests": null}}';
      await kubectl("patch", "devenvironment", PROJECT, "--type=merge", stop);
      await kubectl("wait", "--for=delete", "pods", "--all", "--timeout=120s");
      await settle();
      const answered = answers(OUR_PORT, "/api/products", "teapot");
      const running = ours.start(["up"]);
      const took = await seconds(() => answered);
      ok(!running.output().includes("Sent"), "the images were not built already");
      await running.stop();
      return took;
    },
    async compose() {
      await compose(theirs, "down");
      await settle();
      return seconds(() => Promise.all([answers(COMPOSE_PORT, "/api/products", "teapot"), composeUp(theirs)]));
    },
  });
  return { up: figure(medians.ours, medians.compose, "s") };
}

export async function projectBench(): Promise<Figures> {
  const [ours, theirs] = [await prepare(OUR_PORT), await prepare(COMPOSE_PORT)];
  await lab.addHost(HOST);
  try {
    await copyToDocker(theirs.folder);
    await ours.devenv(["up", "--detach", "--host=nuc", await ours.aliasFor(HOST)]);
    return { ...(await editBench(ours, theirs)), ...(await upBench(ours, theirs)) };
  } finally {
    await compose(theirs, "down", "--volumes", "--rmi=local");
    await ours.devenv(["down", "--volumes", "--yes"], { reject: false });
    await lab.kubectl(["delete", "namespace", PROJECT, "--ignore-not-found"]);
    await Promise.all([lab.removeHost(HOST), ours.remove(), theirs.remove()]);
  }
}
