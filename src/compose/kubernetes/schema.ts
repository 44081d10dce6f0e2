/**
 * Checks a value against Kubernetes' own schemas, and then against the rules that the API server adds in code.
 *
 * schemas.json gives each type as a string of `field:type`, with `!` after the name of a required field. A type is a
 * scalar, `[item]`, `{value}`, `=one|of|these` or another type's name. A type's string is parsed when it is first needed.
 */
import { QUANTITY, QUANTITY_ADVICE } from "../../api/quantity.ts";
import { TYPE_ADVICE, unknownField, type FieldError } from "../../api/validate.ts";
import { isRecord } from "../objects.ts";
import { oneOf } from "./formats.ts";
import { applyRule, missing, notValid, type Rules } from "./rule.ts";
import schemas from "./schemas.json" with { type: "json" };

/** Each as `apiVersion/kind`, which is also the name of its type. */
export const BUILT_IN_KINDS: readonly string[] = schemas.kinds;

interface Fields {
  readonly types: ReadonlyMap<string, string>;
  readonly required: readonly string[];
}

const parsed = new Map<string, Fields>();

export function fieldsOf(type: string): Fields {
  const known = parsed.get(type);
  if (known) return known;
  const notation = (schemas.types as Record<string, string>)[type];
  if (notation === undefined) throw new Error(`Kubernetes has no type ${type}`);
  const entries = [...notation.matchAll(/([^ !:]+)(!?):(\S+)/g)];
  const fields = {
    types: new Map(entries.map(([, name = "", , fieldType = ""]) => [name, fieldType])),
    required: entries.flatMap(([, name = "", required]) => (required ? name : [])),
  };
  parsed.set(type, fields);
  return fields;
}

/** The remedy, if the value is not of the type. */
type Scalar = (value: unknown) => string | undefined;

function integer(bits: number): Scalar {
  return (value) => {
    if (typeof value !== "number") return TYPE_ADVICE.number;
    if (!Number.isInteger(value)) return TYPE_ADVICE.int;
    return Math.abs(value) < 2 ** (bits - 1) ? undefined : `use a number below 2^${bits - 1}`;
  };
}

const int32 = integer(32);
const isQuantity = (value: unknown): boolean =>
  typeof value === "number" ? value >= 0 : typeof value === "string" && QUANTITY.test(value);

const SCALARS = new Map<string, Scalar>([
  ["any", () => undefined],
  ["string", (value) => (typeof value === "string" ? undefined : TYPE_ADVICE.string)],
  ["boolean", (value) => (typeof value === "boolean" ? undefined : TYPE_ADVICE.boolean)],
  ["int32", int32],
  ["int64", integer(64)],
  ["intOrString", (value) => (typeof value === "string" ? undefined : int32(value))],
  ["quantity", (value) => (isQuantity(value) ? undefined : QUANTITY_ADVICE)],
]);

/** The remedy, if the value is not one of an enumeration's. An empty string counts as unset. */
function choose(value: unknown, choices: readonly string[]): string | undefined {
  if (typeof value === "string" && (value === "" || choices.includes(value))) return undefined;
  const named = choices.filter(Boolean);
  return typeof value === "string" ? oneOf(...named)(value) : `use one of ${named.join(", ")}`;
}

/** Go reads an empty string as unset, but not in these fields, which it keeps as pointers. */
const NEVER_EMPTY = new Set([
  ...["runtimeClassName", "preemptionPolicy", "mountPropagation", "recursiveReadOnly", "procMount", "volumeMode"],
  ...["fsGroupChangePolicy", "supplementalGroupsPolicy", "seLinuxChangePolicy", "completionMode", "timeZone"],
  ...["loadBalancerClass", "trafficDistribution", "ipFamilyPolicy", "internalTrafficPolicy", "appProtocol"],
  ...["ingressClassName", "podReplacementPolicy", "unhealthyPodEvictionPolicy", "selectPolicy"],
]);

export interface Findings {
  /** Fields that are unknown, missing or of the wrong type. */
  readonly malformed: FieldError[];
  /** Broken rules. A rule is applied only to a value with nothing malformed in it, so it can trust the types. */
  readonly broken: FieldError[];
}

/** `root` must hold no nulls. The paths found start at it. */
export function inspect(root: unknown, rootType: string, rules: Rules): Findings {
  const { malformed, broken }: Findings = { malformed: [], broken: [] };
  const path: PropertyKey[] = [];
  const refuse = (remedy: string | undefined): void => {
    if (remedy !== undefined) malformed.push(notValid([...path], remedy));
  };

  function visitAt(step: PropertyKey, value: unknown, type: string): void {
    path.push(step);
    visit(value, type);
    path.pop();
  }

  function visitObject(value: Record<string, unknown>, type: string): void {
    const { types, required } = fieldsOf(type);
    const before = malformed.length;
    for (const name of Object.keys(value)) {
      if (value[name] === undefined) continue;
      const fieldType = types.get(name);
      if (fieldType === undefined) malformed.push(unknownField(path, name, [...types.keys()]));
      else if (value[name] === "" && NEVER_EMPTY.has(name))
        malformed.push(notValid([...path, name], "fill it in, or remove it"));
      else visitAt(name, value[name], fieldType);
    }
    for (const name of required) {
      // The schemas ask for the value of a header or a sysctl, but the API server does not.
      if (name === "value" && types.get(name) === "string") continue;
      if ((value[name] ?? "") === "") malformed.push(missing([...path, name]));
    }
    const rule = rules[type];
    if (!rule || malformed.length > before) return;
    for (const error of applyRule(rule, value)) broken.push({ ...error, path: [...path, ...error.path] });
  }

  function visit(value: unknown, type: string): void {
    const scalar = SCALARS.get(type);
    if (scalar) refuse(scalar(value));
    else if (type.startsWith("=")) refuse(choose(value, type.slice(1).split("|")));
    else if (type.startsWith("[")) {
      if (Array.isArray(value)) value.forEach((item, index) => visitAt(index, item, type.slice(1, -1)));
      else refuse(TYPE_ADVICE.array);
    } else if (type.startsWith("{")) {
      if (isRecord(value)) for (const [key, item] of Object.entries(value)) visitAt(key, item, type.slice(1, -1));
      else refuse(TYPE_ADVICE.record);
    } else if (isRecord(value)) visitObject(value, type);
    else refuse(TYPE_ADVICE.object);
  }

  visit(root, rootType);
  return { malformed, broken };
}
