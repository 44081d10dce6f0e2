/**
 * kindnet sets up its firewall rules as it starts, but writes its CNI configuration only ten seconds later, and the Node
 * is not Ready until then. So the agent writes the same file at once, and kindnet later replaces it.
 */
import { existsSync } from "node:fs";
import { readdir, readFile, rename, writeFile } from "node:fs/promises";
import { CNI_CONFIG_DIR, CONTAINER_LOGS_DIR } from "./paths.ts";

/** The kubelet links a container's log here once it has started it, as `<pod>_<namespace>_<container>-<id>.log`. */
export const isKindnetLog = (name: string): boolean => name.includes("_kube-system_kindnet-cni-");

/** The kindnet that is installed apart from kind has a plugin of its own, and hands out addresses in another way. */
const OWN_PLUGIN = "/opt/cni/bin/cni-kindnet";

/** The name and the `dataDir` must be kindnet's, or an address could be handed out twice. */
export const kindnetConfig = (podRange: string, mtu: number): object => ({
  cniVersion: "0.3.1",
  name: "kindnet",
  plugins: [
    {
      type: "ptp",
      ipMasq: false,
      mtu,
      ipam: {
        type: "host-local",
        dataDir: "/run/cni-ipam-state",
        routes: [{ dst: "0.0.0.0/0" }],
        ranges: [[{ subnet: podRange }]],
      },
    },
    { type: "portmap", capabilities: { portMappings: true } },
  ],
});

/** Does nothing unless kindnet has started here and no CNI is configured. */
export async function configureKindnetEarly(podRange: string | undefined): Promise<void> {
  if (!podRange || !existsSync(CNI_CONFIG_DIR) || (await readdir(CNI_CONFIG_DIR)).length > 0) return;
  if (!(await readdir(CONTAINER_LOGS_DIR)).some(isKindnetLog) || existsSync(OWN_PLUGIN)) return;
  const mtu = Number(await readFile("/sys/class/net/eth0/mtu", "utf8"));
  const file = `${CNI_CONFIG_DIR}/10-kindnet.conflist`;
  await writeFile(`${file}.early`, JSON.stringify(kindnetConfig(podRange, mtu)));
  await rename(`${file}.early`, file);
}
