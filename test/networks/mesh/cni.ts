import { expect } from "vitest";
import type { Pod } from "../../../src/kube/resources.ts";
import { list } from "../../e2e/support/cluster.ts";
import type { Cni } from "../../lab/cluster/cni.ts";

/** Gives a function that fails if the CNI's pod on one of some nodes has restarted, or been replaced, since. */
export async function watchCni(cni: Cni) {
  const pods = async () => {
    const found = await list<Pod>("pods", "-n", "kube-system", `--selector=app=${cni}`);
    const life = ({ metadata, status }: Pod) => ({
      uid: metadata.uid,
      restarts: status?.containerStatuses?.[0]?.restartCount,
    });
    return new Map(found.map((pod) => [pod.spec?.nodeName, life(pod)]));
  };
  const before = await pods();
  return async (nodes: string[]) => {
    const now = await pods();
    for (const node of nodes)
      expect(now.get(node), `${cni} on ${node}`).toMatchObject(before.get(node) ?? { restarts: 0 });
  };
}
