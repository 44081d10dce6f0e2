/** Composes `spec.manifests`, each once the cluster serves its kind. */
import type { Manifest } from "../api/environment.ts";
import { isReady, type ItemStatus, type PackageStatus } from "../api/status.ts";
import { conditionOf } from "../kube/resources.ts";
import { isManaged, reclaimPolicyOf, RUNTIME_CONFIG, specOf } from "./managed.ts";
import { conditionIf, groupOf, keyFor, qualifiedKind, sortedBy, type KubeObject } from "./objects.ts";
import { CONFIG_MAP, entriesOf, SECRET, VOLUME_CLAIM, type ObjectType } from "./objects.ts";
import type { Plan } from "./plan.ts";
import { failed, progressing, quoted, READY, waiting, type Health } from "./report.ts";
import type { Filled } from "./values.ts";
import { withPossibleChanges } from "./volumes/claims.ts";
import { diagnoseManifest } from "./workloads/diagnose.ts";

/** Kinds that every cluster with Crossplane serves, so that `crossplane render` shows them with no schema given. */
const BUILT_IN: Readonly<Record<string, readonly string[]>> = {
  v1: ["ConfigMap", "Secret", "Service", "ServiceAccount", "PersistentVolumeClaim"],
  "apps/v1": ["Deployment", "StatefulSet", "DaemonSet"],
  "batch/v1": ["Job", "CronJob"],
  "autoscaling/v2": ["HorizontalPodAutoscaler"],
  "networking.k8s.io/v1": ["Ingress", "NetworkPolicy"],
  "policy/v1": ["PodDisruptionBudget"],
  "pkg.crossplane.io/v1beta1": ["DeploymentRuntimeConfig"],
};

export const isBuiltIn = ({ apiVersion, kind }: ObjectType): boolean =>
  Object.hasOwn(BUILT_IN, apiVersion) && BUILT_IN[apiVersion]?.includes(kind) === true;

const isCrossplaneKind = (type: ObjectType): boolean => /\.(crossplane|upbound)\.io$/.test(groupOf(type));

/**
 * Guesses a kind's scope from Crossplane's naming convention. In doubt the kind counts as namespaced: the API server
 * ignores a namespace on a cluster-scoped kind, so a wrong guess never puts an object in someone else's namespace.
 */
function isClusterScoped(type: ObjectType, givenNamespace: string | undefined): boolean {
  if (qualifiedKind(type) === RUNTIME_CONFIG) return true;
  if (givenNamespace !== undefined || !isCrossplaneKind(type)) return false;
  return !/(^|\.)m\./.test(groupOf(type)) || type.kind === "ClusterProviderConfig";
}

export const manifestKey = (manifest: Manifest): string => keyFor(manifest, manifest.metadata.name);

/** Whether `dependsOn` means the manifest of this key by `Kind/name`, or by `Kind.group/name`. */
export function isMeantBy(dependency: string, key: string): boolean {
  const [kind = "", name] = dependency.split("/");
  const [ownKind = "", ownName] = key.split("/");
  return name === ownName && [ownKind, ownKind.split(".", 1).join()].includes(kind.toLowerCase());
}

function objectOf(plan: Plan, { status, metadata, ...body }: Manifest): KubeObject {
  const { name, namespace, labels, annotations } = metadata;
  const own = isClusterScoped(body, namespace) ? plan.clusterMetadata(name, labels) : plan.metadata(name, labels);
  const object = { ...body, metadata: { ...own, annotations } };
  const live = plan.live(object);
  const policy = reclaimPolicyOf(object, live, plan.reclaimPolicy);
  if (policy === undefined) return object;
  // By default a Claim is deleted before its resources are, which would release what those still need.
  const isClaim = "compositeDeletePolicy" in specOf(live);
  const spec = isClaim ? { spec: { compositeDeletePolicy: "Foreground", ...specOf(object) } } : {};
  return plan.withReclaimPolicy({ ...object, ...spec }, policy);
}

type Counted = KubeObject<
  { replicas?: number },
  { readyReplicas?: number; numberUnavailable?: number; observedGeneration?: number; phase?: string }
>;

function isUsable(object: Counted): boolean {
  const kind = qualifiedKind(object);
  if (kind === "Job.batch") return conditionIf(object, "Complete", "True") !== undefined;
  if (kind === "Deployment.apps" || kind === "StatefulSet.apps") {
    return (object.status?.readyReplicas ?? 0) >= (object.spec?.replicas ?? 1);
  }
  const { observedGeneration, numberUnavailable, phase } = object.status ?? {};
  if (kind === "DaemonSet.apps") return observedGeneration !== undefined && !numberUnavailable;
  if (kind === "Pod" && phase === "Succeeded") return true;
  // These are not ready before they say so; other kinds may never have the condition.
  const reports = kind === "Pod" || isManaged(object) || conditionOf(object, "Ready") !== undefined;
  return !reports || conditionIf(object, "Ready", "True") !== undefined;
}

/** Whether a ConfigMap or Secret has the manifest's values yet. What uses it is restarted only then. */
function hasItsValues(manifest: Manifest, observed: KubeObject | undefined): boolean {
  const isSecret = qualifiedKind(manifest) === SECRET.kind;
  if (!observed || (!isSecret && qualifiedKind(manifest) !== CONFIG_MAP.kind)) return true;
  const bytesOf = ({ data, binaryData, stringData }: Record<string, unknown>): Map<string, Buffer> => {
    const decoded = (map: unknown, encoding?: "base64"): [string, Buffer][] =>
      entriesOf(map).map(([key, value]) => [key, Buffer.from(typeof value === "string" ? value : "", encoding)]);
    return new Map([
      ...decoded(data, isSecret ? "base64" : undefined),
      ...decoded(binaryData, "base64"),
      ...decoded(stringData),
    ]);
  };
  const stored = bytesOf(observed);
  return [...bytesOf(manifest)].every(([key, value]) => value.equals(stored.get(key) ?? Buffer.of()));
}

function healthOf(object: Counted | undefined): Health {
  if (!object) return progressing("Being created");
  const error = conditionIf(object, "Synced", "False") ?? conditionIf(object, "Failed", "True");
  if (error) {
    const problem = `The ${object.kind} reports ${error.reason}: ${quoted(error.message)}`;
    return failed({ reason: "ManifestFailed", problem, remedy: "correct the manifest, or what it refers to" });
  }
  const why = conditionOf(object, "Ready")?.reason;
  return isUsable(object) ? READY : progressing(`Not ready yet${why ? ` (${why})` : ""}`);
}

/** What a manifest may have to wait for. */
interface Prerequisites {
  readonly packages: readonly PackageStatus[];
  readonly placement?: ItemStatus;
}

/** Any kind outside the core group may lead to pods, through an operator. */
const mayMakePods = ({ apiVersion, kind }: Manifest): boolean =>
  apiVersion !== "v1" || kind === "Pod" || kind === "ReplicationController";

/** Why a manifest cannot be applied yet. Applying or looking up a kind that the cluster lacks would fail every pass. */
function reasonToWait(plan: Plan, manifest: Manifest, { packages, placement }: Prerequisites): Health | undefined {
  const observed = plan.world.observed.get(manifestKey(manifest));
  if (plan.world.assumeReady || observed?.apiVersion === manifest.apiVersion) return undefined;
  if (placement && !isReady(placement) && mayMakePods(manifest)) return waiting("the placement rules");
  if (isBuiltIn(manifest)) return undefined;
  const installing = packages.find((entry) => !isReady(entry));
  // A provider's kinds appear before its webhooks answer and before Crossplane may use them.
  const tooEarly = installing !== undefined && isCrossplaneKind(manifest);
  if (!tooEarly && isServed(plan, manifest)) return undefined;
  if (installing) return waiting(`the package ${installing.name}`);
  const problem = `The cluster has no kind ${manifest.kind} in ${manifest.apiVersion}`;
  const remedy = "install what defines it, or correct the manifest";
  return failed({ reason: "KindMissing", problem, remedy }, "Waiting");
}

function composeManifest(
  plan: Plan,
  { manifest, lacking }: Filled,
  prerequisites: Prerequisites,
  keys: Set<string>,
): Health {
  const key = manifestKey(manifest);
  const wait = reasonToWait(plan, manifest, prerequisites);
  if (wait) {
    if (plan.world.observed.has(key)) plan.keep(key);
    else plan.awaitKind();
    return wait;
  }
  if (lacking) {
    plan.keep(key);
    return lacking;
  }
  const observed = plan.world.observed.get(key) as Counted | undefined;
  const health = hasItsValues(manifest, observed) ? healthOf(observed) : progressing("Being updated");
  const { object, warning } = withPossibleChanges(plan, objectOf(plan, manifest));
  const makesClaim = (name: string): boolean => keys.has(keyFor(VOLUME_CLAIM, name));
  const cause = observed && health.state === "Progressing" ? diagnoseManifest(plan, observed, makesClaim) : undefined;
  return plan.emit([object], health === READY) ?? warning ?? cause ?? health;
}

/** Composes the manifests. A refused one is not even looked up, since Crossplane may have no right to read its kind. */
export function composeManifests(
  plan: Plan,
  manifests: readonly Filled[],
  prerequisites: Prerequisites,
  refused: (name: string) => Health | undefined,
): ItemStatus[] {
  const nameOf = ({ manifest }: Filled): string => manifestKey(manifest);
  const keys = new Set(manifests.map(nameOf));
  return sortedBy(manifests, nameOf).map((filled) => {
    const name = nameOf(filled);
    return { name, ...(refused(name) ?? composeManifest(plan, filled, prerequisites, keys)) };
  });
}

const CRD = { apiVersion: "apiextensions.k8s.io/v1", kind: "CustomResourceDefinition" };

type Definition = KubeObject<{ names: { kind: string }; versions: { name: string; served: boolean }[] }>;

/** Guesses a kind's plural, which is part of its CRD's name and which a manifest does not give. */
function likelyPlurals(kind: string): string[] {
  const singular = kind.toLowerCase();
  if (singular.endsWith("y")) return [`${singular}s`, `${singular.slice(0, -1)}ies`];
  return [`${singular}s`, `${singular}es`, singular];
}

export function isDefined(plan: Plan, type: ObjectType): boolean {
  const group = groupOf(type);
  return likelyPlurals(type.kind)
    .flatMap((plural) => plan.find<Definition>({ ...CRD, name: `${plural}.${group}` }))
    .some(
      (crd) =>
        conditionIf(crd, "Established", "True") &&
        crd.spec?.names.kind === type.kind &&
        crd.spec.versions.some(({ name, served }) => served && `${group}/${name}` === type.apiVersion),
    );
}

/**
 * Whether the cluster serves a kind. Crossplane caches schemas until a CRD changes, and a new CRD's schema is published
 * a moment after that change. So it can cache a wrong "no", which is therefore checked against the CRD.
 */
function isServed(plan: Plan, type: ObjectType): boolean {
  const answer = plan.hasSchema(type);
  return answer !== undefined && (answer || isDefined(plan, type));
}
