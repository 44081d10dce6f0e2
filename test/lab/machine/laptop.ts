/** The developer's laptop: Docker, the tools, and the router that hides the home nodes behind its own address. */
import { mkdir, rm, symlink } from "node:fs/promises";
import { delimiter, dirname, join } from "node:path";
import { homeNetwork, internetNetwork } from "../addresses.ts";
import { cacheFolder, inLab, source } from "../paths.ts";
import { together, type RunOptions } from "../process.ts";
import { shortHash } from "../setup/cache.ts";
import { debianSystem } from "../setup/debian.ts";
import { laptopTools } from "../setup/tools.ts";
import { dockerFiles, dockerReady } from "./docker.ts";
import { routerSetup, shellScript } from "./internet.ts";
import { createMachine, inNetworkOf, isRunning, on, onDisk, powerOn } from "./machine.ts";

export const laptop = homeNetwork.router;
export const kubeconfig = inLab("kubeconfig");

const firewall = `table ip lab {
  chain unasked { iifname "eth0" ct state != { established, related } drop; }
  chain input { type filter hook input priority filter; jump unasked; }
  chain forward { type filter hook forward priority filter; jump unasked; }
  chain postrouting { type nat hook postrouting priority srcnat; oifname "eth0" masquerade; }
}`;

async function link(target: string, path: string) {
  await mkdir(dirname(path), { recursive: true });
  await rm(path, { force: true });
  await symlink(target, path);
}

/** Puts programs of this computer on the laptop's PATH, each under its name. */
export const addToLaptop = (programs: Record<string, string>) =>
  together(Object.entries(programs).map(([name, path]) => link(path, inLab("bin", name))));

export async function startLaptop() {
  const layers = await debianSystem("docker");
  const docker = layers.at(-1)!;
  await addToLaptop({ ...(await laptopTools()), docker: join(docker, "usr/bin/docker") });
  await link(join(docker, "usr/libexec/docker/cli-plugins/docker-buildx"), inLab("docker/cli-plugins/docker-buildx"));
  const writable = {
    // It outlives the lab, so that the next lab's builds are quick.
    "/var/lib/docker": join(cacheFolder, `laptop-docker-${shortHash(layers)}`),
    "/run/shared": inLab("docker"),
  };
  await createMachine(
    { name: laptop, role: "laptop", uplink: { ...internetNetwork, number: 2 }, layers, writable },
    {
      ...dockerFiles({ hosts: ["unix:///run/docker.sock", "unix:///run/shared/docker.sock"] }),
      "etc/lab/setup": shellScript(...routerSetup(homeNetwork.prefix), "rm -f /etc/rc2.d/S*ssh"),
    },
  );
  await powerOn(laptop);
  await inNetworkOf(laptop, ["nft", "-f", "-"], { input: firewall });
}

/** Waits for the laptop's Docker, and removes the containers that an earlier lab left there. */
export async function laptopDockerReady() {
  await dockerReady(laptop);
  await on(laptop, ["sh", "-c", "docker ps --all --quiet | xargs -r docker rm --force --volumes"]);
}

/** Lets Docker close its databases, which the next lab opens again. */
export async function stopLaptopDocker() {
  if (await isRunning(laptop)) await on(laptop, ["service", "docker", "stop"], { reject: false, timeout: 20_000 });
}

/** Runs a command with this computer's files, and the laptop's network, tools, cluster and Docker. */
export function onLaptop(command: string[], options: RunOptions = {}) {
  const view = ["unshare", "--mount", "sh", source("machine/scripts/laptop-view.sh"), onDisk(laptop, "etc")];
  const proxies = Object.keys(process.env).filter((name) => /_proxy$/i.test(name));
  const env = {
    ...Object.fromEntries(proxies.map((name) => [name, undefined])),
    PATH: [inLab("bin"), process.env.PATH].join(delimiter),
    KUBECONFIG: kubeconfig,
    XDG_STATE_HOME: inLab("state"),
    KUBECACHEDIR: inLab("kube-cache"),
    DOCKER_HOST: `unix://${inLab("docker/docker.sock")}`,
    DOCKER_CONFIG: inLab("docker"),
    ...options.env,
  };
  return inNetworkOf(laptop, [...view, ...command], { ...options, env });
}
