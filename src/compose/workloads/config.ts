import type { Manifest } from "../../api/environment.ts";
import { credentialsName, digest } from "../../api/names.ts";
import { writerOf } from "../managed.ts";
import { manifestKey } from "../manifests.ts";
import { CONFIG_MAP, entriesOf, keyFor, SECRET, sortedSet, type ObjectType } from "../objects.ts";
import type { Plan } from "../plan.ts";
import { failed, waiting, type Health } from "../report.ts";
import { configReferences, type PodSpec } from "./pod.ts";
import type { Workload } from "./preset.ts";

export interface ConfigState {
  /** Changes when a ConfigMap or Secret in use does. */
  readonly checksum?: string;
  /** A generated login that has not been filled in yet, or what `manifests` have not made yet. */
  readonly awaited?: Health;
  readonly missing?: Health;
}

/** A ConfigMap's or Secret's data. A manifest gives the same as its object, so creating the object restarts no pod. */
function contentOf({ data, binaryData, stringData }: Record<string, unknown>): Record<string, unknown> {
  const encoded = entriesOf(stringData).map(
    ([key, value]) => [key, Buffer.from(String(value)).toString("base64")] as const,
  );
  return Object.fromEntries([...entriesOf(data), ...entriesOf(binaryData), ...encoded]);
}

/** Gives a function that reads the ConfigMaps and Secrets of a pod. Each is hashed once, however many pods use it. */
export function configReader(
  plan: Plan,
  listed: readonly Manifest[],
  workloads: readonly Workload[],
  unfilled: ReadonlySet<string>,
): (pod: PodSpec) => ConfigState {
  const manifests = new Map(listed.map((manifest) => [manifestKey(manifest), manifest]));
  const logins = new Set(
    workloads.flatMap(({ name, credentials }) => (credentials ? keyFor(SECRET, credentialsName(name)) : [])),
  );
  const digests = new Map<string, string | undefined>();

  function digestOf(type: ObjectType, name: string, key: string): string | undefined {
    const [observed, manifest] = [plan.observed(type, name), manifests.get(key)];
    if (!observed && unfilled.has(key)) return undefined;
    if (manifest && (type !== SECRET || plan.world.assumeReady)) return digest(contentOf(observed ?? manifest));
    const object = manifest ? observed : plan.existing(type, name);
    if (!object || (logins.has(key) && entriesOf(object.data).length === 0)) return undefined;
    // The UID is a salt, so that someone who may read the Deployment but not the Secret cannot test guesses.
    return digest([type === SECRET ? object.metadata.uid : "", contentOf(object)]);
  }

  return (pod) => {
    const present: string[] = [];
    let awaited: Health | undefined;
    let missing: Health | undefined;
    for (const { kind, name, optional } of configReferences(pod)) {
      const type = kind === "Secret" ? SECRET : CONFIG_MAP;
      const key = keyFor(type, name);
      if (!digests.has(key)) digests.set(key, digestOf(type, name, key));
      if (digests.get(key) !== undefined) present.push(`${kind}/${name}/${digests.get(key)}`);
      else if (logins.has(key)) awaited ??= waiting(`provider-nodejoin to fill the Secret ${name}`);
      else if (manifests.has(key)) awaited ??= waiting(`the ${kind} ${name}`);
      else if (kind === "Secret" && !optional && writerOf(listed, name))
        awaited ??= waiting(`the connection Secret ${name}`);
      else if (!optional) {
        const problem = `The ${kind} ${name} does not exist in namespace ${plan.namespace}`;
        missing ??= failed({ reason: "ConfigMissing", problem, remedy: "create it, or list it in manifests" });
      }
    }
    return { checksum: present.length > 0 ? digest(sortedSet(present)) : undefined, awaited, missing };
  };
}
