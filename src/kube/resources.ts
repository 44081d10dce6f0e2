import type { KubeObject, ObjectMeta, OwnerReference, Resource } from "./client.ts";

export const resource = <T extends KubeObject>(apiVersion: string, kind: string, plural: string): Resource<T> => ({
  apiVersion,
  kind,
  plural,
});

export interface StatusCondition {
  type: string;
  status: string;
  reason?: string;
  message?: string;
  lastTransitionTime?: string;
  lastHeartbeatTime?: string;
}

export const conditionOf = (
  object: { status?: { conditions?: StatusCondition[] } } | undefined,
  type: string,
): StatusCondition | undefined => object?.status?.conditions?.find((condition) => condition.type === type);

export const isReady = (object: { status?: { conditions?: StatusCondition[] } } | undefined): boolean =>
  conditionOf(object, "Ready")?.status === "True";

export interface Secret extends KubeObject {
  type?: string;
  data?: Record<string, string>;
  stringData?: Record<string, string>;
}

export const secretText = (secret: Secret | undefined, key: string): string | undefined => {
  const encoded = secret?.data?.[key];
  return encoded === undefined ? undefined : new TextDecoder().decode(Buffer.from(encoded, "base64"));
};

export const secretData = (values: Record<string, string>): Record<string, string> =>
  Object.fromEntries(Object.entries(values).map(([key, value]) => [key, Buffer.from(value).toString("base64")]));

export interface ConfigMap extends KubeObject {
  data?: Record<string, string>;
}

export interface NodeTaint {
  key: string;
  value?: string;
  effect: string;
}

export interface Node extends KubeObject {
  spec?: { podCIDR?: string; podCIDRs?: string[]; taints?: NodeTaint[]; unschedulable?: boolean };
  status?: {
    addresses?: { type: string; address: string }[];
    conditions?: StatusCondition[];
    nodeInfo?: { architecture?: string; kubeletVersion?: string };
  };
}

interface ContainerState {
  waiting?: { reason?: string; message?: string };
  terminated?: { exitCode: number; message?: string };
}

interface PodContainer {
  image?: string;
  imagePullPolicy?: string;
}

export interface ContainerStatus {
  name: string;
  restartCount: number;
  state?: ContainerState;
  lastState?: ContainerState;
}

export interface Pod extends KubeObject {
  spec?: PodScheduling & {
    initContainers?: PodContainer[];
    containers?: PodContainer[];
    volumes?: { persistentVolumeClaim?: { claimName: string } }[];
  };
  status?: {
    phase?: string;
    message?: string;
    conditions?: StatusCondition[];
    initContainerStatuses?: ContainerStatus[];
    containerStatuses?: ContainerStatus[];
  };
}

export interface DaemonSet extends KubeObject {
  spec?: { template?: { metadata?: Partial<ObjectMeta>; spec?: Pod["spec"] } };
  status?: { desiredNumberScheduled?: number; numberReady?: number };
}

export const SECRETS = resource<Secret>("v1", "Secret", "secrets");
export const CONFIG_MAPS = resource<ConfigMap>("v1", "ConfigMap", "configmaps");
export const NAMESPACES = resource("v1", "Namespace", "namespaces");
export const NODES = resource<Node>("v1", "Node", "nodes");
export const PODS = resource<Pod>("v1", "Pod", "pods");
export const DAEMON_SETS = resource<DaemonSet>("apps/v1", "DaemonSet", "daemonsets");

export const controllerOf = ({ metadata }: KubeObject): OwnerReference | undefined =>
  metadata.ownerReferences?.find(({ controller }) => controller);

export const referenceTo = ({ apiVersion, kind, metadata: { name, uid = "" } }: KubeObject): OwnerReference => ({
  apiVersion,
  kind,
  name,
  uid,
});

export interface Toleration {
  key?: string;
  operator?: string;
  value?: string;
  effect?: string;
}

interface NodeSelectorTerm {
  matchExpressions?: object[];
  matchFields?: { key: string; operator: string; values?: string[] }[];
}

/** The fields of a pod's spec that say where it may run. */
export interface PodScheduling {
  nodeName?: string;
  nodeSelector?: Record<string, string>;
  tolerations?: Toleration[];
  affinity?: {
    nodeAffinity?: {
      requiredDuringSchedulingIgnoredDuringExecution?: { nodeSelectorTerms?: NodeSelectorTerm[] };
      preferredDuringSchedulingIgnoredDuringExecution?: object[];
    };
  };
}

export interface Deployment extends KubeObject {
  spec?: { replicas?: number; paused?: boolean; template?: { metadata?: Partial<ObjectMeta>; spec?: PodScheduling } };
  status?: {
    observedGeneration?: number;
    replicas?: number;
    updatedReplicas?: number;
    availableReplicas?: number;
    conditions?: StatusCondition[];
  };
}

export interface Service extends KubeObject {
  spec?: {
    selector?: Record<string, string>;
    clusterIP?: string;
    ports?: { port: number; protocol?: string; targetPort?: number; nodePort?: number }[];
  };
}

export interface Lease extends KubeObject {
  spec?: {
    holderIdentity?: string;
    leaseDurationSeconds?: number;
    acquireTime?: string;
    renewTime?: string;
    leaseTransitions?: number;
  };
}

export interface KubeEvent extends KubeObject {
  involvedObject: OwnerReference & { namespace?: string };
  type: string;
  reason: string;
  message: string;
  count?: number;
  firstTimestamp?: string;
  lastTimestamp?: string;
  source?: { component: string };
}

export const DEPLOYMENTS = resource<Deployment>("apps/v1", "Deployment", "deployments");
export const SERVICES = resource<Service>("v1", "Service", "services");
export const LEASES = resource<Lease>("coordination.k8s.io/v1", "Lease", "leases");
export const EVENTS = resource<KubeEvent>("v1", "Event", "events");

export interface VolumeClaim extends KubeObject {
  spec?: { volumeName?: string; resources?: { requests?: { storage?: string } } };
}

export interface PersistentVolume extends KubeObject {
  spec: {
    persistentVolumeReclaimPolicy?: string;
    claimRef?: { name: string; namespace: string; uid?: string };
    nodeAffinity?: { required?: { nodeSelectorTerms: { matchExpressions?: { values?: string[] }[] }[] } };
  };
}

export const VOLUME_CLAIMS = resource<VolumeClaim>("v1", "PersistentVolumeClaim", "persistentvolumeclaims");
export const VOLUMES = resource<PersistentVolume>("v1", "PersistentVolume", "persistentvolumes");

/** What a local volume's node affinity names. */
export const nodesOfVolume = ({ spec }: PersistentVolume): string[] =>
  (spec.nodeAffinity?.required?.nodeSelectorTerms ?? [])
    .flatMap((term) => term.matchExpressions ?? [])
    .flatMap(({ values = [] }) => values);
