import { compose, type ComposeInput } from "../../compose/compose.ts";
import { keyOf, sortedBy, type KubeObject } from "../../compose/objects.ts";
import { lookupKey } from "../../compose/plan.ts";
import type { Loaded, LoadedEnvironment } from "./load.ts";

const lookupOf = ({ apiVersion, kind, metadata }: KubeObject): string => lookupKey({ apiVersion, kind, ...metadata });

function objectsOf(
  { composite, environment }: LoadedEnvironment,
  { policy, environments }: Loaded,
  firstPass: boolean,
): KubeObject[] {
  // The cluster is empty, but for the other environments given, which may lend their nodes.
  const lenders = new Map(firstPass ? [] : environments.map(({ object }) => [lookupOf(object), [object]]));
  const input: ComposeInput = {
    composite,
    policy,
    admission: { environment, refusals: [] },
    observed: new Map(),
    found: { get: (key) => lenders.get(key) ?? [] },
    servedKinds: { get: () => false },
    assumeReady: !firstPass,
    now: new Date(),
  };
  return sortedBy(
    [...compose(input).desired.values()].map(({ object }) => object),
    keyOf,
  );
}

/** The objects once everything is ready, or with `firstPass` those that Crossplane would apply first. */
export const render = (loaded: Loaded, firstPass = false): KubeObject[] =>
  loaded.environments.flatMap((environment) => objectsOf(environment, loaded, firstPass));
