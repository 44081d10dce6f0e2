import { isDeepStrictEqual } from "node:util";
import type { Cache } from "../../kube/client.ts";
import { conditionOf, EVENTS } from "../../kube/resources.ts";
import { REMINDER_MS, type Recorder } from "../events.ts";
import type { ProviderContext } from "../managed/controller.ts";
import { COMPOSITES, type Composite } from "../resources.ts";
import { Scheduler, type Next } from "../scheduler.ts";
import { explain } from "./explain.ts";

/** How long Crossplane's own Event may trail the condition that it explains. */
const EVENT_LAG_MS = 5000;
/** Posting can fail unseen, so a lasting refusal is offered again. The recorder drops the repeats. */
const RECHECK_MS = 60_000;

/** Crossplane keeps a composite's errors from its Claim. This posts them there, as Events. */
export function reportRefusals(
  { kube, log }: ProviderContext,
  composites: Cache<Composite>,
  recorder: Recorder,
  signal: AbortSignal,
): void {
  // Events about cluster-scoped objects are kept in the default namespace.
  const warnings = kube.watch(EVENTS, {
    namespace: "default",
    fieldSelector: `involvedObject.kind=${COMPOSITES.kind},type=Warning`,
  });

  async function report(name: string): Promise<Next> {
    await warnings.synced;
    const composite = composites.get({ name });
    const claim = composite?.spec?.claimRef;
    if (!composite || !claim || composite.metadata.deletionTimestamp) return "idle";

    const own = warnings.list().filter(({ involvedObject }) => involvedObject.uid === composite.metadata.uid);
    const { faults, vague } = explain(composite, own);
    const ageMs = Date.now() - Date.parse(conditionOf(composite, "Synced")?.lastTransitionTime ?? "");
    if (vague && Math.abs(ageMs) < EVENT_LAG_MS) return EVENT_LAG_MS;
    for (const { reason, message } of faults) {
      recorder.postOnClaim(claim, { type: "Warning", reason, message, quietMs: REMINDER_MS });
    }
    return faults.length > 0 ? RECHECK_MS : "idle";
  }

  const scheduler = new Scheduler(report, {
    signal,
    onError: (err, composite) => log.warn({ err, composite }, "Cannot report a refusal"),
  });
  composites.onChange((next, previous) => {
    const changed = !isDeepStrictEqual(conditionOf(next, "Synced"), conditionOf(previous, "Synced"));
    if (next && changed) scheduler.request(next.metadata.name);
  });
  warnings.onChange((event) => event && scheduler.request(event.involvedObject.name));
}
