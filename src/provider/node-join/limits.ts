/** Pure: a node's share of its host. */
import { EVICTION_MEMORY_MIB, type NodeConfig } from "../../api/agent.ts";
import { Fault } from "../../api/fault.ts";
import type { NodeJoinParameters } from "../../api/node-join.ts";
import { toNumber } from "../../api/quantity.ts";
import type { Limits } from "../../host/container.ts";
import type { HostFacts } from "../../host/facts.ts";

const MIB = 1024 ** 2;
/** The agent, containerd and the kubelet live inside the node's limit too. */
const OWN_MEMORY_MIB = 192;
const SMALLEST = { cpu: 0.1, memory: 384 * MIB };

type Asked = Pick<NodeJoinParameters, "cpu" | "memory">;

export function limitFault(asked: Asked): Fault | undefined {
  const field = (["cpu", "memory"] as const).find((each) => !(toNumber(asked[each] ?? "1E") >= SMALLEST[each]));
  if (!field) return undefined;
  return new Fault({
    reason: "LimitTooSmall",
    problem: `A node cannot run with ${field} ${asked[field]}`,
    remedy: field === "cpu" ? "give it at least 100m" : "give it at least 384Mi, with the unit, as in 8Gi",
  });
}

/** A limit at or above the host's capacity is left out, because Docker would refuse it. */
export function limitsOf({ cpu, memory }: Asked, facts: HostFacts): Limits {
  const [cpus, bytes] = [toNumber(cpu ?? facts.cpus), Math.round(toNumber(memory ?? facts.memoryBytes))];
  return { cpus: cpus < facts.cpus ? cpus : undefined, memoryBytes: bytes < facts.memoryBytes ? bytes : undefined };
}

/** A kubelet sees the host's whole capacity, so what lies beyond the limits is reserved. */
export function reservedOf(asked: Asked, facts: HostFacts): NodeConfig["reserved"] {
  const { cpus, memoryBytes } = limitsOf(asked, facts);
  // The kubelet also subtracts its eviction threshold from what the Node offers.
  const ownMib = OWN_MEMORY_MIB - EVICTION_MEMORY_MIB;
  return {
    cpu: cpus ? `${Math.round((facts.cpus - cpus) * 1000)}m` : undefined,
    memory: memoryBytes ? `${Math.ceil((facts.memoryBytes - memoryBytes) / MIB) + ownMib}Mi` : undefined,
  };
}
