// Hosts that have Docker and the agent image already.
import { AGENT_REPOSITORY } from "../../../src/host/container.ts";
import { step, together } from "../../lab/process.ts";
import { lab } from "./bench-lab.ts";
import { joinByNodeJoin } from "./ours.ts";

const added: string[] = [];

export const agentImageOn = async (host: string) =>
  (await lab.on(host, ["docker", "images", "--format={{.Repository}}:{{.Tag}}", AGENT_REPOSITORY])).stdout;

/** A join brings the image. The leave would remove it, but for a container that refers to it. */
async function prepare(host: string) {
  await lab.addHost(host);
  const joined = await joinByNodeJoin(host);
  await lab.on(host, ["docker", "create", "--name=holds-the-image", await agentImageOn(host)]);
  await joined.leave();
}

export async function hostsWithTheImage(count: number) {
  while (added.length < count) {
    // Two at a time keep two cores busy.
    const next = [1, 2].slice(0, count - added.length).map((offset) => `bench-${added.length + offset}`);
    added.push(...next);
    await step(`Preparing ${next.join(" and ")}`, () => together(next.map(prepare)));
  }
  return added.slice(0, count);
}

export async function removeHosts() {
  for (const host of added.splice(0)) await lab.removeHost(host);
}
