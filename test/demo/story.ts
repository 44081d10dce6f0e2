// One Claim, some hosts, real parts throughout.
import { readFile } from "node:fs/promises";
import { parse } from "yaml";
import { devenv } from "../e2e/support/install.ts";
import { eventually, step } from "../lab/process.ts";
import { memoryOn } from "./memory.ts";
import { atHome, whatRunsWhere } from "./picture.ts";
import type { Stage } from "./stage.ts";

const EXAMPLE = "examples/three-hosts.yaml";
export const CLAIM = "shop";

export const heading = (text: string) => console.log(`\n== ${text}\n`);

async function showKubectl({ kubectl }: Stage, ...args: string[]) {
  console.log(`\n$ kubectl ${args.join(" ")}\n${(await kubectl(args)).stdout}`);
}

export async function showDevenv({ run }: Stage, args: string[], unshown: string[] = []) {
  console.log(`\n$ kubectl devenv ${args.join(" ")}`);
  await run([...devenv, ...args, ...unshown], { stdio: ["ignore", "inherit", "inherit"] });
}

interface ExampleNode {
  name: string;
  scopes: string[];
}

/** All nodes but the last are in the Claim, and `node add` joins that one. With fewer hosts, it takes the scopes left. */
async function joinAndDeploy(stage: Stage) {
  const claim = parse(await readFile(new URL(`../../${EXAMPLE}`, import.meta.url), "utf8"));
  const nodes: ExampleNode[] = claim.spec.nodes;
  const [last, ...others] = stage.hosts.toReversed();
  claim.spec.nodes = others.toReversed().map(({ address, hostKey }, index) => ({
    ...nodes[index],
    host: address,
    ssh: { hostKeys: [hostKey] },
  }));
  const { workloads } = claim.spec;
  const stringData = { "ssh-privatekey": stage.privateKey };
  const secret = { apiVersion: "v1", kind: "Secret", metadata: { name: claim.spec.ssh.secretName }, stringData };
  const apply = (object: object) => stage.kubectl(["apply", "--filename=-"], { input: JSON.stringify(object) });
  await apply(secret);
  await apply({ ...claim, spec: { ...claim.spec, workloads: undefined } });

  const scopes = nodes.slice(others.length).flatMap((node) => node.scopes);
  const add = ["node", "add", nodes.at(-1)!.name, `--host=root@${last!.address}`, `--scopes=${scopes.join()}`];
  await showDevenv(stage, [...add, "--no-wait"], [`--host-key=${last!.hostKey}`, "--ssh-config=none"]);
  await stage.kubectl([
    "patch",
    "devenvironment",
    CLAIM,
    "--type=merge",
    `--patch=${JSON.stringify({ spec: { workloads } })}`,
  ]);
}

/** Prints each change of state until the Claim, with its workloads, is Ready. */
export async function followUntilReady({ kubectl }: Stage) {
  const shown = new Map<string, string>();
  const check = async () => {
    const { status = {} } = JSON.parse((await kubectl(["get", "devenvironment", CLAIM, "-o", "json"])).stdout);
    const { nodes = [], workloads = [], engine, conditions = [] } = status;
    const named = (kind: string) => (item: { name: string; state: string; step?: string }) =>
      [`${kind} ${item.name}`, item.step ?? item.state] as const;
    const states = [
      ...nodes.map(named("node")),
      ...(engine ? [["Crossplane's move", engine.state] as const] : []),
      ...workloads.map(named("workload")),
    ];
    for (const [name, state] of states) {
      if (shown.get(name) !== state) console.log(`  ${name}: ${state}`);
      shown.set(name, state);
    }
    const isReady = conditions.some(
      (each: { type: string; status: string }) => each.type === "Ready" && each.status === "True",
    );
    if (!isReady || workloads.length === 0) throw new Error(status.message);
  };
  await eventually("the Claim becoming Ready", check, 900_000);
}

export const CALL = ["exec", "deploy/web", "--", "wget", "-T", "10", "-qO-", "http://api/products.json"];

export async function tellTheStory(stage: Stage) {
  heading("Installing");
  await showDevenv(stage, ["install"], stage.installFlags);
  const before = await memoryOn(stage, atHome);

  heading(`Applying ${EXAMPLE}, and adding its last node with a command`);
  await joinAndDeploy(stage);
  await step("Joining the hosts and starting the application", () => followUntilReady(stage));

  heading("What there is now");
  await showKubectl(stage, "get", "nodes");
  await showKubectl(stage, "get", "devenvironment");
  await showDevenv(stage, ["status", CLAIM]);

  heading("A pod on the laptop calls the service on a host, which reads PostgreSQL");
  await showKubectl(stage, ...CALL);

  heading("What runs where");
  console.log(await whatRunsWhere(stage));

  heading("Memory in use, in MiB");
  const [after, onHosts] = [await memoryOn(stage, atHome), await memoryOn(stage, (node) => !atHome(node))];
  const rows = Object.keys(before).map((what) => [
    what,
    { "home, before the Claim": before[what], "home, after": after[what], "the hosts, after": onHosts[what] },
  ]);
  console.table(Object.fromEntries(rows));
}
