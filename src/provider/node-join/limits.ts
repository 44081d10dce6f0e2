import type { NodeConfig } from "../../api/agent.ts";
import { Fault } from "../../api/fault.ts";
import type { NodeJoinParameters } from "../../api/node-join.ts";
import { toNumber } from "../../api/quantity.ts";
import { limitsWithin, type Limits } from "../../host/container.ts";
import type { HostFacts } from "../../host/facts.ts";

const MIB = 1024 ** 2;
/** The agent, containerd and the kubelet live inside the node's limit too. */
const OWN_MEMORY_BYTES = 192 * MIB;
const SMALLEST = { cpu: 0.1, memory: 384 * MIB };

function read(field: keyof typeof SMALLEST, parameters: NodeJoinParameters): number | undefined {
  const quantity = parameters[field];
  if (quantity === undefined) return undefined;
  if (toNumber(quantity) >= SMALLEST[field]) return toNumber(quantity);
  throw new Fault({
    reason: "LimitTooSmall",
    problem: `A node cannot run with ${field} ${quantity}`,
    remedy: field === "cpu" ? "give it at least 100m" : "give it at least 384Mi, with the unit, as in 8Gi",
  });
}

export function limitsOf(parameters: NodeJoinParameters, facts: HostFacts): Limits {
  const memory = read("memory", parameters);
  return limitsWithin(facts, { cpus: read("cpu", parameters), memoryBytes: memory && Math.round(memory) });
}

/** A kubelet sees the host's whole capacity, so what lies beyond the limits is reserved. */
export const reservedOf = ({ cpus, memoryBytes }: Limits, facts: HostFacts): NodeConfig["reserved"] => ({
  cpu: cpus ? `${Math.round((facts.cpus - cpus) * 1000)}m` : undefined,
  memory: memoryBytes ? `${Math.ceil((facts.memoryBytes - memoryBytes + OWN_MEMORY_BYTES) / MIB)}Mi` : undefined,
});
