import { ENVIRONMENT_LABEL } from "../api/labels.ts";
import type { Reason } from "../api/reasons.ts";
import { REMINDER_MS, type Recorder } from "./events.ts";
import type { ProviderContext } from "./managed/controller.ts";
import { COMPOSITES, type Composite } from "./resources.ts";

const REASON: Reason = "ResourcesKept";

/** The kept resources that a change of an XR leaves behind: all on deletion, or else those that left its spec. */
function newlyLeft(next: Composite | undefined, previous: Composite | undefined): string[] {
  if (previous?.metadata.deletionTimestamp) return [];
  const { keptResources = [], retained } = (next ?? previous)?.status ?? {};
  if (!next || next.metadata.deletionTimestamp) return keptResources;
  if (!previous) return [];
  const [now, before] = [new Set(retained), new Set(previous.status?.retained)];
  return keptResources.filter((key) => now.has(key) && !before.has(key));
}

/** Lists in an Event the managed resources left behind. The function cannot, as it is not called on deletion. */
export function reportKeptResources({ kube }: ProviderContext, recorder: Recorder): void {
  kube.watch(COMPOSITES).onChange((next, previous) => {
    const composite = next ?? previous;
    const left = newlyLeft(next, previous);
    if (!composite || left.length === 0) return;
    const listing = `kubectl get managed,composite,claim -A -l ${ENVIRONMENT_LABEL}=${composite.status?.environment}`;
    // The list comes last, because a long message is cut.
    const message = `Managed resources are kept, and may cost money until you delete them. \`${listing}\` lists them. Kept: ${left.join(", ")}`;
    const notice = { type: "Warning", reason: REASON, message, quietMs: REMINDER_MS } as const;
    // It goes on the XR too, because the Claim's namespace may be deleted along with its Events.
    recorder.post(composite, notice);
    if (composite.spec?.claimRef) recorder.postOnClaim(composite.spec.claimRef, notice, { evenIfGone: true });
  });
}
