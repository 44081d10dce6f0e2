/** Pure: what commands say of stored volumes. */
import type { VolumeClaim } from "../../kube/resources.ts";

/** The node that has its folder. */
export const selectedNode = ({ metadata }: VolumeClaim): string | undefined =>
  metadata.annotations?.["volume.kubernetes.io/selected-node"];

export function describeVolume(claim: VolumeClaim): string {
  const [node, size] = [selectedNode(claim), claim.spec?.resources?.requests?.storage];
  return `the volume ${claim.metadata.name} (${size}${node ? `, on ${node}` : ""}) and all that it holds`;
}
