import { isReady } from "../../kube/resources.ts";
import { neighboursOf } from "../../mesh/topology.ts";
import { tokenKey } from "./bootstrap-token.ts";
import type { Fleet } from "./join.ts";
import { tunnelMtu, tunnelUp } from "./metrics.ts";
import { judgePath } from "./path-verdict.ts";

/** Asks for a pass for each node whose surroundings have changed, so that none waits for its poll. */
export function requeueOnChange({ cluster, network, requeue }: Fleet): void {
  let seen = new Map<string, string>();
  const compare = (): void => {
    const topology = network.topology();
    const proxies = new Map(cluster.proxies.list().map((pod) => [pod.spec?.nodeName, pod]));
    const shared = JSON.stringify([topology.homes, topology.podRanges, cluster.facts(), cluster.lastVersion]);
    const current = new Map([["", shared]]);
    tunnelUp.reset();
    tunnelMtu.reset();
    for (const member of topology.joined) {
      const { name } = member;
      const node = cluster.nodes.get({ name });
      const path = judgePath(member, topology.homes, cluster.gatewayReports());
      tunnelUp.set({ node: name }, path.crosses ? 1 : 0);
      if (path.mtu) tunnelMtu.set({ node: name }, path.mtu);
      const surroundings = JSON.stringify([
        [node?.metadata.labels, node?.spec, isReady(node), !!cluster.tokens.get(tokenKey(name))],
        proxies.get(name)?.status?.containerStatuses?.[0]?.state?.waiting?.reason,
        [path, neighboursOf(member, topology)],
      ]);
      current.set(name, surroundings);
      const owner = network.records.get(name)?.owner;
      if (owner && seen.has(name) && (seen.get(name) !== surroundings || seen.get("") !== shared)) requeue(owner);
    }
    seen = current;
  };
  network.onChange(compare);
  // Apart from the caller, so that a cluster that cannot be surveyed does not stop the provider.
  void Promise.resolve().then(compare);
}
