// npm run verify:kind|verify:k3d [-- [--keep] [INSTALL FLAG...]]: tries the product on a throwaway cluster and host.
import { randomBytes } from "node:crypto";
import { mkdtemp, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { execa } from "execa";
import { messageOf } from "../../src/api/fault.ts";
import { requireTools } from "../../src/cli/tools.ts";
import { interruption, run as runHere, step } from "../lab/process.ts";
import { clusterTools } from "./clusters.ts";
import { startHost } from "./host.ts";
import { devenv, journey, type Run } from "./journey.ts";

const [toolName = "", ...args] = process.argv.slice(2);
const tool = clusterTools[toolName];

function refuse(...lines: string[]): never {
  console.error(lines.join("\n"));
  process.exit(2);
}

if (!tool) refuse(`Choose a cluster: ${Object.keys(clusterTools).join(" or ")}.`);

const probes = [
  { command: [toolName, "version"], remedy: `install it (${tool.help})` },
  { command: ["kubectl", "version", "--client"], remedy: "install it (https://kubernetes.io/docs/tasks/tools/)" },
  { command: ["ssh", "-V"], remedy: "install OpenSSH's client" },
  { command: ["openssl", "version"], remedy: "install OpenSSL" },
];
const missing = await Promise.all([
  ...probes.map(({ command, remedy }) =>
    runHere(command).then(
      () => [],
      () => [`${command[0]} is not on PATH. To fix: ${remedy}.`],
    ),
  ),
  requireTools(["docker", "helm", "crossplane"]).then(
    () => [],
    (error) => [messageOf(error)],
  ),
]);
if (missing.flat().length > 0) refuse(...missing.flat(), "Nothing was made.");

const name = `devenv-verify-${randomBytes(3).toString("hex")}`;
const folder = await mkdtemp(join(tmpdir(), `${name}-`));
const env = { KUBECONFIG: join(folder, "kubeconfig"), KIND_EXPERIMENTAL_PROVIDER: "docker" };
const run: Run = (command, options) => runHere(command, { env, ...options });

/** The commands that remove what this run makes, the latest first. */
const removals: string[][] = [];
const onEnd = (command: string[]) => void removals.unshift(command);
for (const signal of ["SIGINT", "SIGTERM"]) process.on(signal, () => interruption.abort());

try {
  await step("Building", () => run(["npm", "run", "--silent", "build"], { cwd: join(import.meta.dirname, "../..") }));
  const network = tool.network(name);
  // kind shares its network between clusters, and leaves it behind.
  await run(["docker", "network", "inspect", network]).catch(() => onEnd(["docker", "network", "rm", network]));
  onEnd(tool.remove(name));
  await step(`Making the cluster ${name}`, () => run(tool.create(name)));
  await writeFile(env.KUBECONFIG, (await run(tool.printKubeconfig(name))).stdout, { mode: 0o600 });

  const host = await step("Making the host", () => startHost(run, onEnd, { name, network, folder }));
  const flags = args.filter((arg) => arg !== "--keep");
  await step("Installing", () => run([...devenv, "install", ...flags], { stdio: "inherit" }));
  await journey(run, host);
} catch (error) {
  console.error(messageOf(error));
  process.exitCode = 1;
}

if (args.includes("--keep")) {
  const lines = [...removals.map((command) => command.join(" ")), `rm -r ${folder}`];
  console.error([`Kept, with KUBECONFIG=${env.KUBECONFIG}. To remove it all:`, ...lines].join("\n  "));
} else {
  for (const [program, ...rest] of removals) {
    const { failed, stderr } = await execa(program!, rest, { env, reject: false, stdin: "ignore" });
    if (failed && !/no such|not found/i.test(stderr))
      console.error(`Left over: ${program} ${rest.join(" ")}: ${stderr}`);
  }
  await rm(folder, { recursive: true });
}
console.log(process.exitCode ? "FAIL" : "PASS");
