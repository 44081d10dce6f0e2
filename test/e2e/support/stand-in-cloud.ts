// A stand-in for the controller of test-provider.ts, and for its cloud. Like a real provider it holds each resource with
// a finalizer, and can neither create nor delete one without its ProviderConfig and the token in that one's Secret.
import { setTimeout as sleep } from "node:timers/promises";
import type { KubeObject } from "../../../src/kube/client.ts";
import { conditionOf, type Secret, type StatusCondition } from "../../../src/kube/resources.ts";
import { get, kubectl, list } from "./cluster.ts";

const FINALIZER = "finalizer.managedresource.crossplane.io";
const POLL_MS = 1000;

interface Managed extends KubeObject {
  spec: { providerConfigRef: { name: string } };
  status?: { conditions?: StatusCondition[] };
}

interface ProviderConfig extends KubeObject {
  spec: { credentials: { secretRef: { namespace: string; name: string; key: string } } };
}

export class StandInCloud {
  static readonly TOKEN = "opens-the-cloud";
  /** Names whose deletion does not finish while they are listed here. */
  readonly slowToDelete = new Set<string>();
  readonly #resources = new Set<string>();
  readonly #group: string;
  #running?: Promise<void>;
  #stopped = false;

  constructor(group: string) {
    this.#group = group;
  }

  /** What exists in the cloud, as `Kind/name`. */
  get resources(): string[] {
    return [...this.#resources].sort();
  }

  start(): void {
    this.#running = this.#run();
  }

  async stop(): Promise<void> {
    this.#stopped = true;
    await this.#running;
  }

  async #run(): Promise<void> {
    while (!this.#stopped) {
      // As in any controller, what fails is tried again: the kinds may not be installed yet, or a write may conflict.
      await this.#poll().catch((error: unknown) =>
        console.log(`The stand-in cloud will retry: ${String(error).slice(-200)}`),
      );
      await sleep(POLL_MS);
    }
  }

  async #poll(): Promise<void> {
    const objects = await list<Managed>(`widgets.${this.#group},gadgets.${this.#group}`, "--all-namespaces");
    for (const object of objects) await this.#reconcile(object);
  }

  async #canConnect({ spec }: Managed): Promise<boolean> {
    const config = await get<ProviderConfig>(`providerconfigs.${this.#group}`, spec.providerConfigRef.name);
    if (!config) return false;
    const { namespace, name, key } = config.spec.credentials.secretRef;
    const secret = await get<Secret>("secret", name, "-n", namespace);
    return secret?.data?.[key] === Buffer.from(StandInCloud.TOKEN).toString("base64");
  }

  async #reconcile(object: Managed): Promise<void> {
    const { name, namespace = "default", deletionTimestamp, resourceVersion, finalizers = [] } = object.metadata;
    const idle = deletionTimestamp ? this.slowToDelete.has(name) : conditionOf(object, "Ready");
    if (idle || !(await this.#canConnect(object))) return;

    const patch = (body: object, ...flags: string[]) =>
      kubectl(
        "patch",
        `${object.kind}.${this.#group}`,
        name,
        "-n",
        namespace,
        "--type=merge",
        `--patch=${JSON.stringify(body)}`,
        ...flags,
      );
    const others = finalizers.filter((finalizer) => finalizer !== FINALIZER);
    if (deletionTimestamp) {
      this.#resources.delete(`${object.kind}/${name}`);
      await patch({ metadata: { resourceVersion, finalizers: others } });
    } else {
      await patch({ metadata: { resourceVersion, finalizers: [...others, FINALIZER] } });
      this.#resources.add(`${object.kind}/${name}`);
      await patch(
        { status: { conditions: [{ type: "Ready", status: "True", reason: "Available" }] } },
        "--subresource=status",
      );
    }
  }
}
