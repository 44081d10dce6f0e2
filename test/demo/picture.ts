import type { Pod } from "../../src/kube/resources.ts";
import type { Stage } from "./stage.ts";

// Every node has these.
const PLUMBING = new Set(["kube-proxy", "kindnet"]);

export const items = async (stage: Pick<Stage, "kubectl">, ...args: string[]) =>
  JSON.parse((await stage.kubectl(["get", ...args, "-o", "json"])).stdout).items;

/** The names of joined nodes end with their namespace. */
export const atHome = (node: string) => !node.endsWith(".default");

export async function runningPods(stage: Pick<Stage, "kubectl">) {
  const pods: Pod[] = await items(stage, "pods", "--all-namespaces", "--field-selector=status.phase=Running");
  return pods.filter((pod) => !pod.metadata.deletionTimestamp);
}

/** Its controller's name, without the hashes of a ReplicaSet and of a package's revision. */
function nameOf({ metadata }: Pod) {
  const [owner] = metadata.ownerReferences ?? [];
  // A static pod, as kind's control plane has, belongs to its Node and ends with that name.
  if (owner?.kind === "Node") return metadata.name.slice(0, -owner.name.length - 1);
  return owner?.kind === "ReplicaSet" ? owner.name.replace(/(-[0-9a-f]{12})?-\w+$/, "") : (owner ?? metadata).name;
}

/** The running pods, under their nodes. */
export async function whatRunsWhere(stage: Stage) {
  const pods = await runningPods(stage);
  const podsOn = (node: string) =>
    [...new Set(pods.filter((pod) => pod.spec?.nodeName === node).map(nameOf))]
      .filter((name) => !PLUMBING.has(name))
      .sort();

  const home = pods.map((pod) => pod.spec!.nodeName!).find(atHome)!;
  const lines = [`laptop: ${home}`, ...podsOn(home).map((name) => `║   ${name}`)];
  const joins = await items(stage, "nodejoins");
  for (const [index, { metadata, status }] of joins.entries()) {
    const [branch, trunk] = index < joins.length - 1 ? ["╠", "║"] : ["╚", " "];
    lines.push("║", `${branch}═ WireGuard ═ ${status.atProvider.host}: ${metadata.name}`);
    lines.push(...podsOn(metadata.name).map((name) => `${trunk}   ${name}`));
  }
  return lines.join("\n");
}
