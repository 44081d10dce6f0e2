import type { Manifest } from "../../api/environment.ts";
import { credentialsName, digest } from "../../api/names.ts";
import { failed, waiting, type Standing } from "../item.ts";
import { manifestKey } from "../manifests.ts";
import { CONFIG_MAP, isRecord, keyFor, SECRET, sortedSet } from "../objects.ts";
import type { Plan } from "../plan.ts";
import type { ConfigReference } from "./pod.ts";
import type { Workload } from "./preset.ts";

export interface ConfigState {
  /** Changes when a ConfigMap or Secret in use does. */
  readonly checksum?: string;
  /** A generated login that has not been filled in yet, or a Secret of `manifests` that has not been made. */
  readonly awaited?: Standing;
  readonly missing?: Standing;
}

const entriesOf = (value: unknown): [string, unknown][] => (isRecord(value) ? Object.entries(value) : []);

/** The same for a manifest as for the object made from it, so that the object's creation restarts nothing. */
function contentOf({ data, binaryData, stringData }: Record<string, unknown>): Record<string, unknown> {
  const encoded = entriesOf(stringData).map(
    ([key, value]) => [key, Buffer.from(String(value)).toString("base64")] as const,
  );
  return Object.fromEntries([...entriesOf(data), ...entriesOf(binaryData), ...encoded]);
}

/** Reads the ConfigMaps and Secrets that workloads use, each once. */
export class ConfigReader {
  private readonly plan: Plan;
  private readonly manifests: ReadonlyMap<string, Manifest>;
  private readonly logins: ReadonlySet<string>;
  private readonly digests = new Map<string, string | undefined>();

  constructor(plan: Plan, manifests: readonly Manifest[], workloads: readonly Workload[]) {
    this.plan = plan;
    this.manifests = new Map(manifests.map((manifest) => [manifestKey(manifest), manifest]));
    this.logins = new Set(workloads.filter(({ credentials }) => credentials).map(({ name }) => credentialsName(name)));
  }

  read(references: readonly ConfigReference[]): ConfigState {
    const present: string[] = [];
    let awaited: Standing | undefined;
    let missing: Standing | undefined;
    for (const reference of references) {
      const { kind, name, optional } = reference;
      const sum = this.digestOf(reference);
      if (sum !== undefined) present.push(`${kind}/${name}/${sum}`);
      else if (this.isLogin(reference)) awaited ??= waiting(`provider-nodejoin to fill the Secret ${name}`);
      else if (kind === "Secret" && this.manifests.has(keyFor(SECRET, name))) awaited ??= waiting(`the Secret ${name}`);
      else if (!optional) {
        const problem = `The ${kind} ${name} does not exist in namespace ${this.plan.namespace}`;
        missing ??= failed({ reason: "ConfigMissing", problem, remedy: "create it, or list it in manifests" });
      }
    }
    return { checksum: present.length > 0 ? digest(sortedSet(present)) : undefined, awaited, missing };
  }

  private isLogin({ kind, name }: ConfigReference): boolean {
    return kind === "Secret" && this.logins.has(name);
  }

  private digestOf(reference: ConfigReference): string | undefined {
    const type = reference.kind === "Secret" ? SECRET : CONFIG_MAP;
    const key = keyFor(type, reference.name);
    if (!this.digests.has(key)) this.digests.set(key, this.compute(type, key, reference));
    return this.digests.get(key);
  }

  private compute(
    type: typeof SECRET | typeof CONFIG_MAP,
    key: string,
    reference: ConfigReference,
  ): string | undefined {
    const { plan } = this;
    const observed = plan.world.observed.get(key);
    const manifest = this.manifests.get(key);
    if (manifest && (type !== SECRET || plan.world.assumeReady)) return digest(contentOf(observed ?? manifest));
    const object =
      manifest || observed ? observed : plan.find({ ...type, namespace: plan.namespace, name: reference.name })[0];
    if (!object || (this.isLogin(reference) && entriesOf(object.data).length === 0)) return undefined;
    // Salted, so that one who may read the Deployment but not the Secret cannot test guesses against the sum.
    return digest([type === SECRET ? object.metadata.uid : "", contentOf(object)]);
  }
}
