import * as z from "zod";
import { managedSpecFields, managedStatusFields } from "./managed.ts";

/** On the pod template of each Deployment that is placed: the name of the EnginePlacement that placed it. */
export const ENGINE_PLACEMENT_ANNOTATION = "nodejoin.crossplane.io/engine-placement";

/** Durations such as `30s` on an EnginePlacement, which override the provider's flags of the same names. */
export const HOME_AFTER_ANNOTATION = "nodejoin.crossplane.io/engine-home-after";
export const RETURN_AFTER_ANNOTATION = "nodejoin.crossplane.io/engine-return-after";

export const enginePlacementParametersSchema = z.object({
  environment: z
    .string()
    .regex(/^[a-z0-9]([a-z0-9.-]{0,61}[a-z0-9])?$/)
    .describe("The id of the environment whose nodes with the `engine` scope host the engine."),
});
export type EnginePlacementParameters = z.infer<typeof enginePlacementParametersSchema>;

export const enginePlacementObservationSchema = z.object({
  state: z
    .enum(["Waiting", "Moving", "Placed", "Home"])
    .optional()
    .describe(
      "`Waiting` for a node or for another placement to end, `Moving`, `Placed`, or `Home` while the engine node is away.",
    ),
  deployments: z.array(z.string()).optional().describe("The Deployments placed, as namespace/name."),
  skipped: z.array(z.string()).optional().describe("The Deployments whose placement someone else owns."),
});
export type EnginePlacementObservation = z.infer<typeof enginePlacementObservationSchema>;

export const enginePlacementSpecSchema = z.object({
  forProvider: enginePlacementParametersSchema.describe("Where the engine should run."),
  ...managedSpecFields,
});

export const enginePlacementStatusSchema = z.object({
  atProvider: enginePlacementObservationSchema.optional().describe("What the provider last saw."),
  ...managedStatusFields,
});
