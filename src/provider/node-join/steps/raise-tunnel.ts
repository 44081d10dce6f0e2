import { isDeepStrictEqual } from "node:util";
import { Fault } from "../../../api/fault.ts";
import { configDigest } from "../../../host/host.ts";
import type { Endpoint } from "../../../mesh/plan.ts";
import { joinHostPort } from "../../../mesh/ranges.ts";
import { fromHome } from "../../../mesh/topology.ts";
import type { Join } from "../join.ts";
import type { Visit } from "../visit.ts";
import type { Step } from "./step.ts";

const GATEWAY_MS = 15_000;
// Two of the gateway's resets, or the rounds that it takes to find a smaller MTU.
const UDP_MS = 7000;
const SSH_MS = 25_000;

function endpointOf(join: Join, { tunnelAddress }: Visit): Endpoint | undefined {
  const port = join.record?.place?.port;
  return tunnelAddress && port ? { address: tunnelAddress, port } : undefined;
}

export const isConfigured = (join: Join, visit: Visit): boolean =>
  visit.facts.report?.configDigest === configDigest(join.agentConfig(visit));

export async function configure(join: Join, visit: Visit): Promise<void> {
  if (isConfigured(join, visit)) return;
  const report = await visit.host.configure(join.agentConfig(visit));
  visit.facts = { ...visit.facts, report };
}

const udpTarget = ({ record, fleet }: Join): Endpoint | undefined =>
  fromHome(record?.endpoint, fleet.network.topology());

/** Waits, and meanwhile passes on every change of peers: a new gateway gets no answer until the agent has its key. */
async function untilConfigured(join: Join, visit: Visit, holds: () => boolean, timeoutMs: number): Promise<boolean> {
  const { clock } = join.fleet;
  const deadline = clock.now() + timeoutMs;
  do {
    await configure(join, visit);
    const sent = join.agentConfig(visit);
    await join.until(() => holds() || join.agentConfig(visit) !== sent, Math.max(deadline - clock.now(), 0));
  } while (!holds() && clock.now() < deadline);
  await configure(join, visit);
  return holds();
}

export function pathFault(join: Join, visit?: Visit): Fault {
  const { record, path } = join;
  const agentSays = visit?.facts.report?.tunnelProblem;
  const reports = join.fleet.cluster.gatewayReports();
  const faulty = path.broken.find((home) => !reports.has(home) || reports.get(home)?.problem);
  if (faulty) {
    return new Fault({
      reason: "GatewayUnavailable",
      problem: `The gateway on ${faulty} ${reports.get(faulty)?.problem?.replace(/^/, "fails: ") ?? "has not reported"}`,
      remedy: "see `kubectl -n kube-system logs daemonset/devenv-gateway`",
    });
  }
  const udp = udpTarget(join);
  const ways = [
    udp && `by UDP to ${joinHostPort(udp.address, udp.port)}`,
    record?.overSsh && `inside SSH to ${joinHostPort(record.login.host, record.login.port)}`,
  ].filter(Boolean);
  return new Fault({
    reason: "TunnelDown",
    problem: `No packet crosses from ${path.broken.join(", ")} ${ways.join(" or ")}${agentSays ? ` (${agentSays})` : ""}`,
    remedy: "open that UDP port in the host's firewall, or set tunnel.endpoint, tunnel.port or a smaller tunnel.mtu",
  });
}

export const raiseTunnel: Step = {
  name: "RaiseTunnel",
  pending(join, visit) {
    const { record, path } = join;
    if (record?.publicKey !== visit.facts.report?.publicKey) return "the agent had a new key";
    if (!isDeepStrictEqual(record?.endpoint, endpointOf(join, visit))) return "the host's address had changed";
    // A Node takes its pod range with it, and that is among the settings.
    if (!isConfigured(join, visit))
      return join.node ? "the agent's peers or settings were out of date" : "the Node was missing";
    if (!path.crosses) return "the tunnel was down";
    return record?.overSsh && !path.overSsh ? "UDP reaches the host again" : undefined;
  },
  async apply(join, visit) {
    const { network } = join.fleet;
    const gatewaysAreKnown = (): boolean => network.topology().homes.every((home) => home.publicKey ?? !home.ready);
    // The agent first: a handshake that finds nobody listening is not repeated for seconds.
    await untilConfigured(join, visit, gatewaysAreKnown, GATEWAY_MS);
    const publicKey = visit.facts.report?.publicKey;
    // WireGuard knows peers by key, so a copied one would take another node's traffic.
    if (network.records.list().some((other) => other.publicKey === publicKey && other.name !== join.name)) {
      throw new Fault({
        reason: "AgentFailed",
        problem: `The agent on ${visit.login.host} has the same WireGuard key as another node`,
        remedy: `remove the container ${join.names.container} and the volume ${join.names.stateVolume} there`,
      });
    }
    await join.remember({ publicKey, endpoint: endpointOf(join, visit) });

    const crosses = (): boolean => join.path.crosses;
    if (!(await untilConfigured(join, visit, crosses, udpTarget(join) && !join.record?.overSsh ? UDP_MS : 0))) {
      // A gateway that is not working is no reason to hand it the host's login.
      if (pathFault(join).reason === "TunnelDown") await join.remember({ overSsh: true });
      if (!(await untilConfigured(join, visit, crosses, SSH_MS))) throw pathFault(join, visit);
    }
    // The gateways keep a host's login only while they need it.
    await join.remember({ overSsh: join.path.overSsh || undefined });
  },
};
