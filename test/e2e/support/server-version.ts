// Makes the lab's API server report another version. Every joined node then fetches that version's program.
import { readFile } from "node:fs/promises";
import { controlPlane } from "../../lab/index.ts";
import { onDisk } from "../../lab/machine/machine.ts";
import { lab } from "./cluster.ts";

/** The server takes only its own release with another suffix, such as v1.34.3-rc.1. Undefined restores it. */
export async function reportServerVersion(version: string | undefined) {
  const file = onDisk(controlPlane.name, "etc/kubernetes/manifests/kube-apiserver.yaml");
  const before = await readFile(file, "utf8");
  const own = before.replace(/^ {4}- --version=.*\n/m, "");
  const after = version ? own.replace(/^ {4}- kube-apiserver\n/m, `$&    - --version=${version}\n`) : own;
  if (after === before) return;
  await lab.on(controlPlane.name, ["tee", "/etc/kubernetes/manifests/kube-apiserver.yaml"], { input: after });
  await lab.restartApiServer();
}
