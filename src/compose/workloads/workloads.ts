import { credentialsName } from "../../api/names.ts";
import { isReady, type ItemStatus, type WorkloadStatus } from "../../api/status.ts";
import { secretOfField } from "../../api/values-from.ts";
import { conditionOf } from "../../kube/resources.ts";
import type { Environment } from "../checks/environment.ts";
import { isCustomKind } from "../managed.ts";
import { isMeantBy } from "../manifests.ts";
import { sortedBy, sortedSet, type KubeObject } from "../objects.ts";
import type { Plan } from "../plan.ts";
import { fitToData } from "../presets/stored.ts";
import { READY, waiting, type Health } from "../report.ts";
import type { Scopes } from "../scopes.ts";
import { awaitedVolume, withPossibleChanges } from "../volumes/claims.ts";
import { marksOf } from "../volumes/marks.ts";
import type { Moving } from "../volumes/moves.ts";
import { exclusionOf, writersByFolder, writtenVolumes } from "../volumes/writers.ts";
import { companionsOf, endpointsOf, loginNote } from "./companions.ts";
import { configReader } from "./config.ts";
import { diagnose, diagnoseRestarts, hasRun } from "./diagnose.ts";
import { podOf } from "./pod.ts";
import { isJob } from "./preset.ts";
import { autoscales, runnerOf, type Run, type Runner } from "./runner.ts";
import { findSwaps, withSwap } from "./swaps.ts";
import { maskingValues } from "./values.ts";

/** An operator's resource with no Ready condition holds up no Claim, but its operator may not have begun. */
const isSilent = (live: KubeObject | undefined): boolean => !!live && isCustomKind(live) && !conditionOf(live, "Ready");

/** What holds back a workload's first start. Once started, it is not stopped for these reasons. */
function firstStartBlocker(
  plan: Plan,
  run: Run,
  runners: ReadonlyMap<string, Runner>,
  manifests: readonly ItemStatus[],
): Health | undefined {
  const { workload, config, suspended, marks } = run;
  if (suspended) return waiting("the environment to resume");
  const held = marks ? marks.held(run.scope.unsurveyed ?? []) : awaitedVolume(plan, workload);
  if (held) return held;
  const isUnready = (name: string): boolean =>
    name.includes("/")
      ? manifests.some((manifest) => isMeantBy(name, manifest.name) && !isReady(manifest))
      : !isReady(runners.get(name)?.health ?? waiting(name));
  const awaited = sortedSet([
    ...(workload.dependsOn ?? []).filter(isUnready),
    ...(workload.startsAfter ?? []).filter((name) => isUnready(name) && !hasRun(plan, name)),
  ]);
  if (awaited.length > 0) return waiting(awaited.join(", "));
  const silent = workload.dependsOn?.find((name) =>
    manifests.some((manifest) => isMeantBy(name, manifest.name) && isSilent(plan.world.observed.get(manifest.name))),
  );
  return silent ? waiting(`${silent} to have the condition Ready`) : config.awaited;
}

/** Gives a function that names the unfinished Jobs which a workload depends on, directly or through others. */
function unfinishedJobs(runs: ReadonlyMap<string, { run: Run; runner: Runner }>): (name: string) => string[] {
  const known = new Map<string, string[]>();
  return function before(name: string): string[] {
    const through = (other: string): string[] => {
      const { run, runner } = runs.get(other) ?? {};
      return run && runner && isJob(run.workload) && !isReady(runner.health) ? [other] : before(other);
    };
    if (!known.has(name)) {
      // A cycle is refused, but is composed all the same.
      known.set(name, []);
      known.set(name, sortedSet(runs.get(name)?.run.workload.dependsOn?.flatMap(through)));
    }
    return known.get(name) ?? [];
  };
}

/** What holds back a change to a running workload, so that new code never meets the schema from before its migration. */
function updateBlocker({ suspended, scope, workload }: Run, runner: Runner, jobs: string[]): Health | undefined {
  const mustStop = suspended || scope.revoked === true || workload.replicas === 0;
  return runner.isOutdated && !mustStop && jobs.length > 0 ? waiting(`${jobs.join(", ")}, to be updated`) : undefined;
}

/** A workload's pods stay as they are, and where they are, until its volumes have moved. */
const moveBlocker = ({ moving, scope }: Run): Health | undefined =>
  moving && (moving.health.reason ? moving.health : (scope.blocked ?? moving.health));

function healthOf(plan: Plan, run: Run, { health, started }: Runner, blocker: Health | undefined): Health {
  if (health.state === "Complete") return health;
  if (run.suspended) return { state: "Suspended" };
  if (run.runBy !== undefined) return READY;
  if (blocker) return blocker;
  if (isReady(health)) return health;
  const lost = started ? run.marks?.missing() : undefined;
  if (health.reason === "JobFailed") return lost ?? health;
  const cause = run.scope.blocked ?? lost ?? run.config.missing ?? (started ? diagnose(plan, run.workload) : undefined);
  return cause ?? health;
}

interface Surroundings {
  readonly scopes: Scopes;
  readonly moving: ReadonlyMap<string, Moving>;
  readonly suspended: boolean;
  readonly manifests: readonly ItemStatus[];
  /** The keys of the manifests that lack values from Secrets. */
  readonly unfilled: ReadonlySet<string>;
  /** The workloads have not got their own values, so a message about their pods could not be cleared of them. */
  readonly lacksValues: boolean;
}

export function composeWorkloads(
  plan: Plan,
  { workloads, spec: { manifests = [] }, policy }: Environment,
  { scopes, moving, suspended, manifests: applied, unfilled, lacksValues }: Surroundings,
): WorkloadStatus[] {
  const readConfig = configReader(plan, manifests, workloads, unfilled);
  const written = new Map(workloads.map((workload) => [workload.name, writtenVolumes(workload, manifests)]));
  const writers = writersByFolder(written);
  const swaps = findSwaps(plan);
  // A crash makes a workload unready for a moment. Looking up the pods of only those keeps the request small.
  const unsteady = new Set(
    plan.world.composite.status?.workloads?.flatMap((each) => (!isReady(each) || each.reason ? each.name : [])),
  );
  const entries = sortedBy(workloads, ({ name }) => name).map((given) => {
    const { workload, remember } = fitToData(plan, given);
    const pod = podOf(workload);
    const volumes = written.get(workload.name) ?? [];
    const run = {
      workload,
      pod,
      suspended,
      moving: moving.get(workload.name),
      runBy: isJob(workload) ? undefined : swaps.get(workload.name),
      autoscaled: manifests.some((manifest) => autoscales(manifest, workload.name)),
      scope: scopes.get(workload.scope),
      config: readConfig(pod),
      exclusion: exclusionOf(workload, volumes, writers, plan.id),
      marks: marksOf(plan, workload, volumes, policy.workloads.volumeCheckImage),
    };
    return { run, runner: runnerOf(plan, run), remember };
  });
  const runners = new Map(entries.map(({ run, runner }) => [run.workload.name, runner]));
  const jobsBefore = unfinishedJobs(new Map(entries.map((entry) => [entry.run.workload.name, entry])));

  return entries.map(({ run, runner, remember }) => {
    const { name, scope, credentials } = run.workload;
    const { started } = runner;
    const blockerOf = (): Health | undefined =>
      moveBlocker(run) ??
      (started ? updateBlocker(run, runner, jobsBefore(name)) : firstStartBlocker(plan, run, runners, applied));
    const blocker = plan.world.assumeReady ? undefined : blockerOf();
    const isUnknown = lacksValues && !!run.workload.valuesFrom?.length;
    const health = isUnknown ? waiting("the spec to be accepted") : healthOf(plan, run, runner, blocker);
    const companions = companionsOf(plan, run.workload).map((object) => withPossibleChanges(plan, object));
    const objects = [...companions.map(({ object }) => object), ...(run.marks ? [run.marks.record] : [])];
    const main = withSwap(runner.build(started || !blocker, started && !!blocker), swaps);
    const obstacle = plan.emit([main, ...objects].map(remember), isReady(health));
    const restarts = health.state === "Ready" && unsteady.has(name) ? diagnoseRestarts(plan, run.workload) : undefined;
    const warning = isReady(health) ? (restarts ?? companions.find(({ warning }) => warning)?.warning) : undefined;
    const { message = loginNote(plan, run.workload), ...state } = obstacle ?? { ...warning, ...health };
    return {
      name,
      ...state,
      message: message && maskingValues([run.workload])(message),
      scope,
      replicas: secretOfField(run.workload, "replicas") ? undefined : `${runner.available}/${runner.wanted}`,
      runBy: run.runBy,
      credentialsSecret: credentials && credentialsName(name),
      endpoints: secretOfField(run.workload, "ports") ? undefined : endpointsOf(plan, run.workload),
    };
  });
}
