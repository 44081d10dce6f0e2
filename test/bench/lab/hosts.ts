// Hosts that have Docker and the agent image already.
import { AGENT_REPOSITORY } from "../../../src/host/container.ts";
import { inMachine } from "../../lab/machine/machine.ts";
import { run, step, together } from "../../lab/process.ts";
import { lab } from "./bench-lab.ts";
import { joinByNodeJoin } from "./ours.ts";

const FIRST = "bench-1";
const added: string[] = [];

export const agentImageOn = async (host: string) =>
  (await lab.on(host, ["docker", "images", "--format={{.Repository}}:{{.Tag}}", AGENT_REPOSITORY])).stdout;

/** A leave removes the image, unless a container refers to it. */
const holdImage = async (host: string) => lab.on(host, ["docker", "create", await agentImageOn(host)]);

async function prepareByJoining(host: string) {
  await lab.addHost(host);
  const joined = await joinByNodeJoin(host);
  await holdImage(host);
  await joined.leave();
}

/** Far quicker than unpacking the image again. */
async function prepareByCopying(host: string) {
  await lab.addHost(host);
  await lab.powerOff(host);
  const images = ["image", "overlay2"].map((folder) => inMachine(FIRST, "docker", folder));
  await run(["cp", "--archive", "--force", ...images, inMachine(host, "docker")]);
  await lab.powerOn(host);
  await holdImage(host);
}

export async function hostsWithTheImage(count: number) {
  const wanted = Array.from({ length: count }, (_, index) => `bench-${index + 1}`);
  const missing = wanted.filter((host) => !added.includes(host));
  if (missing.length === 0) return wanted;
  added.push(...missing);
  await step(`Preparing ${missing.join(", ")}`, async () => {
    // A run that failed on a lab that is kept has left its hosts.
    for (const { name } of await lab.hosts()) if (missing.includes(name)) await lab.removeHost(name);
    if (missing.includes(FIRST)) await prepareByJoining(FIRST);
    await together(missing.filter((host) => host !== FIRST).map(prepareByCopying));
  });
  return wanted;
}

export async function removeHosts() {
  for (const host of added.splice(0)) await lab.removeHost(host);
}
