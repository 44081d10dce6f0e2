import * as z from "zod";
import { labelSelectorSchema, LIMITS } from "./environment.ts";
import { managedSpecFields, managedStatusFields } from "./managed.ts";
import { dnsLabel, labelMap } from "./scalars.ts";
import { tolerationSchema } from "./workload.ts";

const ruleSchema = z.object({
  selector: labelSelectorSchema.describe("The pods that it is for."),
  nodeSelector: labelMap.optional().describe("Is added to their `nodeSelector`."),
  nodeAffinity: labelSelectorSchema.shape.matchExpressions.describe("Tests that their node must pass."),
  tolerations: z.array(tolerationSchema).optional().describe("Are added to their own."),
});
export type PlacementRule = z.infer<typeof ruleSchema>;

const parametersSchema = z.object({
  namespace: dnsLabel.describe("The namespace whose new pods are placed."),
  rules: z.array(ruleSchema).max(LIMITS.placement).describe("The first that selects a pod applies."),
});
export type PodPlacementParameters = z.infer<typeof parametersSchema>;

export const podPlacementSpecSchema = z.object({
  forProvider: parametersSchema.describe("Which pods go where."),
  ...managedSpecFields,
});

export const podPlacementStatusSchema = z.object(managedStatusFields);
