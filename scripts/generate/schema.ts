import * as z from "zod";

export interface JsonSchema {
  type?: string;
  description?: string;
  default?: unknown;
  enum?: unknown[];
  pattern?: string;
  patternErrorMessage?: string;
  minimum?: number;
  maximum?: number;
  maxItems?: number;
  required?: string[];
  properties?: Record<string, JsonSchema>;
  additionalProperties?: JsonSchema | boolean;
  items?: JsonSchema;
  anyOf?: JsonSchema[];
  "x-kubernetes-validations"?: { rule: string; message: string }[];
  [keyword: string]: unknown;
}

/** The API server budgets a rule by how often it could run. Past this many, a plain pattern has to do. */
const MAX_RULE_RUNS = 2000;

/** Turns zod's JSON Schema into a structural one. `runs` is how many such values one object can hold. */
function structural(source: JsonSchema, runs: number): JsonSchema {
  const { anyOf, propertyNames, patternErrorMessage, additionalProperties, ...schema } = source;
  if (schema.minimum === Number.MIN_SAFE_INTEGER) delete schema.minimum;
  if (schema.maximum === Number.MAX_SAFE_INTEGER) delete schema.maximum;

  if (schema.pattern !== undefined && patternErrorMessage !== undefined && runs <= MAX_RULE_RUNS) {
    const rule = { rule: `self.matches(r'${schema.pattern}')`, message: patternErrorMessage };
    schema["x-kubernetes-validations"] = [rule, ...(schema["x-kubernetes-validations"] ?? [])];
    delete schema.pattern;
  }
  if (schema.items) schema.items = structural(schema.items, runs * (schema.maxItems ?? Infinity));
  if (schema.properties) {
    const fields = Object.entries(schema.properties).map(([name, field]) => [name, structural(field, runs)] as const);
    schema.properties = Object.fromEntries(fields);
  }
  if (typeof additionalProperties === "object") {
    if (schema.properties) schema["x-kubernetes-preserve-unknown-fields"] = true;
    else schema.additionalProperties = structural(additionalProperties, Infinity);
  }
  const { description, type, ...rest } = schema;
  return { description, type, ...rest };
}

export const openApiSchema = (schema: z.ZodType): JsonSchema =>
  structural(z.toJSONSchema(schema, { target: "openapi-3.0", io: "input" }) as JsonSchema, 1);

/** The schema of a nested field, which must exist. */
export function fieldOf(schema: JsonSchema, ...path: string[]): JsonSchema {
  return path.reduce((parent, name) => {
    const field = parent.properties?.[name];
    if (!field) throw new Error(`The schema has no field ${path.join(".")}`);
    return field;
  }, schema);
}
