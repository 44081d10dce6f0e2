import * as z from "zod";
import { hostKeysSchema, hostSchema, MAX_TAINTS, nodeSettingsFields, portSchema } from "./node-settings.ts";
import { taintSchema } from "./node-settings.ts";
import { dnsLabel, exactlyOneOf, keyedList, labelMap, matching, objectName, pullPolicySchema } from "./scalars.ts";
import { reclaimPolicySchema, texts, withRules } from "./scalars.ts";
import { secretKeyRefTo, valueFromSchema } from "./values-from.ts";
import { secretNamesSchema, workloadSchema } from "./workload.ts";

export const GROUP = "devenv.crossplane.io";
export const VERSION = "v1alpha1";
export const API_VERSION = `${GROUP}/${VERSION}`;
export const CLAIM_KIND = "DevEnvironment";
export const COMPOSITE_KIND = "XDevEnvironment";

export const LOCAL_SCOPE = "local";
export const ENGINE_SCOPE = "engine";

/** The most that one environment may list. A policy may set less. */
export const LIMITS = { nodes: 100, workloads: 600, manifests: 200, packages: 50, placement: 16 } as const;

/** Fields that Crossplane adds to the spec of a Claim or an XR. */
export const CROSSPLANE_FIELDS: ReadonlySet<string> = new Set([
  "claimRef",
  "compositeDeletePolicy",
  "compositionRef",
  "compositionRevisionRef",
  "compositionRevisionSelector",
  "compositionSelector",
  "compositionUpdatePolicy",
  "resourceRef",
  "resourceRefs",
  "writeConnectionSecretToRef",
]);

const user = matching(/^[^-\s:][^\s:]*$/, 256, "use a login name with no spaces or ':'");

const sshFields = {
  user: user.optional().describe("The user to log in as: root, or one who may use sudo."),
  port: portSchema.optional().describe("The SSH port."),
  secretName: objectName
    .optional()
    .describe("A Secret with `ssh-privatekey`, `passphrase`, `password`, `sudo-password` or `known_hosts`."),
  hostKeys: hostKeysSchema.optional(),
  jump: z
    .strictObject({
      host: hostSchema.describe("The jump host's name or address."),
      user: user.optional().describe("The user on the jump host. The same as on the host by default."),
      port: portSchema.default(22).describe("The jump host's SSH port."),
      secretName: objectName.optional().describe("The jump host's Secret. The same as the host's by default."),
      hostKeys: hostKeysSchema.optional(),
    })
    .optional()
    .describe("A host to connect through."),
};

export const SSH_DEFAULTS = { user: "root", port: 22 } as const;

const nodeSchema = withRules(
  z.strictObject({
    name: dnsLabel.describe("The Node is named `<name>.<claim>.<namespace>`."),
    host: hostSchema.optional().describe("The host's name or address."),
    hostFrom: z
      .strictObject({ secretKeyRef: secretKeyRefTo("the host") })
      .optional()
      .describe("Where to read the host's name or address, instead of `host`."),
    ssh: z.strictObject(sshFields).optional().describe("Overrides `spec.ssh`, field by field."),
    scopes: z
      .array(
        withRules(dnsLabel, {
          cel: `self != '${LOCAL_SCOPE}'`,
          holds: (scope) => scope !== LOCAL_SCOPE,
          message: "choose another scope, because local means the cluster's own nodes",
        }),
      )
      .max(16)
      .default(["workloads"])
      .describe("The scopes whose workloads it runs. `engine` hosts Crossplane."),
    dedicated: z.boolean().default(true).describe("Taint the node, so that it takes only this environment's pods."),
    ...nodeSettingsFields,
    // One place is kept for the environment's own taint.
    taints: z
      .array(taintSchema)
      .max(MAX_TAINTS - 1)
      .optional()
      .describe("Taints for the Node."),
  }),
  exactlyOneOf("host", "hostFrom"),
);
export type NodeSpec = z.infer<typeof nodeSchema>;

const packageSchema = z.strictObject({
  package: matching(
    /^[^./\s]+(\.[^./\s]+)+(\/[^/:@\s]+)+(:[^/:@\s]+|(:[^/:@\s]+)?@sha256:[0-9a-f]{64})$/,
    512,
    "give the registry and a tag or digest, as in xpkg.upbound.io/upbound/provider-aws-s3:v1.14.0",
  ).describe("The package, with its registry and a tag or digest."),
  packagePullSecrets: secretNamesSchema.optional().describe("Secrets, in Crossplane's namespace, for its registry."),
  packagePullPolicy: pullPolicySchema.optional().describe("When to pull the package."),
});

const runnablePackageSchema = packageSchema.extend({
  runtimeConfigRef: z
    .strictObject({ name: objectName.describe("Its name.") })
    .optional()
    .describe("The DeploymentRuntimeConfig to run it with."),
});
export type PackageSpec = z.infer<typeof runnablePackageSchema>;

const manifestSchema = z.looseObject({
  apiVersion: matching(
    /^([a-z0-9][-a-z0-9.]*\/)?[a-z][a-z0-9]*$/,
    317,
    "use a version or group/version, such as v1 or apps/v1",
  ).describe("The object's API version."),
  kind: matching(/^[A-Za-z][A-Za-z0-9]*$/, 63, "use a kind, such as ConfigMap").describe("The object's kind."),
  metadata: z
    .looseObject({
      name: objectName.describe("The object's name."),
      namespace: z.string().optional().describe("If given, it must be the environment's own."),
      labels: labelMap.optional().describe("The object's labels."),
      annotations: z.record(z.string(), z.string()).optional().describe("The object's annotations."),
    })
    .describe("The object's metadata. Only these four fields are used."),
  valuesFrom: z.array(valueFromSchema).max(32).optional().describe("Fields that take their values from Secrets."),
});
export type Manifest = z.infer<typeof manifestSchema>;

export const labelSelectorSchema = z.strictObject({
  matchLabels: labelMap.optional().describe("Labels that it must have."),
  matchExpressions: z
    .array(
      z.strictObject({
        key: z.string().describe("The label."),
        operator: z.enum(["In", "NotIn", "Exists", "DoesNotExist"]).describe("How to test it."),
        values: texts("The values, for `In` and `NotIn`."),
      }),
    )
    .optional()
    .describe("Tests that it must pass."),
});
export type LabelSelector = z.infer<typeof labelSelectorSchema>;

const lenderSchema = z.strictObject({
  name: objectName.describe("The name of its Claim, or of its XR if it has no Claim."),
  namespace: dnsLabel.optional().describe("Its namespace. This environment's by default."),
});

const packages = <Item extends z.ZodType>(item: Item, kind: string): z.ZodOptional<z.ZodArray<Item>> =>
  z.array(item).max(LIMITS.packages).optional().describe(`${kind} to install. They outlive the environment.`);

export const environmentSpecSchema = withRules(
  z.strictObject({
    ssh: z
      .strictObject({
        ...sshFields,
        user: user.default(SSH_DEFAULTS.user).describe("The user to log in as: root, or one who may use sudo."),
        port: portSchema.default(SSH_DEFAULTS.port).describe("The SSH port."),
      })
      .optional()
      .describe("How to log in to every host."),
    nodes: keyedList(nodeSchema, "name", LIMITS.nodes).optional().describe("Hosts to join as nodes."),
    nodesFrom: z.array(lenderSchema).max(16).optional().describe("Environments whose nodes to borrow."),
    shareWith: labelSelectorSchema
      .optional()
      .describe("The namespaces that may borrow these nodes. `{}` selects all; unset, none."),
    providers: packages(runnablePackageSchema, "Providers"),
    functions: packages(runnablePackageSchema, "Functions"),
    configurations: packages(packageSchema, "Configurations"),
    workloads: keyedList(workloadSchema, "name", LIMITS.workloads).optional().describe("Services and jobs to run."),
    manifests: z
      .array(manifestSchema)
      .max(LIMITS.manifests)
      .optional()
      .describe("Further objects, each applied once its kind exists."),
    placement: z
      .array(
        z.strictObject({
          selector: labelSelectorSchema.optional().describe("The pods that it is for. All by default."),
          scope: dnsLabel.describe("Which nodes run them. `local` means a home node."),
        }),
      )
      .max(LIMITS.placement)
      .optional()
      .describe("Where the namespace's other pods run, such as a Helm chart's. The first rule that matches applies."),
    reclaimPolicy: reclaimPolicySchema
      .optional()
      .describe(
        "Whether removed volumes and managed resources are kept, unless they have a policy of their own. `Retain` by default.",
      ),
    suspend: z.boolean().default(false).describe("Scale workloads to zero and keep their data."),
    suspendAfter: matching(/^(\d{1,5}[dhms])+$/, 24, "use a duration in d, h, m and s, such as 8h or 1d12h")
      .optional()
      .describe("Suspend this long after the last change to the spec."),
    namespace: dnsLabel
      .meta({
        "x-kubernetes-validations": [
          { rule: "self == oldSelf", message: "an environment cannot move; make a new one in the other namespace" },
        ],
      })
      .optional()
      .describe("Only on an XR with no Claim: the namespace of its Secrets and workloads."),
  }),
  {
    cel: "!has(self.nodes) || (has(self.ssh) && has(self.ssh.secretName)) || self.nodes.all(n, has(n.ssh) && has(n.ssh.secretName))",
    holds: ({ ssh, nodes = [] }) => nodes.every((node) => (node.ssh?.secretName ?? ssh?.secretName) !== undefined),
    message: "set ssh.secretName, in the spec or on every node, to the Secret that holds the SSH key",
  },
).describe("Hosts to join, packages to install and workloads to run.");
export type EnvironmentSpec = z.infer<typeof environmentSpecSchema>;
