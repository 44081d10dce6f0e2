import type { Container } from "../../api/container.ts";
import { storageName } from "../../api/names.ts";
import type { Toleration, Volume, WorkloadPort } from "../../api/workload.ts";
import { repeats } from "../objects.ts";
import type { Scope } from "../scopes.ts";
import { isJob, type Workload } from "./preset.ts";

export interface PodContainer extends Partial<Container> {
  ports?: { name?: string; containerPort: number; protocol: string; hostPort?: number }[];
  restartPolicy?: string;
}

/** The parts of a pod's spec that composing and the policy read. A manifest's pod has the same ones. */
export interface PodSpec {
  containers: PodContainer[];
  initContainers?: PodContainer[];
  volumes?: (Volume & { projected?: { sources?: { secret?: { name?: string } }[] } })[];
  imagePullSecrets?: { name: string }[];
  nodeSelector?: Record<string, string>;
  affinity?: object;
  tolerations?: Toleration[];
  [field: string]: unknown;
}

export const containersOf = (pod: PodSpec): PodContainer[] => [...(pod.initContainers ?? []), ...pod.containers];

export const portName = ({ name, protocol, port }: WorkloadPort): string => name ?? `${protocol.toLowerCase()}-${port}`;

/** A container port's name is held to a stricter form than a Service port's. */
const CONTAINER_PORT_NAME = /^(?=.*[a-z])(?!.*--).{1,15}$/;

function containerPorts(ports: readonly WorkloadPort[] | undefined): PodContainer["ports"] {
  const entries = ports?.map(({ name, port, targetPort = port, protocol }) => ({
    name: name !== undefined && CONTAINER_PORT_NAME.test(name) ? name : undefined,
    containerPort: targetPort,
    protocol,
  }));
  // Several Service ports may lead to one container port.
  const repeated = repeats(entries ?? [], ({ containerPort, protocol }) => `${containerPort}/${protocol}`);
  return entries?.filter((entry) => !repeated.includes(entry));
}

export const PROBES = ["readinessProbe", "livenessProbe", "startupProbe"] as const;

/** Replaces the port names in probes by numbers, because not every Service port's name is valid on a container. */
function withProbePorts(container: PodContainer, ports: readonly WorkloadPort[] = []): PodContainer {
  const numbered = <Target extends { port: string | number }>(target: Target): Target => {
    const entry = ports.find((port) => portName(port) === target.port);
    return entry ? { ...target, port: entry.targetPort ?? entry.port } : target;
  };
  const result = { ...container };
  for (const field of PROBES) {
    const probe = container[field];
    if (probe?.httpGet) result[field] = { ...probe, httpGet: numbered(probe.httpGet) };
    if (probe?.tcpSocket) result[field] = { ...probe, tcpSocket: numbered(probe.tcpSocket) };
  }
  return result;
}

/** The pod as its author describes it, before it is placed. */
export function podOf(workload: Workload): PodSpec {
  const { name, aliases, preset, build, scope, replicas, dependsOn, startsAfter, ...described } = workload;
  const { credentials, origin, service, podLabels, podAnnotations, portableData, valuesFrom, ...rest } = described;
  const { ports, volumes, initContainers = [], sidecars = [], podSecurityContext, restartPolicy, ...fields } = rest;
  const { imagePullSecrets, serviceAccountName, nodeSelector, tolerations, terminationGracePeriodSeconds, ...main } =
    fields;
  // As an init container that restarts, a sidecar does not keep a Job from finishing.
  const [before, beside] = isJob(workload)
    ? [[...initContainers, ...sidecars.map((sidecar) => ({ ...sidecar, restartPolicy: "Always" }))], []]
    : [initContainers, sidecars];
  return {
    hostname: name,
    enableServiceLinks: false,
    initContainers: before.length > 0 ? before.map((container) => withProbePorts(container, ports)) : undefined,
    containers: [{ name, ...main, ports: containerPorts(ports) }, ...beside].map((container) =>
      withProbePorts(container, ports),
    ),
    volumes: volumes?.map(({ storage, shared, ...volume }) =>
      storage ? { ...volume, persistentVolumeClaim: { claimName: storageName(name, { ...volume, storage }) } } : volume,
    ),
    securityContext: podSecurityContext,
    ...{ restartPolicy, imagePullSecrets, serviceAccountName, terminationGracePeriodSeconds },
    ...{ nodeSelector, tolerations },
  };
}

/** Tolerations with no time limit, so that a laptop's sleep or a host's reboot evicts nothing. */
export const NEVER_EVICT: Toleration[] = ["not-ready", "unreachable"].map((state) => ({
  key: `node.kubernetes.io/${state}`,
  operator: "Exists",
  effect: "NoExecute",
}));

export function placed(pod: PodSpec, { status, nodeAffinity }: Scope): PodSpec {
  const required = { nodeSelectorTerms: [{ matchExpressions: nodeAffinity }] };
  const own = pod.tolerations ?? [];
  return {
    ...pod,
    affinity: nodeAffinity && { nodeAffinity: { requiredDuringSchedulingIgnoredDuringExecution: required } },
    nodeSelector: status.nodeSelector ? { ...pod.nodeSelector, ...status.nodeSelector } : pod.nodeSelector,
    tolerations: [...own, ...(status.tolerations ?? []), ...NEVER_EVICT],
  };
}

export interface ConfigReference {
  readonly kind: "ConfigMap" | "Secret";
  readonly name: string;
  readonly optional: boolean;
}

/** The ConfigMaps and Secrets that the pod's containers can read. */
export function configReferences(pod: PodSpec): ConfigReference[] {
  const references: ConfigReference[] = [];
  type Source = { name?: string; optional?: boolean } | undefined;
  const add = (configMap: Source, secret: Source): void => {
    if (configMap?.name) references.push({ kind: "ConfigMap", name: configMap.name, optional: !!configMap.optional });
    if (secret?.name) references.push({ kind: "Secret", name: secret.name, optional: !!secret.optional });
  };
  for (const { env, envFrom } of containersOf(pod)) {
    env?.forEach(({ valueFrom }) => add(valueFrom?.configMapKeyRef, valueFrom?.secretKeyRef));
    envFrom?.forEach(({ configMapRef, secretRef }) => add(configMapRef, secretRef));
  }
  for (const { configMap, secret, projected } of pod.volumes ?? []) {
    add(configMap, secret && { name: secret.secretName, optional: secret.optional });
    projected?.sources?.forEach((source) => add(undefined, source.secret));
  }
  return references;
}
