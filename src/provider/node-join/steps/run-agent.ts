import { AGENT_PORT } from "../../../api/agent.ts";
import { Fault } from "../../../api/fault.ts";
import { containerDrift, type ContainerSpec } from "../../../host/container.ts";
import { freeAddress } from "../../../mesh/ranges.ts";
import type { AgentImage } from "../agent-image.ts";
import { internalAddress } from "../cluster-facts.ts";
import type { Join } from "../join.ts";
import { limitsOf } from "../limits.ts";
import type { Place } from "../records.ts";
import type { Visit } from "../visit.ts";
import type { Step } from "./step.ts";

/** Nothing here waits, so two joins can never choose the same address or port. */
function choosePlace(join: Join, { facts, login }: Visit): Place {
  const { network, cluster } = join.fleet;
  const current = join.record?.place;
  const others = network.records.list().filter(({ name }) => name !== join.name);

  // A host is known by its key, whatever it is called.
  const sameHost = others.filter((other) => other.login.pinnedKey === login.pinnedKey);
  const portsInUse = new Set([...(facts.survey?.udpPorts ?? []), ...sameHost.map((other) => other.place?.port)]);
  let port = current?.port ?? AGENT_PORT;
  while (portsInUse.has(port)) port = port === 65535 ? AGENT_PORT : port + 1;
  port = join.parameters.tunnel?.port ?? port;
  if (current) return { ...current, port };

  const { tunnelRange } = join.pass.settings;
  const taken = [...others.map((other) => other.place?.address), ...cluster.nodes.list().map(internalAddress)];
  const address = freeAddress(tunnelRange, new Set(taken.filter((each) => each !== undefined)));
  if (address) return { address, tunnelRange, port };
  throw new Fault({
    reason: "AddressClash",
    problem: `The tunnel range ${tunnelRange} has no address left`,
    remedy: "choose a larger tunnelRange in the ProviderConfig",
  });
}

function imageOf({ image }: Visit): AgentImage {
  if (image instanceof Fault) throw image;
  return image;
}

const specOf = (join: Join, visit: Visit): ContainerSpec => ({
  names: join.names,
  hostname: join.name,
  image: imageOf(visit).name,
  port: join.parameters.tunnel?.port ?? join.record?.place?.port ?? AGENT_PORT,
  limits: limitsOf(join.parameters, visit.facts),
  hasModulesFolder: visit.facts.hasModulesFolder,
  mounts: join.parameters.mounts ?? [],
});

export const loadImage: Step = {
  name: "LoadImage",
  pending: (_join, { image, facts }) =>
    image instanceof Fault || !facts.images[image.name] ? "the host lacked the agent image" : undefined,
  async apply(join, visit) {
    const image = imageOf(visit);
    // From here on there is something to undo.
    await join.remember({ place: choosePlace(join, visit) });
    const id = await visit.host.loadImage(image.name, image.source(join.pass.signal));
    visit.facts = { ...visit.facts, images: { ...visit.facts.images, [image.name]: id } };
  },
};

export const startAgent: Step = {
  name: "StartAgent",
  pending: (join, visit) =>
    join.record?.place ? containerDrift(specOf(join, visit), visit.facts)?.what : "the node had no address",
  async apply(join, visit) {
    await join.remember({ place: choosePlace(join, visit) });
    const { host, facts } = visit;
    const spec = specOf(join, visit);
    if (facts.container && containerDrift(spec, facts)?.repair !== "replace")
      await host.mendAgent(facts.container.Id, spec);
    else await host.replaceAgent(spec);
    // A new agent downloads nothing until it has its settings. One call at a time: sshd may allow only one session.
    if (!join.record?.publicKey) await host.configure(join.agentConfig(visit));
    visit.facts = await host.inspect();
  },
};
