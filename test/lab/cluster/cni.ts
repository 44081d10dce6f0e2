/** The lab's CNI has two modes, each a stand-in with a DaemonSet of its own. */
import { readFile } from "node:fs/promises";
import { source } from "../paths.ts";
import { eventually } from "../process.ts";
import { apply, kubectl } from "./kubectl.ts";

export type Cni = "kindnet" | "flannel";

const read = (file: string) => readFile(source("cluster", file), "utf8");

async function cniManifests(cni: Cni) {
  if (cni === "kindnet") return [await read("cni.yaml")];
  const metadata = { name: "flannel", namespace: "kube-system" };
  const script = { apiVersion: "v1", kind: "ConfigMap", metadata, data: { "flannel.sh": await read("flannel.sh") } };
  return [script, await read("flannel.yaml")];
}

/** Whether each of its pods is ready, by node. */
async function podsOf(cni: Cni) {
  const columns = "--output=custom-columns=:spec.nodeName,:status.containerStatuses[0].ready";
  const { stdout } = await kubectl(["get", "pods", "-n", "kube-system", `--selector=app=${cni}`, columns]);
  return new Map(stdout.split("\n").map((line) => [line.split(/\s+/)[0], line.endsWith("true")]));
}

/** Switches in place, and returns once `nodes` have switched. Running pods keep the links that they have. */
export async function useCni(cni: Cni, nodes: string[]) {
  const other = cni === "kindnet" ? "flannel" : "kindnet";
  await kubectl(["delete", "daemonset", other, "-n", "kube-system", "--ignore-not-found"]);
  await eventually(`${other} stopping`, async () => {
    const pods = await podsOf(other);
    return !nodes.some((node) => pods.has(node));
  });
  await apply(...(await cniManifests(cni)));
  await eventually(`${cni} starting`, async () => {
    const pods = await podsOf(cni);
    return nodes.every((node) => pods.get(node));
  });
}
