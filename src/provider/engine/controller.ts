import { isDeepStrictEqual } from "node:util";
import type { EnginePlacementObservation, EnginePlacementParameters } from "../../api/engine-placement.ts";
import { scopeLabel } from "../../api/labels.ts";
import type { Cache, KubeObject } from "../../kube/client.ts";
import { DEPLOYMENTS, isReady, NODES, type Node } from "../../kube/resources.ts";
import { keyText } from "../../kube/store.ts";
import type { Controller, External, Observation, ProviderContext } from "../managed/controller.ts";
import { NODE_JOINS } from "../node-join/types.ts";
import { execute, namesOf, type EnginePass } from "./execute.ts";
import { isEngine } from "./members.ts";
import { Spells } from "./nodes.ts";
import { plan, type Plan } from "./plan.ts";
import type { Timing } from "./situation.ts";
import { PLACEMENTS, survey } from "./survey.ts";

const PASS_TIMEOUT_MS = 90_000;

const isEngineNode = (node?: Node): node is Node => node?.metadata.labels?.[scopeLabel("engine")] === "true";

/** Keeps Crossplane and its companions on an environment's engine node, and brings them home when that node dies. */
export function enginePlacementController(
  { kube, clock }: ProviderContext,
  timing: Timing,
): Controller<EnginePlacementParameters, EnginePlacementObservation> {
  const spells = new Spells(clock);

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
    nodes.onChange((node) => isEngineNode(node) && spells.of(node));
    follow(nodes, (node) => (isEngineNode(node) ? [isReady(node), node.spec, node.metadata.labels] : undefined));
    follow(placements, ({ metadata }) => [metadata.deletionTimestamp]);
    follow(joins, ({ metadata }) => (isEngineNode(nodes.get(metadata)) ? metadata.generation : undefined));
    follow(deployments, (item) => (isEngine(item) ? item.metadata.resourceVersion : undefined));
    clock.onWake(() => {
      spells.reset();
      requeueAll();
    });
    await placements.synced;
  }

  function connect(pass: EnginePass): Promise<External> {
    let latest: Plan;
    const act = (): Promise<void> => execute(kube, pass, latest);
    return Promise.resolve({
      async observe() {
        latest = plan(await survey(kube, pass.resource, spells, timing));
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
