import { controllerOf, type Job } from "../kube/resources.ts";
import { isRecord, type KubeObject } from "./objects.ts";

const COMPOSED_MANAGER = "apiextensions.crossplane.io/composed";

/** The part of `value` that a FieldsV1 set names. */
function pick(value: unknown, fields: unknown): unknown {
  if (!isRecord(fields) || Object.keys(fields).length === 0) return value;
  if (isRecord(value)) {
    const owned = Object.entries(value).filter(([name]) => `f:${name}` in fields);
    return Object.fromEntries(owned.map(([name, field]) => [name, pick(field, fields[`f:${name}`])]));
  }
  if (!Array.isArray(value)) return value;
  const keyed = Object.keys(fields)
    .filter((entry) => entry.startsWith("k:"))
    .map((entry) => ({ entry, key: Object.entries(JSON.parse(entry.slice(2)) as object) }));
  return value.flatMap((item: unknown) => {
    if (!isRecord(item)) return `v:${JSON.stringify(item)}` in fields ? [item] : [];
    const match = keyed.find(({ key }) => key.every(([name, wanted]) => item[name] === wanted));
    return match ? [pick(item, fields[match.entry])] : [];
  });
}

/** The fields that this XR applied. An adopted object also lists the field managers of earlier XRs. */
function appliedFields(object: KubeObject | Job): unknown {
  const controller = controllerOf(object)?.uid ?? "";
  return object.metadata.managedFields?.find(
    ({ manager, subresource, fieldsV1 }) =>
      manager?.startsWith(COMPOSED_MANAGER) && !subresource && JSON.stringify(fieldsV1).includes(controller),
  )?.fieldsV1;
}

/**
 * What Crossplane last applied to an observed object. Applying that again changes nothing, whereas the whole object
 * would claim the fields of the API server and of others, and remove them on the next pass.
 */
export function lastApplied(observed: KubeObject | Job): KubeObject {
  const { status, metadata, ...body } = pick(observed, appliedFields(observed)) as Partial<KubeObject>;
  const owners = metadata?.ownerReferences?.filter((owner) => !owner.controller);
  return {
    ...body,
    apiVersion: observed.apiVersion,
    kind: observed.kind,
    metadata: {
      name: observed.metadata.name,
      namespace: observed.metadata.namespace,
      labels: metadata?.labels,
      annotations: metadata?.annotations,
      ownerReferences: owners?.length ? owners : undefined,
    },
  };
}
