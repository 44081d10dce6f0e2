// What is verified, on any cluster that has the product: a join, the network check, `load`, and a clean leave.
import { equal, ok } from "node:assert/strict";
import { randomUUID } from "node:crypto";
import { join } from "node:path";
import { JOINED_LABEL } from "../../src/api/labels.ts";
import { eventually, step, type RunOptions } from "../lab/process.ts";
import { networkCheck } from "../networks/check.ts";

/** Runs a command where kubectl finds the cluster. Rejects when it fails. */
export type Run = (command: string[], options?: RunOptions) => Promise<{ stdout: string; stderr: string }>;

export interface VerifyHost {
  address: string;
  keyFile: string;
  hostKey: string;
  on(command: string[]): Promise<{ stdout: string }>;
}

export const devenv = [process.execPath, join(import.meta.dirname, "../../dist/kubectl-devenv.js")];

const NAMESPACE = "verify";
const NODE = `box.dev.${NAMESPACE}`;
const HERE = `--namespace=${NAMESPACE}`;

async function loadAndRun(run: Run) {
  const mark = randomUUID();
  const image = `devenv-verify:${mark}`;
  const input = `FROM busybox:1.37\nCMD ["echo", "${mark}"]`;
  await run(["docker", "build", "--load", `--tag=${image}`, "-"], { input });
  await run([...devenv, "load", HERE, image]).finally(() => run(["docker", "rmi", image]));
  const overrides = `--overrides=${JSON.stringify({ spec: { nodeName: NODE } })}`;
  await run(["kubectl", "run", "loaded", HERE, `--image=${image}`, "--restart=Never", overrides]);
  await eventually(
    "the loaded image's pod",
    async () => (await run(["kubectl", "logs", "loaded", HERE])).stdout === mark,
  );
}

export async function journey(run: Run, host: VerifyHost) {
  const kubectl = (args: string[], options?: RunOptions) => run(["kubectl", ...args], options);
  const homes = ["get", "nodes", `--selector=!${JOINED_LABEL}`, "--output=jsonpath={.items[*].metadata.name}"];
  await kubectl(["create", "namespace", NAMESPACE]);

  const login = [
    `--host=root@${host.address}`,
    `--identity=${host.keyFile}`,
    `--host-key=${host.hostKey}`,
    "--ssh-config=none",
  ];
  await step("Joining the host", () =>
    run([...devenv, "node", "add", "box", "--env=dev", HERE, ...login], { stdio: "inherit" }),
  );

  await step("Checking pods, Services, DNS, logs, exec and a webhook", async () => {
    const check = await networkCheck(kubectl, { namespace: NAMESPACE, webhookNode: NODE });
    await check.passes([...(await kubectl(homes)).stdout.split(" "), NODE]).finally(() => check.remove());
  });
  await step("Running an image that only this machine has", () => loadAndRun(run));

  await step("Leaving", async () => {
    await kubectl(["delete", "devenvironment", "dev", HERE, "--timeout=10m"]);
    ok(
      !(await kubectl(["get", "nodes,secrets", "--all-namespaces"])).stdout.includes(NODE),
      `${NODE} left something in the cluster`,
    );
    const left = await host.on([
      "sh",
      "-c",
      "docker ps --all --quiet && docker volume ls --quiet && docker images --quiet",
    ]);
    equal(left.stdout, "", "containers, volumes or images remain on the host");
    await kubectl(["delete", "namespace", NAMESPACE, "--wait=false"]);
  });
}
