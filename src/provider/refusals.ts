import { isDeepStrictEqual } from "node:util";
import { Fault } from "../api/fault.ts";
import { conditionOf, EVENTS, type KubeEvent } from "../kube/resources.ts";
import { REMINDER_MS, type Recorder } from "./events.ts";
import type { ProviderContext } from "./managed/controller.ts";
import { COMPOSITES, type Composite } from "./resources.ts";
import { Scheduler, type Next } from "./scheduler.ts";

/** How long Crossplane's own Event may trail the condition that it explains. */
const EVENT_LAG_MS = 5000;
/** A failed post is only logged, so a lasting refusal is posted again this often. The recorder drops repeats. */
const RECHECK_MS = 60_000;
const REFUSED_APPLY = /cannot apply composed resource "([^"]+)":? (.*)/s;
const UNSYNCED = "Unsynced resources: ";
const GRANT_IT =
  "grant that to Crossplane, with a ClusterRole labelled rbac.crossplane.io/aggregate-to-crossplane=true";
/** Leaves room in an Event for the remedy. */
const LONGEST_CAUSE = 700;

/** Posts a composite's errors on its Claim as Events, because Crossplane does not show them there. */
export function reportRefusals({ kube, log }: ProviderContext, recorder: Recorder, signal: AbortSignal): void {
  const composites = kube.watch(COMPOSITES);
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

interface Explanation {
  readonly faults: Fault[];
  /** The cause is not known, though an Event that gives it may be on its way. */
  readonly vague: boolean;
}

/**
 * Why Crossplane cannot sync a composite. Most refusals appear in full in its Synced condition. For invalid objects
 * that condition lists only their names, and the causes are in the composite's Warning events.
 */
export function explain(composite: Composite, warnings: readonly KubeEvent[]): Explanation {
  const { status, reason, message = "" } = conditionOf(composite, "Synced") ?? {};
  // The function has put its own fatal results on the Claim already.
  if (status !== "False" || reason !== "ReconcileError" || message.includes("returned a fatal result")) {
    return { faults: [], vague: false };
  }
  if (!message.startsWith(UNSYNCED)) return { faults: [refusal(message) ?? failure(message)], vague: false };

  const list = message.slice(UNSYNCED.length);
  const names = list.split(/,? and |, /);
  const latest = new Map<string, Fault>();
  for (const event of warnings.toSorted((a, b) => (a.lastTimestamp ?? "").localeCompare(b.lastTimestamp ?? ""))) {
    const [, name = ""] = REFUSED_APPLY.exec(event.message) ?? [];
    const fault = refusal(event.message);
    if (fault && names.includes(name)) latest.set(name, fault);
  }
  if (latest.size > 0) return { faults: [...latest.values()], vague: false };
  const fault = new Fault({
    reason: "ApplyRefused",
    problem: `The API server refused as invalid: ${list}`,
    remedy: "see which field it is with `kubectl devenv render FILE | kubectl apply --dry-run=server -f -`",
  });
  return { faults: [fault], vague: true };
}

const shortened = (cause: string): string => cause.slice(0, LONGEST_CAUSE).replace(/\.$/, "");

function refusal(message: string): Fault | undefined {
  const [, name, cause] = REFUSED_APPLY.exec(message) ?? [];
  if (!name || !cause) return undefined;
  const lacksRights = /is forbidden: User /.test(cause);
  // Crossplane adds a list of missing rights to every refusal that is Forbidden, whatever its cause.
  const said = lacksRights
    ? cause
    : cause.replace(/, system:serviceaccount:\S+ is not allowed to .*/s, "").replace(/^\[/, "");
  const problem = `The API server refused ${name}: ${shortened(said)}`;
  if (/(exceeded|failed) quota/.test(cause)) {
    const remedy = "ask for less, or raise the namespace's ResourceQuota";
    return new Fault({ reason: "QuotaExceeded", problem, remedy });
  }
  const remedy = lacksRights ? GRANT_IT : "change the Claim, or whatever refuses it";
  return new Fault({ reason: "ApplyRefused", problem, remedy });
}

const failure = (message: string): Fault =>
  new Fault({
    reason: "CompositionFailed",
    problem: `Crossplane cannot apply this environment: ${shortened(message)}`,
    remedy: /cannot (get|list) required resource/.test(message)
      ? `if Crossplane may not list and watch a kind in manifests, ${GRANT_IT}`
      : "wait, as it tries again, and check `kubectl get pkg` if this lasts",
  });
