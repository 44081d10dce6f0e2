import { conditionIf, groupOf, type KubeObject, type ObjectType } from "./objects.ts";
import type { Plan } from "./plan.ts";

const CRD = { apiVersion: "apiextensions.k8s.io/v1", kind: "CustomResourceDefinition" };

type Definition = KubeObject<{ names: { kind: string }; versions: { name: string; served: boolean }[] }>;

/** A CRD is named after its plural, which a manifest does not give. */
function likelyPlurals(kind: string): string[] {
  const singular = kind.toLowerCase();
  if (singular.endsWith("y")) return [`${singular}s`, `${singular.slice(0, -1)}ies`];
  return [`${singular}s`, `${singular}es`, singular];
}

export function isDefined(plan: Plan, type: ObjectType): boolean {
  const group = groupOf(type);
  return likelyPlurals(type.kind)
    .flatMap((plural) => plan.find<Definition>({ ...CRD, name: `${plural}.${group}` }))
    .some(
      (crd) =>
        conditionIf(crd, "Established", "True") &&
        crd.spec?.names.kind === type.kind &&
        crd.spec.versions.some(({ name, served }) => served && `${group}/${name}` === type.apiVersion),
    );
}

/**
 * Crossplane caches the API server's schemas until a CRD changes. A new CRD's schema is published a moment after that
 * change, so a question in between is answered "no" from then on. The CRD itself has the last word.
 */
export function isServed(plan: Plan, type: ObjectType): boolean {
  const answer = plan.hasSchema(type);
  return answer !== undefined && (answer || isDefined(plan, type));
}
