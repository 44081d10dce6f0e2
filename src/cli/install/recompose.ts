import { hasCode, type Kube } from "../../kube/client.ts";
import { COMPOSITES } from "../status/environments.ts";
import { listIfServed } from "./kinds.ts";

const RECONCILE_REQUEST = "crossplane.io/reconcile-requested-at";

/**
 * Has Crossplane compose every environment now. At rest it would take up to ten minutes to call a new function, and an
 * environment that was deleted meanwhile would be deleted by the old one's rules.
 */
export async function recompose(kube: Kube, now: Date): Promise<void> {
  const patch = { metadata: { annotations: { [RECONCILE_REQUEST]: now.toISOString() } } };
  for (const { metadata } of await listIfServed(kube, COMPOSITES)) {
    await kube.patch(COMPOSITES, metadata, patch).catch((error: unknown) => {
      if (!hasCode(error, 404)) throw error;
    });
  }
}
