import * as z from "zod";
import { absolutePath, keyedList, labelKey, labelMap, labelValue, matching, quantity } from "./scalars.ts";
import { reclaimPolicySchema } from "./scalars.ts";

export const hostSchema = matching(
  /^(\w[-\w.]*|[0-9A-Fa-f]*(:[0-9A-Fa-f.]*){2,7})$/,
  253,
  "use a bare host name or IP address; the user and port go under ssh",
);
export const portSchema = z.int().min(1).max(65535);
export const hostKeysSchema = z
  .array(z.string().max(4096))
  .max(128)
  .describe("The host's SSH keys, as SHA256 fingerprints or public keys. With none, the first one seen is pinned.");

export const taintEffectSchema = z.enum(["NoSchedule", "PreferNoSchedule", "NoExecute"]);

export const taintSchema = z.strictObject({
  key: labelKey.describe("The taint's key."),
  value: labelValue.optional().describe("The taint's value."),
  effect: taintEffectSchema.describe("What it does to pods."),
});
export type Taint = z.infer<typeof taintSchema>;

const mountSchema = z.strictObject({
  hostPath: absolutePath.describe("An absolute path on the host."),
  mountPath: absolutePath.describe("Where the node sees it, for `hostPath` volumes."),
  readOnly: z.boolean().optional().describe("Whether the node may only read it."),
});

export const MAX_TAINTS = 32;

/** The fields that a Claim's node and a NodeJoin share. */
export const nodeSettingsFields = {
  cpu: quantity.optional().describe("The most CPU that the node may use. All of the host's by default."),
  memory: quantity.optional().describe("The most memory that the node may use. All of the host's by default."),
  labels: labelMap.optional().describe("Labels for the Node."),
  taints: z.array(taintSchema).max(MAX_TAINTS).optional().describe("Taints for the Node."),
  mounts: keyedList(mountSchema, "mountPath", 32).optional().describe("Folders of the host to mount inside the node."),
  drain: z.boolean().default(false).describe("Cordon the node and evict its pods while it stays joined."),
  reclaimPolicy: reclaimPolicySchema
    .default("Retain")
    .describe("Whether stored data stays on the host when the node leaves."),
  adoptData: z
    .boolean()
    .optional()
    .describe(
      "Whether to take this node's data from another cluster that does not answer. Unset, only from one that is gone.",
    ),
  tunnel: z
    .strictObject({
      endpoint: hostSchema.optional().describe("The name or address to send WireGuard to. The SSH host by default."),
      port: portSchema.optional().describe("The host's UDP port. The first free one from 51820 by default."),
      mtu: z.int().min(576).max(1420).optional().describe("The tunnel's MTU. Measured by default."),
    })
    .optional()
    .describe("How the tunnel reaches the host."),
};
