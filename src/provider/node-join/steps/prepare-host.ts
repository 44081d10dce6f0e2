/** The steps before anything of ours runs on the host. */
import { Fault } from "../../../api/fault.ts";
import { hidesTheAgent } from "../../../host/container.ts";
import { cautions, packageManagerOf, preflight } from "../../../host/preflight.ts";
import { DAEMON_SETS } from "../../../kube/resources.ts";
import { overlap, single } from "../../../mesh/ranges.ts";
import { networkOf, type PodNetwork } from "../../../mesh/support.ts";
import { capturedFault, clusterRanges, type NamedRange } from "../../../mesh/topology.ts";
import { removeNode } from "../cluster/drain.ts";
import { limitFault } from "../limits.ts";
import { proxyOf, type Reached, type Situation } from "../situation.ts";
import type { Step } from "./step.ts";
import { takeOver } from "./take-over.ts";

const tunnelRangeOf = ({ record, settings }: Situation): NamedRange => ({
  name: "the tunnel range",
  range: record?.place?.tunnelRange ?? settings.tunnelRange,
});

/** What the spec asks for that no host could do. */
export function specFault({ parameters }: Situation): Fault | undefined {
  const mountPath = parameters.mounts?.map((mount) => mount.mountPath).find(hidesTheAgent);
  if (!mountPath) return limitFault(parameters);
  return new Fault({
    reason: "MountNotAllowed",
    problem: `A mount at ${mountPath} would hide files that the node runs from`,
    remedy: "choose a mountPath such as /mnt/code or /data",
  });
}

function addressFault(situation: Reached): Fault | undefined {
  const { topology, login } = situation;
  const tunnel = tunnelRangeOf(situation);
  const { tunnelAddress } = situation.host;
  const host = tunnelAddress?.includes(".") ? [{ name: "the host", range: single(tunnelAddress) }] : [];
  const clash = [...clusterRanges(topology), ...host].find(({ range }) => overlap(range, tunnel.range));
  if (clash) {
    return new Fault({
      reason: "AddressClash",
      problem: `The tunnel range ${tunnel.range} overlaps ${clash.name} (${clash.range})`,
      remedy: "choose another tunnelRange in the ProviderConfig",
    });
  }
  // Behind a jump host the tunnel travels inside SSH, and no home node sends anything to that address.
  return tunnelAddress && !login.jump ? capturedFault(tunnelAddress, clusterRanges(topology)) : undefined;
}

function checkHost(situation: Reached, network?: PodNetwork): void {
  const { login, host, topology, parameters, node } = situation;
  const fault = preflight(login.host, host.facts, {
    nowSeconds: Date.now() / 1000,
    clusterRanges: [...clusterRanges(topology), tunnelRangeOf(situation)],
    network,
    port: parameters.tunnel?.port,
    isRepair: !!(node ?? situation.record?.software),
  });
  if (fault) throw fault;
}

/** The survey has logged in already. This step only removes keys that are no longer used from authorized_keys. */
export const connect: Step = {
  name: "Connect",
  pending: ({ record }) => record?.replacedLogin && "a replaced key remained in authorized_keys",
  async apply({ now, releaseKeys, remember }) {
    await releaseKeys([now().record?.replacedLogin]);
    await remember({ replacedLogin: undefined });
  },
  async undo(tools) {
    const { node, name, record, login } = tools.now();
    // An agent that could not be stopped may have registered again before its peer was removed.
    if (node) await removeNode(tools, name);
    // Recorded first, because a leave that is resumed cannot log in once the key is gone.
    await tools.remember({ cleaned: true });
    // The login that is asked for comes first, because it lists the host's key as it is now.
    await tools.releaseKeys([login, record?.login, record?.replacedLogin]);
  },
};

export const inspect: Step = {
  name: "Inspect",
  pending(situation) {
    const { docker, container } = situation.host.facts;
    if (docker !== "running") return `Docker was ${docker}`;
    if (!container) return "the agent's container was missing";
    const port = situation.parameters.tunnel?.port;
    // A new port is checked while the old container still runs.
    if (port && port !== situation.record?.place?.port) return "the tunnel's port was to change";
    return specFault(situation) && "a mount or a limit could not work";
  },
  async apply(tools) {
    const { now, host, learn, kube, event } = tools;
    const mistake = specFault(now());
    if (mistake) throw mistake;
    if (!now().host.facts.survey) learn(await host.inspect("survey"));
    // A node that has worked in this cluster is repaired without asking again whether it may join.
    const daemonSets = now().record?.software ? undefined : await kube.list(DAEMON_SETS);
    const situation = now();
    const network = daemonSets && networkOf({ nodes: situation.nodes, daemonSets });
    if (network instanceof Fault) throw network;
    const clash = network && addressFault(situation);
    if (clash) throw clash;
    // First, because an agent that goes frees its port.
    await takeOver(tools);
    checkHost(now(), network);
    for (const { reason, message } of cautions(situation.login.host, situation.host.facts)) {
      event("Warning", reason, message);
    }
    if (situation.host.image instanceof Fault && !situation.record?.place) throw situation.host.image;
  },
};

/** Docker stays when the node leaves. */
export const installDocker: Step = {
  name: "InstallDocker",
  pending: ({ host: { facts } }) => (facts.docker === "running" ? undefined : `Docker was ${facts.docker}`),
  async apply(tools) {
    const { now, host, learn } = tools;
    const { docker, survey } = now().host.facts;
    await host.installDocker(docker === "missing" ? packageManagerOf(survey?.os ?? []) : undefined, proxyOf(now()));
    learn(await host.inspect());
    // Docker's own settings could not be seen before.
    if (now().host.facts.container) return;
    await takeOver(tools);
    checkHost(now());
  },
};
