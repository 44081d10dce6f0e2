import * as z from "zod";
import { managedSpecFields, managedStatusFields } from "./managed.ts";
import { dnsLabel, flag, labelMap, objectName, text, texts } from "./scalars.ts";
import { tolerationSchema } from "./workload.ts";

const parametersSchema = z.object({
  namespace: dnsLabel.describe("The claim's namespace."),
  claimName: objectName.describe("The PersistentVolumeClaim whose local volume is to move."),
  environment: z.string().describe("The id of the environment that the copies are labelled with."),
  nodes: texts("The nodes that it may be on. Any home node if unset."),
  nodeSelector: labelMap.optional().describe("Narrows the nodes that it is sent to."),
  tolerations: z.array(tolerationSchema).optional().describe("The taints that such a node may have."),
  alongside: texts("The other claims of its pods. They all go to one node, and only if it has room for all."),
  portable: flag("Move it even to another architecture."),
  deleteSource: flag("Delete the old copy once the new one is in use."),
});
export type VolumeMoveParameters = z.infer<typeof parametersSchema>;

/** The steps during which the claim's workloads must have no pods. */
export const STOPPED_STEPS = ["Stopping", "Copying", "Verifying", "Binding"] as const;

const observationSchema = z.object({
  step: z
    .enum(["Waiting", "Checking", ...STOPPED_STEPS, "Done"])
    .optional()
    .describe("How far the move has come."),
  from: text("The node that it comes from."),
  to: text("The node that it goes to."),
  totalBytes: z.number().optional().describe("Its size on disk."),
  copiedBytes: z.number().optional().describe("How much of that has arrived."),
});
export type VolumeMoveObservation = z.infer<typeof observationSchema>;

export const volumeMoveSpecSchema = z.object({
  forProvider: parametersSchema.describe("Which volume belongs where."),
  ...managedSpecFields,
});

export const volumeMoveStatusSchema = z.object({
  atProvider: observationSchema.optional().describe("What the provider last saw."),
  ...managedStatusFields,
});

/** On a PersistentVolume that no claim is bound to: `source` or `target` during a move, then `old` or `partial`. */
export const COPY_LABEL = "devenv.crossplane.io/copy";
/** Beside it: the environment's id. */
export const COPY_OF_LABEL = "devenv.crossplane.io/copy-of";
/** On a copy: the host that it is on, which its node may have left since. */
export const HOST_ANNOTATION = "devenv.crossplane.io/host";
/** Beside it: that host's key, by which it is known under another address. */
export const HOST_KEY_ANNOTATION = "devenv.crossplane.io/host-key";
export const BYTES_ANNOTATION = "devenv.crossplane.io/bytes";

/** On a NodeJoin. The node then stays on its host until this is gone, even if the spec names another. */
export const HOLDS_VOLUMES_ANNOTATION = "nodejoin.crossplane.io/holds-volumes";
