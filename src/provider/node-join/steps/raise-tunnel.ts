/** The step that gives the agent its settings, and has packets cross to every home node. */
import { isDeepStrictEqual } from "node:util";
import { configDigest } from "../../../api/agent.ts";
import { Fault } from "../../../api/fault.ts";
import type { Endpoint } from "../../../mesh/plan.ts";
import { joinHostPort } from "../../../mesh/ranges.ts";
import { fromHome } from "../../../mesh/topology.ts";
import { isUnproven, nodePatch } from "../cluster/node-patch.ts";
import { targetOf } from "../fleet/upgrade.ts";
import { agentConfig, type Reached } from "../situation.ts";
import type { ApplyTools, Step } from "./step.ts";

const GATEWAY_MS = 15_000;
/** Long enough for a gateway to add a silent peer again twice, or to find a smaller MTU. */
const UDP_MS = 7000;
const SSH_MS = 25_000;

function endpointOf({ record, host: { tunnelAddress } }: Reached): Endpoint | undefined {
  const port = record?.place?.port;
  return tunnelAddress && port ? { address: tunnelAddress, port } : undefined;
}

const configOf = (situation: Reached): string => agentConfig(situation, targetOf(situation).version);

export const isConfigured = (situation: Reached): boolean =>
  situation.host.facts.report?.configDigest === configDigest(configOf(situation));

/** Sends the agent its settings, unless it is known to have them. */
export async function configure({ now, host, learn }: ApplyTools, { always = false } = {}): Promise<void> {
  const situation = now();
  if (!always && isConfigured(situation)) return;
  learn({ ...situation.host.facts, report: await host.configure(configOf(situation)) });
}

/** Waits, and meanwhile passes on every change of peers: a new gateway gets no answer until the agent has its key. */
async function untilConfigured(
  tools: ApplyTools,
  holds: (situation: Reached) => boolean,
  timeoutMs: number,
): Promise<boolean> {
  const { clock, now, until } = tools;
  const deadline = clock.now() + timeoutMs;
  await configure(tools);
  while (!holds(now()) && clock.now() < deadline) {
    await until((situation) => holds(situation) || !isConfigured(situation), deadline - clock.now());
    await configure(tools);
  }
  return holds(now());
}

export function pathFault({ record, path, gateways, topology, host }: Reached): Fault {
  const faulty = path.broken.find((home) => !gateways.has(home) || gateways.get(home)?.problem);
  if (faulty || path.crosses) {
    return new Fault({
      reason: "GatewayUnavailable",
      problem: faulty
        ? `The gateway on ${faulty} ${gateways.get(faulty)?.problem?.replace(/^/, "fails: ") ?? "has not reported"}`
        : "Packets cross the tunnel, but a gateway does not route the node's pods yet",
      remedy: "see `kubectl -n kube-system logs daemonset/devenv-gateway`",
    });
  }
  const udp = fromHome(record?.endpoint, topology);
  const ways = [
    udp && `by UDP to ${joinHostPort(udp.address, udp.port)}`,
    record?.overSsh && `inside SSH to ${joinHostPort(record.login.host, record.login.port)}`,
  ].filter(Boolean);
  const agentSays = host.facts.report?.tunnelProblem;
  return new Fault({
    reason: "TunnelDown",
    problem: `No packet crosses from ${path.broken.join(", ")} ${ways.join(" or ")}${agentSays ? ` (${agentSays})` : ""}`,
    remedy: "open that UDP port in the host's firewall, or set tunnel.endpoint, tunnel.port or a smaller tunnel.mtu",
  });
}

const gatewaysAreKnown = ({ topology }: Reached): boolean =>
  topology.homes.every((home) => home.publicKey ?? !home.ready);
const crosses = ({ path }: Reached): boolean => path.crosses;

export const raiseTunnel: Step = {
  name: "RaiseTunnel",
  pending(situation) {
    const { record, path, node, host } = situation;
    if (record?.publicKey !== host.facts.report?.publicKey) return "the agent had a new key";
    if (!isDeepStrictEqual(record?.endpoint, endpointOf(situation))) return "the host's address had changed";
    // The Node's pod range and labels are among the settings.
    if (!isConfigured(situation)) {
      if (!node) return "the Node was missing";
      const change = nodePatch(node, { ...situation.parameters, unproven: isUnproven(node) });
      return change?.what ?? "the agent's peers or settings were out of date";
    }
    if (!path.crosses) return "the tunnel was down";
    return record?.overSsh && !path.overSsh ? "UDP reaches the host again" : undefined;
  },
  async apply(tools) {
    const { now, remember } = tools;
    // The agent is configured before the gateways, because WireGuard waits seconds to repeat a failed handshake.
    await untilConfigured(tools, gatewaysAreKnown, GATEWAY_MS);
    const { host, others, login, names } = now();
    const publicKey = host.facts.report?.publicKey;
    // WireGuard knows peers by key, so a copied key would take another node's traffic.
    if (others.some((other) => other.publicKey === publicKey)) {
      throw new Fault({
        reason: "AgentFailed",
        problem: `The agent on ${login.host} has the same WireGuard key as another node`,
        remedy: `remove the container ${names.container} and the volume ${names.stateVolume} there`,
      });
    }
    await remember({ publicKey, endpoint: endpointOf(now()) });

    const { record, topology } = now();
    const triesUdp = fromHome(record?.endpoint, topology) && !record?.overSsh;
    if (!(await untilConfigured(tools, crosses, triesUdp ? UDP_MS : 0))) {
      // A gateway that is not working is no reason to hand it the host's login.
      if (pathFault(now()).reason === "TunnelDown") await remember({ overSsh: true });
      if (!(await untilConfigured(tools, crosses, SSH_MS))) throw pathFault(now());
    }
    // The gateways keep a host's login only while they need it.
    await remember({ overSsh: now().path.overSsh || undefined });
  },
  // `leaving` takes the node's peer out of every gateway and neighbour.
  undo: ({ remember }) => remember({ leaving: true }),
};
