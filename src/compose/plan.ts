import { ENVIRONMENT_LABEL } from "../api/labels.ts";
import { PROVIDER_GROUP } from "../api/managed.ts";
import { RECLAIM_LABEL, WORKLOAD_LABEL } from "../api/names.ts";
import type { ReclaimPolicy } from "../api/scalars.ts";
import type { KubeObject as AnyObject, ObjectMeta } from "../kube/client.ts";
import { controllerOf } from "../kube/resources.ts";
import type { Composite, Identity } from "./admit.ts";
import { isKeptForOthers } from "./managed.ts";
import { lastApplied } from "./last-applied.ts";
import { groupOf, keyFor, keyOf, NAMESPACE, type KubeObject, type ObjectType } from "./objects.ts";
import { failed, waiting, type Health } from "./report.ts";

/** Objects to fetch, by name or by labels. */
export interface Lookup extends ObjectType {
  readonly namespace?: string;
  readonly name?: string;
  readonly labels?: Record<string, string>;
}

/** Identifies a lookup by all of its fields, because Crossplane also sends the answers to the previous call's. */
export const lookupKey = ({ apiVersion, kind, namespace = "", name, labels }: Lookup): string =>
  `${apiVersion}/${kind}/${namespace}/${name ?? JSON.stringify(labels)}`;

/** Crossplane's answers by lookup key. A lookup that it has not answered yet gives undefined. */
type Answers<Answer> = Pick<ReadonlyMap<string, Answer>, "get">;

/** The observed state that Crossplane sends with a call. */
export interface World {
  readonly composite: Composite;
  readonly observed: ReadonlyMap<string, KubeObject>;
  readonly found: Answers<readonly KubeObject[]>;
  readonly servedKinds: Answers<boolean>;
  readonly now: Date;
  /** For `render`: wait for nothing, to show the objects as they will be once everything is ready. */
  readonly assumeReady?: boolean;
}

export interface Desired {
  readonly object: KubeObject;
  readonly ready: boolean;
}

export const isLasting = ({ metadata }: KubeObject): boolean => metadata.labels?.[RECLAIM_LABEL] === "Retain";

/** Retained by its own reclaim policy, and not just for as long as something needs it. */
const lastsByItself = (object: KubeObject): boolean => isLasting(object) && !isKeptForOthers(object);

/** Whether an object belongs to no workload or node. That includes packages, which are never deleted anyway. */
export const isManifest = (object: KubeObject): boolean =>
  object.metadata.labels?.[WORKLOAD_LABEL] === undefined && groupOf(object) !== PROVIDER_GROUP;

/** The observed objects (those that pass `test`, if given), exactly as they were last applied. */
export function hold(world: World, test?: (object: KubeObject, key: string) => boolean): [string, Desired][] {
  return [...world.observed]
    .filter(([key, object]) => object.metadata.deletionTimestamp === undefined && (!test || test(object, key)))
    .map(([key, object]) => [key, { object: lastApplied(object), ready: true }]);
}

/** Collects one pass's desired objects and lookups, and ensures that nothing is taken over or deleted by mistake. */
export class Plan {
  readonly lookups = new Map<string, Lookup>();
  readonly kindLookups = new Map<string, ObjectType>();
  /** A lookup has no answer yet. Crossplane will call again with it, so this pass must change nothing. */
  unanswered = false;
  /** Something is awaited that Crossplane does not watch. */
  polling = false;

  readonly id: string;
  readonly namespace: string;
  readonly world: World;
  /** The Claim's reclaim policy, for objects that have none of their own. */
  readonly reclaimPolicy: ReclaimPolicy;
  private readonly wanted = new Map<string, Desired>();
  private readonly kept = new Set<string>();
  private readonly replaced = new Set<string>();
  private nameTaken = false;
  private kindAwaited = false;

  constructor(world: World, { id, namespace }: Identity, reclaimPolicy: ReclaimPolicy = "Retain") {
    this.world = world;
    this.reclaimPolicy = reclaimPolicy;
    this.id = id;
    this.namespace = namespace;
  }

  observed<Found extends AnyObject = KubeObject>(type: ObjectType, name: string): Found | undefined {
    return this.world.observed.get(keyFor(type, name)) as Found | undefined;
  }

  find<Found extends AnyObject = KubeObject>(lookup: Lookup): readonly Found[] {
    const key = lookupKey(lookup);
    this.lookups.set(key, lookup);
    const answer = this.world.found.get(key);
    this.unanswered ||= answer === undefined;
    return (answer ?? []) as readonly AnyObject[] as readonly Found[];
  }

  /** An object in the environment's namespace, whether this XR has made it or not. */
  existing<Found extends AnyObject = KubeObject>(type: ObjectType, name: string): Found | undefined {
    return this.observed<Found>(type, name) ?? this.find<Found>({ ...type, namespace: this.namespace, name })[0];
  }

  /** What the cluster has under the object's name, whether this XR has made it or not. */
  live(object: KubeObject): KubeObject | undefined {
    const { apiVersion, kind, metadata } = object;
    const lookup = { apiVersion, kind, namespace: metadata.namespace, name: metadata.name };
    return this.world.observed.get(keyOf(object)) ?? this.find(lookup)[0];
  }

  findNamespace(name = this.namespace): KubeObject | undefined {
    return this.find({ ...NAMESPACE, name })[0];
  }

  /** Whether the API server has a schema for the kind. Undefined until Crossplane has answered. */
  hasSchema({ apiVersion, kind }: ObjectType): boolean | undefined {
    const key = `${apiVersion}/${kind}`;
    this.kindLookups.set(key, { apiVersion, kind });
    const answer = this.world.servedKinds.get(key);
    this.unanswered ||= answer === undefined;
    this.polling ||= answer === false;
    return answer;
  }

  /** Metadata for an object in the environment's namespace. */
  metadata(name: string, labels?: Record<string, string>): ObjectMeta {
    return { ...this.clusterMetadata(name, labels), namespace: this.namespace };
  }

  clusterMetadata(name: string, labels?: Record<string, string>): ObjectMeta {
    return { name, labels: { ...labels, [ENVIRONMENT_LABEL]: this.id } };
  }

  /** With `Retain`, gives the object a second owner, so that deleting the XR leaves it. */
  withReclaimPolicy(object: KubeObject, policy: ReclaimPolicy): KubeObject {
    const { labels } = object.metadata;
    const live = this.live(object);
    // A cluster-scoped object may have been given a namespace, but must not go with it.
    const { namespace = "kube-system" } = (live ?? object).metadata;
    const uid = this.findNamespace(namespace)?.metadata.uid;
    const current = live?.metadata.ownerReferences?.find(({ kind }) => kind === NAMESPACE.kind);
    let owner = policy === "Retain" ? (uid ? { ...NAMESPACE, name: namespace, uid } : current) : undefined;
    // An earlier XR's field manager may still hold the reference, and then leaving it out would not remove it.
    // Changing it first makes it ours alone.
    if (policy === "Delete" && current && current.blockOwnerDeletion === undefined) {
      owner = { ...current, blockOwnerDeletion: false };
    }
    const metadata = { labels: { ...labels, [RECLAIM_LABEL]: policy }, ownerReferences: owner && [owner] };
    return { ...object, metadata: { ...object.metadata, ...metadata } };
  }

  /** Adds all of the objects to the desired state, or adds none and says why. `ready` applies to the first. */
  emit(objects: readonly KubeObject[], ready: boolean): Health | undefined {
    const obstacle = objects.map((object) => this.obstacleTo(object)).find(Boolean);
    objects.forEach((object, index) => {
      const key = keyOf(object);
      if (obstacle) this.keep(key);
      else this.wanted.set(key, { object, ready: index === 0 ? ready : this.world.observed.has(key) });
    });
    return obstacle;
  }

  /** Leaves an object as it is, if it exists. */
  keep(key: string): void {
    this.kept.add(key);
  }

  /** Notes that a manifest's kind is missing. That may be a typo in a live manifest, so none is deleted meanwhile. */
  awaitKind(): void {
    this.kindAwaited = true;
  }

  /** Has an object deleted, because an immutable field must change. A later pass creates it again. */
  replace(object: AnyObject): void {
    this.replaced.add(keyOf(object));
  }

  /** The desired state, and the keys of lasting objects that the spec no longer asks for. */
  conclude(): { desired: Map<string, Desired>; retained: string[] } {
    // A taken name may be a mistake made while renaming, so then the object of the old name is kept too.
    const inDoubt = (object: KubeObject): boolean => this.nameTaken || (this.kindAwaited && isManifest(object));
    const held = hold(
      this.world,
      (object, key) => !this.wanted.has(key) && (inDoubt(object) || this.kept.has(key) || lastsByItself(object)),
    );
    // An object that is only kept could not be created again, so it is never replaced.
    const stays = (key: string): boolean => this.kept.has(key) || !this.replaced.has(key);
    const desired = new Map([...this.wanted, ...held].filter(([key]) => stays(key)));
    const retained = held.filter(([key, { object }]) => lastsByItself(object) && !this.kept.has(key));
    return { desired, retained: retained.map(([key]) => key).sort() };
  }

  /** Whether `existing` is this XR's, or was retained by an earlier environment of the same name. */
  mayAdopt(existing: KubeObject, object: KubeObject): boolean {
    const controller = controllerOf(existing);
    if (controller) return controller.uid === this.world.composite.metadata.uid;
    const reclaimable = object.metadata.labels?.[RECLAIM_LABEL] !== undefined || isKeptForOthers(existing);
    return reclaimable && isLasting(existing) && existing.metadata.labels?.[ENVIRONMENT_LABEL] === this.id;
  }

  /**
   * Why the object cannot be applied. Crossplane would take over any object of that name, so new names are looked up.
   */
  private obstacleTo(object: KubeObject): Health | undefined {
    const observed = this.world.observed.get(keyOf(object));
    if (observed) {
      const wouldLoseRetention = lastsByItself(observed) && object.metadata.labels?.[RECLAIM_LABEL] === undefined;
      return wouldLoseRetention
        ? this.taken(object, `is retained, and its manifest has no label ${RECLAIM_LABEL}`)
        : undefined;
    }
    const existing = this.live(object);
    if (!existing) return undefined;
    if (existing.metadata.deletionTimestamp)
      return waiting(`the old ${object.kind} ${object.metadata.name} to be deleted`);
    return this.mayAdopt(existing, object) ? undefined : this.taken(object, "exists and is not this environment's");
  }

  private taken({ kind, metadata }: KubeObject, why: string): Health {
    this.nameTaken = true;
    const problem = `The ${kind} ${metadata.name} ${why}`;
    return failed({ reason: "NameTaken", problem, remedy: `choose another name, or delete that ${kind}` }, "Refused");
  }
}
