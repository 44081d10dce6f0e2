/** `top`: asks the kubelets themselves, so it needs no metrics server. */
import { setTimeout as sleep } from "node:timers/promises";
import { Fault, messageOf } from "../../api/fault.ts";
import { hasCode, type Kube } from "../../kube/client.ts";
import { isHome, isReady, type Node, NODES, PODS } from "../../kube/resources.ts";
import { listEnvironments, unlessForbidden } from "../cluster/environments.ts";
import { PART_OF } from "../cluster/kinds.ts";
import { podsWith } from "../cluster/pods.ts";
import { withProject } from "../cluster/project-folder.ts";
import type { ClusterOptions } from "../options.ts";
import { type Reading, type Stats, usageTable } from "./usage.ts";

const ANSWER_MS = 10_000;

async function read(kube: Kube, node: Node): Promise<Reading> {
  if (!isReady(node)) return { node, stats: "not Ready" };
  const path = `/api/v1/nodes/${node.metadata.name}/proxy/stats/summary?only_cpu_and_memory=true`;
  const answer = (kube.request("GET", path) as Promise<Stats>).catch((error: unknown) => {
    if (hasCode(error, 403)) throw error;
    return messageOf(error);
  });
  return { node, stats: await Promise.race([answer, sleep(ANSWER_MS, "no answer", { ref: false })]) };
}

export const top = (options: ClusterOptions): Promise<void> =>
  withProject(options, async ({ kube, namespace }) => {
    const [environments, pods, ours = []] = await Promise.all([
      listEnvironments(kube, namespace),
      kube.list(PODS, { namespace }),
      unlessForbidden(podsWith(kube, undefined, PART_OF)),
    ]);
    const used = new Set([
      ...environments.flatMap(({ status }) => status?.nodes ?? []).map(({ nodeName }) => nodeName),
      ...pods.map(({ spec }) => spec?.nodeName),
    ]);
    try {
      const nodes = (await kube.list(NODES)).filter((node) => isHome(node) || used.has(node.metadata.name));
      const readings = await Promise.all(nodes.map((node) => read(kube, node)));
      process.stdout.write(usageTable(readings, [...pods, ...ours], namespace));
    } catch (cause) {
      if (!hasCode(cause, 403)) throw cause;
      const remedy = "use an administrator's kubeconfig, since whoever may ask a kubelet may also enter its pods";
      throw new Fault({ reason: "NotClusterAdmin", problem: cause.message, remedy, cause });
    }
  });
