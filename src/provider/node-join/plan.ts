/** Pure: from a node's situation, its phase, what is to be done, and what to say about it. */
import { Fault } from "../../api/fault.ts";
import { scopeLabel } from "../../api/labels.ts";
import type { JoinStep, NodeJoinObservation } from "../../api/node-join.ts";
import { HOLDS_VOLUMES_ANNOTATION } from "../../api/volume-move.ts";
import { sameMachine } from "../../host/login.ts";
import { isHome } from "../../kube/resources.ts";
import { joinHostPort } from "../../mesh/ranges.ts";
import type { Observation } from "../managed/controller.ts";
import { hasEnvironmentKey, replacesKey } from "./access/environment-keys.ts";
import { isUnproven, nodePatch } from "./cluster/node-patch.ts";
import type { NodeRecord } from "./fleet/records.ts";
import { recoveredRecord } from "./fleet/recovery.ts";
import { upgradeBlocker, upgradeFault, withUpgrade } from "./fleet/upgrade.ts";
import { isReached, isUsable, keepsPodsOut, proxyFault, takesPods } from "./situation.ts";
import type { Reached, Situation } from "./situation.ts";
import { specFault } from "./steps/prepare-host.ts";
import { downloadFault } from "./steps/register-node.ts";
import { STEPS } from "./steps/steps.ts";

/** docs/architecture.md draws the transitions. */
export type Phase =
  "Refused" | "Joining" | "Joined" | "Upgrading" | "RolledBack" | "HandingOver" | "Moving" | "Leaving" | "Left";

export interface Plan {
  readonly phase: Phase;
  /** The first thing to do. `Leaving` undoes every step, and `Node` only patches or drains the Node. */
  readonly next?: { readonly step: JoinStep | "Node"; readonly because: string };
  readonly observation: Observation;
  /** Absent if the status is to stay as it is. */
  readonly status?: NodeJoinObservation;
  /** Ends the pass, once the record and the status have been written. */
  readonly fault?: Fault;
}

/** A host that comes back, or ends a download, sends us no event. */
const RECHECK_MS = 10_000;
const NODE_NAME = /^(?=.{1,63}$)[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$/;

const isDeleted = ({ resource }: Situation): boolean => !!resource.metadata.deletionTimestamp;

/** Why this NodeJoin must leave the node of its name alone. */
function refusalOf({ name, names, recordBelongsTo, foreignNode }: Situation): Fault | undefined {
  if (recordBelongsTo === "a newer release") {
    const problem = `The provider's record of ${names.container} was written by a newer release`;
    return new Fault({ reason: "NewerFormat", problem, remedy: "install that release again" });
  }
  const isTaken = recordBelongsTo ?? foreignNode;
  if (NODE_NAME.test(name) && !isTaken) return undefined;
  return new Fault({
    reason: "NodeNameUnusable",
    problem: isTaken
      ? `There is already a node named ${name}, which this join did not make`
      : `${name} cannot be a host name`,
    remedy: "choose another name, of at most 63 lower-case letters, digits, '-' and '.'",
  });
}

/** Whether the survey should log in to the host. */
export function needsHost(situation: Situation): boolean {
  const { recordBelongsTo, foreignNode } = situation;
  // Only the host can tell whether a joined Node that has no record is this one.
  if (!recordBelongsTo && foreignNode && !isHome(foreignNode)) return true;
  return !isDeleted(situation) && !refusalOf(situation);
}

/**
 * Whether the spec names another machine. A new address that shows the same agent is the same machine. An agent that
 * does not answer may be one that the node left on an earlier host, so then the host key decides.
 */
function isMoving({ record, login, host: { facts } }: Reached): boolean {
  if (!record?.place) return false;
  const key = facts.report?.publicKey;
  const sameAgent = facts.container && (key ? key === record.publicKey : login.pinnedKey === record.login.pinnedKey);
  return !!record.leaving || (!sameMachine(login, record.login) && !sameAgent);
}

/** Whether its volumes must leave first. A node that is down is not waited for, unless it went down while handing over. */
function mustHandOver(situation: Situation): boolean {
  const { resource, record } = situation;
  const hasVolumes = resource.metadata.annotations?.[HOLDS_VOLUMES_ANNOTATION] === "true" && !record?.leaving;
  return hasVolumes && (takesPods(situation) || resource.status?.atProvider?.nextHost !== undefined);
}

function phaseOf(situation: Situation): Phase {
  const { record, login, keysReleased, recordBelongsTo } = situation;
  if (isDeleted(situation) && recordBelongsTo !== "a newer release") {
    // `node add` puts a key on the host before the join begins, so a node that never joined may have that to undo.
    return record?.place || (!keysReleased && [login, record?.login].some(hasEnvironmentKey)) ? "Leaving" : "Left";
  }
  if (refusalOf(situation)) return "Refused";
  if (isReached(situation) && isMoving(situation)) return mustHandOver(situation) ? "HandingOver" : "Moving";
  if (record?.upgrade) return record.upgrade.failure ? "RolledBack" : "Upgrading";
  return record?.software ? "Joined" : "Joining";
}

/** The record, with the login that worked and the parameters that other nodes depend on. */
function withLogin({ record, name, resource, parameters, login }: Situation & Pick<Reached, "login">): NodeRecord {
  return {
    ...record,
    format: 1,
    name,
    owner: resource.metadata.name,
    login,
    environment: parameters.environment,
    engine: parameters.labels?.[scopeLabel("engine")] === "true",
    mtu: parameters.tunnel?.mtu,
    providerConfig: resource.spec.providerConfigRef?.name,
  };
}

function recordFor(situation: Situation, phase: Phase): NodeRecord | undefined {
  const { record, login } = situation;
  const recovered = recoveredRecord(situation);
  if (recovered) return withLogin({ ...situation, record: recovered, login: recovered.login });
  if (["Refused", "HandingOver", "Moving", "Leaving", "Left"].includes(phase)) return undefined;
  if (!isReached(situation)) {
    // The first host key seen is pinned, even though the login then failed.
    const pins = !record?.place && (login?.pinnedKey ?? login?.jump?.pinnedKey);
    return pins && login ? withLogin({ ...situation, login }) : record;
  }
  const updated: NodeRecord = {
    ...withLogin(situation),
    replacedLogin: record && replacesKey(record.login, situation.login) ? record.login : record?.replacedLogin,
    announcedRepairAt: situation.host.facts.report?.repaired?.at ?? record?.announcedRepairAt,
  };
  // A node that may not be updated, or whose spec is at fault, would never end its upgrade turn.
  const mayUpdate = (situation.resource.spec.managementPolicies ?? ["*"]).some((each) => /\*|Update/.test(each));
  return mayUpdate && !specFault(situation) ? withUpgrade(situation, updated) : updated;
}

/** The host comes first, because what is wrong there is usually the cause of what is wrong with the Node. */
function nextOf(situation: Situation, phase: Phase): Plan["next"] {
  const { node, parameters, path, undrained, login } = situation;
  if (phase === "Moving") return { step: "Leaving", because: `the node was to move to ${login?.host}` };
  for (const { name, pending } of STEPS) {
    const because = isReached(situation) && pending(situation);
    if (because) return { step: name, because };
  }
  const change = node && nodePatch(node, { ...parameters, unproven: keepsPodsOut(situation) });
  if (change) return { step: "Node", because: path.proven || isUnproven(node) ? change.what : "the tunnel was down" };
  const remains = undrained?.some(({ metadata }) => !metadata.deletionTimestamp);
  return remains ? { step: "Node", because: "pods remained on a drained node" } : undefined;
}

export function statusOf(situation: Situation, step?: JoinStep): NodeJoinObservation {
  const { record, path, parameters, host } = situation;
  const direct = host?.facts.report?.direct;
  return {
    ...(step && { step }),
    ...(host && { architecture: host.facts.architecture }),
    ...(direct && { directPeers: direct.length > 0 ? [...direct] : undefined }),
    ...(isReached(situation) && !isMoving(situation) && { nextHost: undefined }),
    ...(isReached(situation) && { upgradeWaitsFor: upgradeBlocker(situation) }),
    host: record?.login.host ?? parameters.host,
    hostKey: record?.login.pinnedKey,
    jumpHostKey: record?.login.jump?.pinnedKey,
    address: record?.place?.address,
    publicKey: record?.publicKey,
    endpoint: record?.endpoint && joinHostPort(record.endpoint.address, record.endpoint.port),
    path: path.crosses ? (path.overSsh ? "SSH" : "UDP") : undefined,
    mtu: path.mtu,
  };
}

export interface RecordPlan {
  /** What the provider should have stored. Absent if it has nothing to store. */
  readonly record?: NodeRecord;
  /** A repair that the agent made by itself, which has not been announced yet. */
  readonly agentsRepair?: string;
}

/** What the provider's own record should hold. `plan` depends on that record, so it is stored first. */
export function planRecord(situation: Situation): RecordPlan {
  const record = recordFor(situation, phaseOf(situation));
  const isUnannounced = record && record.announcedRepairAt !== situation.record?.announcedRepairAt;
  return { record, agentsRepair: isUnannounced ? situation.host?.facts.report?.repaired?.what : undefined };
}

export function plan(situation: Situation): Plan {
  const { record, hostFault } = situation;
  const phase = phaseOf(situation);
  const idle = { exists: phase === "Leaving", upToDate: true, available: false };
  if (phase === "Leaving" || phase === "Left") return { phase, observation: idle };
  if (phase === "Refused") return { phase, observation: idle, fault: refusalOf(situation) };
  if (hostFault && !record?.place) {
    return { phase, observation: idle, status: statusOf(situation, "Connect"), fault: hostFault };
  }
  if (phase === "HandingOver") {
    const observation = { exists: true, upToDate: true, available: takesPods(situation) };
    return { phase, observation, status: { nextHost: situation.login?.host } };
  }

  const next = nextOf(situation, phase);
  // While it is moving, the host that was surveyed is not the one that runs the node.
  const available = phase === "Moving" ? takesPods(situation) : isUsable(situation);
  const fault = hostFault ?? downloadFault(situation) ?? proxyFault(situation);
  const observation: Observation = {
    exists: !!record?.place,
    upToDate: !next,
    drift: next?.because,
    available,
    fault: fault ?? upgradeFault(situation),
    // A failed upgrade stays failed until something changes, so it needs only the usual poll.
    recheckMs: hostFault || phase === "Upgrading" ? RECHECK_MS : record?.upgrade && !fault ? Infinity : undefined,
  };
  // A step that is about to be applied reports itself.
  if (!available && next && next.step !== "Node") return { phase, next, observation };
  const step = available ? "Ready" : hostFault && "Connect";
  return { phase, next, observation, status: statusOf(situation, step) };
}
