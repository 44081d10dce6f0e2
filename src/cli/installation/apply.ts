/** The writes of `install` and `uninstall`. */
import { isDeepStrictEqual } from "node:util";
import { RECONCILE_REQUESTED_AT } from "../../api/managed.ts";
import { ignoreNotFound, type Key, type Kube, type KubeObject, type Resource } from "../../kube/client.ts";
import { COMPOSITES } from "../cluster/environments.ts";
import {
  FUNCTIONS,
  listIfServed,
  type Manifest,
  nameOf,
  PROVIDER_CONFIGS,
  PROVIDERS,
  resourceOf,
  RUNTIME_CONFIGS,
} from "../cluster/kinds.ts";
import { say, waitUntilNone } from "../output.ts";
import { packagePending } from "./health.ts";

const MANAGER = "kubectl-devenv";
const MANAGED_BY_LABEL = "app.kubernetes.io/managed-by";

/** Selects what `install` made, as opposed to the same bundle applied by other means. */
export const OURS_SELECTOR = `${MANAGED_BY_LABEL}=${MANAGER}`;

export const isOurs = ({ metadata }: KubeObject): boolean => metadata.labels?.[MANAGED_BY_LABEL] === MANAGER;

const markedOurs = (object: Manifest): Manifest => ({
  ...object,
  metadata: { ...object.metadata, labels: { ...object.metadata.labels, [MANAGED_BY_LABEL]: MANAGER } },
});

/** The object without its status and most of its metadata, which controllers may change between two reads. */
function declared(object: KubeObject): object {
  const { metadata, status, ...fields } = object as Manifest;
  return { ...fields, labels: metadata.labels };
}

/** Writes to the cluster and says what changed, as kubectl does. In a dry run it only says. */
export class Writer {
  changed = false;

  constructor(
    readonly kube: Kube,
    readonly dryRun = false,
    private readonly timeoutMs = Infinity,
  ) {}

  /** A dry run has changed nothing, so it waits for nothing. */
  async waitUntilNone(pending: () => Promise<string[]>): Promise<void> {
    if (!this.dryRun) await waitUntilNone(pending, this.timeoutMs);
  }

  report(line: string): void {
    this.changed = true;
    say(this.dryRun ? `${line} (dry run)` : line);
  }

  async apply(objects: readonly Manifest[]): Promise<void> {
    for (const object of objects) {
      const kind = resourceOf(object);
      const before = await this.kube.get(kind, object.metadata);
      // A new object's kind or namespace may not be there in a dry run.
      const after =
        before || !this.dryRun
          ? await this.kube.apply(kind, markedOurs(object), { fieldManager: MANAGER, dryRun: this.dryRun })
          : object;
      if (!before) this.report(`${nameOf(object)} created`);
      else if (!isDeepStrictEqual(declared(before), declared(after))) this.report(`${nameOf(object)} configured`);
    }
  }

  async create(kind: Resource, object: Manifest): Promise<void> {
    if (!this.dryRun) await this.kube.create(kind, markedOurs(object));
    this.report(`${nameOf(object)} created`);
  }

  /** Sets the fields given and takes none away, because users edit this object too. */
  async mergeProviderConfig(wanted: Manifest): Promise<void> {
    const current = (await this.kube.get(PROVIDER_CONFIGS, wanted.metadata)) as Manifest | undefined;
    if (!current) return this.create(PROVIDER_CONFIGS, wanted);
    if (isDeepStrictEqual({ ...(current.spec as object), ...(wanted.spec as object) }, current.spec)) return;
    if (!this.dryRun)
      await this.kube.patch(PROVIDER_CONFIGS, wanted.metadata, { spec: wanted.spec }, { fieldManager: MANAGER });
    this.report(`${nameOf(wanted)} configured`);
  }

  /** Deletes objects of one kind, and waits until they and all that they own are gone. */
  async delete(kind: Resource, objects: readonly KubeObject[]): Promise<void> {
    for (const object of objects) {
      const { metadata } = object;
      if (!this.dryRun) await this.kube.delete(kind, metadata, { propagationPolicy: "Foreground", uid: metadata.uid });
      this.report(`${nameOf(object)} deleted`);
    }
    await this.waitUntilNone(async () => {
      const now = await Promise.all(objects.map(({ metadata }) => this.kube.get(kind, metadata)));
      const left = objects.filter(({ metadata }, index) => now[index]?.metadata.uid === metadata.uid);
      return left.map((object) => `${nameOf(object)} to go`);
    });
  }

  async deleteNamed(kind: Resource, key: Key): Promise<void> {
    const object = await this.kube.get(kind, key);
    if (object) await this.delete(kind, [object]);
  }
}

/** Empty once Crossplane has retired the old revision of the package that shares its name with this runtime config. */
async function handoverPending(kube: Kube, { metadata }: Manifest): Promise<string[]> {
  const owner = (await kube.get(PROVIDERS, metadata)) ?? (await kube.get(FUNCTIONS, metadata));
  return !owner || owner.status?.currentIdentifier === owner.spec.package ? [] : packagePending(owner, nameOf(owner));
}

/**
 * Applies the bundle. A runtime config names images and acts at once on whichever revision is active, so one that is
 * in use changes last. Otherwise the old revision would restart, and run new code against its old CRDs.
 */
export async function rollOut(writer: Writer, objects: readonly Manifest[]): Promise<void> {
  const { kube } = writer;
  const existing = (await listIfServed(kube, RUNTIME_CONFIGS)).map(nameOf);
  const inUse = objects.filter((object) => existing.includes(nameOf(object)));
  await writer.apply(objects.filter((object) => !inUse.includes(object)));
  for (const config of inUse) {
    await writer.waitUntilNone(() => handoverPending(kube, config));
    await writer.apply([config]);
  }
}

/**
 * Has Crossplane compose every environment now. At rest it would take up to ten minutes to call a new function, and an
 * environment that was deleted meanwhile would be deleted by the old one's rules.
 */
export async function recompose(kube: Kube, now: Date): Promise<void> {
  const patch = { metadata: { annotations: { [RECONCILE_REQUESTED_AT]: now.toISOString() } } };
  for (const { metadata } of await listIfServed(kube, COMPOSITES)) {
    await kube.patch(COMPOSITES, metadata, patch).catch(ignoreNotFound);
  }
}
