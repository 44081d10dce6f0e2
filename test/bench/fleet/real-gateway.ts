// The built gateway with real WireGuard, for its memory. No stand-in host answers it.
import { mkdir, readdir, readFile, symlink } from "node:fs/promises";
import { delimiter, join } from "node:path";
import type { Kube } from "../../../src/kube/client.ts";
import { debianPackage, minimalDebian } from "../../lab/setup/debian.ts";
import { IN_CLUSTER } from "./control-plane.ts";
import { inRig, podRange, SECOND_HOME_ADDRESS } from "./layout.ts";
import { startBuilt } from "./programs.ts";
import { createNode } from "./stand-in-kubelet.ts";

/** Folders to fetch before the rig is cut off from the network. */
export const fetchWireGuard = async () => ({
  debian: await minimalDebian(),
  tools: await debianPackage("wireguard-tools"),
  go: await debianPackage("wireguard-go"),
});
export type WireGuardFolders = Awaited<ReturnType<typeof fetchWireGuard>>;

/** Its home node is not Ready, so that its silent peers fail no join. */
export async function startRealGateway(kube: Kube, { debian, tools, go }: WireGuardFolders) {
  await mkdir(inRig("bin"));
  await symlink(join(import.meta.dirname, "wg.sh"), inRig("bin/wg"));
  await createNode(kube, { name: "away", address: SECOND_HOME_ADDRESS, podRange: podRange(1), ready: false });
  return startBuilt("gateway", {
    ...IN_CLUSTER,
    NODE_NAME: "away",
    HOST_IP: SECOND_HOME_ADDRESS,
    PATH: [inRig("bin"), join(go, "usr/bin"), process.env.PATH].join(delimiter),
    DEBIAN: debian,
    WIREGUARD_TOOLS: tools,
  });
}

/** There is none where the kernel has WireGuard. /proc shows only the rig's own processes. */
export async function wireguardGoPid() {
  const commandOf = (pid: string) => readFile(`/proc/${pid}/comm`, "utf8").catch(() => "");
  for (const pid of await readdir("/proc")) if ((await commandOf(pid)).trim() === "wireguard-go") return Number(pid);
  return undefined;
}
