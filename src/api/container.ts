/** The fields of a container, as Kubernetes has them. */
import * as z from "zod";
import { portSchema } from "./node-settings.ts";
import { count, dnsLabel, exactlyOneOf, flag, keyedList, matching, objectName, portNumberOrName } from "./scalars.ts";
import { pullPolicySchema, quantity, text, texts, withRules } from "./scalars.ts";

const profile = z.strictObject({
  type: z.enum(["RuntimeDefault", "Localhost", "Unconfined"]).describe("The kind of profile."),
  localhostProfile: text("The profile on the node, for `Localhost`."),
});

const sharedFields = {
  runAsUser: count("The user id to run as."),
  runAsGroup: count("The group id to run as."),
  runAsNonRoot: flag("Refuse to start as root."),
  seccompProfile: profile.optional().describe("The seccomp profile."),
  appArmorProfile: profile.optional().describe("The AppArmor profile."),
  seLinuxOptions: z
    .strictObject({
      user: text("The SELinux user."),
      role: text("The SELinux role."),
      type: text("The SELinux type."),
      level: text("The SELinux level."),
    })
    .optional()
    .describe("The SELinux context."),
};

const securityContextSchema = z.strictObject({
  ...sharedFields,
  privileged: flag("Run with every privilege of the node."),
  allowPrivilegeEscalation: flag("Whether a process may gain more privileges than its parent."),
  readOnlyRootFilesystem: flag("Mount the image read-only."),
  procMount: z.enum(["Default", "Unmasked"]).optional().describe("How /proc is mounted."),
  capabilities: z
    .strictObject({ add: texts("Capabilities to add."), drop: texts("Capabilities to drop.") })
    .optional()
    .describe("Linux capabilities."),
});
export type SecurityContext = z.infer<typeof securityContextSchema>;

export const podSecurityContextSchema = z.strictObject({
  ...sharedFields,
  fsGroup: count("The group that owns the pod's volumes."),
  fsGroupChangePolicy: z.enum(["Always", "OnRootMismatch"]).optional().describe("When to change volumes' ownership."),
  seLinuxChangePolicy: z.enum(["MountOption", "Recursive"]).optional().describe("How volumes are labelled."),
  supplementalGroups: z.array(z.int().min(0)).optional().describe("Further groups of each container's process."),
  supplementalGroupsPolicy: z.enum(["Merge", "Strict"]).optional().describe("Whether the image's groups count too."),
  sysctls: z
    .array(z.strictObject({ name: z.string().describe("The setting."), value: z.string().describe("Its value.") }))
    .optional()
    .describe("Namespaced kernel settings."),
});

export const sourceFields = {
  name: objectName.describe("Its name."),
  optional: flag("Start even if it is missing."),
};

const keyOfSource = z.strictObject({ ...sourceFields, key: z.string().describe("The key to read.") });

const valueSource = z.strictObject({
  configMapKeyRef: keyOfSource.optional().describe("A key of a ConfigMap."),
  secretKeyRef: keyOfSource.optional().describe("A key of a Secret."),
  fieldRef: z
    .strictObject({
      apiVersion: text("The version that the path is written for."),
      fieldPath: z.string().describe("The path, such as `status.podIP`."),
    })
    .optional()
    .describe("A field of the pod."),
  resourceFieldRef: z
    .strictObject({
      containerName: text("The container."),
      resource: z.string().describe("The resource, such as `limits.memory`."),
      divisor: quantity.optional().describe("The unit."),
    })
    .optional()
    .describe("A request or limit of a container."),
});

const envVar = withRules(
  z.strictObject({
    name: z.string().min(1).describe("The variable's name."),
    value: text("Its value. `$(VAR)` stands for an earlier variable."),
    valueFrom: valueSource.optional().describe("Where to read its value."),
  }),
  {
    cel: "!has(self.value) || !has(self.valueFrom)",
    holds: ({ value, valueFrom }) => value === undefined || valueFrom === undefined,
    message: "set value or valueFrom, not both",
  },
);

const envSource = withRules(
  z.strictObject({
    prefix: text("Put before each variable's name."),
    configMapRef: z.strictObject(sourceFields).optional().describe("A ConfigMap."),
    secretRef: z.strictObject(sourceFields).optional().describe("A Secret."),
  }),
  exactlyOneOf("configMapRef", "secretRef"),
);

const probeTarget = {
  port: portNumberOrName.describe("The port's number, or its name in `ports`."),
  host: text("The host. The pod's address by default."),
};

const header = z.strictObject({ name: z.string().describe("Its name."), value: z.string().describe("Its value.") });

const probe = withRules(
  z.strictObject({
    exec: z
      .strictObject({ command: z.array(z.string()).describe("The command, which is not run in a shell.") })
      .optional()
      .describe("Run a command."),
    httpGet: z
      .strictObject({
        ...probeTarget,
        path: text("The path."),
        scheme: z.enum(["HTTP", "HTTPS"]).optional().describe("The scheme."),
        httpHeaders: z.array(header).optional().describe("Headers to send."),
      })
      .optional()
      .describe("Make an HTTP request."),
    tcpSocket: z.strictObject(probeTarget).optional().describe("Open a TCP connection."),
    grpc: z
      .strictObject({ port: portSchema.describe("The port."), service: text("The service to ask about.") })
      .optional()
      .describe("Call the gRPC health service."),
    initialDelaySeconds: count("The wait before the first try."),
    periodSeconds: count("The time between tries."),
    timeoutSeconds: count("How long a try may take."),
    successThreshold: count("Successes in a row that count as healthy."),
    failureThreshold: count("Failures in a row that count as unhealthy."),
    terminationGracePeriodSeconds: count("How long the container has to stop after failing."),
  }),
  exactlyOneOf("exec", "httpGet", "tcpSocket", "grpc"),
);

const volumeMount = z.strictObject({
  name: dnsLabel.describe("The name of one of the workload's volumes."),
  mountPath: z.string().min(1).describe("Where the container sees it."),
  readOnly: flag("Whether the container may only read it."),
  recursiveReadOnly: z
    .enum(["Disabled", "IfPossible", "Enabled"])
    .optional()
    .describe("Whether mounts below it are read-only too."),
  subPath: text("Mount only this path of the volume."),
  subPathExpr: text("Like `subPath`, with `$(VAR)` expanded."),
  mountPropagation: z
    .enum(["None", "HostToContainer", "Bidirectional"])
    .optional()
    .describe("How mounts propagate to and from the node."),
});

const amounts = z.record(z.string(), quantity).optional();

export const imageSchema = matching(/^\S+$/, 512, "use an image reference with no spaces, such as nginx:1.27");

/** Kubernetes' own container fields, except the name and image. */
export const containerFields = {
  imagePullPolicy: pullPolicySchema.optional().describe("When to pull the image."),
  command: texts("Replaces the image's entrypoint."),
  args: texts("Replaces the image's arguments."),
  workingDir: text("The working directory."),
  stdin: flag("Keep its standard input open."),
  tty: flag("Give it a terminal."),
  env: keyedList(envVar, "name", 256)
    // Atomic in the cluster, so that no merge reorders it.
    .meta({ "x-kubernetes-list-type": "atomic", "x-kubernetes-list-map-keys": undefined })
    .optional()
    .describe("Environment variables, in order."),
  envFrom: z.array(envSource).max(32).optional().describe("ConfigMaps and Secrets whose keys become variables."),
  resources: z
    .strictObject({
      requests: amounts.describe("What is reserved for the container."),
      limits: amounts.describe("The most that it may use."),
    })
    .optional()
    .describe("CPU, memory and other resources."),
  readinessProbe: probe.optional().describe("Decides when it takes traffic, and when dependants start."),
  livenessProbe: probe.optional().describe("Decides when it is restarted."),
  startupProbe: probe.optional().describe("Holds back the other probes until it passes."),
  securityContext: securityContextSchema.optional().describe("The container's privileges."),
  volumeMounts: keyedList(volumeMount, "mountPath", 64).optional().describe("Volumes to mount."),
};

export const containerSchema = z.strictObject({
  name: dnsLabel.describe("The container's name."),
  image: imageSchema.describe("The image."),
  ...containerFields,
});
export type Container = z.infer<typeof containerSchema>;
