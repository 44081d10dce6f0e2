/** When workloads are stopped: on `suspend`, after `suspendAfter`, and on nodes that are no longer lent. */
import parseDuration from "parse-duration";
import type { EnvironmentSpec } from "../api/environment.ts";
import { ENVIRONMENT_LABEL } from "../api/labels.ts";
import { digest, environmentId, WORKLOAD_LABEL } from "../api/names.ts";
import type { EnvironmentStatus } from "../api/status.ts";
import type { Deployment, Job } from "../kube/resources.ts";
import { conditionIf, DEPLOYMENT, JOB, sortedSet, type KubeObject } from "./objects.ts";
import { hold, type Desired, type Plan } from "./plan.ts";
import { resolveLenders } from "./scopes.ts";
import { findSwaps, withSwap } from "./workloads/swaps.ts";

export interface Suspension {
  readonly suspended: boolean;
  readonly timer?: EnvironmentStatus["suspension"];
  readonly dueInSeconds?: number;
}

/** A hash of the spec that ignores the order of lists. The XR's generation would also count Crossplane's own writes. */
function hashOf(spec: EnvironmentSpec): string {
  const unordered = (value: unknown): unknown => (Array.isArray(value) ? sortedSet(value.map(digest)) : value);
  return digest(Object.fromEntries(Object.entries(spec).map(([field, value]) => [field, unordered(value)])));
}

export function suspensionOf(spec: EnvironmentSpec, before: EnvironmentStatus | undefined, now: Date): Suspension {
  if (spec.suspendAfter === undefined) return { suspended: spec.suspend };
  const specHash = hashOf(spec);
  const at =
    before?.suspension?.specHash === specHash
      ? before.suspension.at
      : new Date(now.getTime() + (parseDuration(spec.suspendAfter) ?? 0)).toISOString();
  const dueInSeconds = Math.ceil((Date.parse(at) - now.getTime()) / 1000);
  const timer = { at, specHash };
  return dueInSeconds > 0 ? { suspended: spec.suspend, timer, dueInSeconds } : { suspended: true, timer };
}

type Lenders = NonNullable<EnvironmentSpec["nodesFrom"]>;

/** The lenders in status.scopes, since a refused spec may be unreadable. A hashed id gives no name, and is skipped. */
function lendersInUse({ id: own, world }: Plan): Lenders {
  const ids = sortedSet(world.composite.status?.scopes?.flatMap(({ environments = [] }) => environments));
  return ids.flatMap((id) => {
    const [, name, namespace] = /^(.+)\.([^.]+)$/.exec(id) ?? [];
    return id !== own && name && namespace && environmentId(name, namespace) === id ? [{ name, namespace }] : [];
  });
}

/** The change of spec that stops a workload's pods, if the object has any. */
function stopOf(observed: KubeObject): object | undefined {
  if (observed.metadata.labels?.[WORKLOAD_LABEL] === undefined) return undefined;
  if (observed.kind === DEPLOYMENT.kind) return { replicas: 0 };
  const finished = conditionIf(observed, "Complete", "True") ?? conditionIf(observed, "Failed", "True");
  return observed.kind === JOB.kind && !finished ? { suspend: true } : undefined;
}

/**
 * The desired objects while the spec is refused: all as last applied, except that workloads still stop when their nodes
 * are no longer lent or `suspendAfter` has expired, and still make way for `run`.
 */
export function holdRefused(plan: Plan, listed: Lenders = []): { desired: Map<string, Desired>; expired: boolean } {
  const { composite, observed, now } = plan.world;
  const at = composite.status?.suspension?.at;
  const expired = at !== undefined && Date.parse(at) <= now.getTime();
  const lenders = resolveLenders(plan, { nodesFrom: [...lendersInUse(plan), ...listed] });
  const swaps = findSwaps(plan);
  const refusing = plan.unanswered ? [] : lenders.filter(({ status }) => status.state === "Refused");
  const usesRevokedNodes = ({ spec }: Deployment | Job): boolean =>
    (spec?.template?.spec?.tolerations ?? []).some(
      ({ key, value }) => key === ENVIRONMENT_LABEL && refusing.some(({ id }) => id === value),
    );

  const desired = new Map(hold(plan.world));
  for (const [key, { object: applied, ready }] of desired) {
    const runner = observed.get(key) as KubeObject & (Deployment | Job);
    const object = plan.unanswered ? applied : withSwap(applied, swaps);
    const stop = stopOf(runner);
    const mustStop = stop && (expired || usesRevokedNodes(runner));
    desired.set(key, {
      object: mustStop ? { ...object, spec: { ...(object.spec as object), ...stop } } : object,
      ready,
    });
  }
  return { desired, expired };
}
