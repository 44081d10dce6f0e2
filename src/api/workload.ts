import * as z from "zod";
import { containerFields, containerSchema, imageSchema, podSecurityContextSchema, sourceFields } from "./container.ts";
import { portSchema, taintEffectSchema } from "./node-settings.ts";
import { absolutePath, count, dnsLabel, exactlyOneOf, flag, keyedList, labelKey, labelMap } from "./scalars.ts";
import { matching, objectName, quantity, reclaimPolicySchema, text, withRules } from "./scalars.ts";
import { FILLED_FIELDS, secretOfField, workloadValueFromSchema } from "./values-from.ts";

const workloadPortSchema = z.strictObject({
  name: dnsLabel.optional().describe("The port's name. `<protocol>-<port>` by default."),
  port: portSchema.describe("The Service's port."),
  targetPort: portSchema.optional().describe("The port that the container listens on. The same as `port` by default."),
  protocol: z.enum(["TCP", "UDP", "SCTP"]).default("TCP").describe("The protocol."),
  appProtocol: text("The application's protocol, such as `http`."),
  localPort: portSchema.optional().describe("The port on your own machine for `kubectl devenv forward`."),
});
export type WorkloadPort = z.infer<typeof workloadPortSchema>;

const projectionFields = {
  optional: sourceFields.optional,
  defaultMode: count("The files' mode."),
  items: z
    .array(
      z.strictObject({
        key: z.string().describe("The key."),
        path: z.string().describe("The file's relative path."),
        mode: count("The file's mode."),
      }),
    )
    .optional()
    .describe("The keys to mount. All by default."),
};

const volumeSources = {
  configMap: z
    .strictObject({ name: sourceFields.name, ...projectionFields })
    .optional()
    .describe("A ConfigMap's keys, as files."),
  secret: z
    .strictObject({ secretName: sourceFields.name, ...projectionFields })
    .optional()
    .describe("A Secret's keys, as files."),
  emptyDir: z
    .strictObject({
      medium: text("`Memory` for a tmpfs."),
      sizeLimit: quantity.optional().describe("The most that it may hold."),
    })
    .optional()
    .describe("A folder that lasts as long as the pod."),
  persistentVolumeClaim: z
    .strictObject({ claimName: sourceFields.name, readOnly: flag("Mount it read-only.") })
    .optional()
    .describe("A PersistentVolumeClaim that exists already."),
  hostPath: z
    .strictObject({
      path: absolutePath.describe("The path on the node. A joined node sees the host's folders through `mounts`."),
      type: text("What must be there, such as `Directory` or `DirectoryOrCreate`."),
    })
    .optional()
    .describe("A path on the node."),
  storage: z
    .strictObject({
      size: quantity.default("1Gi").describe("The size to ask for."),
      claimName: objectName
        .optional()
        .describe("Its name, which then outlasts a change of the workload's. `<workload>-<volume>` by default."),
      storageClassName: text("The StorageClass. The cluster's default one if unset."),
      reclaimPolicy: reclaimPolicySchema
        .optional()
        .describe("Whether the data outlives its workload and the environment. As `spec.reclaimPolicy` by default."),
    })
    .optional()
    .describe("A PersistentVolumeClaim made for this workload."),
};

const volumeSchema = withRules(
  z.strictObject({
    name: dnsLabel.describe("The name that `volumeMounts` use."),
    ...volumeSources,
    shared: flag("Several pods may write to it at once. Otherwise a lasting volume has one writer at a time."),
  }),
  exactlyOneOf(...Object.keys(volumeSources)),
);
export type Volume = z.infer<typeof volumeSchema>;

export const tolerationSchema = z.strictObject({
  key: text("The taint's key. Every key if unset."),
  operator: z.enum(["Equal", "Exists"]).optional().describe("How to compare the value."),
  value: text("The taint's value."),
  effect: taintEffectSchema.optional().describe("The taint's effect. Every effect if unset."),
  tolerationSeconds: z.int().optional().describe("How long a `NoExecute` taint is tolerated."),
});
export type Toleration = z.infer<typeof tolerationSchema>;

export const secretNamesSchema = keyedList(z.strictObject({ name: sourceFields.name }), "name", 16);

/** What a preset may give a workload. */
export const presetFields = {
  image: imageSchema.optional().describe("The image."),
  ...containerFields,
  ports: z.array(workloadPortSchema).max(64).optional().describe("The Service's ports. With none it is headless."),
  service: z
    .strictObject({
      type: z.enum(["ClusterIP", "NodePort", "LoadBalancer"]).default("ClusterIP").describe("The Service's type."),
      clusterIP: z
        .enum(["None"])
        .optional()
        .describe("`None` makes it headless: its name leads straight to the pods, on every port."),
      publishNotReadyAddresses: flag("Its name also leads to pods that are not ready."),
    })
    .optional()
    .describe("How the ports are exposed."),
  volumes: keyedList(volumeSchema, "name", 64).optional().describe("Volumes for `volumeMounts`."),
  initContainers: z.array(containerSchema).max(8).optional().describe("Containers that run first, in order."),
  sidecars: z.array(containerSchema).max(8).optional().describe("Containers that run beside the main one."),
  imagePullSecrets: secretNamesSchema.optional().describe("Secrets for private registries."),
  serviceAccountName: objectName.optional().describe("The pods' ServiceAccount."),
  podSecurityContext: podSecurityContextSchema.optional().describe("The pod's `securityContext`."),
  podLabels: labelMap.optional().describe("Labels for the pods."),
  podAnnotations: z.record(labelKey, z.string()).optional().describe("Annotations for the pods."),
  nodeSelector: labelMap.optional().describe("Narrows the scope's nodes."),
  tolerations: z.array(tolerationSchema).optional().describe("Further taints to tolerate."),
  terminationGracePeriodSeconds: count("How long a pod has to stop."),
};

export const serviceName = matching(
  /^[a-z]([-a-z0-9]*[a-z0-9])?$/,
  63,
  "use lower-case letters, digits and '-', starting with a letter, because it names a Service",
);

const buildSchema = z.strictObject({
  context: z.string().min(1).describe("A folder, relative to the Claim's file, or a Git URL."),
  dockerfile: text("Its path in the context. `Dockerfile` by default."),
  target: text("The stage to build. The last by default."),
  args: z.record(z.string(), z.string()).optional().describe("Build arguments."),
  argsFrom: objectName.optional().describe("A Secret, in the files given to `up`, with further build arguments."),
});
export type Build = z.infer<typeof buildSchema>;

export const workloadSchema = withRules(
  z.strictObject({
    name: serviceName.describe("The name of its Deployment, Service and main container."),
    aliases: z.array(serviceName).max(16).optional().describe("More names to reach it by. Each is a Service."),
    preset: dnsLabel
      .optional()
      .describe("Defaults from the policy: `postgres`, `redis`, `rabbitmq`, `nats`, or one that it adds."),
    build: buildSchema.optional().describe("How `kubectl devenv up` builds its image, which then replaces `image`."),
    scope: dnsLabel.default("workloads").describe("Which nodes run it. `local` means a home node."),
    replicas: z.int().min(0).max(10_000).default(1).describe("How many pods run, or for a Job, must succeed."),
    dependsOn: z
      .array(
        matching(
          /^([a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?|[A-Za-z][-A-Za-z0-9.]*\/[^/ ]+)$/,
          600,
          "give a workload's name, or a manifest as Kind/name",
        ),
      )
      .max(64)
      .optional()
      .describe("Workloads, and manifests as `Kind/name`, that must be ready or complete before its first start."),
    startsAfter: z
      .array(dnsLabel)
      .max(64)
      .optional()
      .describe("Workloads that must have started before its first start, and need not be ready."),
    portableData: flag("Its volumes may follow it to a node of another architecture."),
    restartPolicy: z
      .enum(["Always", "OnFailure", "Never"])
      .optional()
      .describe("`OnFailure` or `Never` makes a Job, which runs once per change of its spec."),
    ...presetFields,
    valuesFrom: keyedList(workloadValueFromSchema, "toFieldPath", FILLED_FIELDS.length)
      .optional()
      .describe("Fields that take their values from Secrets."),
  }),
  {
    cel: "has(self.image) || has(self.preset) || has(self.build) || (has(self.valuesFrom) && self.valuesFrom.exists(v, v.toFieldPath in ['image', 'build']))",
    holds: (workload) =>
      (workload.image ??
        workload.preset ??
        workload.build ??
        secretOfField(workload, "image") ??
        secretOfField(workload, "build")) !== undefined,
    message: "set image, build, or a preset such as postgres",
  },
);
export type WorkloadSpec = z.infer<typeof workloadSchema>;
