/** The steps that put the agent's image and container on the host. */
import { AGENT_PORT } from "../../../api/agent.ts";
import { Fault } from "../../../api/fault.ts";
import { containerDrift, type ContainerSpec } from "../../../host/container.ts";
import { sameMachine } from "../../../host/login.ts";
import { freeAddress } from "../../../mesh/ranges.ts";
import { internalAddress } from "../cluster/facts.ts";
import type { Place } from "../fleet/records.ts";
import { hasSucceeded, offeredTo, targetOf } from "../fleet/upgrade.ts";
import { limitsOf } from "../limits.ts";
import { keptRecord, type Reached } from "../situation.ts";
import { configure } from "./raise-tunnel.ts";
import type { Step } from "./step.ts";

/** Its result must be saved before anything is awaited, or two joins could choose the same address or port. */
function choosePlace({ record, others, login, host, parameters, settings, nodes }: Reached): Place {
  // A host is known by its key, whatever it is called.
  const sameHost = others.filter((other) => other.login.pinnedKey === login.pinnedKey);
  const portsInUse = new Set([...(host.facts.survey?.udpPorts ?? []), ...sameHost.map((other) => other.place?.port)]);
  let port = record?.place?.port ?? AGENT_PORT;
  while (portsInUse.has(port)) port = port === 65535 ? AGENT_PORT : port + 1;
  port = parameters.tunnel?.port ?? port;
  if (record?.place) return { ...record.place, port };

  const { tunnelRange } = settings;
  const taken = [...others.map((other) => other.place?.address), ...nodes.map(internalAddress)];
  const address = freeAddress(tunnelRange, new Set(taken.filter((each) => each !== undefined)));
  if (address) return { address, tunnelRange, port };
  throw new Fault({
    reason: "AddressClash",
    problem: `The tunnel range ${tunnelRange} has no address left`,
    remedy: "choose a larger tunnelRange in the ProviderConfig",
  });
}

const specOf = (situation: Reached): ContainerSpec => ({
  names: situation.names,
  hostname: situation.name,
  image: targetOf(situation).image,
  port: situation.parameters.tunnel?.port ?? situation.record?.place?.port ?? AGENT_PORT,
  limits: limitsOf(situation.parameters, situation.host.facts),
  hasModulesFolder: situation.host.facts.hasModulesFolder,
  mounts: situation.parameters.mounts ?? [],
});

export const loadImage: Step = {
  name: "LoadImage",
  pending: (situation) =>
    situation.host.facts.images[targetOf(situation).image] ? undefined : "the host lacked the agent image",
  async apply({ now, remember, host, learn, openImage }) {
    const { image, facts } = now().host;
    if (image instanceof Fault) throw image;
    // From here on there is something to undo.
    await remember({ place: choosePlace(now()) });
    const id = await host.loadImage(image.name, await openImage(facts.architecture));
    learn({ ...facts, images: { ...facts.images, [image.name]: id } });
  },
  async undo({ now, onHost }) {
    const { others, record } = now();
    // Another node on this host may be about to use the image, as after a rename. The last to leave removes it.
    if (others.some(({ place, leaving, login }) => place && !leaving && sameMachine(login, record?.login))) return;
    await onHost("persistently", (host) => host.removeImages());
  },
};

export const startAgent: Step = {
  name: "StartAgent",
  pending: (situation) =>
    situation.record?.place ? containerDrift(specOf(situation), situation.host.facts)?.what : "the node had no address",
  async apply(tools) {
    const { now, remember, host, learn } = tools;
    await remember({ place: choosePlace(now()) });
    const [spec, { facts }] = [specOf(now()), now().host];
    if (facts.container && containerDrift(spec, facts)?.repair !== "replace") {
      await host.repairAgent(facts.container.Id, spec);
    } else {
      await host.replaceAgent(spec).catch(async (error: unknown) => {
        if (!(error instanceof Fault) || error.reason !== "AgentFailed") throw error;
        // A node that was leaving this host may have removed the image since the survey.
        learn(await host.inspect());
        if (!loadImage.pending(now())) throw error;
        await loadImage.apply(tools);
        await host.replaceAgent(specOf(now()));
      });
    }
    // A new agent downloads nothing until it has its settings. One call at a time: sshd may allow only one session.
    if (!now().record?.publicKey) await configure(tools, { always: true });
    learn(await host.inspect());
  },
  undo: ({ now, onHost, reclaimPolicy, event }) =>
    onHost("persistently", async (host) => {
      for (const volume of await host.removeAgent(reclaimPolicy, { record: keptRecord(now()) })) {
        event("Normal", "DataRetained", `Stored data stays on ${host.name}, in the Docker volume ${volume}`);
      }
    }),
};

/** The earlier image stays on the host until here, so that a failed upgrade can go back to it. */
export const finishUpgrade: Step = {
  name: "Ready",
  pending: (situation) => (hasSucceeded(situation) ? "the upgrade had succeeded" : undefined),
  async apply({ now, host, remember }) {
    await host.removeImages();
    await remember({ software: offeredTo(now()), upgrade: undefined });
  },
};
