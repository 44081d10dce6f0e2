// What `--verify` adds to the story: the network, `load`, a restart of the laptop's node, and a clean leave.
import { deepStrictEqual, equal, match, ok } from "node:assert/strict";
import { randomUUID } from "node:crypto";
import { findBuilder } from "../../src/cli/tools/tools.ts";
import type { Node } from "../../src/kube/resources.ts";
import { devenv } from "../e2e/support/install.ts";
import { eventually, step } from "../lab/process.ts";
import { networkCheck } from "../networks/check.ts";
import { atHome, items, runningPods } from "./picture.ts";
import type { Stage } from "./stage.ts";
import { CALL, CLAIM, heading, showDevenv } from "./story.ts";

const NAMESPACE = "verify";

async function engineHasMoved(stage: Stage) {
  const core = (await runningPods(stage)).filter(({ metadata }) => metadata.labels?.app === "crossplane");
  ok(core.length > 0 && !core.some(({ spec }) => atHome(spec!.nodeName!)), "Crossplane still runs at home");
}

async function loadAndRun({ run, kubectl }: Stage, node: string) {
  const mark = randomUUID();
  const image = `devenv-verify:${mark}`;
  await run([...(await findBuilder()), "--load", `--tag=${image}`, "-"], {
    input: `FROM busybox:1.37\nCMD ["echo", "${mark}"]`,
  });
  await run([...devenv, "load", image]).finally(() => run(["docker", "rmi", image]));
  const overrides = `--overrides=${JSON.stringify({ spec: { nodeName: node } })}`;
  await kubectl(["run", "loaded", "-n", NAMESPACE, `--image=${image}`, "--restart=Never", overrides]);
  await eventually(
    "the loaded image's pod",
    async () => (await kubectl(["logs", "loaded", "-n", NAMESPACE])).stdout === mark,
  );
}

async function leave(stage: Stage) {
  const { kubectl } = stage;
  await kubectl(["delete", "namespace", NAMESPACE, "--timeout=5m"]);
  await showDevenv(stage, ["down", "--volumes", "--yes"]);
  const left = (await kubectl(["get", "nodes,secrets", "--all-namespaces", "--output=name"])).stdout.split("\n");
  deepStrictEqual(
    left.filter((name) => name.includes(`.${CLAIM}.`)),
    [],
  );
  for (const host of stage.hosts) {
    const { stdout } = await host.on([
      "sh",
      "-c",
      "docker ps --all --quiet && docker volume ls --quiet && docker images --quiet",
    ]);
    equal(stdout, "", `containers, volumes or images remain on ${host.address}`);
  }
}

export async function verify(stage: Stage) {
  const { kubectl } = stage;
  heading("Verifying");
  const nodes = (await items(stage, "nodes")).map(({ metadata }: Node) => metadata.name);
  const apps = `apps.${CLAIM}.default`;
  await engineHasMoved(stage);
  await kubectl(["create", "namespace", NAMESPACE]);
  const check = await networkCheck(kubectl, { namespace: NAMESPACE, webhookNode: apps });
  await step("Checking pods, Services, DNS, logs, exec and a webhook", () => check.passes(nodes));
  await step("Running an image that only this machine has", () => loadAndRun(stage, apps));

  await step("Restarting the laptop's node, until all works again", async () => {
    await stage.restartHome();
    await check.passes(nodes);
    await eventually("the application answering", async () => match((await kubectl(CALL)).stdout, /teapot/));
    await eventually(
      "the Claim being Ready",
      () => kubectl(["wait", "--for=condition=Ready", "devenvironment", CLAIM]),
      900_000,
    );
  });
  await check.remove();

  await step("Leaving", () => leave(stage));
  await showDevenv(stage, ["uninstall"]);
  const definitions = (await kubectl(["get", "customresourcedefinitions", "--output=name"])).stdout;
  ok(!definitions.includes("crossplane.io"), `uninstall left ${definitions}`);
}
