import type { Reason } from "../../api/reasons.ts";
import { formatPath, type FieldError, type FieldPath } from "../../api/validate.ts";

/** The entry of the status that a refusal is shown beside. */
export interface ItemRef {
  readonly list: "nodes" | "packages" | "manifests" | "workloads";
  readonly name: string;
}

/** Something in the spec that is refused whatever the cluster holds. */
export interface Refusal extends Omit<FieldError, "duplicate"> {
  readonly reason: Reason;
  readonly item?: ItemRef;
}

export const describeRefusal = ({ path, problem }: Refusal): string => `${formatPath(path)} ${problem}`.trim();

export const invalid = ({ duplicate, ...error }: FieldError): Refusal => ({
  ...error,
  reason: duplicate ? "DuplicateName" : "InvalidSpec",
});

export const invalidField = (path: FieldPath, problem: string, remedy: string): Refusal =>
  invalid({ path, problem, remedy });

export const forbidden = (path: FieldPath, what: string, setting: string): Refusal => ({
  reason: "PolicyViolation",
  path,
  problem: `${what}, which the policy forbids`,
  remedy: `remove it, or ask for a change to the policy's ${setting}`,
});

/** Marks refusals as being about one entry of the spec. Their paths start at that entry. */
export const within = (item: ItemRef, path: FieldPath, refusals: Iterable<Refusal>): Refusal[] =>
  [...refusals].map((refusal) => ({ ...refusal, item, path: ["spec", ...path, ...refusal.path] }));

/** Runs a check on each entry of `spec.nodes` or `spec.workloads`. */
export const checkEach = <Entry extends { readonly name: string }>(
  list: "nodes" | "workloads",
  entries: readonly Entry[] | undefined,
  check: (entry: Entry, index: number) => Iterable<Refusal>,
): Refusal[] =>
  (entries ?? []).flatMap((entry, index) => within({ list, name: entry.name }, [list, index], check(entry, index)));

const OUR_KEYS = /^([^/]*\.)?(devenv|nodejoin)\.crossplane\.io\//;

/** Our own labels and taints decide where pods run and who owns what. */
export const reservedKeys = (field: string, keys: readonly string[]): Refusal[] =>
  keys
    .filter((key) => OUR_KEYS.test(key))
    .map((key) => invalidField([field], `sets the reserved key ${key}`, "use a key of your own"));
