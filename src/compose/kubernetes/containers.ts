/** A container: its variables, ports, mounts, probes and privileges. */
import type * as Core from "kubernetes-models/v1";
import type { FieldError } from "../../api/validate.ts";
import { annotationKey, between, configKey, dnsLabel, noBacksteps, notNegative, oneOf } from "./formats.ts";
import { optionalPort, pattern, port, portName, portOrName, positive } from "./formats.ts";
import { qualifiedName, relativePath, subdomain } from "./formats.ts";
import { checked, missing, notValid, onlyWhen, repeated, rule, wrong, type Format, type Rules } from "./rule.ts";

export const userId = between(0, 2 ** 31 - 1);

const variableName = pattern(/^[ -<>-~]+$/, Infinity, "use printable ASCII with no '='; the value goes under value");

/** The path of one of the pod's fields, or of one label or annotation. */
export function podField(...others: string[]): Format<string> {
  return (path) => {
    const [, map, key = ""] = /^metadata\.(labels|annotations)\['(.*)'\]$/.exec(path) ?? [];
    if (map) return (map === "labels" ? qualifiedName : annotationKey)(key);
    if (/^metadata\.(labels|annotations)/.test(path) && !others.includes(path)) {
      return "name one key, as in metadata.labels['app']";
    }
    return oneOf("metadata.name", "metadata.namespace", "metadata.uid", ...others)(path);
  };
}

const variableField = podField(
  ...["spec.nodeName", "spec.serviceAccountName", "status.hostIP", "status.hostIPs", "status.podIP", "status.podIPs"],
);

const keySelector = rule<Core.ISecretKeySelector>({ required: ["name"], formats: { name: subdomain, key: configKey } });
const wholeSource = rule<Core.ISecretEnvSource>({ required: ["name"], formats: { name: subdomain } });

function* checkProbes({ livenessProbe, startupProbe, readinessProbe }: Core.IContainer): Iterable<FieldError> {
  for (const [field, probe] of Object.entries({ livenessProbe, startupProbe })) {
    if ((probe?.successThreshold ?? 1) > 1) yield notValid([field, "successThreshold"], "use 1, or remove it");
  }
  if (readinessProbe?.terminationGracePeriodSeconds !== undefined) {
    const problem = "is not allowed, since a readiness probe stops nothing";
    yield wrong(["readinessProbe", "terminationGracePeriodSeconds"], problem, "remove it");
  }
}

function* checkProfile({ type, localhostProfile }: Core.ISeccompProfile): Iterable<FieldError> {
  if (type === "Localhost" && !localhostProfile) yield missing(["localhostProfile"], "name the profile on the node");
  if (type !== "Localhost" && localhostProfile !== undefined)
    yield onlyWhen(["localhostProfile"], "with type Localhost");
}

export const containerRules: Rules = {
  "v1/Container": rule<Core.IContainer>({
    required: ["image"],
    formats: {
      name: dnsLabel,
      image: pattern(/^\S+$/, Infinity, "use an image reference with no spaces, such as nginx:1.27"),
      restartPolicy: oneOf("Always", "OnFailure", "Never"),
    },
    // Crossplane applies on the server's side, which refuses a repeated key in these lists.
    unique: {
      env: "name",
      ports: "name",
      volumeMounts: "mountPath",
      volumeDevices: "devicePath",
      resizePolicy: "resourceName",
    },
    *check(container) {
      const { ports, volumeMounts = [], securityContext } = container;
      yield* repeated(["ports"], ports, "number", (each) => `${each.containerPort}/${each.protocol ?? "TCP"}`);
      yield* checkProbes(container);
      for (const [index, { mountPropagation }] of volumeMounts.entries()) {
        if (mountPropagation !== "Bidirectional" || securityContext?.privileged) continue;
        const problem = "is Bidirectional, which only a privileged container may ask for";
        yield wrong(["volumeMounts", index, "mountPropagation"], problem, "use HostToContainer, or set privileged");
      }
    },
  }),
  "v1/ContainerPort": rule<Core.IContainerPort>({
    formats: { name: portName, containerPort: port, hostPort: optionalPort },
  }),
  "v1/ContainerResizePolicy": rule<Core.IContainerResizePolicy>({
    formats: { resourceName: oneOf("cpu", "memory"), restartPolicy: oneOf("NotRequired", "RestartContainer") },
  }),

  "v1/EnvVar": rule<Core.IEnvVar>({ atMostOne: ["value", "valueFrom"], formats: { name: variableName } }),
  "v1/EnvVarSource": rule<Core.IEnvVarSource>({
    exactlyOne: ["configMapKeyRef", "secretKeyRef", "fieldRef", "resourceFieldRef", "fileKeyRef"],
    check: ({ fieldRef }) => (fieldRef ? checked(["fieldRef", "fieldPath"], fieldRef.fieldPath, variableField) : []),
  }),
  "v1/ObjectFieldSelector": rule<Core.IObjectFieldSelector>({ formats: { apiVersion: oneOf("v1") } }),
  "v1/ConfigMapKeySelector": keySelector,
  "v1/SecretKeySelector": keySelector,
  "v1/EnvFromSource": rule<Core.IEnvFromSource>({
    exactlyOne: ["configMapRef", "secretRef"],
    formats: { prefix: variableName },
  }),
  "v1/ConfigMapEnvSource": wholeSource,
  "v1/SecretEnvSource": wholeSource,

  "v1/VolumeMount": rule<Core.IVolumeMount>({
    atMostOne: ["subPath", "subPathExpr"],
    formats: {
      subPath: relativePath,
      subPathExpr: relativePath,
      recursiveReadOnly: oneOf("Disabled", "IfPossible", "Enabled"),
    },
    *check({ recursiveReadOnly = "Disabled", readOnly, mountPropagation = "None" }) {
      if (recursiveReadOnly === "Disabled" || (readOnly && mountPropagation === "None")) return;
      yield onlyWhen(["recursiveReadOnly"], "with readOnly: true and no mountPropagation");
    },
  }),
  "v1/VolumeDevice": rule<Core.IVolumeDevice>({ formats: { devicePath: noBacksteps } }),

  "v1/Probe": rule<Core.IProbe>({
    exactlyOne: ["exec", "httpGet", "tcpSocket", "grpc"],
    formats: {
      ...{ initialDelaySeconds: notNegative, periodSeconds: notNegative, timeoutSeconds: notNegative },
      ...{ successThreshold: notNegative, failureThreshold: notNegative, terminationGracePeriodSeconds: positive },
    },
  }),
  "v1/LifecycleHandler": rule<Core.ILifecycleHandler>({ exactlyOne: ["exec", "httpGet", "tcpSocket", "sleep"] }),
  "v1/ExecAction": rule<Core.IExecAction>({ required: ["command"] }),
  "v1/HTTPGetAction": rule<Core.IHTTPGetAction>({ formats: { port: portOrName } }),
  "v1/HTTPHeader": rule<Core.IHTTPHeader>({
    formats: { name: pattern(/^[-A-Za-z0-9]+$/, Infinity, "use letters, digits and '-', as in X-Request-Id") },
  }),
  "v1/TCPSocketAction": rule<Core.ITCPSocketAction>({ formats: { port: portOrName } }),
  "v1/GRPCAction": rule<Core.IGRPCAction>({ formats: { port } }),
  "v1/SleepAction": rule<Core.ISleepAction>({ formats: { seconds: notNegative } }),

  "v1/SecurityContext": rule<Core.ISecurityContext>({
    formats: { runAsUser: userId, runAsGroup: userId },
    *check({ allowPrivilegeEscalation, privileged, capabilities }) {
      if (allowPrivilegeEscalation !== false || !(privileged || capabilities?.add?.includes("CAP_SYS_ADMIN"))) return;
      const other = privileged ? "privileged" : "CAP_SYS_ADMIN";
      yield wrong(["allowPrivilegeEscalation"], `is false, which contradicts ${other}`, "remove one of the two");
    },
  }),
  "v1/SeccompProfile": rule<Core.ISeccompProfile>({ formats: { localhostProfile: relativePath }, check: checkProfile }),
  "v1/AppArmorProfile": rule<Core.IAppArmorProfile>({
    formats: { localhostProfile: pattern(/^\S(.*\S)?$/, 4095, "remove the spaces around it") },
    check: checkProfile,
  }),
};
