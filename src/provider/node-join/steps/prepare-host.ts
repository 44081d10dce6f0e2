import { Fault } from "../../../api/fault.ts";
import { resolveHost } from "../../../host/address-guard.ts";
import { hidesTheAgent } from "../../../host/container.ts";
import { packageManagerOf, preflight } from "../../../host/preflight.ts";
import { DAEMON_SETS } from "../../../kube/resources.ts";
import { overlap, single } from "../../../mesh/ranges.ts";
import { unsupportedCluster } from "../../../mesh/support.ts";
import { captorOf, clusterRanges, type NamedRange } from "../../../mesh/topology.ts";
import type { Join } from "../join.ts";
import { limitsOf } from "../limits.ts";
import type { Visit } from "../visit.ts";
import type { Step } from "./step.ts";

const tunnelRangeOf = (join: Join): NamedRange => ({
  name: "the tunnel range",
  range: join.record?.place?.tunnelRange ?? join.pass.settings.tunnelRange,
});

function capturedFault(join: Join, address: string): Fault | undefined {
  const captor = captorOf(address, join.fleet.network.topology());
  if (!captor) return undefined;
  return new Fault({
    reason: "AddressClash",
    problem: `The host's address ${address} lies in ${captor.name} (${captor.range})`,
    remedy: "reach the host by another address or through ssh.jump, or create the cluster with other ranges",
  });
}

/** What is sent to an address of the cluster's own never leaves it, so such a host only seems not to answer. */
export async function explainUnreachable(join: Join, fault: Fault): Promise<Fault> {
  const { host, ssh } = join.parameters;
  const dialled = ssh.jump?.host ?? host ?? join.record?.login.host;
  if (fault.reason !== "HostUnreachable" || !dialled) return fault;
  const [address] = await resolveHost(dialled, join.pass.settings.allowedHostRanges).catch(() => []);
  return (address && capturedFault(join, address)) || fault;
}

async function checkCluster(join: Join, { tunnelAddress, login }: Visit): Promise<void> {
  const { kube, cluster, network } = join.fleet;
  const unsupported = unsupportedCluster({ nodes: cluster.nodes.list(), daemonSets: await kube.list(DAEMON_SETS) });
  if (unsupported) throw unsupported;

  const tunnel = tunnelRangeOf(join);
  const host =
    tunnelAddress && !tunnelAddress.includes(":") ? [{ name: "the host", range: single(tunnelAddress) }] : [];
  const clash = [...clusterRanges(network.topology()), ...host].find(({ range }) => overlap(range, tunnel.range));
  if (clash) {
    throw new Fault({
      reason: "AddressClash",
      problem: `The tunnel range ${tunnel.range} overlaps ${clash.name} (${clash.range})`,
      remedy: "choose another tunnelRange in the ProviderConfig",
    });
  }
  // Behind a jump host the tunnel travels inside SSH, and no home node sends anything to that address.
  const captured = tunnelAddress && !login.jump && capturedFault(join, tunnelAddress);
  if (captured) throw captured;
}

function checkHost(join: Join, { login, facts }: Visit): void {
  const fault = preflight(login.host, facts, {
    nowSeconds: Date.now() / 1000,
    clusterRanges: [...clusterRanges(join.fleet.network.topology()), tunnelRangeOf(join)],
    port: join.parameters.tunnel?.port,
  });
  if (fault) throw fault;
}

const badMount = ({ parameters }: Join): string | undefined =>
  parameters.mounts?.map(({ mountPath }) => mountPath).find(hidesTheAgent);

export const inspect: Step = {
  name: "Inspect",
  pending(join, { facts }) {
    if (facts.docker !== "running") return `Docker was ${facts.docker}`;
    if (!facts.container) return "the agent's container was missing";
    const port = join.parameters.tunnel?.port;
    // Checked while the old container still runs.
    if (port && port !== join.record?.place?.port) return "the tunnel's port was to change";
    return badMount(join) && "a mount could not work";
  },
  async apply(join, visit) {
    const mountPath = badMount(join);
    if (mountPath) {
      throw new Fault({
        reason: "MountNotAllowed",
        problem: `A mount at ${mountPath} would hide files that the node runs from`,
        remedy: "choose a mountPath such as /mnt/code or /data",
      });
    }
    if (!visit.facts.survey) visit.facts = await visit.host.inspect("survey");
    limitsOf(join.parameters, visit.facts);
    await checkCluster(join, visit);
    checkHost(join, visit);
    if (visit.image instanceof Fault && !join.record?.place) throw visit.image;
  },
};

export const installDocker: Step = {
  name: "InstallDocker",
  pending: (_join, { facts }) => (facts.docker === "running" ? undefined : `Docker was ${facts.docker}`),
  async apply(join, visit) {
    const { host, facts } = visit;
    await host.installDocker(facts.docker === "missing" ? packageManagerOf(facts.survey?.os ?? []) : undefined);
    visit.facts = await host.inspect();
    // Docker's own settings could not be seen before.
    if (!visit.facts.container) checkHost(join, visit);
  },
};
