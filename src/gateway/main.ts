import { rmSync, writeFileSync } from "node:fs";
import { rm } from "node:fs/promises";
import { messageOf } from "../api/fault.ts";
import { connectInCluster } from "../kube/in-cluster.ts";
import { removeLink } from "../mesh/link.ts";
import { GATEWAY_READY_FILE } from "../mesh/plan.ts";
import { runGateway } from "./gateway.ts";
import { keepRegistryUncached } from "./registry-cache.ts";

const KEY_FILE = "/var/lib/crossplane-devenv/wireguard.key";

if (process.argv[2] === "cleanup") {
  await removeLink();
  await rm(KEY_FILE, { force: true });
} else {
  const { NODE_NAME: nodeName, HOST_IP: address } = process.env;
  if (!nodeName || !address) throw new Error("NODE_NAME and HOST_IP must be set");
  const kube = connectInCluster({ onWatchError: (error) => console.error(`gateway: ${messageOf(error)}`) });
  const onHealth = (healthy: boolean): void =>
    healthy ? writeFileSync(GATEWAY_READY_FILE, "") : rmSync(GATEWAY_READY_FILE, { force: true });
  const stop = await runGateway(kube, { nodeName, address, keyFile: KEY_FILE, onHealth });
  keepRegistryUncached();
  process.on("SIGTERM", () => {
    stop();
    process.exit(0);
  });
}
