import type { Manifest } from "../../api/environment.ts";
import { RECLAIM_LABEL } from "../../api/names.ts";
import { matchesAny, type Policy } from "../../api/policy.ts";
import type { FieldError, FieldPath } from "../../api/validate.ts";
import { checkCustomPod, checkKind, checkObject, isBuiltInKind } from "../kubernetes/objects.ts";
import { notValid, under } from "../kubernetes/rule.ts";
import { isRecord, qualifiedKind } from "../objects.ts";
import { stepsOf, withField } from "../values.ts";
import type { PodSpec } from "../workloads/pod.ts";
import { checkPod, checkValueSources, type PodRules } from "./pods.ts";
import { forbidden, invalid, invalidField, reservedKeys, type Refusal } from "./refusal.ts";

function* mapsIn(value: unknown, path: FieldPath): Iterable<[Record<string, unknown>, FieldPath]> {
  if (isRecord(value)) yield [value, path];
  if (typeof value !== "object" || value === null) return;
  for (const [key, field] of Object.entries(value))
    yield* mapsIn(field, [...path, Array.isArray(value) ? Number(key) : key]);
}

const outside = (path: FieldPath, other: string, own: string): Refusal => ({
  reason: "OutsideNamespace",
  path: [...path, "namespace"],
  problem: `is ${other}, outside the environment's namespace`,
  remedy: `use ${own}`,
});

/** Checks a manifest's pod, which no schema has validated. One that is too malformed to check is refused. */
function checkUntypedPod(pod: PodSpec, rules: PodRules): Refusal[] {
  try {
    return [...checkPod(pod, rules)];
  } catch (error) {
    if (!(error instanceof TypeError)) throw error;
    return [{ reason: "InvalidSpec", path: [], problem: "is not a pod's spec", remedy: "check its lists and maps" }];
  }
}

/** Refuses our labels on a Pod or a pod template, since a pod with a workload's labels would take its traffic. */
function checkPodLabels({ metadata, spec }: Record<string, unknown>, path: FieldPath): Refusal[] {
  if (!isRecord(spec) || !Array.isArray(spec.containers) || !isRecord(metadata) || !isRecord(metadata.labels))
    return [];
  const refusals = [...reservedKeys("labels", Object.keys(metadata.labels))];
  return refusals.map((refusal) => ({ ...refusal, path: [...path, "metadata", ...refusal.path] }));
}

/** `scope` is a workload's field, and is easily carried over to a manifest. */
const withScopeAdvice = (refusal: Refusal): Refusal =>
  refusal.path.length === 1 && refusal.path[0] === "scope"
    ? { ...refusal, remedy: "remove it, since only workloads have a scope; status.scopes has what places other pods" }
    : refusal;

function* checkValuesFrom(manifest: Manifest, rules: PodRules): Iterable<Refusal> {
  yield* checkValueSources(manifest.valuesFrom, rules);
  for (const [index, { toFieldPath }] of (manifest.valuesFrom ?? []).entries()) {
    const steps = stepsOf(toFieldPath);
    const [top = "", field, key = ""] = steps;
    const isOpen =
      top === "metadata"
        ? field === "annotations" && steps.length === 3 && reservedKeys(field, [key]).length === 0
        : !["apiVersion", "kind", "valuesFrom"].includes(top);
    const at = ["valuesFrom", index, "toFieldPath"];
    if (!isOpen)
      yield invalidField(at, "names a field that cannot come from a Secret", "write that value in the manifest");
    else if (withField(manifest, steps, "") === undefined) {
      yield invalidField(
        at,
        "leads to no field of a map, and to no entry that a list has",
        "correct it, or add the entry",
      );
    }
  }
}

export function* checkManifest(manifest: Manifest, namespace: string, rules: PodRules): Iterable<Refusal> {
  const kind = qualifiedKind(manifest);
  const { allowedKinds, deniedKinds } = rules.policy.manifests;
  if (matchesAny(deniedKinds, kind)) yield forbidden(["kind"], `is ${kind}`, "manifests.deniedKinds");
  else if (!matchesAny(allowedKinds, kind)) yield forbidden(["kind"], `is ${kind}`, "manifests.allowedKinds");

  const { namespace: given = namespace } = manifest.metadata;
  if (given !== namespace) yield outside(["metadata"], given, namespace);

  yield* checkValuesFrom(manifest, rules);

  // A bare Pod may be labelled for retention, as any manifest may.
  const { [RECLAIM_LABEL]: reclaimPolicy, ...labels } = manifest.metadata.labels ?? {};
  yield* checkPodLabels({ metadata: { labels }, spec: manifest.spec }, []);
  for (const [map, path] of mapsIn(manifest.spec, ["spec"])) {
    yield* checkPodLabels(map, path);
    // A provider reads and writes Secrets in any namespace that a reference names.
    const isReference =
      typeof map.name === "string" && /Refs?$/.test(String(path.findLast((step) => typeof step === "string")));
    if (isReference && typeof map.namespace === "string" && map.namespace !== namespace) {
      yield outside(path, map.namespace, namespace);
    }
    if (Array.isArray(map.containers)) {
      yield* checkUntypedPod(map as PodSpec, rules).map((refusal) => ({ ...refusal, path }));
      if (!isBuiltInKind(manifest)) yield* under(path, checkCustomPod(map)).map(invalid);
    }
  }
}

/** Checks node ports against the policy's range, because the function cannot read the API server's. */
function* checkNodePorts(
  { apiVersion, kind, spec }: Manifest,
  { min, max }: Policy["manifests"]["nodePorts"],
): Iterable<FieldError> {
  if (apiVersion !== "v1" || kind !== "Service" || !isRecord(spec) || !Array.isArray(spec.ports)) return;
  for (const [index, port] of spec.ports.entries()) {
    const nodePort = isRecord(port) ? port.nodePort : undefined;
    if (typeof nodePort !== "number" || nodePort === 0 || (nodePort >= min && nodePort <= max)) continue;
    const remedy = `use a port from ${min} to ${max}, or give the cluster's own range in the policy's manifests.nodePorts`;
    yield notValid(["spec", "ports", index, "nodePort"], remedy);
  }
}

/** What the API server would refuse. */
export function checkManifestObject({ valuesFrom, ...manifest }: Manifest, policy: Policy): Refusal[] {
  const unserved = checkKind(manifest);
  if (unserved) return [{ ...unserved, reason: "KindMissing" }];
  const errors = [...checkObject(manifest), ...checkNodePorts(manifest, policy.manifests.nodePorts)];
  return errors.map(invalid).map(withScopeAdvice);
}
