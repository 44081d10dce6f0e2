import { closest, distance } from "fastest-levenshtein";
import * as z from "zod";
import { toDotPath } from "zod/v4/core";

export type FieldPath = readonly PropertyKey[];

/** One wrong field. It never quotes the field's value, which may be a secret. */
export interface FieldError {
  readonly path: FieldPath;
  /** Continues a sentence that starts with the path. */
  readonly problem: string;
  readonly remedy: string;
  readonly duplicate?: boolean;
}

export const formatPath = (path: FieldPath): string => toDotPath(path);

/** The candidate that `wrong` is likely a typo of, for "did you mean". */
export function likelyName(wrong: string, candidates: readonly string[]): string | undefined {
  if (candidates.length === 0 || wrong.length > 100) return undefined;
  const lowered = candidates.map((candidate) => candidate.toLowerCase());
  const best = closest(wrong.toLowerCase(), lowered);
  const near = distance(wrong.toLowerCase(), best) <= Math.max(2, wrong.length / 3);
  return near ? candidates[lowered.indexOf(best)] : undefined;
}

export const TYPE_ADVICE = {
  string: "write text here, in quotes if it looks like a number or a boolean",
  number: "write a number, without quotes",
  int: "write a whole number",
  boolean: "write true or false, without quotes",
  array: "write a list, as in [a, b]",
  object: "write a map of fields",
  record: "write a map of names to values",
} as const;

const UNITS: Readonly<Record<string, string>> = { string: " characters", array: " entries" };

/** Advice for the issues whose schema has none of its own. Unknown keys get the known ones, for `unknownField`. */
const advise: z.core.$ZodErrorMap = (issue) => {
  switch (issue.code) {
    case "unrecognized_keys":
      return issue.inst instanceof z.ZodObject ? Object.keys(issue.inst.shape).join(", ") : "";
    case "invalid_type":
      return issue.input === undefined ? "add it" : (TYPE_ADVICE as Record<string, string>)[issue.expected];
    case "invalid_value":
      return `use ${issue.values.length > 1 ? "one of " : ""}${issue.values.map(String).join(", ")}`;
    case "too_big":
      return `use at most ${issue.maximum}${UNITS[issue.origin] ?? ""}`;
    case "too_small":
      return issue.origin === "string" ? "fill it in" : `use at least ${issue.minimum}${UNITS[issue.origin] ?? ""}`;
    case "invalid_key":
      return issue.issues[0]?.message;
    default:
      return undefined;
  }
};

export function unknownField(path: FieldPath, key: string, known: readonly string[]): FieldError {
  const likely = likelyName(key, known);
  const remedy = likely === undefined ? `remove it; the fields here are ${known.join(", ")}` : `rename it to ${likely}`;
  return { path: [...path, key], problem: "is not a known field", remedy };
}

function errorsOf(issue: z.core.$ZodIssue): FieldError[] {
  if (issue.code === "unrecognized_keys") {
    return issue.keys.map((key) => unknownField(issue.path, key, issue.message.split(", ")));
  }
  const { path, message: remedy, input } = issue;
  if (issue.code === "custom" && issue.params?.duplicate === true) {
    return [{ path, problem: `repeats ${JSON.stringify(input)}`, remedy, duplicate: true }];
  }
  return [{ path, problem: input === undefined ? "is missing" : "is not valid", remedy }];
}

export type Validated<Value> = { value: Value; errors?: undefined } | { value?: undefined; errors: FieldError[] };

/** Parses `input`, which lies at `root` in its document. Unknown fields come first, as they often cause the rest. */
export function validate<Schema extends z.ZodType>(
  schema: Schema,
  input: unknown,
  root: FieldPath = [],
): Validated<z.output<Schema>> {
  const result = schema.safeParse(input, { error: advise, reportInput: true });
  if (result.success) return { value: result.data };
  const rank = (issue: z.core.$ZodIssue): number => (issue.code === "unrecognized_keys" ? 0 : 1);
  const errors = result.error.issues.toSorted((a, b) => rank(a) - rank(b)).flatMap(errorsOf);
  return { errors: errors.map((error) => ({ ...error, path: [...root, ...error.path] })) };
}

/** Drops fields that are written with no value, as the API server does. */
export function withoutNulls(value: unknown): unknown {
  if (Array.isArray(value)) return value.map(withoutNulls);
  if (typeof value !== "object" || value === null) return value;
  const present = Object.entries(value).filter(([, field]) => field !== null);
  return Object.fromEntries(present.map(([name, field]) => [name, withoutNulls(field)]));
}
