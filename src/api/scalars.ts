/** The building blocks of the schemas: rules that the API server checks too, and common types of field. */
import * as z from "zod";
import { QUANTITY, QUANTITY_ADVICE } from "./quantity.ts";

export interface Rule<Value> {
  /** The check as the API server runs it. */
  readonly cel: string;
  /** The same check, for files that never reach an API server. */
  readonly holds: (value: Value) => boolean;
  readonly message: string;
}

/** Adds checks that `kubectl apply` and `render` both make, in the same words. */
export function withRules<Schema extends z.ZodType>(schema: Schema, ...rules: Rule<z.output<Schema>>[]): Schema {
  return rules
    .reduce((refined, { holds, message }) => refined.refine(holds, message), schema)
    .meta({ "x-kubernetes-validations": rules.map(({ cel, message }) => ({ rule: cel, message })) });
}

export function exactlyOneOf(...fields: string[]): Rule<Record<string, unknown>> {
  return {
    cel: `${fields.map((field) => `(has(self.${field}) ? 1 : 0)`).join(" + ")} == 1`,
    holds: (value) => fields.filter((field) => value[field] !== undefined).length === 1,
    message: `set exactly one of ${fields.join(", ")}`,
  };
}

/** A string of a given form. The advice replaces the bare pattern in errors. */
export const matching = (pattern: RegExp, maxLength: number, advice: string): z.ZodString =>
  z.string().max(maxLength).regex(pattern, advice).meta({ patternErrorMessage: advice });

/** A list whose entries differ in `key`, as Kubernetes' own keyed lists do. */
export function keyedList<Item extends z.ZodType<Record<string, unknown>>>(
  item: Item,
  key: string,
  maxItems: number,
): z.ZodArray<Item> {
  return z
    .array(item)
    .max(maxItems)
    .check(({ value, issues }) => {
      const seen = new Set<unknown>();
      value.forEach((entry, index) => {
        if (seen.has(entry[key])) {
          const message = `give each entry its own ${key}`;
          issues.push({ code: "custom", input: entry[key], path: [index, key], message, params: { duplicate: true } });
        }
        seen.add(entry[key]);
      });
    })
    .meta({ "x-kubernetes-list-type": "map", "x-kubernetes-list-map-keys": [key] });
}

/** The pattern, greatest length and advice of names that both the Claim's schema and Kubernetes' own rules check. */
export const DNS_LABEL = [
  /^[a-z0-9]([-a-z0-9]*[a-z0-9])?$/,
  63,
  "use lower-case letters, digits and '-', starting and ending with a letter or digit",
] as const;

export const LABEL_VALUE = [
  /^([A-Za-z0-9]([-\w.]*[A-Za-z0-9])?)?$/,
  63,
  "use letters, digits, '-', '_' and '.', starting and ending with a letter or digit",
] as const;

export const dnsLabel = matching(...DNS_LABEL);
export const labelValue = matching(...LABEL_VALUE);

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
