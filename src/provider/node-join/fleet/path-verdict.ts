import type { GatewayReport } from "../../../mesh/plan.ts";
import type { HomeNode, JoinedNode } from "../../../mesh/topology.ts";

export interface PathVerdict {
  /** Home nodes that are up, but with which full-size packets do not cross. */
  readonly broken: readonly string[];
  /** Packets cross with every home node that is up. */
  readonly crosses: boolean;
  /** They cross, and every gateway also routes the node's pods. */
  readonly proven: boolean;
  readonly overSsh: boolean;
  readonly mtu?: number;
}

/** What the gateways' reports say of one node. */
export function judgePath(
  node: JoinedNode | undefined,
  homes: readonly HomeNode[],
  reports: ReadonlyMap<string, GatewayReport>,
): PathVerdict {
  // After the laptop wakes, no home node may be Ready yet. That says nothing about the tunnel.
  const counted = homes.some((home) => home.ready) ? homes.filter((home) => home.ready) : homes;
  const paths = counted.map((home) => {
    const path = node && reports.get(home.name)?.paths[node.name];
    return path?.publicKey === node?.publicKey ? path : undefined;
  });
  const broken = counted.filter((_, index) => !paths[index]?.mtu).map((home) => home.name);
  const crosses = counted.length > 0 && broken.length === 0;
  return {
    broken: broken.sort(),
    crosses,
    proven: crosses && paths.every((path) => path?.ranges.includes(node?.podRange ?? "")),
    overSsh: paths.some((path) => path?.overSsh),
    mtu: crosses ? Math.min(...paths.map((path) => path?.mtu ?? 0)) : undefined,
  };
}
