/** Shows a join or a leave as it goes. */
import { Fault } from "../../api/fault.ts";
import { HEALTHY_CONDITION, ROLLED_BACK } from "../../api/managed.ts";
import { nodeName } from "../../api/names.ts";
import type { JoinStep, NodeJoinObservation } from "../../api/node-join.ts";
import type { Reason } from "../../api/reasons.ts";
import type { NodeStatus } from "../../api/status.ts";
import { waitFor } from "../../async/wait.ts";
import { SPEC_CONDITION } from "../../compose/report.ts";
import { hasCode, type Kube } from "../../kube/client.ts";
import { conditionOf, isReady, type KubeEvent, type StatusCondition } from "../../kube/resources.ts";
import {
  type Environment,
  eventsAbout,
  idOf,
  namespaceOf,
  NODE_JOINS,
  type NodeJoin,
  resourceOf,
  unlessForbidden,
} from "../cluster/environments.ts";
import { printable, say } from "../output.ts";
import { localNetworkHint } from "../ssh/config.ts";

/** How long a status may go on describing the spec as it was before an edit. */
const SETTLE_MS = 15_000;

const STEPS: Partial<Record<JoinStep, string>> = {
  Connect: "Connecting",
  Inspect: "Inspecting the host",
  InstallDocker: "Installing Docker",
  LoadImage: "Loading the agent's image",
  StartAgent: "Starting the agent",
  RaiseTunnel: "Raising the tunnel",
  Register: "Registering the node",
  AwaitNetwork: "Waiting for the pod network",
  ProvePath: "Proving the path with full-size packets",
  Leaving: "Draining the node and cleaning the host",
};

/** Faults that only the user can fix, and that end the wait. Any other fault is shown, and the wait goes on. */
const NEEDS_THE_USER: readonly string[] = [
  "SshKeyUnusable",
  "AuthenticationFailed",
  "SudoNeedsPassword",
  "SudoUnavailable",
  "HostNotFound",
  "HostNotAllowed",
  "HostUnreachable",
  "ConnectionRefused",
  "NoCommonAlgorithm",
  "HostKeyInvalid",
  "HostKeyMismatch",
  "HostKeyUnknown",
  "HostUnsuitable",
  "LimitTooSmall",
  "DockerInstallFailed",
  "NewerFormat",
  "NodeNameUnusable",
  "NameTaken",
  "UnsupportedNetwork",
  "UnsupportedCluster",
] satisfies Reason[];

/** A fault that the cluster reported, whose message has its remedy already. */
class ReportedFault extends Error {
  constructor(
    readonly reason: string | undefined,
    message: string,
  ) {
    super(printable(message));
  }
}

export const joinNameOf = (environment: Environment, node: string): string => nodeName(node, idOf(environment));

export interface Followed {
  readonly kube: Kube;
  /** The environment as our edit left it. */
  readonly environment: Environment;
  readonly node: string;
  /** The NodeJoin as it was before the edit. */
  readonly join?: NodeJoin;
  readonly timeoutMs: number;
}

interface Observation {
  readonly environment: Environment;
  readonly join?: NodeJoin;
  /** Whether enough time has passed since the edit to trust a status that has not changed. */
  readonly settled: boolean;
  readonly show: (line: string | undefined) => void;
}

const occurrence = ({ metadata, count }: KubeEvent): string => `${metadata.name} ${count}`;

/** Polls until `check` gives a result. */
async function follow<T>(
  followed: Followed,
  goal: string,
  check: (round: Observation) => Promise<T | undefined> | T | undefined,
): Promise<T> {
  const { kube, environment: written, node, timeoutMs } = followed;
  const started = Date.now();
  const shown = new Set<string>();
  function show(line: string | undefined): void {
    if (line === undefined || shown.has(line)) return;
    shown.add(line);
    say(`${String(Math.round((Date.now() - started) / 1000)).padStart(4)}s  ${printable(line)}`);
  }

  const earlier = new Set((await eventsAbout(kube, written))?.map(occurrence));
  async function poll(): Promise<T | undefined> {
    const answer = await Promise.all([
      kube.get(resourceOf(written), written.metadata),
      unlessForbidden(kube.get(NODE_JOINS, { name: joinNameOf(written, node) })),
      eventsAbout(kube, written),
    ]).catch((error: unknown) => {
      if (hasCode(error, 401, 403)) throw error;
      show("Waiting for the API server to answer");
    });
    if (!answer) return undefined;
    const [environment, join, events = []] = answer;
    for (const event of events) {
      if (event.type === "Warning" && !earlier.has(occurrence(event))) show(`${event.reason}: ${event.message}`);
    }
    const settled = Date.now() - started >= SETTLE_MS;
    const result = await check({
      environment: environment ?? { ...written, spec: {}, status: {} },
      join,
      settled,
      show,
    });
    if (result !== undefined) return result;

    // Nothing is applied while the spec is refused.
    const accepted = conditionOf(environment, SPEC_CONDITION);
    const isCurrent = settled || accepted?.message !== conditionOf(written, SPEC_CONDITION)?.message;
    if (accepted?.status === "False" && accepted.reason !== "Progressing" && isCurrent) {
      throw new ReportedFault(accepted.reason, `The Claim was changed, but is not applied. ${accepted.message}`);
    }
    return undefined;
  }
  const result = await waitFor(poll, { intervalMs: 500, timeoutMs });
  if (result) return result;
  throw new Fault({
    reason: "NodeTimedOut",
    problem: `Gave up waiting for ${node} to ${goal}, though the work goes on`,
    remedy: `follow it with \`kubectl devenv status ${written.metadata.name} -n ${namespaceOf(written)} --watch\``,
  });
}

function faultOf(join: NodeJoin): StatusCondition | undefined {
  const healthy = conditionOf(join, HEALTHY_CONDITION);
  return healthy?.status === "False" ? healthy : undefined;
}

/** Waits until the node is Ready. It reads the NodeJoin if RBAC allows, because the Claim's status lags behind it. */
export function followJoin(
  followed: Followed,
  changed: boolean,
  provideAgent?: (architecture: string) => Promise<void>,
): Promise<NodeJoinObservation> {
  let providing: Promise<void> | undefined;
  const { node, environment: written } = followed;
  const statusIn = ({ status }: Environment): NodeStatus | undefined =>
    status?.nodes?.find(({ name }) => name === node);
  const mayBeStale = changed && (followed.join ?? statusIn(written)) !== undefined;

  return follow(followed, "be Ready", async ({ environment, join, settled, show }) => {
    if (environment.metadata.deletionTimestamp || !environment.spec?.nodes?.some(({ name }) => name === node)) {
      const problem = `The node ${node} was removed while it joined`;
      throw new Fault({ reason: "NodeNotFound", problem, remedy: "add it in whatever manages this Claim" });
    }
    const generation = join?.metadata.generation;
    const moved = generation !== followed.join?.metadata.generation && generation === join?.status?.observedGeneration;
    if (mayBeStale && !moved && !settled) return undefined;

    const inClaim = statusIn(environment);
    const seen = join ? join.status?.atProvider : inClaim;
    const fault = join ? faultOf(join) : inClaim?.reason ? inClaim : undefined;
    show(seen?.step ? STEPS[seen.step] : "Waiting for Crossplane");
    if (fault && NEEDS_THE_USER.includes(fault.reason ?? "")) {
      const outlook = `The node stays in the Claim and joins once that is fixed; \`node remove ${node}\` takes it out.`;
      const hint = localNetworkHint(fault.reason, "Docker");
      throw new ReportedFault(fault.reason, `${fault.message} ${hint ? `Or, ${hint}. ` : ""}${outlook}`);
    }
    const { architecture } = join?.status?.atProvider ?? {};
    if (fault?.reason === "AgentImageUnavailable" && architecture) await (providing ??= provideAgent?.(architecture));
    if (fault) show(`${fault.reason}: ${fault.message}`);
    if (fault && fault.reason !== ROLLED_BACK) return undefined;
    return (join ? isReady(join) : inClaim?.state === "Ready") ? (seen ?? {}) : undefined;
  });
}

export interface Left {
  /** The provider's message about each volume that is kept. Undefined if RBAC forbids reading its Events. */
  readonly kept?: string[];
  readonly keyIsLeft?: boolean;
}

/** What keeps a node that has left the spec: the move of a volume, or its fault. */
function handOver({ status }: Environment, join?: NodeJoin): string | undefined {
  const own = status?.nodes?.find(({ nodeName, scopes }) => nodeName === join?.metadata.name && !scopes);
  const blocked = status?.workloads?.find(({ reason = "" }) =>
    /^(NoRoom|MoveFailed|ArchitectureDiffers|VolumeUnreachable|DataMissing)$/.test(reason),
  );
  return own && (blocked?.message ?? own.message);
}

export async function followLeave(followed: Followed & { join: NodeJoin }): Promise<Left> {
  await follow(followed, "leave", ({ join, environment, show }) => {
    if (join?.metadata.uid !== followed.join.metadata.uid) return true;
    show(join?.metadata.deletionTimestamp ? STEPS.Leaving : (handOver(environment, join) ?? "Waiting for Crossplane"));
    return undefined;
  });
  const events = await eventsAbout(followed.kube, followed.join);
  const abandoned = events?.find(({ reason }) => reason === "HostAbandoned");
  if (abandoned) throw new ReportedFault(abandoned.reason, `The node has left the cluster. ${abandoned.message}`);
  return {
    kept: events?.filter(({ reason }) => reason === "DataRetained").map(({ message }) => printable(message)),
    keyIsLeft: events?.some(({ reason }) => reason === "KeyLeftBehind"),
  };
}
