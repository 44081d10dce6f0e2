// A host that is a container of this machine's Docker, with sshd and a Docker of its own.
import { readFile } from "node:fs/promises";
import { join } from "node:path";
import { eventually } from "../lab/process.ts";
import type { Run, VerifyHost } from "./journey.ts";

export interface HostSettings {
  /** Of the image and the container. */
  name: string;
  network: string;
  /** Where its key goes. */
  folder: string;
  buildFlags?: string[];
}

/** `onEnd` is told how to remove each thing, before it is made. */
export async function startHost(
  run: Run,
  onEnd: (command: string[]) => void,
  settings: HostSettings,
): Promise<VerifyHost> {
  const { name, network, folder, buildFlags = [] } = settings;
  const keyFile = join(folder, "id_ed25519");
  await run(["ssh-keygen", "-q", "-N", "", "-t", "ed25519", "-f", keyFile]);

  onEnd(["docker", "rmi", name]);
  const source = [`--file=${join(import.meta.dirname, "host/Dockerfile")}`, join(import.meta.dirname, "../..")];
  await run(["docker", "build", "--load", `--tag=${name}`, ...buildFlags, ...source]);

  onEnd(["docker", "rm", "--force", "--volumes", name]);
  const fitForDocker = ["--privileged", "--init", "--cgroupns=private", "--volume=/lib/modules:/lib/modules:ro"];
  await run([
    "docker",
    "run",
    "--detach",
    `--name=${name}`,
    ...fitForDocker,
    name,
    await readFile(`${keyFile}.pub`, "utf8"),
  ]);
  const on = (command: string[]) => run(["docker", "exec", name, ...command]);
  await eventually("Docker on the host", () => on(["docker", "version"]));

  await run(["docker", "network", "connect", network, name]);
  const format = `--format={{(index .NetworkSettings.Networks "${network}").IPAddress}}`;
  const address = (await run(["docker", "container", "inspect", format, name])).stdout;
  return { address, keyFile, hostKey: (await on(["cat", "/etc/ssh/ssh_host_ed25519_key.pub"])).stdout, on };
}
