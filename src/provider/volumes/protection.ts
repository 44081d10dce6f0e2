/** Pure: each PersistentVolume's reclaim policy, so that its data is deleted only when somebody asks for that. */
import { ENVIRONMENT_LABEL, NAMESPACE_UID_LABEL } from "../../api/labels.ts";
import { RECLAIM_LABEL } from "../../api/names.ts";
import type { KubeObject } from "../../kube/client.ts";
import type { PersistentVolume } from "../../kube/resources.ts";

/** The policy that the volume had before we made it `Retain`. */
export const OWN_POLICY = "devenv.crossplane.io/original-reclaim-policy";

/**
 * A merge patch, or undefined if the volume is as it should be. Deleting a namespace deletes its claims, so the volume
 * of a retained claim is retained too. It gets its own policy back when the claim says `Delete`, or is deleted alone.
 */
export function protectionPatch(
  { metadata, spec }: PersistentVolume,
  claim: KubeObject | undefined,
  namespace: KubeObject | undefined,
): object | undefined {
  if (!namespace || namespace.metadata.deletionTimestamp) return undefined;
  const { labels = {}, annotations = {} } = metadata;
  const { uid } = namespace.metadata;
  const bound = claim && claim.metadata.uid === spec.claimRef?.uid ? claim.metadata.labels : undefined;
  const environment = bound?.[RECLAIM_LABEL] === "Retain" ? bound[ENVIRONMENT_LABEL] : undefined;
  const policy = spec.persistentVolumeReclaimPolicy;

  if (environment !== undefined) {
    if (labels[NAMESPACE_UID_LABEL] === uid && policy === "Retain") return undefined;
    return {
      metadata: {
        labels: { [ENVIRONMENT_LABEL]: environment, [NAMESPACE_UID_LABEL]: uid },
        annotations: { [OWN_POLICY]: annotations[OWN_POLICY] ?? policy },
      },
      spec: { persistentVolumeReclaimPolicy: "Retain" },
    };
  }
  // We never retained this volume, or did so for an earlier namespace of this name and nothing has claimed it since.
  if (bound ? labels[NAMESPACE_UID_LABEL] === undefined : labels[NAMESPACE_UID_LABEL] !== uid) return undefined;
  return {
    metadata: {
      labels: { [ENVIRONMENT_LABEL]: null, [NAMESPACE_UID_LABEL]: null },
      annotations: { [OWN_POLICY]: null },
    },
    spec: { persistentVolumeReclaimPolicy: annotations[OWN_POLICY] },
  };
}
