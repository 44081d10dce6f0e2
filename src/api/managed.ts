import * as z from "zod";
import type { Reason } from "./reasons.ts";

export const PROVIDER_GROUP = "nodejoin.crossplane.io";
export const PROVIDER_API_VERSION = `${PROVIDER_GROUP}/v1alpha1`;

export const LEASE_NAME = "crossplane-leader-election-provider-nodejoin";

export const RECONCILE_REQUESTED_AT = "crossplane.io/reconcile-requested-at";

/** False while a managed resource has a fault, with the fault's stable reason and its remedy. */
export const HEALTHY_CONDITION = "Healthy";

/** The reason of a fault that is only a warning while the NodeJoin is Ready: the node works as it did before. */
export const ROLLED_BACK: Reason = "UpgradeFailed";

export const conditionSchema = z.object({
  type: z.string().describe("What the condition is about."),
  status: z.enum(["True", "False", "Unknown"]).describe("Whether it holds."),
  reason: z.string().describe("Why, as a CamelCase reason."),
  message: z.string().optional().describe("Why, as a sentence."),
  lastTransitionTime: z.string().describe("When it last changed."),
  observedGeneration: z.int().optional().describe("The generation that it describes."),
});
export type Condition = z.infer<typeof conditionSchema>;

/** The spec fields that every cluster-scoped managed resource has beside `forProvider`. */
export const managedSpecFields = {
  providerConfigRef: z
    .object({ name: z.string().describe("The ProviderConfig's name.") })
    .default({ name: "default" })
    .describe("The ProviderConfig to use."),
  deletionPolicy: z
    .enum(["Delete", "Orphan"])
    .default("Delete")
    .describe("Whether deleting this object undoes its work."),
  managementPolicies: z
    .array(z.enum(["Observe", "Create", "Update", "Delete", "LateInitialize", "*"]))
    .default(["*"])
    .describe("The actions that the provider may take. An empty list pauses it."),
};

/** The status fields that every managed resource has beside `atProvider`. */
export const managedStatusFields = {
  conditions: z.array(conditionSchema).optional().describe("Ready, Synced and Healthy."),
  observedGeneration: z.int().optional().describe("The generation last reconciled."),
  lastHandledReconcileAt: z.string().optional().describe("The last crossplane.io/reconcile-requested-at handled."),
};
