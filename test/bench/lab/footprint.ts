// What stays on the laptop, with examples/shop, Crossplane and Kyverno first at home and then on three hosts.
import { deepStrictEqual } from "node:assert/strict";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { isOurs, mebibytes, usageOn, type Usage } from "../../demo/memory.ts";
import { applyKyverno, removeKyverno } from "../../e2e/support/kyverno.ts";
import { copyOfShop } from "../../e2e/support/shop.ts";
import { controlPlane, eventually } from "../../lab/index.ts";
import { run } from "../../lab/process.ts";
import { condaTools } from "../../lab/setup/tools.ts";
import { figure, note, processorSeconds, type Figures } from "../measure.ts";
import { lab, NAMESPACE, SSH_SECRET } from "./bench-lab.ts";
import { programsOn } from "./programs.ts";

const PROJECT = "light";
const HOSTS = { "light-1": "engine", "light-2": "data", "light-3": "workloads" };
/** Long enough for what a start has loaded to be freed, and for a kubelet to measure again. */
const SETTLE_MS = 75_000;
const REST_MS = 90_000;

async function atHome(when: string) {
  const { pods, nodes } = await usageOn(lab, (node) => node === controlPlane.name);
  const each = pods.map(
    (usage) => `${usage.pod.metadata.name.replace(/-\w*\d.*|-\w{5}$/, "")} ${mebibytes([usage]).toFixed(0)}`,
  );
  note(`${when}, in MiB: ${each.join(", ")}; the whole node ${mebibytes(nodes).toFixed(0)}`);
  return {
    all: pods,
    ours: pods.filter(({ pod }) => isOurs(pod)),
    others: pods.filter(({ pod }) => !isOurs(pod)),
    nodes,
  };
}

/** The Node.js that our images have. */
async function idleNodeMiB() {
  const script = "setTimeout(() => console.log(process.memoryUsage.rss() / 2 ** 20), 1000)";
  return Number((await run([join(await condaTools(), "bin/node"), "-e", script], { env: { NO_COLOR: "1" } })).stdout);
}

function percentOfACore({ cpu: before }: Usage, { cpu: after }: Usage) {
  const ms = Date.parse(after!.time) - Date.parse(before!.time);
  return (after!.usageCoreNanoSeconds! - before!.usageCoreNanoSeconds!) / ms / 1e4;
}

async function measure(up: () => Promise<unknown>): Promise<Figures> {
  await applyKyverno(lab);
  await up();
  await sleep(SETTLE_MS);
  const before = await atHome("with no hosts");

  const nodes = Object.entries(HOSTS).map(([host, scope]) => ({ name: scope, host, scopes: [scope] }));
  const patch = JSON.stringify({ spec: { ssh: { secretName: SSH_SECRET }, nodes } });
  await lab.kubectl(["patch", "devenvironment", PROJECT, "-n", NAMESPACE, "--type=merge", `--patch=${patch}`]);
  await up();
  const left = async () =>
    (await usageOn(lab, (node) => node === controlPlane.name)).pods.filter(({ pod }) => !isOurs(pod));
  await eventually("all but our own pods having left", async () =>
    deepStrictEqual(
      (await left()).map(({ pod }) => pod.metadata.name),
      [],
    ),
  );
  await atHome("as the last pod leaves");

  await sleep(SETTLE_MS);
  const settled = await atHome("after the joins");
  const programs = (await programsOn(controlPlane.name)).map((each) => ({ ...each, used: processorSeconds(each.pid) }));
  await sleep(REST_MS);
  for (const { name, pid, used } of programs) {
    note(`${name} alone: ${((processorSeconds(pid) - used) / (REST_MS / 1e5)).toFixed(2)}% of a core`);
  }
  const rested = await atHome("at rest");
  const shares = rested.ours.map((usage) => {
    const share = percentOfACore(
      settled.ours.find(({ pod }) => pod.metadata.uid === usage.pod.metadata.uid)!,
      usage,
    );
    note(`${usage.pod.metadata.name}: ${share.toFixed(2)}% of a core`);
    return share;
  });
  const idleNode = await idleNodeMiB();
  return {
    footprint: figure(mebibytes(rested.ours), idleNode, "MiB"),
    footprintJoined: figure(mebibytes(settled.ours), idleNode, "MiB"),
    footprintProcessor: figure(
      shares.reduce((sum, each) => sum + each),
      0.5,
      "% of a core",
    ),
    laptop: figure(mebibytes(rested.all), mebibytes(before.others), "MiB"),
    laptopNode: figure(mebibytes(rested.nodes), mebibytes(before.nodes) - mebibytes(before.ours), "MiB"),
  };
}

export async function footprintBench(): Promise<Figures> {
  const shop = await copyOfShop({ COMPOSE_PROJECT_NAME: PROJECT });
  const devenv = (...args: string[]) => shop.devenv([...args, `--namespace=${NAMESPACE}`]);
  for (const host of Object.keys(HOSTS)) await lab.addHost(host);
  try {
    return await measure(() => devenv("up", "--detach"));
  } finally {
    await devenv("down", "--volumes", "--yes");
    await removeKyverno(lab);
    for (const host of Object.keys(HOSTS)) await lab.removeHost(host);
    await shop.remove();
  }
}
