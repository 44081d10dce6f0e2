import * as z from "zod";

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
