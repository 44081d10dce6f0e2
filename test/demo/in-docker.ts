// The demo on this machine's Docker: a kind or k3d cluster, and hosts that are containers with sshd and Docker.
import { randomBytes } from "node:crypto";
import { mkdir, readFile, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { parseArgs } from "node:util";
import { execa } from "execa";
import { archiveOf } from "../../src/cli/installation/build.ts";
import { findBuilder } from "../../src/cli/tools/tools.ts";
import { eventually, interruption, run as runHere, step, together } from "../lab/process.ts";
import { clusterTools } from "./clusters.ts";
import type { DemoHost, DemoOptions, Run, Stage, Way } from "./stage.ts";

const FIT_FOR_DOCKER = ["--privileged", "--init", "--cgroupns=private", "--volume=/lib/modules:/lib/modules:ro"];

/** The flags of `install` that name mirrors which the demo needs too. */
function mirrorsIn(args: string[]) {
  const text = { type: "string" } as const;
  const options = { "base-image": text, "apt-mirror": text, "tool-source": text };
  return parseArgs({ args, options, strict: false }).values as Partial<Record<keyof typeof options, string>>;
}

export function inDocker(toolName: string, { hosts, installFlags }: DemoOptions): Way {
  const tool = clusterTools[toolName]!;
  const mirrors = mirrorsIn(installFlags);
  const name = `devenv-demo-${randomBytes(3).toString("hex")}`;
  const folder = join(tmpdir(), name);
  const keyFile = join(folder, "id_ed25519");
  const env = { KUBECONFIG: join(folder, "kubeconfig"), XDG_STATE_HOME: folder, KIND_EXPERIMENTAL_PROVIDER: "docker" };
  const run: Run = (command, options) => runHere(command, { env, ...options });
  /** The commands that remove what this run makes, the latest first. Each is noted before its thing is made. */
  const removals: string[][] = [];

  async function makeCluster(program: string) {
    const network = tool.network(name);
    // kind shares its network between clusters, and leaves it behind.
    await run(["docker", "network", "inspect", network]).catch(() =>
      removals.push(["docker", "network", "rm", network]),
    );
    removals.unshift([program, ...tool.remove(name)]);
    await run([program, ...tool.create(name)]);
    await writeFile(env.KUBECONFIG, (await run([program, ...tool.printKubeconfig(name)])).stdout, { mode: 0o600 });
  }

  async function buildHostImage(builder: readonly string[]) {
    const read = async (file: string): Promise<[string, Buffer]> => [
      file,
      await readFile(join(import.meta.dirname, "host", file)),
    ];
    const input = await archiveOf(await together(["Dockerfile", "install.sh", "boot.sh"].map(read)));
    const settings = Object.entries({ BASE_IMAGE: mirrors["base-image"], APT_MIRROR: mirrors["apt-mirror"] });
    const flags = settings.flatMap(([key, value]) => (value ? `--build-arg=${key}=${value}` : []));
    removals.push(["docker", "rmi", name]);
    await run([...builder, "--load", `--tag=${name}`, ...flags, "-"], { input });
  }

  async function startHost(container: string): Promise<DemoHost> {
    removals.unshift(["docker", "rm", "--force", "--volumes", container]);
    const key = await readFile(`${keyFile}.pub`, "utf8");
    await run(["docker", "run", "--detach", `--name=${container}`, ...FIT_FOR_DOCKER, name, key]);
    const on: Run = (command) => run(["docker", "exec", container, ...command]);
    await eventually(`Docker on ${container}`, () => on(["docker", "version"]));

    const network = tool.network(name);
    await run(["docker", "network", "connect", network, container]);
    const format = `--format={{(index .NetworkSettings.Networks "${network}").IPAddress}}`;
    const address = (await run(["docker", "container", "inspect", format, container])).stdout;
    return { address, hostKey: (await on(["cat", "/etc/ssh/ssh_host_ed25519_key.pub"])).stdout, on };
  }

  async function start(): Promise<Stage> {
    for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"]) process.on(signal, () => interruption.abort());
    const program = await tool.find(mirrors["tool-source"]);
    const builder = await findBuilder(mirrors["tool-source"]);
    await mkdir(folder, { mode: 0o700 });
    await run(["ssh-keygen", "-q", "-N", "", "-t", "ed25519", "-f", keyFile]);
    await together([
      step(`Making the cluster ${name}`, () => makeCluster(program)),
      step("Building the hosts' image", () => buildHostImage(builder)),
    ]);
    const containers = Array.from({ length: hosts }, (_, index) => `${name}-host-${index + 1}`);
    return {
      run,
      // The server has a kubectl of its own version, so the user needs none.
      kubectl: (args, options) =>
        run(["docker", "exec", "--interactive", tool.server(name), "kubectl", ...args], options),
      hosts: await step("Starting the hosts", () => together(containers.map(startHost))),
      privateKey: await readFile(keyFile, "utf8"),
      installFlags,
      restartHome: () => run(["docker", "restart", tool.server(name)]),
    };
  }

  return {
    announcement: `Docker is here, so the demo makes a ${toolName} cluster, and hosts that are containers. It takes about 8 minutes, and the first run also downloads about 1 GB.`,
    start,
    async remove() {
      // Not through `run`, which starts nothing after Ctrl-C.
      for (const [program, ...rest] of removals) {
        const { failed, stderr } = await execa(program!, rest, { env, reject: false, stdin: "ignore" });
        if (failed && !/no such|not found/i.test(stderr))
          console.error(`Left over: ${program} ${rest.join(" ")}: ${stderr}`);
      }
      await rm(folder, { recursive: true, force: true });
    },
    whatIsKept: () =>
      [
        `The cluster is still up, with KUBECONFIG=${env.KUBECONFIG}. To remove it all:`,
        ...removals.map((command) => command.join(" ")),
        `rm -r ${folder}`,
      ].join("\n  "),
  };
}
