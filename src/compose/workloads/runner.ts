import type { Manifest } from "../../api/environment.ts";
import { digest, withDigest, WORKLOAD_LABEL } from "../../api/names.ts";
import type { ObjectMeta } from "../../kube/client.ts";
import type { Deployment, Job } from "../../kube/resources.ts";
import { isRolledOut } from "../../kube/workloads.ts";
import { lastApplied } from "../last-applied.ts";
import { conditionIf, DEPLOYMENT, isRecord, JOB, type KubeObject } from "../objects.ts";
import type { Plan } from "../plan.ts";
import { failed, progressing, quoted, READY, type Health } from "../report.ts";
import type { Scope } from "../scopes.ts";
import type { Marks } from "../volumes/marks.ts";
import type { Moving } from "../volumes/moves.ts";
import type { Exclusion } from "../volumes/writers.ts";
import { selectorOf } from "./companions.ts";
import type { ConfigState } from "./config.ts";
import { placed, type PodSpec } from "./pod.ts";
import { isJob, type Workload } from "./preset.ts";

const STARTED = "devenv.crossplane.io/started";
const SPEC_HASH = "devenv.crossplane.io/spec-hash";
const CONFIG_CHECKSUM = "devenv.crossplane.io/config-checksum";

interface PodTemplate {
  metadata?: { labels?: Record<string, string>; annotations?: Record<string, string> };
  spec: PodSpec;
}

export interface Run {
  readonly workload: Workload;
  readonly pod: PodSpec;
  readonly scope: Scope;
  readonly config: ConfigState;
  readonly suspended: boolean;
  /** Set while one of its volumes is on a node where it may no longer run. */
  readonly moving?: Moving;
  /** Who has a process in its place. */
  readonly runBy?: string;
  /** A HorizontalPodAutoscaler sets its replicas. */
  readonly autoscaled: boolean;
  /** Set if it must be the only writer of a lasting volume. */
  readonly exclusion?: Exclusion;
  /** Set if it writes to a lasting volume. */
  readonly marks?: Marks;
}

export function autoscales({ kind, spec }: Manifest, name: string): boolean {
  const target = kind === "HorizontalPodAutoscaler" && isRecord(spec) ? spec.scaleTargetRef : undefined;
  return isRecord(target) && target.kind === "Deployment" && target.name === name;
}

/** A workload's Deployment or Job. */
export interface Runner {
  /** It has been started before, so its dependencies no longer hold it back. */
  readonly started: boolean;
  readonly available: number;
  readonly wanted: number;
  /** Its health, if nothing holds it back. */
  readonly health: Health;
  /** What is deployed differs from what is wanted. */
  readonly isOutdated?: boolean;
  /** With `keepPods`, a Deployment's pods stay as they are. */
  build(start: boolean, keepPods?: boolean): KubeObject;
}

/**
 * Whether the pod's host name is the workload's. Servers such as RabbitMQ need that to find their files. But the name
 * then resolves to the pod and not to the Service, so a pod with no stored data and remapped ports goes without it.
 */
function isNamedAfterWorkload({ workload, autoscaled, marks }: Run): boolean {
  const { replicas, ports = [] } = workload;
  if (replicas > 1 || autoscaled) return false;
  return marks !== undefined || ports.every(({ port, targetPort = port }) => targetPort === port);
}

function templateOf(plan: Plan, run: Run, checksum?: string): PodTemplate {
  const { workload, pod, scope, exclusion, marks } = run;
  const { name, podLabels, podAnnotations } = workload;
  const spec = placed(pod, scope);
  if (!isNamedAfterWorkload(run)) spec.hostname = undefined;
  if (exclusion) spec.affinity = { ...spec.affinity, podAntiAffinity: exclusion.podAntiAffinity };
  if (marks) spec.initContainers = [marks.check, ...(pod.initContainers ?? [])];
  return {
    metadata: {
      labels: { "app.kubernetes.io/name": name, ...podLabels, ...exclusion?.labels, ...selectorOf(plan, name) },
      annotations: checksum === undefined ? podAnnotations : { ...podAnnotations, [CONFIG_CHECKSUM]: checksum },
    },
    spec,
  };
}

function metadataOf(plan: Plan, name: string, workload: Workload, hash: string, start: boolean): ObjectMeta {
  const annotations = { [SPEC_HASH]: hash, [STARTED]: String(start) };
  return { ...plan.metadata(name, { [WORKLOAD_LABEL]: workload.name }), annotations };
}

const hasStarted = (object?: Deployment | Job): boolean => object?.metadata.annotations?.[STARTED] === "true";

function rolloutOf(deployment: Deployment | undefined, hash: string, wanted: number): Health {
  if (deployment?.metadata.annotations?.[SPEC_HASH] !== hash || !hasStarted(deployment)) return progressing("Starting");
  if ((deployment.status?.observedGeneration ?? 0) < (deployment.metadata.generation ?? 0))
    return progressing("Starting");
  // Someone may have scaled it down by hand.
  if (isRolledOut(deployment) && (deployment.spec?.replicas ?? 1) >= wanted) return READY;
  const error = conditionIf(deployment, "ReplicaFailure", "True") ?? conditionIf(deployment, "Progressing", "False");
  if (!error) return progressing("Waiting for its pods to be ready");
  // The generated name of a refused pod differs on every try.
  const problem = `Its pods do not come up: ${quoted(error.message?.replace(/^pods "[^"]*" is /, ""))}`;
  return failed({ reason: "RolloutFailed", problem, remedy: "check the namespace's quota and the workload's probes" });
}

/** The default strategy, written out because a defaulted `rollingUpdate` would make a later `Recreate` invalid. */
const ROLLING = { type: "RollingUpdate", rollingUpdate: { maxSurge: "25%", maxUnavailable: "25%" } };

function deploymentOf(plan: Plan, run: Run): Runner {
  const { workload, scope, config, suspended } = run;
  const observed = plan.observed<Deployment>(DEPLOYMENT, workload.name);
  // A ConfigMap or Secret that has gone must not restart pods that could not start again.
  const previous = observed?.spec?.template?.metadata?.annotations?.[CONFIG_CHECKSUM];
  const checksum = observed && (config.missing ?? config.awaited) ? previous : config.checksum;
  const recreate =
    scope.revoked === true || run.exclusion !== undefined || workload.volumes?.some(({ storage }) => storage);
  const spec = {
    replicas: suspended || run.moving?.isStopped ? 0 : workload.replicas,
    selector: { matchLabels: selectorOf(plan, workload.name) },
    strategy: recreate ? { type: "Recreate" } : ROLLING,
    template: templateOf(plan, run, checksum),
  };
  const hash = digest(spec);
  // An autoscaler never scales from zero, so we set the replicas on a start and a resume.
  const scaled = run.autoscaled && spec.replicas > 0 ? (observed?.spec?.replicas ?? 0) : 0;
  if (scaled > 0) spec.replicas = scaled;
  return {
    started: hasStarted(observed),
    available: observed?.status?.availableReplicas ?? 0,
    wanted: scaled > 0 ? scaled : workload.replicas,
    health: run.runBy === undefined ? rolloutOf(observed, hash, spec.replicas) : READY,
    isOutdated: observed?.metadata.annotations?.[SPEC_HASH] !== hash,
    build(start, keepPods) {
      const metadata = metadataOf(plan, workload.name, workload, hash, start);
      if (!observed || !keepPods) return { ...DEPLOYMENT, metadata, spec: start ? spec : { ...spec, replicas: 0 } };
      const applied = lastApplied(observed);
      return { ...applied, spec: { ...(applied.spec as object), replicas: spec.replicas } };
    },
  };
}

function outcomeOf(job: Job | undefined): Health | undefined {
  if (conditionIf(job, "Complete", "True")) return { state: "Complete" };
  const error = conditionIf(job, "Failed", "True");
  if (!job || !error) return undefined;
  const remedy = `read kubectl logs job/${job.metadata.name}, then change the workload or delete the Job`;
  return failed({ reason: "JobFailed", problem: `The Job failed: ${quoted(error.message)}`, remedy });
}

function jobOf(plan: Plan, run: Run): Runner {
  const { workload, pod, scope, suspended } = run;
  const { replicas, podLabels, podAnnotations } = workload;
  const name = withDigest(workload.name, [pod, workload.scope, replicas, podLabels, podAnnotations]);
  const observed = plan.observed<Job>(JOB, name);
  const outcome = outcomeOf(observed);
  const placement = digest(scope.status);
  return {
    started: hasStarted(observed),
    available: observed?.status?.succeeded ?? 0,
    wanted: replicas,
    health: outcome ?? progressing("Running"),
    build(start) {
      // A Job's pods cannot be changed. One that has finished stays so; any other starts again where its scope now is.
      if (observed && outcome) return lastApplied(observed);
      if (observed && observed.metadata.annotations?.[SPEC_HASH] !== placement) plan.replace(observed);
      const template = (observed && (lastApplied(observed) as Job).spec?.template) ?? templateOf(plan, run);
      return {
        ...JOB,
        metadata: metadataOf(plan, name, workload, placement, start),
        spec: {
          suspend: suspended || !start || run.moving !== undefined,
          completions: replicas,
          parallelism: replicas,
          template,
        },
      };
    },
  };
}

export const runnerOf = (plan: Plan, run: Run): Runner => (isJob(run.workload) ? jobOf : deploymentOf)(plan, run);
