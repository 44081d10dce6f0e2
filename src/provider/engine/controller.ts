import { isDeepStrictEqual } from "node:util";
import type { EnginePlacementObservation, EnginePlacementParameters } from "../../api/engine-placement.ts";
import { Fault } from "../../api/fault.ts";
import { scopeLabel } from "../../api/labels.ts";
import { KubeError, type Cache, type Kube, type KubeObject } from "../../kube/client.ts";
import { DEPLOYMENTS, isReady, LEASES, NODES, PODS } from "../../kube/resources.ts";
import type { Deployment, Lease, Node, Pod } from "../../kube/resources.ts";
import { keyText } from "../../kube/store.ts";
import { releaseLease } from "../leader.ts";
import type { Controller, External, Observation, Pass, ProviderContext } from "../managed/controller.ts";
import { NODE_JOINS } from "../node-join/types.ts";
import { isEngine } from "./members.ts";
import { NodeTimers } from "./nodes.ts";
import { plan, type Plan } from "./plan.ts";
import { PLACEMENTS, survey, type Timing } from "./survey.ts";
import { FIELD_MANAGER, placed, withdrawn } from "./template.ts";

const PASS_TIMEOUT_MS = 90_000;

type EnginePass = Pass<EnginePlacementParameters, EnginePlacementObservation>;

const isEngineNode = (node?: Node): node is Node => node?.metadata.labels?.[scopeLabel("engine")] === "true";

/** Keeps Crossplane and its companions on an environment's engine node, and brings them home when that node dies. */
export function enginePlacementController(
  { kube, clock }: ProviderContext,
  timing: Timing,
): Controller<EnginePlacementParameters, EnginePlacementObservation> {
  const timers = new NodeTimers(clock);

  async function start(requeue: (name: string) => void): Promise<void> {
    const placements = kube.watch(PLACEMENTS);
    const nodes = kube.watch(NODES);
    const joins = kube.watch(NODE_JOINS);
    const deployments = kube.watch(DEPLOYMENTS);
    const requeueAll = (): void => placements.list().forEach(({ metadata }) => requeue(metadata.name));
    const follow = <T extends KubeObject>(cache: Cache<T>, relevant: (object: T) => unknown): void => {
      cache.onChange((next, previous) => {
        if (!isDeepStrictEqual(next && relevant(next), previous && relevant(previous))) requeueAll();
      });
    };

    // A node that fails and recovers between two passes has not been stable, so every change is timed.
    nodes.onChange((node) => isEngineNode(node) && timers.of(node));
    follow(nodes, (node) => (isEngineNode(node) ? [isReady(node), node.spec, node.metadata.labels] : undefined));
    follow(placements, ({ metadata }) => [metadata.deletionTimestamp]);
    follow(joins, ({ metadata }) => (isEngineNode(nodes.get(metadata)) ? metadata.generation : undefined));
    follow(deployments, (item) => (isEngine(item) ? item.metadata.resourceVersion : undefined));
    clock.onWake(() => {
      timers.reset();
      requeueAll();
    });
    await placements.synced;
  }

  function connect(pass: EnginePass): Promise<External> {
    let latest: Plan;
    const act = (): Promise<void> => execute(kube, pass, latest);
    return Promise.resolve({
      async observe() {
        latest = plan(await survey(kube, pass.resource, timers, timing));
        const observation = observationOf(latest, Boolean(pass.resource.metadata.deletionTimestamp));
        await report(pass, latest);
        return observation;
      },
      create: act,
      update: act,
      delete: act,
    });
  }

  return { resource: PLACEMENTS, passTimeoutMs: PASS_TIMEOUT_MS, start, connect };
}

function observationOf(
  { state, fault, held, place, withdraw, rescue, restart, recheckMs }: Plan,
  deleting: boolean,
): Observation {
  const drifted = namesOf([...place, ...withdraw, ...rescue, ...restart]);
  return {
    // With nothing to place yet, there is nothing to create either.
    exists: held.length > 0 || (!deleting && place.length === 0),
    upToDate: drifted.length === 0,
    available: state === "Placed",
    drift: drifted.join(", "),
    fault,
    // Work that was refused or left over is retried with the loop's backoff.
    recheckMs: drifted.length === 0 ? recheckMs : undefined,
  };
}

async function report(pass: EnginePass, { state, held, place, skipped }: Plan): Promise<void> {
  const known = pass.resource.status?.atProvider?.skipped ?? [];
  for (const { deployment, obstacle } of skipped) {
    const name = keyText(deployment.metadata);
    if (!known.includes(name)) pass.event("Warning", "EnginePartSkipped", `${name} is left where it is: ${obstacle}`);
  }
  await pass.report({
    state,
    deployments: namesOf([...new Set([...held, ...place])]),
    skipped: namesOf(skipped.map(({ deployment }) => deployment)),
  });
}

const namesOf = (objects: readonly KubeObject[]): string[] => objects.map(({ metadata }) => keyText(metadata)).sort();

/** Carries out a plan. A change that fails does not stop the others, and the first failure is thrown at the end. */
async function execute(kube: Kube, pass: EnginePass, plan: Plan): Promise<void> {
  const failures: unknown[] = [];
  async function each<T extends KubeObject>(objects: T[], change: (object: T) => Promise<unknown>): Promise<T[]> {
    const done: T[] = [];
    for (const object of objects) {
      pass.signal.throwIfAborted();
      await change(object).then(
        () => done.push(object),
        (error: unknown) => failures.push(explained(error, object)),
      );
    }
    return done;
  }
  const remove = ({ metadata }: Pod, gracePeriodSeconds?: number): Promise<void> =>
    kube.delete(PODS, metadata, { uid: metadata.uid, gracePeriodSeconds });
  // Not forced, so that anyone who has set these fields since the survey keeps them.
  const apply = (draft: ReturnType<typeof withdrawn>): Promise<Deployment> =>
    kube.apply(DEPLOYMENTS, draft, { fieldManager: FIELD_MANAGER, force: false });

  // Deleted with no grace period: the dead kubelet never confirms, and a Recreate Deployment would wait for ever.
  const rescued = await each(plan.rescue, (pod) => remove(pod, 0));
  const restarted = await each(plan.restart, (pod) => remove(pod));
  await releaseLeases(kube, [...rescued, ...restarted]).catch((err: unknown) => {
    pass.log.warn({ err }, "Cannot release a lease; it will expire instead");
  });
  const withdrew = await each(plan.withdraw, (deployment) => apply(withdrawn(deployment)));
  const moved = await each(plan.place, (deployment) =>
    apply(placed(deployment, pass.resource.metadata.name, plan.scheduling, new Date())),
  );

  const news = [
    [rescued, "Warning", "EngineBroughtHome", "The engine node is not Ready, so these pods restart at home"],
    [restarted, "Normal", "EngineRestarted", "Restarted after losing touch with the API server"],
    [withdrew, "Normal", "EngineWithdrawn", "No longer placed on the engine node"],
    [moved, "Normal", "EngineMoving", "Moving to the engine node"],
  ] as const;
  for (const [objects, type, reason, message] of news) {
    if (objects.length > 0) pass.event(type, reason, `${message}: ${namesOf(objects).join(", ")}`);
  }
  if (failures.length > 0) throw failures[0];
}

function explained(error: unknown, { kind, metadata }: KubeObject): unknown {
  if (!(error instanceof KubeError) || [404, 409].includes(error.code)) return error;
  return new Fault({
    reason: "EngineStuck",
    problem: `The API server refuses to change the ${kind} ${keyText(metadata)}: ${error.message}`,
    remedy: "bring back the admission webhook that it names, or exempt that namespace from it",
    cause: error,
  });
}

/** Whether one of these pods holds the lease and has let it expire. If it still renews it, the pod is still running. */
export function isAbandoned({ spec }: Lease, pods: readonly Pod[], now: number): boolean {
  const holder = spec?.holderIdentity ?? "";
  const expiresAt = Date.parse(spec?.renewTime ?? "") + (spec?.leaseDurationSeconds ?? Infinity) * 1000;
  // Leaders name themselves after their pod, with or without a suffix.
  const heldBy = ({ metadata: { name } }: Pod): boolean =>
    holder.startsWith(name) && /^([_-]|$)/.test(holder.slice(name.length));
  return expiresAt < now && pods.some(heldBy);
}

/** Frees the expired leases of deleted pods. A new pod times a lease from first seeing it, and would wait a minute. */
async function releaseLeases(kube: Kube, pods: readonly Pod[]): Promise<void> {
  if (pods.length === 0) return;
  for (const lease of await kube.list(LEASES))
    if (isAbandoned(lease, pods, Date.now())) await releaseLease(kube, lease);
}
