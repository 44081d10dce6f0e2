// Kubernetes deletes an XR's objects all at once, and the function is not called then. A Usage makes Crossplane
// refuse to delete an object until the one that uses it has gone.
import { ENVIRONMENT_LABEL } from "../api/labels.ts";
import { withDigest } from "../api/names.ts";
import { referenceTo } from "../kube/resources.ts";
import { keyFor, keyOf, type KubeObject, type ObjectType } from "./objects.ts";
import type { Plan } from "./plan.ts";

const API_VERSION = "protection.crossplane.io/v1beta1";
const IN_USE_LABEL = "crossplane.io/in-use";

type Usage = KubeObject<{ of: ObjectType & { resourceRef: { name: string } } }>;

export const isUsage = ({ apiVersion }: ObjectType): boolean => apiVersion === API_VERSION;

/** One end of a Usage. */
export interface UsageEnd {
  readonly object: KubeObject;
  readonly kept: boolean;
}

/** A kept object is still deleted with its namespace, if it has one. */
const canBeDeleted = ({ object, kept }: UsageEnd): boolean => !kept || object.metadata.namespace !== undefined;

/** The Usage that has `user` deleted before `used`. Undefined if the two are never deleted together. */
export function usageOf(plan: Plan, user: UsageEnd, used: UsageEnd): Usage | undefined {
  if (!canBeDeleted(user) || !canBeDeleted(used)) return undefined;
  const [by, of] = [user.object, used.object];
  // Unless a kept user owns its Usage, deleting the XR would wait for that user to go.
  if (user.kept && by.metadata.uid === undefined) return undefined;
  const owner = user.kept ? referenceTo(by) : undefined;

  const namespaced = (by.metadata.namespace ?? of.metadata.namespace) !== undefined;
  const name = withDigest(`${by.metadata.name}-uses-${of.metadata.name}`, [plan.id, keyOf(by), keyOf(of)]);
  // An empty namespace means cluster scope. With none at all, Crossplane would take the Usage's own.
  const namespace = namespaced ? (of.metadata.namespace ?? "") : undefined;
  const spec = {
    by: { apiVersion: by.apiVersion, kind: by.kind, resourceRef: { name: by.metadata.name } },
    of: { apiVersion: of.apiVersion, kind: of.kind, resourceRef: { name: of.metadata.name, namespace } },
    // Crossplane repeats any deletion that it once refused, which must not happen to a kept object.
    replayDeletion: !used.kept,
  };
  return {
    apiVersion: API_VERSION,
    kind: namespaced ? "Usage" : "ClusterUsage",
    metadata: { ...(namespaced ? plan.metadata(name) : plan.clusterMetadata(name)), ownerReferences: owner && [owner] },
    spec,
  };
}

/** Whether one of our Usages still protects the object. Trying to delete it then would fail the whole pass. */
export function isProtected(plan: Plan, live: KubeObject): boolean {
  if (live.metadata.labels?.[IN_USE_LABEL] === undefined) return false;
  const ours = { apiVersion: API_VERSION, labels: { [ENVIRONMENT_LABEL]: plan.id } };
  return [
    ...plan.find<Usage>({ ...ours, kind: "Usage", namespace: plan.namespace }),
    ...plan.find<Usage>({ ...ours, kind: "ClusterUsage" }),
  ].some(({ spec }) => spec && keyFor(spec.of, spec.of.resourceRef.name) === keyOf(live));
}
