// A copy of examples/shop to edit, and the commands that run in its folder.
import { cp, mkdtemp, readFile, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { attach } from "../../lab/index.ts";
import { laptop } from "../../lab/machine/laptop.ts";
import { run, type RunOptions } from "../../lab/process.ts";
import { inBackground } from "../../lab/background.ts";
import { checkout, devenv } from "./install.ts";

const lab = await attach();

/** Debian's Buildx is older than Compose takes, so Compose builds without it. */
export const COMPOSE_SETTINGS = { DOCKER_BUILDKIT: "0", COMPOSE_PROGRESS: "quiet" };

/** The laptop's Docker has files of its own, so it gets a copy of what Compose is to mount. */
export async function copyToDocker(folder: string) {
  const { stdout: archive } = await run(["sh", "-c", 'tar -c -C / "$1" | base64', "sh", folder.slice(1)]);
  await lab.on(laptop, ["sh", "-c", "base64 -d | tar -x -C /"], { input: archive });
}

export async function copyOfShop(env: Record<string, string> = {}) {
  const scratch = await mkdtemp(join(tmpdir(), "devenv-shop-"));
  const folder = join(scratch, "shop");
  await cp(join(checkout, "examples/shop"), folder, { recursive: true });
  const exec = (command: string[], options: RunOptions = {}) =>
    lab.exec(command, { cwd: folder, ...options, env: { ...COMPOSE_SETTINGS, ...env, ...options.env } });
  const sshConfig = join(scratch, "ssh-config");

  return {
    scratch,
    folder,
    exec,
    devenv: (args: string[], options?: RunOptions) => exec([...devenv, ...args], options),
    get: async (path: string) => (await exec(["curl", "-sf", "-m", "5", `http://127.0.0.1:8080${path}`])).stdout,
    async edit(file: string, from: string | RegExp, to: string) {
      const before = await readFile(join(folder, file), "utf8");
      const after = before.replace(from, () => to);
      if (after === before) throw new Error(`${file} has no ${from}`);
      await writeFile(join(folder, file), after);
    },
    /** Gives the flag with which the user's `ssh` reaches a host as `nuc`, and in no other way. */
    async aliasFor(name: string) {
      const { address, hostKey } = (await lab.hosts()).find((host) => host.name === name)!;
      const [key, known] = [join(scratch, "key"), join(scratch, "known_hosts")];
      await writeFile(key, await lab.sshKey(), { mode: 0o600 });
      await writeFile(known, `${address} ${hostKey}\n`);
      const settings = { HostName: address, User: "dev", IdentityFile: key, UserKnownHostsFile: known };
      await writeFile(
        sshConfig,
        ["Host nuc", ...Object.entries(settings).map((pair) => pair.join(" ")), ""].join("\n"),
      );
      return `--ssh-config=${sshConfig}`;
    },
    start: (args: string[]) => inBackground(exec, [...devenv, ...args]),
    remove: () => rm(scratch, { recursive: true }),
  };
}
