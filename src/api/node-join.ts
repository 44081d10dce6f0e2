import * as z from "zod";
import { managedSpecFields, managedStatusFields } from "./managed.ts";
import { hostKeysSchema, hostSchema, nodeSettingsFields, portSchema } from "./node-settings.ts";

const secretRefFields = {
  namespace: z.string().describe("The Secret's namespace."),
  name: z.string().describe("The Secret's name."),
};

const loginFields = {
  user: z.string().default("root").describe("The user to log in as: root, or one who may use sudo."),
  port: portSchema.default(22).describe("The SSH port."),
  secretRef: z.object(secretRefFields).describe("The Secret that holds the SSH credentials."),
  hostKeys: hostKeysSchema.optional(),
};

export const nodeJoinParametersSchema = z.object({
  host: hostSchema.optional().describe("The host's name or address."),
  hostFrom: z
    .object({
      secretKeyRef: z
        .object({ ...secretRefFields, key: z.string().describe("The key that holds the host.") })
        .describe("A key of a Secret."),
    })
    .optional()
    .describe("Where to read the host's name or address, instead of `host`."),
  ssh: z
    .object({
      ...loginFields,
      jump: z
        .object({ host: hostSchema.describe("The jump host's name or address."), ...loginFields })
        .optional()
        .describe("A host to connect through."),
    })
    .describe("How to log in to the host."),
  environment: z.string().optional().describe("Nodes that share this id talk to each other directly."),
  ...nodeSettingsFields,
});
export type NodeJoinParameters = z.infer<typeof nodeJoinParametersSchema>;

/** In order. `Ready` and `Leaving` are states; the others name the work under way. */
export const JOIN_STEPS = [
  "Connect",
  "Inspect",
  "InstallDocker",
  "LoadImage",
  "StartAgent",
  "RaiseTunnel",
  "Register",
  "AwaitNetwork",
  "ProvePath",
  "Ready",
  "Leaving",
] as const;
export type JoinStep = (typeof JOIN_STEPS)[number];

export const nodeJoinObservationSchema = z.object({
  step: z.enum(JOIN_STEPS).optional().describe("How far the join has come."),
  host: z.string().optional().describe("The host's name or address."),
  nextHost: z.string().optional().describe("The host that it will go to, once it has handed over its volumes."),
  address: z.string().optional().describe("The node's tunnel address, which is its InternalIP."),
  architecture: z.string().optional().describe("The host's architecture."),
  hostKey: z.string().optional().describe("The fingerprint of the host's SSH key."),
  jumpHostKey: z.string().optional().describe("The fingerprint of the jump host's SSH key."),
  path: z.string().optional().describe("How the tunnel travels from home to the host: `UDP`, or inside `SSH`."),
  directPeers: z.array(z.string()).optional().describe("The joined nodes that it reaches without passing home."),
  endpoint: z.string().optional().describe("The address and UDP port that the tunnel is sent to."),
  mtu: z.int().optional().describe("The largest packet seen to cross the tunnel both ways."),
  publicKey: z.string().optional().describe("The node's WireGuard public key."),
  upgradeWaitsFor: z.string().optional().describe("The node that must take a new agent or kubelet before this one."),
});
export type NodeJoinObservation = z.infer<typeof nodeJoinObservationSchema>;

export const nodeJoinSpecSchema = z.object({
  forProvider: nodeJoinParametersSchema.describe("The host, and the Node to make of it."),
  ...managedSpecFields,
});

export const nodeJoinStatusSchema = z.object({
  atProvider: nodeJoinObservationSchema.optional().describe("What the provider last saw."),
  ...managedStatusFields,
});
