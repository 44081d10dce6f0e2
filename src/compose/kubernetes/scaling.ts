/** HorizontalPodAutoscalers and PodDisruptionBudgets. */
import type * as Scaling from "kubernetes-models/autoscaling/v2";
import type { IPodDisruptionBudgetSpec } from "kubernetes-models/policy/v1";
import { toNumber, type Quantity } from "../../api/quantity.ts";
import type { FieldError } from "../../api/validate.ts";
import { atMostAll, between, oneOf, pathSegment, positive } from "./formats.ts";
import { missing, notValid, rule, type Format, type Rules } from "./rule.ts";

/** For each type of metric, the field that describes it, and the fields that its target may have. */
const METRICS = {
  Resource: ["resource", ["averageUtilization", "averageValue"]],
  ContainerResource: ["containerResource", ["averageUtilization", "averageValue"]],
  Pods: ["pods", ["averageValue"]],
  Object: ["object", ["value", "averageValue"]],
  External: ["external", ["value", "averageValue"]],
} as const;

function* checkMetric(metric: Scaling.IMetricSpec): Iterable<FieldError> {
  const [source, fields] = Object.entries(METRICS).find(([type]) => type === metric.type)?.[1] ?? [];
  if (!source || !fields) return;
  const target = metric[source]?.target;
  const given = fields.filter((field) => target?.[field] !== undefined).length;
  if (!target) yield missing([source], `add it, since the type is ${metric.type}`);
  else if (given === 0 || (given > 1 && source !== "object")) {
    yield notValid([source, "target"], `set exactly one of ${fields.join(", ")}`);
  }
}

const aboveZero: Format<Quantity> = (quantity) => (toNumber(quantity) > 0 ? undefined : "use more than 0");

const autoscaler = rule<Scaling.IHorizontalPodAutoscalerSpec & { targetCPUUtilizationPercentage?: number }>({
  formats: { maxReplicas: positive, targetCPUUtilizationPercentage: positive },
  *check({ minReplicas = 1, maxReplicas, metrics, scaleTargetRef: { apiVersion = "", kind } }) {
    const mayIdle = metrics?.some(({ type }) => type === "Object" || type === "External");
    if (minReplicas < (mayIdle ? 0 : 1)) yield notValid(["minReplicas"], "use at least 1");
    if (maxReplicas < minReplicas) yield notValid(["maxReplicas"], `use at least minReplicas, ${minReplicas}`);
    if (kind !== "ReplicationController" && !/^[^/]+\/[^/]*$/.test(apiVersion)) {
      yield notValid(["scaleTargetRef", "apiVersion"], "give the target's group and version, such as apps/v1");
    }
  },
});
const reference = rule<Scaling.ICrossVersionObjectReference>({ formats: { kind: pathSegment, name: pathSegment } });

export const scalingRules: Rules = {
  "autoscaling/v1/HorizontalPodAutoscalerSpec": autoscaler,
  "autoscaling/v2/HorizontalPodAutoscalerSpec": autoscaler,
  "autoscaling/v1/CrossVersionObjectReference": reference,
  "autoscaling/v2/CrossVersionObjectReference": reference,
  "autoscaling/v2/MetricSpec": rule<Scaling.IMetricSpec>({
    atMostOne: Object.values(METRICS).map(([source]) => source),
    formats: { type: oneOf(...Object.keys(METRICS)) },
    check: checkMetric,
  }),
  "autoscaling/v2/MetricIdentifier": rule<Scaling.IMetricIdentifier>({ formats: { name: pathSegment } }),
  "autoscaling/v2/MetricTarget": rule<Scaling.IMetricTarget>({
    formats: {
      type: oneOf("Utilization", "Value", "AverageValue"),
      ...{ value: aboveZero, averageValue: aboveZero, averageUtilization: positive },
    },
  }),
  "autoscaling/v2/HPAScalingRules": rule<Scaling.IHPAScalingRules>({
    formats: { stabilizationWindowSeconds: between(0, 3600), selectPolicy: oneOf("Max", "Min", "Disabled") },
    check: ({ policies }) => (policies?.length === 0 ? [notValid(["policies"], "list one, or remove the field")] : []),
  }),
  "autoscaling/v2/HPAScalingPolicy": rule<Scaling.IHPAScalingPolicy>({
    formats: { type: oneOf("Pods", "Percent"), value: positive, periodSeconds: between(1, 1800) },
  }),
  "policy/v1/PodDisruptionBudgetSpec": rule<IPodDisruptionBudgetSpec>({
    atMostOne: ["minAvailable", "maxUnavailable"],
    formats: { minAvailable: atMostAll, maxUnavailable: atMostAll },
  }),
};
