import * as z from "zod";
import { EDIT_ROLE, neededForEditors, neededForViewers, VIEW_ROLE } from "./access.ts";
import { imageSchema } from "./container.ts";
import { LIMITS } from "./environment.ts";
import { portSchema } from "./node-settings.ts";
import { presetSchema, shippedPresets } from "./presets.ts";
import { escaped } from "./words.ts";

export const POLICY_GROUP = "devenv.fn.crossplane.io";
export const POLICY_API_VERSION = `${POLICY_GROUP}/v1alpha1`;
export const POLICY_KIND = "Policy";

const patterns = (description: string, initial = ["*"]): z.ZodDefault<z.ZodArray<z.ZodString>> =>
  z.array(z.string()).default(initial).describe(`${description} \`*\` matches any text.`);

const permission = (description: string): z.ZodDefault<z.ZodBoolean> => z.boolean().default(true).describe(description);

const limit = (initial: number, what: string): z.ZodDefault<z.ZodInt> =>
  z.int().min(0).max(initial).default(initial).describe(`The most ${what}.`);

/** Kinds that grant rights, redefine the cluster or Crossplane, or would get round the rest of the policy. */
const DENIED_KINDS = [
  "Namespace",
  "Node",
  "PersistentVolume",
  "*.rbac.authorization.k8s.io",
  "*.admissionregistration.k8s.io",
  "*.apiextensions.k8s.io",
  "*.apiregistration.k8s.io",
  "*.certificates.k8s.io",
  "*.flowcontrol.apiserver.k8s.io",
  "*.node.k8s.io",
  "*.scheduling.k8s.io",
  "*.storage.k8s.io",
  "*.apiextensions.crossplane.io",
  "*.ops.crossplane.io",
  "*.protection.crossplane.io",
  "Configuration*.pkg.crossplane.io",
  "Function*.pkg.crossplane.io",
  "Provider*.pkg.crossplane.io",
  "ImageConfig.pkg.crossplane.io",
  "Lock.pkg.crossplane.io",
  "*.devenv.crossplane.io",
  "*.nodejoin.crossplane.io",
];

const policyFields = z.strictObject({
  apiVersion: z.literal(POLICY_API_VERSION).default(POLICY_API_VERSION).describe("The policy's API version."),
  kind: z.literal(POLICY_KIND).default(POLICY_KIND).describe("The policy's kind."),
  metadata: z.looseObject({}).optional().describe("Ignored."),
  access: z
    .strictObject({
      edit: z.boolean().default(false).describe("Whether `edit` and `admin` may write and read them."),
      view: z.boolean().default(false).describe("Whether `view` may read them."),
    })
    .prefault({})
    .describe("Opens Claims to Kubernetes' built-in roles. Refused unless the rest of the policy is safe to share."),
  nodes: z
    .strictObject({
      namespaces: patterns("The namespaces whose environments may add nodes."),
      engineNamespaces: patterns("The namespaces whose environments may use the `engine` scope."),
      providerConfigName: z.string().default("default").describe("The ProviderConfig that joins them."),
    })
    .prefault({})
    .describe("Who may add nodes."),
  packages: z
    .strictObject({
      allowed: patterns("The packages that may be installed, with registry and tag."),
      runtimeConfigs: patterns("The runtime configs that they may name."),
      pullSecrets: patterns("The pull Secrets of Crossplane's namespace that they may name."),
    })
    .prefault({})
    .describe("Which packages may be installed."),
  manifests: z
    .strictObject({
      allowedKinds: patterns("The kinds that may be used, as `Kind.group`, or `Kind` in the core group."),
      deniedKinds: patterns("The kinds that are refused even if allowed.", DENIED_KINDS),
      nodePorts: z
        .strictObject({
          min: portSchema.default(30_000).describe("The lowest port."),
          max: portSchema.default(32_767).describe("The highest port."),
        })
        .prefault({})
        .describe("The node ports that a Service may name: the API server's `--service-node-port-range`."),
    })
    .prefault({})
    .describe("What `manifests` may hold."),
  workloads: z
    .strictObject({
      allowPrivileged: permission("Whether pods may be privileged, add capabilities or share the node's namespaces."),
      allowHostPaths: permission("Whether pods may mount paths of the node."),
      allowTolerations: permission("Whether pods may set tolerations or name their node."),
      volumeCheckImage: imageSchema
        .default("busybox:1.37")
        .describe("The image that checks the marks on volumes: BusyBox 1.37 or later."),
    })
    .prefault({})
    .describe("What pods may do, in `workloads` and in `manifests`."),
  limits: z
    .strictObject({
      nodes: limit(LIMITS.nodes, "nodes"),
      workloads: limit(LIMITS.workloads, "workloads"),
      replicas: limit(10_000, "replicas of one workload"),
      manifests: limit(LIMITS.manifests, "manifests"),
      packages: limit(3 * LIMITS.packages, "packages of all three kinds"),
    })
    .prefault({})
    .describe("The size of one environment."),
  presets: z
    .record(z.string(), presetSchema)
    .optional()
    .describe("Workload defaults by name. They add to the shipped presets, or replace one of the same name."),
});
export type Policy = z.infer<typeof policyFields>;

export const policySchema = policyFields
  .superRefine((policy, context) => {
    const openings = [
      ["edit", EDIT_ROLE, neededForEditors],
      ["view", VIEW_ROLE, neededForViewers],
    ] as const;
    for (const [field, role, needed] of openings) {
      const changes = policy.access[field] ? [...needed(policy)] : [];
      if (changes.length === 0) continue;
      const message = `make the policy safe to share (${changes.join("; ")}), or leave this out and bind the ClusterRole ${role} to those you trust`;
      context.addIssue({ code: "custom", path: ["access", field], input: true, message });
    }
  })
  .describe("What environments may do. The defaults suit one developer's own cluster.");

export const defaultPresets = z.record(z.string(), presetSchema).parse(shippedPresets);

/** Whether any of a policy's patterns matches the whole of `value`. */
export const matchesAny = (allowed: readonly string[], value: string): boolean =>
  allowed.some((pattern) => new RegExp(`^${pattern.split("*").map(escaped).join(".*")}$`).test(value));
