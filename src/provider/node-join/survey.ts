/** Gathers a node's situation. It is given only the means to read, so it changes nothing. */
import { releaseOf } from "../../api/agent.ts";
import { orFault, Fault } from "../../api/fault.ts";
import { resolveHost, withoutBrackets } from "../../host/address-guard.ts";
import { hostNames } from "../../host/container.ts";
import type { Login } from "../../host/login.ts";
import type { Kube } from "../../kube/client.ts";
import { isHome } from "../../kube/resources.ts";
import { capturedFault, clusterRanges } from "../../mesh/topology.ts";
import type { KeptVolumes } from "../volumes/records.ts";
import type { Connections } from "./access/connections.ts";
import type { EnvironmentKeys } from "./access/environment-keys.ts";
import { readLogin } from "./access/login.ts";
import type { ClusterView } from "./cluster/cluster.ts";
import { podsToDrain } from "./cluster/drain.ts";
import { internalAddress } from "./cluster/facts.ts";
import type { Network } from "./fleet/network.ts";
import { judgePath } from "./fleet/path-verdict.ts";
import type { Records } from "./fleet/records.ts";
import { loginInStatus } from "./fleet/recovery.ts";
import type { AgentImages } from "./agent-image.ts";
import { needsHost } from "./plan.ts";
import type { Findings, Situation } from "./situation.ts";
import type { JoinPass } from "./types.ts";

/** What a survey may use. None of these can write. */
export interface Sources {
  readonly kube: Pick<Kube, "get" | "list">;
  readonly cluster: ClusterView;
  readonly network: Pick<Network, "topology" | "publishedRanges">;
  readonly records: Pick<Records, "get" | "list" | "isNewer">;
  readonly connections: Pick<Connections, "inspect">;
  readonly keys: Pick<EnvironmentKeys, "areReleased">;
  readonly images: Pick<AgentImages, "find">;
  readonly kept: Pick<KeptVolumes, "on">;
}

export type Subject = Pick<JoinPass, "resource" | "externalName" | "settings" | "signal">;

/** The findings, together with what the caches hold right now. It makes no call. */
export function situationOf(sources: Sources, subject: Subject, findings: Findings): Situation {
  const { cluster, network, records, keys } = sources;
  const { resource, externalName: name, settings } = subject;
  const stored = records.get(name);
  const ownedByAnother = (stored?.owner ?? resource.metadata.name) !== resource.metadata.name;
  const record = ownedByAnother ? undefined : stored;
  const node = cluster.node(name);
  const address = record?.place?.address;
  const isOurs = address && node && (!isHome(node) || internalAddress(node) === address);
  const [topology, gateways] = [network.topology(), cluster.gatewayReports()];
  const member = topology.joined.find((each) => each.name === name);
  return Object.freeze({
    ...findings,
    ...{ resource, parameters: resource.spec.forProvider, settings, name, names: hostNames(name, cluster.id) },
    record,
    recordBelongsTo: ownedByAnother ? "another NodeJoin" : records.isNewer(name) ? "a newer release" : undefined,
    others: records.list().filter((each) => each.name !== name),
    keysReleased: keys.areReleased(resource),
    ...(isOurs ? { node } : { foreignNode: node }),
    nodes: cluster.nodes(),
    proxyPod: cluster.proxyOn(name),
    kept: sources.kept.on(name),
    hasToken: cluster.hasToken(name),
    cluster: cluster.facts(),
    ...{ topology, publishedRanges: network.publishedRanges(), member, gateways },
    path: judgePath(member, topology.homes, gateways),
  });
}

async function firstAddress(host: string, { allowedRanges }: Login): Promise<string | undefined> {
  return (await resolveHost(withoutBrackets(host), allowedRanges))[0];
}

/** A packet for one of the cluster's own addresses never leaves the cluster, so such a host only seems to be down. */
async function explainUnreachable(fault: Fault, login: Login, { topology, record }: Situation): Promise<Fault> {
  if (fault.reason !== "HostUnreachable" || record?.place) return fault;
  const address = await firstAddress((login.jump ?? login).host, login).catch(() => undefined);
  return (address && capturedFault(address, clusterRanges(topology))) || fault;
}

async function surveyHost(sources: Sources, { signal }: Subject, known: Situation): Promise<Findings> {
  const { name, names, parameters, settings } = known;
  const previous = known.record?.login ?? loginInStatus(known);
  const asked = await orFault(readLogin(sources.kube, parameters, settings.allowedHostRanges, previous));
  if (asked instanceof Fault) return { hostFault: asked };
  if (!needsHost(known)) return { login: asked };

  const { login, result } = await sources.connections.inspect({ name, names, signal }, asked);
  if (result instanceof Fault) return { login, hostFault: await explainUnreachable(result, login, known) };
  const endpoint = parameters.tunnel?.endpoint;
  const tunnelAddress = endpoint
    ? await orFault(firstAddress(endpoint, login))
    : (result.address ?? (await firstAddress(login.host, login).catch(() => undefined)));
  if (tunnelAddress instanceof Fault) return { login, hostFault: tunnelAddress };
  const image = await orFault(sources.images.find(settings, result.facts.architecture));
  const serverVersion = releaseOf(await sources.cluster.version());
  return { login, host: { facts: result.facts, tunnelAddress, image, serverVersion } };
}

/** A host is asked once in a pass, so `earlier` findings about it are used again. */
export async function survey(sources: Sources, subject: Subject, earlier?: Findings): Promise<Findings> {
  const known = situationOf(sources, subject, {});
  const onHost = earlier ?? (await surveyHost(sources, subject, known));
  const drains = known.node && known.parameters.drain;
  return { ...onHost, undrained: drains ? await podsToDrain(sources.kube, known.name) : undefined };
}
