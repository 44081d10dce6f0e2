/** Fills a manifest's fields from Secrets, as its `valuesFrom` says. No message here quotes a value. */
import type { Manifest } from "../api/environment.ts";
import { formatPath } from "../api/validate.ts";
import { FIELD_STEP, type ValueFrom } from "../api/values-from.ts";
import { secretText, type Secret } from "../kube/resources.ts";
import type { Refusal } from "./checks/refusal.ts";
import { writerOf } from "./managed.ts";
import { isRecord, SECRET } from "./objects.ts";
import type { Plan } from "./plan.ts";
import { failed, waiting, type Health } from "./report.ts";

export const stepsOf = (fieldPath: string): string[] =>
  [...fieldPath.matchAll(FIELD_STEP)].map(([step, bracketed]) => bracketed ?? step);

/** A copy with the value in its place. Undefined if the path leads through anything but maps and lists' entries. */
export function withField(tree: unknown, [step, ...rest]: readonly string[], value: unknown): unknown {
  if (step === undefined) return value;
  if (Array.isArray(tree)) {
    const index = /^\d+$/.test(step) ? Number(step) : Infinity;
    const inner = index < tree.length ? withField(tree[index], rest, value) : undefined;
    return inner === undefined ? undefined : tree.with(index, inner);
  }
  const map = tree ?? {};
  if (!isRecord(map) || (map !== tree && /^\d+$/.test(step))) return undefined;
  const inner = withField(Object.hasOwn(map, step) ? map[step] : undefined, rest, value);
  return inner === undefined ? undefined : { ...map, [step]: inner };
}

/** A manifest with its values, or without them and with the reason. */
export interface Filled {
  readonly manifest: Manifest;
  readonly lacking?: Health;
}

export type Reading = { readonly value: unknown } | { readonly lacking: Health };

const sourceOf = ({ secretKeyRef: { name, key } }: ValueFrom): string => `key ${key} of the Secret ${name}`;

export function valueIn(secret: Secret | undefined, entry: ValueFrom): Reading {
  const text = secretText(secret, entry.secretKeyRef.key);
  if (text === undefined) {
    const [problem, remedy] = [`There is no ${sourceOf(entry)}`, "create it, or correct valuesFrom"];
    return { lacking: failed({ reason: "ConfigMissing", problem, remedy }, "Waiting") };
  }
  // An editor ends a file's only line, which is no part of the value.
  if (entry.format !== "JSON") return { value: /^(.*)\r?\n$/.exec(text)?.[1] ?? text };
  try {
    return { value: JSON.parse(text) as unknown };
  } catch {
    const remedy = "store JSON there, or remove format from valuesFrom";
    return { lacking: failed({ reason: "ValueRefused", problem: `The ${sourceOf(entry)} is not JSON`, remedy }) };
  }
}

export const listsSecret = (manifests: readonly Manifest[], name: string): boolean =>
  manifests.some(({ kind, metadata }) => kind === SECRET.kind && metadata.name === name);

/** A key that one of `manifests` has yet to write is waited for. */
export function readValue(plan: Plan, manifests: readonly Manifest[], entry: ValueFrom): Reading {
  const { name, key } = entry.secretKeyRef;
  if (plan.world.assumeReady) return { value: `<${sourceOf(entry)}>` };
  const secret = plan.existing<Secret>(SECRET, name);
  const isListed = listsSecret(manifests, name);
  const isComing =
    secretText(secret, key) === undefined && (writerOf(manifests, name) ?? (isListed && !plan.observed(SECRET, name)));
  return isComing ? { lacking: waiting(`the ${sourceOf(entry)}`) } : valueIn(secret, entry);
}

export const valueRefused = (where: string, reason: string): Health =>
  failed({
    reason: "ValueRefused",
    problem: `With the values from its Secrets, ${where} is refused (${reason})`,
    remedy: "correct the Secret; to see the cause, write the value into a copy of the Claim and validate that",
  });

/** `check` is what the manifest as written has passed. It must pass again, or a Secret would be a way around the policy. */
export function fillValues(
  plan: Plan,
  manifests: readonly Manifest[],
  check: (manifest: Manifest) => readonly Refusal[],
): Filled[] {
  return manifests.map(({ valuesFrom = [], ...given }) => {
    let manifest: Manifest = given;
    // All are read before any is judged, so that Crossplane fetches the Secrets in one round.
    for (const [entry, reading] of valuesFrom.map((each) => [each, readValue(plan, manifests, each)] as const)) {
      if ("lacking" in reading) return { manifest: given, ...reading };
      manifest = (withField(manifest, stepsOf(entry.toFieldPath), reading.value) ?? manifest) as Manifest;
    }
    const [refusal] = valuesFrom.length === 0 || plan.world.assumeReady ? [] : check(manifest);
    if (!refusal) return { manifest };
    // The refusal's own words, and a path inside a value, could show what the Secret holds.
    const at = valuesFrom.find(({ toFieldPath }) =>
      stepsOf(toFieldPath).every((step, index) => step === String(refusal.path[index])),
    );
    const where = at ? formatPath(refusal.path.slice(0, stepsOf(at.toFieldPath).length)) : "the manifest";
    return { manifest: given, lacking: valueRefused(where, refusal.reason) };
  });
}
