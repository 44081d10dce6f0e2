/** Ends what a command leaves behind when it is killed or cut off: its relay, and a function that it paused. */
import { functionLeaseName, PAUSED_ANNOTATION, RELAY_LABEL, RELAY_LEASE_SECONDS, SWAP_LABEL } from "../api/relay.ts";
import { ignoreNotFound } from "../kube/client.ts";
import { FUNCTION_REVISIONS, LEASES, PACKAGE_LABEL } from "../kube/resources.ts";
import { keyFromText, keyText } from "../kube/store.ts";
import type { ProviderContext } from "./managed/controller.ts";
import { Scheduler, type Next } from "./scheduler.ts";

const CHECK_MS = 2000;

export function expireRelays({ kube, log, clock, namespace }: ProviderContext, signal: AbortSignal): void {
  const leases = kube.watch(LEASES, { labelSelector: RELAY_LABEL });
  const revisions = kube.watch(FUNCTION_REVISIONS, { labelSelector: SWAP_LABEL });
  /** By our own clock, since the holder's may differ, and ours stands still while the laptop sleeps. */
  const renewedAt = new Map<string, number>();

  async function expire(key: string): Promise<Next> {
    const seen = leases.get(keyFromText(key));
    if (!seen) return "idle";
    if (clock.now() - (renewedAt.get(key) ?? 0) < RELAY_LEASE_SECONDS * 1000) return CHECK_MS;
    // If the API server is away, the holder could not renew either, and gets the full time again.
    renewedAt.set(key, clock.now());
    const current = await kube.get(LEASES, seen.metadata);
    if (!current || current.metadata.resourceVersion !== seen.metadata.resourceVersion) return CHECK_MS;
    await kube.delete(LEASES, current.metadata, { uid: current.metadata.uid });
    log.info({ lease: key, holder: current.spec?.holderIdentity }, "A relay's Lease has expired");
    return "idle";
  }

  /** Crossplane then scales the function's Deployment up again. */
  async function resume(name: string): Promise<Next> {
    const { labels, resourceVersion } = revisions.get({ name })?.metadata ?? {};
    if (!labels) return "idle";
    const lease = { namespace, name: functionLeaseName(labels[PACKAGE_LABEL] ?? "") };
    if (await kube.get(LEASES, lease)) return "idle";
    const metadata = { resourceVersion, labels: { [SWAP_LABEL]: null }, annotations: { [PAUSED_ANNOTATION]: null } };
    await kube.patch(FUNCTION_REVISIONS, { name }, { metadata }).catch(ignoreNotFound);
    return "idle";
  }

  const onError = (err: unknown, object: string): void => log.warn({ err, object }, "Cannot clean up after a command");
  const [expiries, resumes] = [new Scheduler(expire, { signal, onError }), new Scheduler(resume, { signal, onError })];
  leases.onChange((lease, previous) => {
    if (lease) {
      renewedAt.set(keyText(lease.metadata), clock.now());
      expiries.request(keyText(lease.metadata));
    } else if (previous) {
      renewedAt.delete(keyText(previous.metadata));
      for (const { metadata } of revisions.list()) resumes.request(metadata.name);
    }
  });
  revisions.onChange((revision) => revision && resumes.request(revision.metadata.name));
}
