import { NAMESPACE_UID_LABEL } from "../../api/labels.ts";
import { RECLAIM_LABEL } from "../../api/names.ts";
import { hasCode } from "../../kube/client.ts";
import { NAMESPACES, VOLUME_CLAIMS, VOLUMES } from "../../kube/resources.ts";
import type { ProviderContext } from "../managed/controller.ts";
import { Scheduler, type Next } from "../scheduler.ts";
import { protectionPatch } from "./protection.ts";

/** Keeps the data of retained volumes when their namespace is deleted. */
export function protectVolumes({ kube, log }: ProviderContext, signal: AbortSignal): void {
  async function protect(name: string): Promise<Next> {
    const volume = await kube.get(VOLUMES, { name });
    const reference = volume?.spec.claimRef;
    if (!reference) return "idle";
    // In this order: a claim that went with its namespace must never be seen to have gone alone.
    const claim = await kube.get(VOLUME_CLAIMS, reference);
    const namespace = await kube.get(NAMESPACES, { name: reference.namespace });
    const patch = protectionPatch(volume, claim, namespace);
    if (!patch) return "idle";
    await kube.patch(VOLUMES, { name }, patch).catch((error: unknown) => {
      if (!hasCode(error, 404)) throw error;
    });
    return "idle";
  }

  const scheduler = new Scheduler(protect, {
    signal,
    onError: (err, volume) => log.warn({ err, volume }, "Cannot set a volume's reclaim policy"),
  });
  kube.watch(VOLUME_CLAIMS, { labelSelector: RECLAIM_LABEL }).onChange((claim, previous) => {
    const name = (claim ?? previous)?.spec?.volumeName;
    if (name) scheduler.request(name);
  });
  // For claims that were deleted while the provider was not running.
  kube
    .watch(VOLUMES, { labelSelector: NAMESPACE_UID_LABEL })
    .onChange((volume) => volume && scheduler.request(volume.metadata.name));
}
