/** A pod as a whole, and where it may run. */
import type * as Core from "kubernetes-models/v1";
import type { FieldError, FieldPath } from "../../api/validate.ts";
import { PROBES } from "../workloads/pod.ts";
import { userId } from "./containers.ts";
import { between, dnsLabel, ip, labelValue, oneOf, pattern, positive, qualifiedName, subdomain } from "./formats.ts";
import { checkValues } from "./metadata.ts";
import { missing, notValid, onlyWhen, repeated, rule, under, wrong, type Rules } from "./rule.ts";

const containersIn = (pod: Core.IPodSpec): [Core.IContainer, FieldPath][] =>
  (["initContainers", "containers"] as const).flatMap((list) =>
    (pod[list] ?? []).map((container, index): [Core.IContainer, FieldPath] => [container, [list, index]]),
  );

function* checkContainerInPod(container: Core.IContainer, isInit: boolean, pod: Core.IPodSpec): Iterable<FieldError> {
  const { securityContext, restartPolicy, lifecycle, ports = [] } = container;
  for (const field of isInit && restartPolicy !== "Always" ? [...PROBES, "lifecycle" as const] : []) {
    if (container[field]) yield wrong([field], "is not allowed in an init container", "remove it, or use a sidecar");
  }
  if (securityContext?.procMount === "Unmasked" && pod.hostUsers !== false) {
    const remedy = "remove it, or write the pod in manifests with hostUsers: false";
    yield wrong(["securityContext", "procMount"], "is Unmasked, which needs a user namespace", remedy);
  }
  for (const [index, { name }] of (container.resources?.claims ?? []).entries()) {
    if (pod.resourceClaims?.some((claim) => claim.name === name)) continue;
    yield notValid(["resources", "claims", index, "name"], "name one of the pod's resourceClaims");
  }
  for (const [hook, handler] of Object.entries({ postStart: lifecycle?.postStart, preStop: lifecycle?.preStop })) {
    if ((handler?.sleep?.seconds ?? 0) <= Math.max(0, pod.terminationGracePeriodSeconds ?? 30)) continue;
    yield notValid(["lifecycle", hook, "sleep", "seconds"], "lower it, or raise terminationGracePeriodSeconds");
  }
  for (const [index, { hostPort, containerPort }] of ports.entries()) {
    if (!pod.hostNetwork || !hostPort || hostPort === containerPort) continue;
    yield notValid(["ports", index, "hostPort"], `use ${containerPort}, since the pod has hostNetwork`);
  }
}

function* checkPodSpec(pod: Core.IPodSpec): Iterable<FieldError> {
  const hostPorts = new Set<string>();
  for (const [container, path] of containersIn(pod)) {
    const isInit = path[0] === "initContainers";
    yield* under(path, checkContainerInPod(container, isInit, pod));
    for (const [index, { hostPort, hostIP = "", protocol = "TCP" }] of (container.ports ?? []).entries()) {
      if (isInit || !hostPort || hostPorts.size < hostPorts.add(`${hostIP}:${hostPort}/${protocol}`).size) continue;
      yield wrong([...path, "ports", index, "hostPort"], "is used twice", "give each port its own");
    }
  }
  if (pod.dnsPolicy === "None" && !pod.dnsConfig?.nameservers?.length) {
    yield missing(["dnsConfig", "nameservers"], "list one, since dnsPolicy is None");
  }
  for (const [index, { name }] of (pod.securityContext?.sysctls ?? []).entries()) {
    const shared = /^net[./]/.test(name) ? "hostNetwork" : "hostIPC";
    if (pod[shared]) yield onlyWhen(["securityContext", "sysctls", index], `without ${shared}`);
  }
  if (pod.resources?.claims) yield onlyWhen(["resources", "claims"], "in a container");
  if (pod.overhead) yield wrong(["overhead"], "is set by the pod's RuntimeClass", "remove it");
  if (pod.shareProcessNamespace && pod.hostPID) yield onlyWhen(["shareProcessNamespace"], "without hostPID");
  for (const field of pod.hostUsers === false ? (["hostNetwork", "hostPID", "hostIPC"] as const) : []) {
    if (pod[field]) yield onlyWhen([field], "without hostUsers: false");
  }
  if (pod.ephemeralContainers?.length) {
    yield wrong(["ephemeralContainers"], "cannot be set beforehand", "remove it, and use kubectl debug");
  }
  const spread = (each: Core.ITopologySpreadConstraint): string => `${each.topologyKey} ${each.whenUnsatisfiable}`;
  yield* repeated(["topologySpreadConstraints"], pod.topologySpreadConstraints, "topologyKey", spread);
}

/** Checks the names by which a pod refers to its own parts. Workloads have their own check, in their own terms. */
export function* checkReferences(pod: Core.IPodSpec, otherVolumes: readonly unknown[] = []): Iterable<FieldError> {
  const volumes = new Set([...(pod.volumes ?? []).map(({ name }) => name), ...otherVolumes]);
  const names = new Set<string>();
  for (const [container, path] of containersIn(pod)) {
    if (names.size === names.add(container.name).size) {
      yield wrong([...path, "name"], "is the name of another container", "give each container its own name");
    }
    for (const list of ["volumeMounts", "volumeDevices"] as const) {
      for (const [index, { name }] of (container[list] ?? []).entries()) {
        if (volumes.has(name)) continue;
        const remedy = "add it to volumes, or correct the name";
        yield wrong([...path, list, index, "name"], `is ${name}, which is not a volume of the pod`, remedy);
      }
    }
    for (const field of PROBES) {
      // The API server takes any name, and then the kubelet cannot run the probe.
      const port = (container[field]?.httpGet ?? container[field]?.tcpSocket)?.port;
      if (typeof port !== "string" || /^\d+$/.test(port) || container.ports?.some(({ name }) => name === port))
        continue;
      const remedy = "give a port that name, or probe by number";
      yield wrong([...path, field], `names the port ${port}, which its container does not have`, remedy);
    }
  }
}

function* checkToleration({ key, operator, value, effect, tolerationSeconds }: Core.IToleration): Iterable<FieldError> {
  if (!key && operator !== "Exists") yield missing(["key"], "add it, or tolerate every taint with operator: Exists");
  if (value && operator === "Exists") yield onlyWhen(["value"], "with operator Equal");
  if (tolerationSeconds !== undefined && effect !== "NoExecute") {
    yield onlyWhen(["tolerationSeconds"], "with effect NoExecute");
  }
}

function* checkLabelKeys(term: Core.IPodAffinityTerm): Iterable<FieldError> {
  for (const field of ["matchLabelKeys", "mismatchLabelKeys"] as const) {
    if (term[field]?.length && !term.labelSelector) yield onlyWhen([field], "with a labelSelector");
  }
}

const weighted = rule<Core.IPreferredSchedulingTerm>({ formats: { weight: between(1, 100) } });

export const podRules: Rules = {
  "v1/Pod": rule<Core.IPod>({
    required: ["spec"],
    check: ({ spec }) => (spec ? under(["spec"], checkReferences(spec)) : []),
  }),
  "v1/PodSpec": rule<Core.IPodSpec>({
    required: ["containers"],
    keys: { nodeSelector: qualifiedName },
    formats: {
      ...{ serviceAccountName: subdomain, serviceAccount: subdomain, nodeName: subdomain, hostnameOverride: subdomain },
      ...{ priorityClassName: subdomain, runtimeClassName: subdomain, hostname: dnsLabel, subdomain: dnsLabel },
      nodeSelector: labelValue,
      activeDeadlineSeconds: between(1, 2 ** 31 - 1),
    },
    unique: {
      volumes: "name",
      imagePullSecrets: "name",
      hostAliases: "ip",
      schedulingGates: "name",
      resourceClaims: "name",
    },
    check: checkPodSpec,
  }),
  "v1/PodSecurityContext": rule<Core.IPodSecurityContext>({
    formats: {
      ...{ runAsUser: userId, runAsGroup: userId, fsGroup: userId, supplementalGroups: userId },
      seLinuxChangePolicy: pattern(
        /^Recursive$/,
        63,
        "use Recursive, or remove it: MountOption is the default where a cluster takes it",
      ),
    },
    unique: { sysctls: "name" },
  }),
  "v1/Sysctl": rule<Core.ISysctl>({
    formats: {
      name: pattern(
        /^(?!.*[-_][./]|.*[./][-_./])[a-z0-9]([-a-z0-9_./]*[a-z0-9])?$/,
        253,
        "use a name such as net.ipv4.ip_forward",
      ),
    },
  }),
  "v1/PodOS": rule<Core.IPodOS>({ formats: { name: oneOf("linux", "windows") } }),
  "v1/PodReadinessGate": rule<Core.IPodReadinessGate>({ formats: { conditionType: qualifiedName } }),
  "v1/PodSchedulingGate": rule<Core.IPodSchedulingGate>({ formats: { name: qualifiedName } }),
  "v1/PodResourceClaim": rule<Core.IPodResourceClaim>({
    exactlyOne: ["resourceClaimName", "resourceClaimTemplateName"],
    formats: { name: dnsLabel, resourceClaimName: subdomain, resourceClaimTemplateName: subdomain },
  }),
  "v1/HostAlias": rule<Core.IHostAlias>({ formats: { ip, hostnames: subdomain } }),
  "v1/PodDNSConfig": rule<Core.IPodDNSConfig>({
    formats: {
      nameservers: ip,
      searches: (domain) => (domain === "." ? undefined : subdomain(domain.replace(/\.$/, "").replaceAll("_", "a"))),
    },
    *check({ nameservers = [], searches = [] }) {
      if (nameservers.length > 3) yield notValid(["nameservers"], "use at most 3 entries");
      if (searches.length > 32) yield notValid(["searches"], "use at most 32 entries");
    },
  }),
  "v1/PodDNSConfigOption": rule<Core.IPodDNSConfigOption>({ required: ["name"] }),

  "v1/Toleration": rule<Core.IToleration>({
    formats: { key: qualifiedName, value: labelValue },
    check: checkToleration,
  }),
  "v1/NodeSelector": rule<Core.INodeSelector>({ required: ["nodeSelectorTerms"] }),
  "v1/NodeSelectorRequirement": rule<Core.INodeSelectorRequirement>({
    formats: { key: qualifiedName, values: labelValue },
    check: checkValues,
  }),
  "v1/PreferredSchedulingTerm": weighted,
  "v1/WeightedPodAffinityTerm": weighted,
  "v1/PodAffinityTerm": rule<Core.IPodAffinityTerm>({
    formats: {
      topologyKey: qualifiedName,
      namespaces: dnsLabel,
      matchLabelKeys: qualifiedName,
      mismatchLabelKeys: qualifiedName,
    },
    check: checkLabelKeys,
  }),
  "v1/TopologySpreadConstraint": rule<Core.ITopologySpreadConstraint>({
    formats: { maxSkew: positive, minDomains: positive, matchLabelKeys: qualifiedName },
    *check(constraint) {
      const { minDomains, whenUnsatisfiable } = constraint;
      yield* checkLabelKeys(constraint);
      if (minDomains && whenUnsatisfiable !== "DoNotSchedule") yield onlyWhen(["minDomains"], "with DoNotSchedule");
    },
  }),
};
