import { REVISION_ANNOTATION } from "../api/labels.ts";
import { environmentStatusSchema, type EnvironmentStatus, type ItemStatus } from "../api/status.ts";
import { conditionOf } from "../kube/resources.ts";
import { admit, identityOf, type Admission, type Composite } from "./admit.ts";
import { checkFilledManifest, type Environment } from "./checks/environment.ts";
import { describeRefusal, type ItemRef, type Refusal } from "./checks/refusal.ts";
import { checkBorrowedScopes } from "./checks/scopes.ts";
import { composeManifests, manifestKey } from "./manifests.ts";
import { composeEngine, composeNodes } from "./nodes.ts";
import { sortedSet, type ObjectType } from "./objects.ts";
import { composePackages } from "./packages.ts";
import { composePlacement } from "./placement.ts";
import { hold, Plan, type Desired, type Lookup, type World } from "./plan.ts";
import { reclaim } from "./reclaim.ts";
import { failed, quoted, report, waiting, type Health, type Report } from "./report.ts";
import { resolveLenders, resolveScopes } from "./scopes.ts";
import { holdRefused, suspensionOf } from "./suspension.ts";
import { fillValues } from "./values.ts";
import { composeMoves } from "./volumes/moves.ts";
import { findStored } from "./volumes/stored.ts";
import { fillWorkloads } from "./workloads/values.ts";
import { composeWorkloads } from "./workloads/workloads.ts";

export interface ComposeInput extends World {
  /** The Composition's input. With none, the default policy holds. */
  readonly policy?: unknown;
  /** Commands learn of it from the status, which they can read with no right beyond the namespace. */
  readonly relayImage?: string;
  /** What `admit` gave for this composite and policy, if the caller has it already. */
  readonly admission?: Admission;
}

export interface Composed extends Report {
  readonly desired: ReadonlyMap<string, Desired>;
  readonly lookups: ReadonlyMap<string, Lookup>;
  readonly kindLookups: ReadonlyMap<string, ObjectType>;
  readonly refusals: readonly Refusal[];
  /** When Crossplane should call again even if nothing that it watches changes. */
  readonly ttlSeconds: number;
}

const TTL_SECONDS = { breakerOpen: 3, polling: 5, unready: 30, atRest: 600 };

function ttlOf(composite: Composite, ready: boolean, polling = false, dueInSeconds = Infinity): number {
  // While its circuit breaker is open Crossplane drops events, edits to the Claim among them.
  if (conditionOf(composite, "Responsive")?.status === "False") return TTL_SECONDS.breakerOpen;
  const usual = polling ? TTL_SECONDS.polling : ready ? TTL_SECONDS.atRest : TTL_SECONDS.unready;
  // Crossplane's timer may run a tenth late.
  return Math.min(usual, Math.ceil(dueInSeconds * 0.9));
}

const healthOf = (refusal: Refusal): Health => failed({ ...refusal, problem: describeRefusal(refusal) }, "Refused");

/** The XR's current status, without the fields that Crossplane writes. */
const statusBefore = ({ status }: Composite): EnvironmentStatus => environmentStatusSchema.safeParse(status).data ?? {};

/** Reports a missing namespace. If even kube-system is missing, this is `crossplane render`, which finds none. */
function missingNamespace(plan: Plan): Health[] {
  const [own, system] = [plan.findNamespace(), plan.findNamespace("kube-system")];
  if (own || !system) return [];
  const problem = `The namespace ${plan.namespace} does not exist`;
  return [failed({ reason: "NamespaceMissing", problem, remedy: "create it" }, "Refused")];
}

/** Passes on to the Claim that the API server rejected objects, which Crossplane reports only on the XR. */
function rejectedObjects(composite: Composite): Health[] {
  const keys = /^Unsynced resources: (.*)/.exec(conditionOf(composite, "Synced")?.message ?? "")?.[1];
  if (keys === undefined) return [];
  const remedy = `read why in kubectl describe xdevenvironment ${composite.metadata.name}, and correct the spec`;
  return [failed({ reason: "ObjectRejected", problem: `The API server rejected ${quoted(keys)}`, remedy })];
}

function composeItems(
  plan: Plan,
  environment: Environment,
  refusals: Refusal[],
  { suspended, lacksValues }: { readonly suspended: boolean; readonly lacksValues: boolean },
): EnvironmentStatus {
  const { spec, policy, packages } = environment;
  const refused = new Map(
    refusals.toReversed().map((refusal) => [`${refusal.item?.list}/${refusal.item?.name}`, refusal]),
  );
  const refusalOf = (list: ItemRef["list"], name: string): Health | undefined => {
    const refusal = refused.get(`${list}/${name}`);
    return refusal && healthOf(refusal);
  };
  const marked = <Item extends ItemStatus>(list: ItemRef["list"], items: Item[]): Item[] =>
    refusals.length === 0 ? items : items.map((item) => ({ ...item, ...refusalOf(list, item.name) }));

  const stored = findStored(plan, environment.workloads);
  const { nodes, relocations } = composeNodes(plan, spec, policy, stored);
  const lenders = resolveLenders(plan, spec);
  const scopes = resolveScopes(plan, nodes, lenders, environment.mayUseEngine);
  const { moving, leaving } = composeMoves(plan, stored, { scopes, nodes, lenders, relocations }, policy);
  const placement = composePlacement(plan, environment, scopes);
  const installed = composePackages(plan, packages);
  const filled = fillValues(plan, spec.manifests ?? [], (manifest) => checkFilledManifest(manifest, environment));
  const manifests = composeManifests(plan, filled, { packages: installed, placement }, (name) =>
    refusalOf("manifests", name),
  );
  const withValues = { ...environment, spec: { ...spec, manifests: filled.map(({ manifest }) => manifest) } };
  const unfilled = new Set(filled.flatMap(({ manifest, lacking }) => (lacking ? manifestKey(manifest) : [])));
  return {
    nodes: marked("nodes", [...nodes, ...leaving]),
    lenders: lenders.map(({ status }) => status),
    engine: composeEngine(plan, spec, policy),
    placement,
    packages: marked("packages", installed),
    manifests,
    workloads: marked(
      "workloads",
      composeWorkloads(plan, withValues, { scopes, moving, suspended, manifests, unfilled, lacksValues }),
    ),
    scopes: scopes.statuses(),
  };
}

/** Turns an environment, and what Crossplane sees of it, into the objects that it should have and its status. */
export function compose(input: ComposeInput): Composed {
  const { composite } = input;
  const { environment: written, refusals: ownRefusals } = input.admission ?? admit(composite, input.policy);
  const refusals = [...ownRefusals];

  const conclude = (summary: Report, desired?: Composed["desired"], plan?: Plan, dueInSeconds?: number): Composed => ({
    ...summary,
    status: {
      ...summary.status,
      observedRevision: composite.metadata.annotations?.[REVISION_ANNOTATION],
      relayImage: input.relayImage,
    },
    // Crossplane deletes whatever is left out, so when in doubt everything stays as it is.
    desired: desired ?? new Map(hold(input)),
    lookups: plan?.lookups ?? new Map(),
    kindLookups: plan?.kindLookups ?? new Map(),
    refusals,
    ttlSeconds: ttlOf(composite, summary.ready, plan?.polling, dueInSeconds),
  });

  const faults = refusals.map(healthOf);
  const refuse = (status: EnvironmentStatus, plan: Plan): Composed => {
    const { desired, expired } = holdRefused(plan, written?.spec.nodesFrom);
    // Objects from an earlier release have no reclaim policy yet, and need one even while the spec is refused.
    const reclaimed = reclaim(plan, desired);
    const held = { ...status, keptResources: reclaimed.keptResources, ...(expired && { suspended: true }) };
    return conclude(report(held, faults), plan.unanswered ? desired : reclaimed.desired, plan);
  };
  if (!written) {
    const [identity, status] = [identityOf(composite), statusBefore(composite)];
    return identity ? refuse(status, new Plan(input, identity)) : conclude(report(status, faults));
  }

  const plan = new Plan(input, written, written.spec.reclaimPolicy);
  const { environment, faults: unfilled } =
    faults.length > 0 ? { environment: written, faults: [] } : fillWorkloads(plan, written);
  const { suspended, timer, dueInSeconds } = suspensionOf(environment.spec, composite.status, input.now);
  const misspelt = checkBorrowedScopes(plan, environment);
  refusals.push(...misspelt);
  faults.push(...misspelt.map(healthOf), ...missingNamespace(plan), ...unfilled);
  const lacksValues = ownRefusals.length + unfilled.length > 0;
  const items = composeItems(plan, environment, refusals, { suspended, lacksValues });
  const status = { environment: plan.id, namespace: plan.namespace, ...items };

  // These fields describe what has been applied, so a pass that applies nothing new keeps them.
  const { scopes, suspension, suspended: wasSuspended, retained, keptResources } = composite.status ?? {};
  const unchanged = { ...status, scopes, suspension, suspended: wasSuspended, retained, keptResources };
  if (faults.length > 0) return refuse(unchanged, plan);

  const planned = plan.conclude();
  const { desired, held, ...kept } = reclaim(plan, planned.desired);
  if (plan.unanswered) {
    return conclude(report(unchanged, [waiting("Crossplane to look up existing objects")]), undefined, plan);
  }
  const lasting = { ...kept, retained: sortedSet([...planned.retained, ...held]) };
  const summary = report({ ...status, ...lasting, suspended, suspension: timer }, rejectedObjects(composite));
  return conclude(summary, desired, plan, dueInSeconds);
}
