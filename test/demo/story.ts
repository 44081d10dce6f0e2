// One Claim, some hosts, real parts throughout.
import { join } from "node:path";
import { checkout, devenv } from "../e2e/support/install.ts";
import { eventually } from "../lab/process.ts";
import { memoryOn, OURS, WHOLE } from "./memory.ts";
import { atHome, whatRunsWhere } from "./picture.ts";
import type { Stage } from "./stage.ts";

const EXAMPLE = "examples/shop";
const NODES = [
  { name: "engine", scopes: ["engine"] },
  { name: "data", scopes: ["data"] },
  { name: "apps", scopes: ["workloads"] },
];
export const CLAIM = "shop";
/** Something else on this machine may well have api's own port. */
const LOCAL_PORT = "23000";

export const heading = (text: string) => console.log(`\n== ${text}\n`);

async function showKubectl({ kubectl }: Stage, ...args: string[]) {
  console.log(`\n$ kubectl ${args.join(" ")}\n${(await kubectl(args)).stdout}`);
}

export async function showDevenv({ run }: Stage, args: string[], unshown: string[] = []) {
  console.log(`\n$ kubectl devenv ${args.join(" ")}`);
  await run([...devenv, ...args, ...unshown], {
    cwd: join(checkout, EXAMPLE),
    stdio: ["ignore", "inherit", "inherit"],
  });
}

/** All nodes but the last are in the Claim, and `node add` joins that one. With fewer hosts, it takes the scopes left. */
async function addHosts(stage: Stage) {
  const [last, ...others] = stage.hosts.toReversed();
  const nodes = others.toReversed().map(({ address, hostKey }, index) => ({
    ...NODES[index],
    host: address,
    ssh: { hostKeys: [hostKey] },
  }));
  const secretName = "demo-ssh";
  const apply = (object: object) => stage.kubectl(["apply", "--filename=-"], { input: JSON.stringify(object) });
  const stringData = { "ssh-privatekey": stage.privateKey };
  await apply({ apiVersion: "v1", kind: "Secret", metadata: { name: secretName }, stringData });
  const patch = JSON.stringify({ spec: { ssh: { secretName }, nodes } });
  await stage.kubectl(["patch", "devenvironment", CLAIM, "--type=merge", `--patch=${patch}`]);

  const scopes = NODES.slice(others.length).flatMap((node) => node.scopes);
  const add = ["node", "add", NODES.at(-1)!.name, `--host=root@${last!.address}`, `--scopes=${scopes.join()}`];
  await showDevenv(stage, [...add, "--no-wait"], [`--host-key=${last!.hostKey}`, "--ssh-config=none"]);
}

const FETCH = "fetch('http://localhost:8080/api/products').then((answer) => answer.text()).then(console.log)";
export const CALL = ["exec", "deploy/web", "--", "node", "-e", FETCH];

export async function tellTheStory(stage: Stage) {
  heading("Installing");
  await showDevenv(stage, ["install"], stage.installFlags);
  const up = () => showDevenv(stage, ["up", "--detach", "--namespace=default"], stage.installFlags);

  heading(`Running the Compose project in ${EXAMPLE}, all on the laptop`);
  await up();
  // Compose starts web as soon as api runs, so either may not listen yet.
  await eventually("the shop answering", () => stage.kubectl(CALL));
  const before = await memoryOn(stage, atHome);

  heading("Its Claim gets hosts, and a command adds the last. Crossplane, the services and the data move there");
  await addHosts(stage);
  await up();

  heading("What there is now");
  await showKubectl(stage, "get", "nodes");
  await showKubectl(stage, "get", "devenvironment");
  await showDevenv(stage, ["status", CLAIM]);

  heading("web calls api, which reads PostgreSQL");
  await eventually("the shop answering", () => showKubectl(stage, ...CALL));

  heading("What runs where");
  console.log(await whatRunsWhere(stage));

  heading("Memory in use at rest, in MiB");
  // The gateway gives back what it took for the images once the tunnel is quiet. If it does not, the table shows that.
  const hasSettled = async () => (await memoryOn(stage, atHome))[OURS]! < before[OURS]!;
  await eventually("our own pods coming to rest", hasSettled, 120_000).catch(() => undefined);
  const [after, onHosts] = [await memoryOn(stage, atHome), await memoryOn(stage, (node) => !atHome(node))];
  const rows = Object.keys(before).map((what) => [
    what,
    { "home, without the hosts": before[what], "home, with them": after[what], "the hosts": onHosts[what] },
  ]);
  console.table(Object.fromEntries(rows));
  console.log(`The laptop's node went from ${before[WHOLE]} to ${after[WHOLE]} MiB.`);

  heading("A process on the laptop takes api's place: web calls it, and it reads PostgreSQL");
  const api = ["node", "--import=tsx", "../../test/demo/api.ts", LOCAL_PORT];
  await showDevenv(stage, ["run", "api", `--port=3000:${LOCAL_PORT}`, "--", ...api]);
  await eventually("api's own pod answering again", () => stage.kubectl(CALL));
}
