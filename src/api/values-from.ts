/** References to the keys of Secrets, and the fields that take their values from them. */
import * as z from "zod";
import { matching, objectName } from "./scalars.ts";

export const secretKeyRefTo = (what: string): z.ZodObject<{ name: z.ZodString; key: z.ZodString }, z.core.$strict> =>
  z
    .strictObject({
      name: objectName.describe("The Secret's name."),
      key: z.string().min(1).describe(`The key that holds ${what}.`),
    })
    .describe("A key of a Secret in the environment's namespace.");

/** One step of a field path: a name, or whatever stands in brackets. */
export const FIELD_STEP = /\[([^\]]+)\]|[^.[\]]+/g;

export const valueFromSchema = z.strictObject({
  toFieldPath: matching(
    /^[^.[\]]+(\.[^.[\]]+|\[[^[\]]+\])*$/,
    256,
    "write a path such as spec.forProvider.vpcId, spec.rules[0].host or metadata.annotations[example.com/id]",
  ).describe(
    "The field to set, such as `spec.forProvider.vpcId`. A list's index, or a key with dots, goes in brackets.",
  ),
  secretKeyRef: secretKeyRefTo("the value"),
  format: z.enum(["Text", "JSON"]).optional().describe("`JSON` for a number, a list or a map. Text by default."),
});
export type ValueFrom = z.infer<typeof valueFromSchema>;

/** The fields of a workload that can come from a Secret. `env` has Kubernetes' own way. */
export const FILLED_FIELDS = [
  ...(["aliases", "image", "build", "imagePullPolicy", "replicas", "workingDir", "stdin", "tty", "ports"] as const),
  ...(["readinessProbe", "resources", "securityContext", "terminationGracePeriodSeconds"] as const),
  ...(["volumes", "volumeMounts"] as const),
] as const;
export type FilledField = (typeof FILLED_FIELDS)[number];

export const workloadValueFromSchema = valueFromSchema.extend({
  toFieldPath: z.enum(FILLED_FIELDS).describe("The field to set, as a whole."),
});

interface WithValuesFrom {
  readonly valuesFrom?: readonly ValueFrom[];
}

/** The Secret that a workload's field comes from, if it does. */
export const secretOfField = ({ valuesFrom }: WithValuesFrom, field: FilledField): string | undefined =>
  valuesFrom?.find(({ toFieldPath }) => toFieldPath === field)?.secretKeyRef.name;
