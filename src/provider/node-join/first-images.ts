import { fullImageName } from "../../api/image-names.ts";
import type { DaemonSet } from "../../kube/resources.ts";

/** By namespace too, so that no tenant can have an image sent to another's host. */
const NETWORK_DAEMON_SETS = [
  "kube-system/kube-proxy",
  "kube-system/kindnet",
  "kube-system/kube-flannel-ds",
  "kube-flannel/kube-flannel-ds",
];

/** Pure: the images that a node must pull before it is usable. */
export function firstImages(daemonSets: readonly DaemonSet[], pauseImage: string): string[] {
  const images = daemonSets
    .filter(({ metadata }) => NETWORK_DAEMON_SETS.includes(`${metadata.namespace}/${metadata.name}`))
    .map(({ spec }) => spec?.template?.spec)
    .flatMap((pod) => [...(pod?.initContainers ?? []), ...(pod?.containers ?? [])])
    .map(({ image = "" }) => image);
  return [...new Set([pauseImage, ...images].flatMap((image) => fullImageName(image) ?? []))];
}
