import { ENVIRONMENT_LABEL } from "../api/labels.ts";
import type { Reason } from "../api/reasons.ts";
import type { Cache } from "../kube/client.ts";
import { REMINDER_MS, type Recorder } from "./events.ts";
import type { Composite } from "./resources.ts";

const REASON: Reason = "ResourcesKept";

/** The kept resources that this change of an XR leaves behind: all if it is being deleted, or those that left its spec. */
function newlyLeft(next: Composite | undefined, previous: Composite | undefined): string[] {
  if (previous?.metadata.deletionTimestamp) return [];
  const { keptResources = [], retained } = (next ?? previous)?.status ?? {};
  if (!next || next.metadata.deletionTimestamp) return keptResources;
  if (!previous) return [];
  const [now, before] = [new Set(retained), new Set(previous.status?.retained)];
  return keptResources.filter((key) => now.has(key) && !before.has(key));
}

/** Says in an Event which managed resources are left behind. The function cannot: it is not called on deletion. */
export function reportKeptResources(composites: Cache<Composite>, recorder: Recorder): void {
  composites.onChange((next, previous) => {
    const composite = next ?? previous;
    const left = newlyLeft(next, previous);
    if (!composite || left.length === 0) return;
    const listing = `kubectl get managed,composite,claim -A -l ${ENVIRONMENT_LABEL}=${composite.status?.environment}`;
    // The list comes last, because a long message is cut.
    const message = `Managed resources are kept, and may cost money until you delete them. \`${listing}\` lists them. Kept: ${left.join(", ")}`;
    const notice = { type: "Warning", reason: REASON, message, quietMs: REMINDER_MS } as const;
    // The XR's Event outlasts the Claim's namespace.
    recorder.post(composite, notice);
    if (composite.spec?.claimRef) recorder.postOnClaim(composite.spec.claimRef, notice, { evenIfGone: true });
  });
}
