// The demo on a Linux machine that has no Docker: in the lab, which builds all that it needs.
import { existsSync, readdirSync } from "node:fs";
import { labFlags } from "../e2e/support/install.ts";
import { controlPlane, down, up } from "../lab/index.ts";
import { powerOff, powerOn } from "../lab/machine/machine.ts";
import { cacheFolder } from "../lab/paths.ts";
import type { DemoOptions, Stage, Way } from "./stage.ts";

export function inLab(why: string, { hosts, keep, installFlags }: DemoOptions): Way {
  let isOurs = false;
  async function start(): Promise<Stage> {
    // With more than one host, the last has no Docker, which its join then installs.
    const bare = Math.min(hosts - 1, 1);
    const lab = await up({ hosts: hosts - bare, bare, keep, forTests: false });
    isOurs = true;
    return {
      run: lab.exec,
      kubectl: lab.kubectl,
      hosts: (await lab.hosts()).map((host) => ({ ...host, on: (command) => lab.on(host.name, command) })),
      privateKey: await lab.sshKey(),
      installFlags: [...labFlags, ...installFlags],
      restartHome: () => powerOff(controlPlane.name).then(() => powerOn(controlPlane.name)),
    };
  }
  const isWarm = existsSync(cacheFolder) && readdirSync(cacheFolder).some((name) => name.startsWith("downloads-"));
  const time = isWarm ? "about 8 minutes" : "about 15 minutes on two cores, much of it to compile Crossplane once";
  return {
    announcement: `${why}, so the demo runs in the lab: a cluster and hosts made of Linux namespaces. It takes ${time}.`,
    start,
    remove: async () => void (isOurs && (await down())),
    whatIsKept: () => "The lab is still up. `npm run lab -- status` says how to use it, and `down` ends it.",
  };
}
