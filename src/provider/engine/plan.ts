// Pure: what to do about the engine, and what to report.
import type { EnginePlacementObservation } from "../../api/engine-placement.ts";
import { Fault } from "../../api/fault.ts";
import { conditionOf, isReady, type Deployment, type Pod, type PodScheduling } from "../../kube/resources.ts";
import { keyText } from "../../kube/store.ts";
import { containerProblems, isUpdated } from "../../kube/workloads.ts";
import { isEngine, isLive, podsOf } from "./members.ts";
import type { EngineNode } from "./nodes.ts";
import { backedOff, lostNodes, stranded } from "./rescue.ts";
import type { Survey } from "./survey.ts";
import { hasScheduling, movedAt, obstacleIn, placedBy, schedulingFor } from "./template.ts";

/** Pods are not watched, so they are polled this often while something depends on them. */
const POD_POLL_MS = 3000;

export interface Plan {
  readonly state: NonNullable<EnginePlacementObservation["state"]>;
  readonly fault?: Fault;
  /** Every Deployment that carries this placement now. */
  readonly held: Deployment[];
  readonly skipped: { deployment: Deployment; obstacle: string }[];
  readonly scheduling: PodScheduling;
  /** Deployments to give `scheduling` and roll out. */
  readonly place: Deployment[];
  readonly withdraw: Deployment[];
  /** Pods to force-delete from a dead node. */
  readonly rescue: Pod[];
  /** Pods in a crash loop to replace on a working node. */
  readonly restart: Pod[];
  readonly recheckMs?: number;
}

interface Part extends Progress {
  readonly deployment: Deployment;
  readonly current: boolean;
}

export function plan(survey: Survey): Plan {
  const { name, nodes, timing } = survey;
  const open = nodes.filter(({ closing }) => !closing);
  const wanted = !survey.deleting && !survey.rival && open.length > 0;
  const candidates = wanted ? survey.deployments.filter(isEngine) : [];
  const skipped = candidates.flatMap((deployment) => {
    const obstacle = obstacleIn(deployment, open);
    return obstacle ? [{ deployment, obstacle }] : [];
  });
  const movable = candidates.filter((deployment) => !skipped.some((item) => item.deployment === deployment));
  const held = survey.deployments.filter((deployment) => placedBy(deployment) === name);
  const scheduling = schedulingFor(survey.environment, open);
  const parts = movable.map((deployment) => ({
    deployment,
    current: held.includes(deployment) && hasScheduling(deployment, scheduling),
    ...progressOf(deployment, survey.pods, nodes),
  }));

  const verdict = wanted ? judge(survey, parts) : { state: "Waiting" as const, place: [], fault: taken(survey) };
  const rescue = stranded(survey);
  const restart = wanted ? backedOff(survey) : { pods: [], waiting: false };
  const timers = nodes.map(({ ready, awakeMs }) => (ready ? timing.returnAfterMs : timing.homeAfterMs) - awakeMs);
  if (rescue.waiting || restart.waiting || verdict.state === "Moving") timers.push(POD_POLL_MS);
  const pending = timers.filter((ms) => ms > 0);
  return {
    ...verdict,
    held,
    skipped,
    scheduling,
    withdraw: held.filter((deployment) => !movable.includes(deployment)),
    rescue: rescue.pods,
    restart: restart.pods,
    recheckMs: pending.length > 0 ? Math.min(...pending) : undefined,
  };
}

function judge(survey: Survey, parts: readonly Part[]): Pick<Plan, "state" | "place" | "fault"> {
  const usable = survey.nodes.filter((node) => node.usable);
  const current = parts.filter((part) => part.current);
  const troubled = current.find(({ trouble }) => trouble);
  const fault = troubled && stuck(troubled, `${troubled.trouble}`, "fix that, and the rollout goes on by itself");

  if (usable.length === 0) {
    if (current.length === 0) return { state: "Waiting", place: [] };
    // A node that is down only briefly keeps its pods.
    const stays = lostNodes(survey).length === 0 && current.every(({ where }) => where === "there");
    return stays ? { state: "Placed", place: [] } : { state: "Home", place: [], fault: fault ?? atHome(survey) };
  }

  // Move only once each time the node becomes usable. If the scheduler chooses home even so, it would do so again.
  const usableSince = Math.max(...usable.map(({ since }) => since));
  const home = current.filter(({ where }) => where === "home");
  const returning = home.filter(({ deployment }) => movedAt(deployment) < usableSince);
  const stable = usable.some(({ awakeMs }) => awakeMs >= survey.timing.returnAfterMs);
  if (returning.length > 0 && !stable) return { state: "Home", place: [], fault: atHome(survey) };

  const place = [...parts.filter((part) => !part.current), ...returning].map(({ deployment }) => deployment);
  if (place.length > 0 || current.some(({ where }) => where === "rolling")) return { state: "Moving", place, fault };
  const [declined] = home;
  if (!declined) return { state: "Placed", place };
  const remedy = "make room on the engine node, then run `kubectl rollout restart` on that Deployment";
  return { state: "Home", place, fault: stuck(declined, "the scheduler chose a home node for it", remedy) };
}

function taken({ rival, deleting }: Survey): Fault | undefined {
  if (!rival || deleting) return undefined;
  return new Fault({
    reason: "EngineTaken",
    problem: `A cluster has one engine, and ${rival} asked for it first`,
    remedy: "remove the engine scope from one of the two",
  });
}

function atHome({ nodes, timing }: Survey): Fault {
  const names = nodes.map(({ name }) => name).join(", ");
  const wait = `it moves back by itself once the node has been usable for ${Math.round(timing.returnAfterMs / 1000)} s`;
  const back = nodes.some(({ usable }) => usable);
  return new Fault({
    reason: "EngineAtHome",
    problem: `The engine runs at home, because ${names} ${back ? "has only just come back" : "is not Ready, or is tainted"}`,
    remedy: back ? `wait, as ${wait}` : `bring the node back, and ${wait}`,
  });
}

const stuck = ({ deployment }: Part, cause: string, remedy: string): Fault =>
  new Fault({ reason: "EngineStuck", problem: `Cannot move ${keyText(deployment.metadata)}: ${cause}`, remedy });

interface Progress {
  readonly where: "there" | "rolling" | "home";
  /** Why the rollout will not finish by itself. */
  readonly trouble?: string;
}

/** Where a placed Deployment's pods are. One that also fails at home counts as moved: the move is not at fault. */
function progressOf(deployment: Deployment, allPods: readonly Pod[], nodes: readonly EngineNode[]): Progress {
  const pods = podsOf(deployment, allPods).filter(isLive);
  const there = pods.filter((pod) => nodes.some(({ name }) => name === pod.spec?.nodeName));
  const elsewhere = pods.filter((pod) => pod.spec?.nodeName && !there.includes(pod));
  const rolledOut = isUpdated(deployment);
  // One pod on the engine node is enough, because replicas that must spread cannot all be there.
  if (deployment.spec?.replicas === 0 || (there.length > 0 && (rolledOut || !elsewhere.some(isReady)))) {
    return { where: "there" };
  }
  if (rolledOut && elsewhere.length > 0) return { where: "home" };
  return { where: "rolling", trouble: troubleOf(deployment, there) };
}

function troubleOf(deployment: Deployment, there: readonly Pod[]): string | undefined {
  const refusal = conditionOf(deployment, "ReplicaFailure");
  // The pod's name is cut from the message, because it changes with every try and would cause a status write.
  if (refusal?.status === "True") return `its pod is refused: ${refusal.message?.replace(/^pods "[^"]*" /, "")}`;
  const failing = there.flatMap(containerProblems).find(({ container }) => container.state?.waiting);
  if (failing)
    return failing.kind === "image" ? "the engine node cannot pull its image" : "it fails on the engine node";
  const overdue = conditionOf(deployment, "Progressing")?.reason === "ProgressDeadlineExceeded";
  return overdue ? "its rollout has passed its deadline" : undefined;
}
