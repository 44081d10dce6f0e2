/** How to write down what the API server asks of a type beyond its schema. */
import type { FieldError, FieldPath } from "../../api/validate.ts";
import { isRecord } from "../objects.ts";

/** Gives the remedy for a value that is wrong. */
export type Format<Value> = (value: Value) => string | undefined;

type Item<Value> = Value extends (infer Each)[] ? Each : Value extends Record<string, infer Each> ? Each : Value;
type Field<Value> = keyof Value & string;

export interface Rule<Value> {
  /** Fields that must be there and not be empty. */
  readonly required?: readonly Field<Value>[];
  readonly exactlyOne?: readonly Field<Value>[];
  readonly atMostOne?: readonly Field<Value>[];
  /** The format of each field that is set. For a list or a map, that of each of its values. */
  readonly formats?: { readonly [Name in keyof Value]?: Format<Item<NonNullable<Value[Name]>>> };
  /** For the keys of a map. */
  readonly keys?: { readonly [Name in keyof Value]?: Format<string> };
  /** Lists whose entries must differ in a field. */
  readonly unique?: { readonly [Name in keyof Value]?: Field<Item<NonNullable<Value[Name]>>> };
  readonly check?: (value: Value) => Iterable<FieldError>;
}

type AnyRule = Rule<Record<string, unknown>>;

/** By the name of the type in schemas.json. */
export type Rules = Readonly<Record<string, AnyRule>>;

/** Drops a rule's type. That is safe, because a rule is given only values that have passed that type's schema. */
export const rule = <Value>(definition: Rule<Value>): AnyRule => definition as AnyRule;

export const wrong = (path: FieldPath, problem: string, remedy: string): FieldError => ({ path, problem, remedy });
export const notValid = (path: FieldPath, remedy: string): FieldError => wrong(path, "is not valid", remedy);
export const missing = (path: FieldPath, remedy = "add it"): FieldError => wrong(path, "is missing", remedy);

/** A field that may be set only `when` something else holds. */
export const onlyWhen = (path: FieldPath, when: string): FieldError =>
  wrong(path, `is allowed only ${when}`, "remove it, or change the other field");

export const under = (path: FieldPath, errors: Iterable<FieldError>): FieldError[] =>
  [...errors].map((error) => ({ ...error, path: [...path, ...error.path] }));

export function checked<Value>(path: FieldPath, value: Value, format: Format<Value>): FieldError[] {
  const remedy = format(value);
  return remedy === undefined ? [] : [notValid(path, remedy)];
}

/** The entries of the list at `path` whose key an earlier one has. An entry with no key is skipped. */
export function repeated<Entry>(
  path: FieldPath,
  entries: readonly Entry[] | undefined,
  what: string,
  keyOf: (entry: Entry) => unknown,
): FieldError[] {
  const seen = new Set<unknown>();
  return (entries ?? []).flatMap((entry, index) => {
    const key = keyOf(entry);
    if (!key || seen.size < seen.add(key).size) return [];
    const problem = `repeats the ${what} of another`;
    return { path: [...path, index], problem, remedy: "change or remove one of the two", duplicate: true };
  });
}

/** Go reads an empty string as unset. */
export const isSet = (value: unknown): boolean => value !== undefined && value !== "";

function formatErrors(name: string, field: unknown, format: Format<unknown>): FieldError[] {
  if (Array.isArray(field)) return field.flatMap((item, index) => checked([name, index], item, format));
  if (isRecord(field)) return Object.entries(field).flatMap(([key, item]) => checked([name, key], item, format));
  return isSet(field) ? checked([name], field, format) : [];
}

export function* applyRule(
  { required = [], exactlyOne, atMostOne, formats, keys, unique, check }: AnyRule,
  value: Record<string, unknown>,
): Iterable<FieldError> {
  for (const name of required) {
    const field = value[name];
    if (!isSet(field)) yield missing([name]);
    else if (Array.isArray(field) && field.length === 0) yield wrong([name], "is empty", "give it at least one entry");
  }
  const [first, second] = (exactlyOne ?? atMostOne ?? []).filter((name) => isSet(value[name]));
  if (second) yield wrong([second], `is set beside ${first}`, "remove one of the two");
  else if (exactlyOne && !first) yield notValid([], `set one of ${exactlyOne.join(", ")}`);
  for (const name of Object.keys(value)) {
    const [field, format, keyFormat, key] = [value[name], formats?.[name], keys?.[name], unique?.[name]];
    if (format) yield* formatErrors(name, field, format);
    if (keyFormat) for (const each of Object.keys(field ?? {})) yield* checked([name, each], each, keyFormat);
    if (key) yield* repeated([name], field as Record<string, unknown>[] | undefined, key, (entry) => entry[key]);
  }
  if (check) yield* check(value);
}
