/** The kinds that run pods: Deployments, StatefulSets, DaemonSets, ReplicaSets, Jobs and CronJobs. */
import type * as Apps from "kubernetes-models/apps/v1";
import type * as Batch from "kubernetes-models/batch/v1";
import type * as Core from "kubernetes-models/v1";
import type { LabelSelector } from "../../api/environment.ts";
import type { FieldError } from "../../api/validate.ts";
import { selects } from "../scopes.ts";
import { atMostAll, countOrPercent, dnsLabel, notNegative, oneOf, schedule, timeZone } from "./formats.ts";
import { checkReferences } from "./pods.ts";
import { checked, missing, notValid, onlyWhen, rule, under, wrong, type Rules } from "./rule.ts";

type Controller = Pick<Apps.IStatefulSetSpec, "selector" | "template" | "volumeClaimTemplates">;

function* checkSelector({ selector, template }: Controller): Iterable<FieldError> {
  if (Object.keys(selector.matchLabels ?? {}).length === 0 && !selector.matchExpressions?.length) {
    yield wrong(["selector"], "is empty", "put a label of the template's in matchLabels");
  } else if (!selects(selector as LabelSelector, new Map(Object.entries(template.metadata?.labels ?? {})))) {
    const remedy = "give template.metadata.labels the labels that it selects";
    yield wrong(["selector"], "does not match the template", remedy);
  }
}

/** Checks a controller whose pods run indefinitely, which is any but a Job. */
function* checkController(controller: Controller): Iterable<FieldError> {
  const { template, volumeClaimTemplates = [] } = controller;
  if (!template?.spec) return;
  yield* checkSelector(controller);
  const { restartPolicy, activeDeadlineSeconds } = template.spec;
  if (restartPolicy && restartPolicy !== "Always") {
    yield notValid(["template", "spec", "restartPolicy"], "use Always, or make this a Job");
  }
  if (activeDeadlineSeconds !== undefined) {
    yield wrong(["template", "spec", "activeDeadlineSeconds"], "is allowed only in a Job or a Pod", "remove it");
  }
  const claims = volumeClaimTemplates.map(({ metadata }) => metadata?.name);
  yield* under(["template", "spec"], checkReferences(template.spec, claims));
}

const isZero = (amount: string | number): boolean => parseInt(String(amount)) === 0;

function* checkStrategy({ type, rollingUpdate }: { type?: string; rollingUpdate?: object }): Iterable<FieldError> {
  if (rollingUpdate && type && type !== "RollingUpdate") yield onlyWhen(["rollingUpdate"], "with type RollingUpdate");
}

const INDEXED_ONLY = ["backoffLimitPerIndex", "maxFailedIndexes", "successPolicy"] as const;

function* checkJob(job: Batch.IJobSpec): Iterable<FieldError> {
  const { template, selector, manualSelector, completionMode, podFailurePolicy } = job;
  if (!template.spec) return;
  const allowed = podFailurePolicy ? ["Never"] : ["OnFailure", "Never"];
  if (!allowed.includes(template.spec.restartPolicy ?? "Always")) {
    yield notValid(["template", "spec", "restartPolicy"], `set it to ${allowed.join(" or ")}`);
  }
  if (podFailurePolicy && job.podReplacementPolicy === "TerminatingOrFailed") {
    yield notValid(["podReplacementPolicy"], "use Failed, since there is a podFailurePolicy");
  }
  const names = [...template.spec.containers, ...(template.spec.initContainers ?? [])].map(({ name }) => name);
  for (const [index, { action, onExitCodes }] of (podFailurePolicy?.rules ?? []).entries()) {
    const path = ["podFailurePolicy", "rules", index];
    const name = onExitCodes?.containerName;
    if (name !== undefined) yield* checked([...path, "onExitCodes", "containerName"], name, oneOf(...names));
    if (action === "FailIndex" && job.backoffLimitPerIndex === undefined) {
      yield onlyWhen([...path, "action"], "as FailIndex with backoffLimitPerIndex");
    }
  }
  if (manualSelector) yield* selector ? checkSelector({ selector, template }) : [missing(["selector"])];
  else if (selector) yield wrong(["selector"], "is made by Kubernetes for a Job", "remove it");
  if (completionMode !== "Indexed") {
    for (const field of INDEXED_ONLY)
      if (job[field] !== undefined) yield onlyWhen([field], "with completionMode Indexed");
  } else if (job.completions === undefined && job.parallelism !== undefined) yield missing(["completions"]);
  else if (job.maxFailedIndexes !== undefined && job.backoffLimitPerIndex === undefined) {
    yield missing(["backoffLimitPerIndex"]);
  }
  yield* under(["template", "spec"], checkReferences(template.spec));
}

const withSpec = rule<{ spec?: object }>({ required: ["spec"] });
const counts = { replicas: notNegative, minReadySeconds: notNegative, revisionHistoryLimit: notNegative };
const retention = oneOf("Retain", "Delete");

export const controllerRules: Rules = {
  "v1/PodTemplateSpec": withSpec,
  "apps/v1/Deployment": withSpec,
  "apps/v1/DeploymentSpec": rule<Apps.IDeploymentSpec>({
    formats: counts,
    *check(spec) {
      yield* checkController(spec);
      const { progressDeadlineSeconds = 600, minReadySeconds = 0 } = spec;
      if (progressDeadlineSeconds > minReadySeconds) return;
      yield notValid(["progressDeadlineSeconds"], `set it to more than minReadySeconds, ${minReadySeconds}`);
    },
  }),
  "apps/v1/DeploymentStrategy": rule({ check: checkStrategy }),
  "apps/v1/RollingUpdateDeployment": rule<Apps.IRollingUpdateDeployment>({
    formats: { maxSurge: countOrPercent, maxUnavailable: atMostAll },
    *check({ maxSurge = 1, maxUnavailable = 1 }) {
      if (isZero(maxSurge) && isZero(maxUnavailable)) yield notValid([], "raise maxSurge or maxUnavailable above 0");
    },
  }),
  "apps/v1/ReplicaSet": withSpec,
  "apps/v1/ReplicaSetSpec": rule<Apps.IReplicaSetSpec & Controller>({
    required: ["template"],
    formats: counts,
    check: checkController,
  }),
  "v1/ReplicationController": withSpec,
  "v1/ReplicationControllerSpec": rule<Core.IReplicationControllerSpec>({
    required: ["template"],
    formats: counts,
    check: ({ template = {}, selector = template.metadata?.labels }) =>
      checkController({ template, selector: { matchLabels: selector } }),
  }),
  "apps/v1/StatefulSet": withSpec,
  "apps/v1/StatefulSetSpec": rule<Apps.IStatefulSetSpec>({
    formats: { replicas: notNegative, minReadySeconds: notNegative, serviceName: dnsLabel },
    check: checkController,
  }),
  "apps/v1/StatefulSetUpdateStrategy": rule({ check: checkStrategy }),
  "apps/v1/RollingUpdateStatefulSetStrategy": rule<Apps.IRollingUpdateStatefulSetStrategy>({
    formats: { partition: notNegative, maxUnavailable: atMostAll },
  }),
  "apps/v1/StatefulSetOrdinals": rule<Apps.IStatefulSetOrdinals>({ formats: { start: notNegative } }),
  "apps/v1/StatefulSetPersistentVolumeClaimRetentionPolicy":
    rule<Apps.IStatefulSetPersistentVolumeClaimRetentionPolicy>({
      formats: { whenDeleted: retention, whenScaled: retention },
    }),
  "apps/v1/DaemonSet": withSpec,
  "apps/v1/DaemonSetSpec": rule<Apps.IDaemonSetSpec>({ formats: counts, check: checkController }),
  "apps/v1/RollingUpdateDaemonSet": rule<Apps.IRollingUpdateDaemonSet>({
    formats: { maxSurge: atMostAll, maxUnavailable: atMostAll },
    *check({ maxSurge = 0, maxUnavailable = 1 }) {
      if (isZero(maxSurge) === isZero(maxUnavailable))
        yield notValid([], "set exactly one of maxSurge and maxUnavailable to 0");
    },
  }),

  "batch/v1/Job": withSpec,
  "batch/v1/JobTemplateSpec": rule<Batch.IJobTemplateSpec>({
    required: ["spec"],
    *check({ spec }) {
      if (spec?.manualSelector) yield wrong(["spec", "manualSelector"], "is not allowed in a CronJob", "remove it");
      // A Job with neither field gets defaults for both, but a template does not.
      if (spec?.completionMode === "Indexed" && (spec.completions ?? spec.parallelism) === undefined) {
        yield missing(["spec", "completions"]);
      }
    },
  }),
  "batch/v1/JobSpec": rule<Batch.IJobSpec>({
    formats: {
      ...{ parallelism: notNegative, completions: notNegative, activeDeadlineSeconds: notNegative },
      ...{ backoffLimit: notNegative, backoffLimitPerIndex: notNegative, maxFailedIndexes: notNegative },
      ttlSecondsAfterFinished: notNegative,
    },
    check: checkJob,
  }),
  "batch/v1/PodFailurePolicyRule": rule<Batch.IPodFailurePolicyRule>({
    exactlyOne: ["onExitCodes", "onPodConditions"],
  }),
  "batch/v1/PodFailurePolicyOnExitCodesRequirement": rule<Batch.IPodFailurePolicyOnExitCodesRequirement>({
    required: ["values"],
    *check({ operator, values }) {
      if (operator === "In" && values.includes(0)) yield notValid(["values"], "leave out 0, which is no failure");
      if (values.some((code, index) => code <= (values[index - 1] ?? -Infinity))) {
        yield notValid(["values"], "list each code once, in rising order");
      }
    },
  }),
  "batch/v1/SuccessPolicy": rule<Batch.ISuccessPolicy>({ required: ["rules"] }),
  "batch/v1/SuccessPolicyRule": rule<Batch.ISuccessPolicyRule>({ formats: { succeededCount: notNegative } }),
  "batch/v1/CronJobSpec": rule<Batch.ICronJobSpec>({
    formats: {
      ...{ schedule, timeZone, startingDeadlineSeconds: notNegative },
      ...{ successfulJobsHistoryLimit: notNegative, failedJobsHistoryLimit: notNegative },
    },
  }),
};
