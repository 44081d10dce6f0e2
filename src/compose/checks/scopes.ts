/** A scope that no node declares runs at home, so a typo in one would quietly put a database on the laptop. */
import { distance } from "fastest-levenshtein";
import { LOCAL_SCOPE } from "../../api/environment.ts";
import type { FieldPath } from "../../api/validate.ts";
import { sortedSet } from "../objects.ts";
import type { Plan } from "../plan.ts";
import { resolveLenders } from "../scopes.ts";
import type { Environment } from "./environment.ts";
import { checkEach, invalidField, type Refusal } from "./refusal.ts";

const hasSwappedLetters = (a: string, b: string): boolean =>
  [...a].some((letter, at) => a.slice(0, at) + a.charAt(at + 1) + letter + a.slice(at + 2) === b);

function isTypoOfWord(a: string, b: string): boolean {
  const withoutDigits = (word: string): string => word.replace(/\d/g, "");
  // Numbered scopes, such as data1 and data2, are meant to differ.
  if (withoutDigits(a) === withoutDigits(b)) return false;
  if (a === `${b}s` || b === `${a}s` || hasSwappedLetters(a, b)) return true;
  // One letter is all that tells short words apart: cpu and gpu. Two tell internal from external.
  const length = Math.max(a.length, b.length);
  const edits = length < 4 ? 0 : length >= 8 && a[0] === b[0] ? 2 : 1;
  return distance(a, b) <= edits;
}

/** Compares word by word, so that zone-a and zone-b, or eu-east and eu-west, are different scopes. */
export function isTypoOf(scope: string, declared: string): boolean {
  const [words, others] = [scope.split("-"), declared.split("-")];
  if (words.length !== others.length) return words.join("") === others.join("");
  const [first, second] = words.flatMap((word, at) => (word === others[at] ? [] : [[word, others[at] ?? ""] as const]));
  return first !== undefined && second === undefined && isTypoOfWord(...first);
}

/** `borrowed` are the nodes of the environments in `nodesFrom`. */
export function checkScopes(
  { spec, workloads }: Pick<Environment, "spec" | "workloads">,
  borrowed: readonly { readonly scopes?: readonly string[] }[] = [],
): Refusal[] {
  const declared = new Set(sortedSet([...(spec.nodes ?? []), ...borrowed].flatMap(({ scopes = [] }) => scopes)));
  const { placement = [] } = spec;
  const undeclared = sortedSet([...workloads, ...placement].map(({ scope }) => scope)).filter(
    (scope) => scope !== LOCAL_SCOPE && !declared.has(scope),
  );
  const meant = new Map(undeclared.map((scope) => [scope, [...declared].find((other) => isTypoOf(scope, other))]));
  function check(scope: string, path: FieldPath): Refusal[] {
    const likely = meant.get(scope);
    if (likely === undefined) return [];
    const problem = `is ${scope}, which no node declares, but one declares ${likely}`;
    const remedy = `set it to ${likely}, add ${scope} to a node's scopes, or use ${LOCAL_SCOPE} to run at home`;
    return [invalidField([...path, "scope"], problem, remedy)];
  }
  return [
    ...checkEach("workloads", workloads, ({ scope }) => check(scope, [])),
    ...placement.flatMap(({ scope }, index) => check(scope, ["spec", "placement", index])),
  ];
}

/**
 * Checks scopes against borrowed nodes too. While a lender is unavailable any scope may be its own, so none is refused.
 */
export function checkBorrowedScopes(plan: Plan, environment: Environment): Refusal[] {
  const lenders = resolveLenders(plan, environment.spec);
  if (lenders.length === 0 || lenders.some(({ nodes }) => nodes === undefined)) return [];
  const borrowed = lenders.flatMap(({ nodes = [] }) => nodes);
  return checkScopes(environment, borrowed);
}
