/**
 * Pure: which agent and kubelet a node should run. Nodes take new ones in turn. If they fail on the node that has the
 * turn, that node goes back to what worked, and no other node takes them.
 */
import { Fault } from "../../../api/fault.ts";
import { RECONCILE_REQUESTED_AT } from "../../../api/managed.ts";
import { conditionOf, isReady } from "../../../kube/resources.ts";
import { isUsable, proxyFault, type Reached, type Situation } from "../situation.ts";
import type { NodeRecord, Software, Upgrade } from "./records.ts";

/** How often an upgrade may fail before the node goes back. A slow host may need more than one try. */
const ATTEMPTS = 3;
/** The faults that a bad agent or kubelet causes. Others, such as a lost connection, say nothing about it. */
const SOFTWARE_FAULTS: readonly string[] = ["AgentFailed", "TunnelDown", "NodeNotReady", "KubeProxyFailing"];

/** Identifies a release. It is the same on every architecture, unlike the image's name on a host. */
const releaseName = ({ reference, version }: Software): string => `${reference} with ${version}`;
const heartbeatOf = ({ node }: Situation): string | undefined =>
  conditionOf(node, "Ready")?.lastHeartbeatTime ?? undefined;
/** The upgrade that the node has the turn for. */
const activeUpgrade = ({ record }: Situation): Upgrade | undefined =>
  record?.upgrade?.failure ? undefined : record?.upgrade;
const requestOf = ({ resource }: Situation): string | undefined =>
  resource.metadata.annotations?.[RECONCILE_REQUESTED_AT];
/** Usable apart from kube-proxy, which may fail on every node until a release fixes it. */
const isUp = (situation: Situation): boolean => isUsable({ ...situation, proxyPod: undefined });

/** What last worked on the node. If the record does not say, it is what a registered node's host runs. */
function workingOn({ record, node, host: { facts, serverVersion } }: Reached): Software | undefined {
  const image = node && facts.container?.Config.Image;
  return record?.software ?? (image ? { image, version: facts.report?.version ?? serverVersion } : undefined);
}

/** The installed agent image and the server's version. While the registry is down, the image stays what it was. */
export function offeredTo(situation: Reached): Software {
  const { image, serverVersion: version } = situation.host;
  if (image instanceof Fault) return { image: "", ...workingOn(situation), version };
  return { image: image.name, reference: image.reference, version };
}

/** What the node should be running now. */
export function targetOf(situation: Reached): Software {
  const [working, offered] = [workingOn(situation), offeredTo(situation)];
  if (!working || activeUpgrade(situation)) return offered;
  // Only the installed image can be sent, so a host that has lost its earlier one gets that, out of turn.
  return situation.host.facts.images[working.image] ? working : { ...offered, version: working.version };
}

function isOutdated(situation: Reached): boolean {
  const [working, offered] = [workingOn(situation), offeredTo(situation)];
  return !!working && (working.image !== offered.image || working.version !== offered.version);
}

/** The node that an outdated one is waiting for. */
export function upgradeBlocker(situation: Reached): string | undefined {
  if (!isOutdated(situation) || situation.record?.upgrade) return undefined;
  const { others, nodes, resource } = situation;
  const release = releaseName(offeredTo(situation));
  const ready = new Set(nodes.filter(isReady).map(({ metadata }) => metadata.name));
  const ahead = others.find(({ name, upgrade }) => {
    if (upgrade?.failure) return upgrade.wasUsable && upgrade.release === release;
    // A node that was down before its turn may never end it, so working nodes do not wait while it is NotReady.
    return upgrade && (upgrade.wasUsable || ready.has(name) || !isUp(situation));
  });
  if (ahead || isUp(situation)) return ahead?.name;
  // A node that is down could not show whether the release works, so a working node goes first if there is one.
  if (others.some(({ software }) => software && releaseName(software) === release)) return undefined;
  const config = resource.spec.providerConfigRef?.name;
  return others.find(
    ({ name, owner, providerConfig = config }) => owner && providerConfig === config && ready.has(name),
  )?.name;
}

/** The record, with the turn taken, kept or given up. */
export function withUpgrade(situation: Reached, record: NodeRecord): NodeRecord {
  const offered = offeredTo(situation);
  const release = releaseName(offered);
  const { upgrade } = record;
  const attempt = { release, failures: 0, heartbeat: heartbeatOf(situation) };
  if (upgrade?.failure) {
    const stillFailed = upgrade.release === release && upgrade.request === requestOf(situation);
    // Without the registry, there is no telling whether another release is on offer.
    if (stillFailed || situation.host.image instanceof Fault) return record;
    const cleared = { ...record, upgrade: undefined };
    return withUpgrade({ ...situation, record: cleared }, cleared);
  }
  if (upgrade) return upgrade.release === release ? record : { ...record, upgrade: { ...upgrade, ...attempt } };
  if (!isOutdated(situation)) return isUsable(situation) ? { ...record, software: offered } : record;
  const waiting = { ...record, software: workingOn(situation) };
  const before = { wasUsable: isUp(situation), proxyWorked: !proxyFault(situation) };
  return upgradeBlocker(situation) ? waiting : { ...waiting, upgrade: { ...attempt, ...before } };
}

/** Whether kube-proxy has stopped working since the node began its upgrade. */
export const breaksProxy = (situation: Situation): boolean =>
  !!activeUpgrade(situation)?.proxyWorked && !!proxyFault(situation);

/** A Node stays Ready for a while after its old kubelet has stopped, so success also takes a new heartbeat. */
export function hasSucceeded(situation: Reached): boolean {
  const upgrade = activeUpgrade(situation);
  if (!upgrade || !isUp(situation) || breaksProxy(situation)) return false;
  const { container, report } = situation.host.facts;
  const { image, version } = offeredTo(situation);
  const hasReported = upgrade.heartbeat !== heartbeatOf(situation) || !isOutdated(situation);
  return container?.Config.Image === image && report?.version === version && hasReported;
}

/** The upgrade after a step has failed, if that failure counts against it. */
export function afterFault(situation: Situation, { reason, problem }: Fault): Upgrade | undefined {
  const upgrade = activeUpgrade(situation);
  if (!upgrade || !SOFTWARE_FAULTS.includes(reason)) return undefined;
  const failures = upgrade.failures + 1;
  return { ...upgrade, failures, ...(failures >= ATTEMPTS && { failure: problem, request: requestOf(situation) }) };
}

export function upgradeFault({ record, resource }: Situation): Fault | undefined {
  const { failure, release, wasUsable } = record?.upgrade ?? {};
  if (!failure) return undefined;
  return new Fault({
    reason: "UpgradeFailed",
    problem: `The upgrade to ${release} failed, so this node goes back to what it ran before${wasUsable ? " and no other node takes it" : ""}. ${failure}`,
    remedy: `install a release that works, or try again with \`kubectl annotate --overwrite nodejoin ${resource.metadata.name} ${RECONCILE_REQUESTED_AT}=$(date +%s)\``,
  });
}
