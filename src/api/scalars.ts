import * as z from "zod";
import { QUANTITY, QUANTITY_ADVICE } from "./quantity.ts";
import { matching } from "./rules.ts";

export const dnsLabel = matching(
  /^[a-z0-9]([-a-z0-9]*[a-z0-9])?$/,
  63,
  "use lower-case letters, digits and '-', starting and ending with a letter or digit",
);

export const objectName = matching(
  /^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$/,
  253,
  "use the bare name of an object in the environment's own namespace: lower-case letters, digits, '-' and '.'",
);

export const absolutePath = matching(/^\//, 4096, "use an absolute path, starting with '/'");

export const labelKey = matching(
  /^([a-z0-9]([-a-z0-9.]*[a-z0-9])?\/)?[A-Za-z0-9]([-\w.]{0,61}[A-Za-z0-9])?$/,
  317,
  "use a label key, such as tier or example.com/tier",
);

export const labelValue = matching(
  /^([A-Za-z0-9]([-\w.]*[A-Za-z0-9])?)?$/,
  63,
  "use letters, digits, '-', '_' and '.', starting and ending with a letter or digit",
);

export const labelMap = z.record(labelKey, labelValue);

export const text = (description: string): z.ZodOptional<z.ZodString> => z.string().optional().describe(description);
export const flag = (description: string): z.ZodOptional<z.ZodBoolean> => z.boolean().optional().describe(description);
export const count = (description: string): z.ZodOptional<z.ZodInt> => z.int().min(0).optional().describe(description);
export const texts = (description: string): z.ZodOptional<z.ZodArray<z.ZodString>> =>
  z.array(z.string()).optional().describe(description);

/** Untyped in a CRD, because `x-kubernetes-int-or-string` would refuse the `0.5` that Kubernetes itself takes. */
export const quantity = z
  .union([z.string().regex(QUANTITY, QUANTITY_ADVICE), z.number().min(0, QUANTITY_ADVICE)], QUANTITY_ADVICE)
  .meta({ "x-kubernetes-preserve-unknown-fields": true, pattern: QUANTITY.source, minimum: 0 });

export const portNumberOrName = z
  .union([z.int().min(1).max(65535), z.string()], "use a port's number or name")
  .meta({ "x-kubernetes-int-or-string": true });

export const reclaimPolicySchema = z.enum(["Retain", "Delete"]);
export type ReclaimPolicy = z.infer<typeof reclaimPolicySchema>;

export const pullPolicySchema = z.enum(["Always", "IfNotPresent", "Never"]);
