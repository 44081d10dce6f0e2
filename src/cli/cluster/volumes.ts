/** Pure: what commands say of stored volumes. */
import type { VolumeClaim } from "../../kube/resources.ts";
import { selectedNode } from "../../kube/volumes.ts";

export function describeVolume(claim: VolumeClaim): string {
  const [node, size] = [selectedNode(claim), claim.spec?.resources?.requests?.storage];
  return `the volume ${claim.metadata.name} (${size}${node ? `, on ${node}` : ""}) and all that it holds`;
}
