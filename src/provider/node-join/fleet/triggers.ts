import { isReady } from "../../../kube/resources.ts";
import { neighboursOf } from "../../../mesh/topology.ts";
import type { ClusterView } from "../cluster/cluster.ts";
import { tunnelMtu, tunnelUp } from "../metrics.ts";
import type { Network } from "./network.ts";
import { judgePath } from "./path-verdict.ts";
import type { Records } from "./records.ts";

/** Asks for a pass for each node whose surroundings have changed, so that none waits for its poll. */
export function requeueOnChange(
  cluster: ClusterView,
  network: Network,
  records: Records,
  requeue: (name: string) => void,
): void {
  let seen = { shared: "", nodes: new Map<string, string>() };
  const compare = (): void => {
    const topology = network.topology();
    const turns = records.list().flatMap(({ name, upgrade }) => (upgrade ? [name, upgrade.failure] : []));
    const shared = JSON.stringify([topology.homes, topology.podRanges, cluster.facts(), cluster.lastVersion, turns]);
    const nodes = new Map<string, string>();
    tunnelUp.reset();
    tunnelMtu.reset();
    for (const member of topology.joined) {
      const { name } = member;
      const node = cluster.node(name);
      const path = judgePath(member, topology.homes, cluster.gatewayReports());
      tunnelUp.set({ node: name }, path.crosses ? 1 : 0);
      if (path.mtu) tunnelMtu.set({ node: name }, path.mtu);
      const { owner, upgrade } = records.get(name) ?? {};
      const surroundings = JSON.stringify([
        [node?.metadata.labels, node?.spec, isReady(node), cluster.hasToken(name)],
        cluster.proxyOn(name)?.status?.containerStatuses?.[0]?.state?.waiting?.reason,
        [path, neighboursOf(member, topology)],
        // The new kubelet's first heartbeat ends an upgrade.
        upgrade && node?.status?.conditions,
      ]);
      nodes.set(name, surroundings);
      const before = seen.nodes.get(name);
      if (owner && before && (before !== surroundings || seen.shared !== shared)) requeue(owner);
    }
    seen = { shared, nodes };
  };
  network.onChange(compare);
  // The first comparison is deferred, so that an error in it does not fail the controller's start.
  void Promise.resolve().then(compare);
}
