/** The built-in kinds that we use, typed by Kubernetes' own definitions. */
import type * as Apps from "kubernetes-models/apps/v1";
import type * as Batch from "kubernetes-models/batch/v1";
import type * as Coordination from "kubernetes-models/coordination.k8s.io/v1";
import type * as Discovery from "kubernetes-models/discovery.k8s.io/v1";
import type * as Core from "kubernetes-models/v1";
import { JOINED_LABEL } from "../api/labels.ts";
import type { Key, KubeObject, OwnerReference, Resource } from "./client.ts";

/** A kind as the API server returns it, which always has a name. */
export type Stored<T> = KubeObject & Omit<T, keyof KubeObject>;

export type ConfigMap = Stored<Core.IConfigMap>;
export type DaemonSet = Stored<Apps.IDaemonSet>;
export type Deployment = Stored<Apps.IDeployment>;
export type EndpointSlice = Stored<Discovery.IEndpointSlice>;
export type Job = Stored<Batch.IJob>;
export type KubeEvent = Stored<Core.IEvent> & { reason: string; message: string; involvedObject: Key };
export type Lease = Stored<Coordination.ILease>;
export type Node = Stored<Core.INode>;
export type PersistentVolume = Stored<Core.IPersistentVolume> & { spec: { claimRef?: Required<Key> } };
export type Pod = Stored<Core.IPod>;
export type Secret = Stored<Core.ISecret>;
export type Service = Stored<Core.IService>;
export type VolumeClaim = Stored<Core.IPersistentVolumeClaim>;

export interface FunctionRevision extends KubeObject {
  spec?: { desiredState?: string; tlsServerSecretName?: string };
  status?: { conditions?: StatusCondition[] };
}

/** On a package's revisions, with its name. */
export const PACKAGE_LABEL = "pkg.crossplane.io/package";

export type ContainerSpec = Core.IContainer;
export type PodSpec = Core.IPodSpec;
export type ContainerStatus = Core.IContainerStatus;
export type NodeTaint = Core.ITaint;
export type Toleration = Core.IToleration;
/** The fields of a pod's spec that say where it may run. */
export type PodScheduling = Pick<Core.IPodSpec, "nodeName" | "nodeSelector" | "tolerations" | "affinity">;

export const resource = <T extends KubeObject>(apiVersion: string, kind: string, plural: string): Resource<T> => ({
  apiVersion,
  kind,
  plural,
});

export const CONFIG_MAPS = resource<ConfigMap>("v1", "ConfigMap", "configmaps");
export const DAEMON_SETS = resource<DaemonSet>("apps/v1", "DaemonSet", "daemonsets");
export const DEPLOYMENTS = resource<Deployment>("apps/v1", "Deployment", "deployments");
export const ENDPOINT_SLICES = resource<EndpointSlice>("discovery.k8s.io/v1", "EndpointSlice", "endpointslices");
export const EVENTS = resource<KubeEvent>("v1", "Event", "events");
export const FUNCTION_REVISIONS = resource<FunctionRevision>(
  "pkg.crossplane.io/v1",
  "FunctionRevision",
  "functionrevisions",
);
export const JOBS = resource<Job>("batch/v1", "Job", "jobs");
export const LEASES = resource<Lease>("coordination.k8s.io/v1", "Lease", "leases");
export const NAMESPACES = resource("v1", "Namespace", "namespaces");
export const NODES = resource<Node>("v1", "Node", "nodes");
export const PODS = resource<Pod>("v1", "Pod", "pods");
export const SECRETS = resource<Secret>("v1", "Secret", "secrets");
export const SERVICES = resource<Service>("v1", "Service", "services");
export const VOLUME_CLAIMS = resource<VolumeClaim>("v1", "PersistentVolumeClaim", "persistentvolumeclaims");
export const VOLUMES = resource<PersistentVolume>("v1", "PersistentVolume", "persistentvolumes");

export interface StatusCondition {
  type: string;
  status: string;
  reason?: string;
  message?: string;
  observedGeneration?: number;
  lastTransitionTime?: string | null;
  lastHeartbeatTime?: string | null;
}

type WithConditions = { status?: { conditions?: StatusCondition[] } } | undefined;

export const conditionOf = (object: WithConditions, type: string): StatusCondition | undefined =>
  object?.status?.conditions?.find((condition) => condition.type === type);

export const isReady = (object: WithConditions): boolean => conditionOf(object, "Ready")?.status === "True";

export const hasEnded = ({ status }: Pick<Pod, "status">): boolean => /^(Succeeded|Failed)$/.test(status?.phase ?? "");

export const secretText = (secret: Pick<Secret, "data"> | undefined, key: string): string | undefined => {
  const encoded = secret?.data?.[key];
  return encoded === undefined ? undefined : new TextDecoder().decode(Buffer.from(encoded, "base64"));
};

export const secretData = (values: Record<string, string>): Record<string, string> =>
  Object.fromEntries(Object.entries(values).map(([key, value]) => [key, Buffer.from(value).toString("base64")]));

/** Whether it is one of the nodes that the cluster had of its own, and not a joined one. */
export const isHome = ({ metadata }: Node): boolean => !metadata.labels?.[JOINED_LABEL];

/** Whether the labels include all those `wanted`, as a `matchLabels` or a `nodeSelector` asks. */
export const hasLabels = (labels: Record<string, string> | undefined, wanted: object = {}): boolean =>
  Object.entries(wanted).every(([key, value]) => labels?.[key] === value);

export const controllerOf = ({ metadata }: KubeObject): OwnerReference | undefined =>
  metadata.ownerReferences?.find(({ controller }) => controller);

export const referenceTo = ({ apiVersion, kind, metadata: { name, uid = "" } }: KubeObject): OwnerReference => ({
  apiVersion,
  kind,
  name,
  uid,
});

/** The nodes that a local volume's node affinity names. */
export const nodesOfVolume = ({ spec }: PersistentVolume): string[] =>
  (spec.nodeAffinity?.required?.nodeSelectorTerms ?? [])
    .flatMap((term) => term.matchExpressions ?? [])
    .flatMap(({ values = [] }) => values);
