import * as z from "zod";
import { enginePlacementSpecSchema, enginePlacementStatusSchema } from "../../src/api/engine-placement.ts";
import { HEALTHY_CONDITION, PROVIDER_GROUP } from "../../src/api/managed.ts";
import { nodeJoinSpecSchema, nodeJoinStatusSchema } from "../../src/api/node-join.ts";
import { podPlacementSpecSchema, podPlacementStatusSchema } from "../../src/api/pod-placement.ts";
import { POLICY_GROUP, POLICY_KIND, policySchema } from "../../src/api/policy.ts";
import { providerConfigSpecSchema, providerConfigStatusSchema } from "../../src/api/provider-config.ts";
import { exactlyOneOf } from "../../src/api/scalars.ts";
import { volumeMoveSpecSchema, volumeMoveStatusSchema } from "../../src/api/volume-move.ts";
import { fieldOf, openApiSchema, type JsonSchema } from "./schema.ts";

interface Column {
  name: string;
  type: string;
  jsonPath: string;
  priority?: number;
}

export interface CustomKind {
  readonly group: string;
  readonly kind: string;
  readonly plural: string;
  readonly categories?: string[];
  readonly columns?: Column[];
  readonly schema: JsonSchema;
}

const column = (name: string, jsonPath: string, priority?: number): Column => ({
  name,
  type: "string",
  jsonPath,
  priority,
});
const condition = (type: string, field: string): string => `.status.conditions[?(@.type=='${type}')].${field}`;

const managedColumns = (...own: Column[]): Column[] => [
  column("SYNCED", condition("Synced", "status")),
  column("READY", condition("Ready", "status")),
  ...own,
  column("REASON", condition(HEALTHY_CONDITION, "reason")),
  column("MESSAGE", condition(HEALTHY_CONDITION, "message"), 1),
];

const objectSchema = (description: string, fields: z.ZodRawShape): JsonSchema =>
  openApiSchema(z.object(fields).describe(description));

const withStatus = (description: string, spec: z.ZodType, status: z.ZodType): JsonSchema =>
  objectSchema(description, {
    spec: spec.describe("What is wanted."),
    status: status.optional().describe("What was last seen."),
  });

function nodeJoinSchema(): JsonSchema {
  const schema = withStatus("A Linux host, joined over SSH as a node.", nodeJoinSpecSchema, nodeJoinStatusSchema);
  const { cel, message } = exactlyOneOf("host", "hostFrom");
  fieldOf(schema, "spec", "forProvider")["x-kubernetes-validations"] = [{ rule: cel, message }];
  schema["x-kubernetes-validations"] = [
    { rule: "size(self.metadata.name) <= 63", message: "use a name of at most 63 characters, as it names the Node" },
  ];
  return schema;
}

const usageFields = {
  providerConfigRef: z.object({ name: z.string().describe("Its name.") }).describe("The ProviderConfig in use."),
  resourceRef: z
    .object({
      apiVersion: z.string().describe("Its API version."),
      kind: z.string().describe("Its kind."),
      name: z.string().describe("Its name."),
      uid: z.string().optional().describe("Its UID."),
    })
    .describe("The managed resource that uses it."),
};

// A category hides a kind of the same name from kubectl, so there is neither `nodejoin` nor `provider`.
const managed = { group: PROVIDER_GROUP, categories: ["crossplane", "managed"] };
const configuration = { group: PROVIDER_GROUP, categories: ["crossplane"] };

export const providerKinds: CustomKind[] = [
  {
    ...managed,
    kind: "NodeJoin",
    plural: "nodejoins",
    schema: nodeJoinSchema(),
    columns: managedColumns(
      column("STEP", ".status.atProvider.step"),
      column("HOST", ".status.atProvider.host"),
      column("ADDRESS", ".status.atProvider.address"),
      column("PATH", ".status.atProvider.path", 1),
    ),
  },
  {
    ...managed,
    kind: "EnginePlacement",
    plural: "engineplacements",
    schema: withStatus(
      "Keeps Crossplane and its packages on an environment's engine nodes.",
      enginePlacementSpecSchema,
      enginePlacementStatusSchema,
    ),
    columns: managedColumns(column("STATE", ".status.atProvider.state")),
  },
  {
    ...managed,
    kind: "PodPlacement",
    plural: "podplacements",
    schema: withStatus(
      "Sends the new pods of one namespace to chosen nodes.",
      podPlacementSpecSchema,
      podPlacementStatusSchema,
    ),
    columns: managedColumns(column("NAMESPACE", ".spec.forProvider.namespace")),
  },
  {
    ...managed,
    kind: "VolumeMove",
    plural: "volumemoves",
    schema: withStatus(
      "Brings a claim's local volume to one of some nodes.",
      volumeMoveSpecSchema,
      volumeMoveStatusSchema,
    ),
    columns: managedColumns(column("STEP", ".status.atProvider.step"), column("TO", ".status.atProvider.to")),
  },
  {
    ...configuration,
    kind: "ProviderConfig",
    plural: "providerconfigs",
    schema: withStatus(
      "Settings shared by NodeJoins. Every one has a default.",
      providerConfigSpecSchema.prefault({}),
      providerConfigStatusSchema,
    ),
    columns: [
      column("TUNNEL-RANGE", ".spec.tunnelRange"),
      { name: "USERS", type: "integer", jsonPath: ".status.users" },
    ],
  },
  {
    ...configuration,
    kind: "ProviderConfigUsage",
    plural: "providerconfigusages",
    schema: objectSchema("Records that a managed resource uses a ProviderConfig.", usageFields),
    columns: [
      column("CONFIG-NAME", ".providerConfigRef.name"),
      column("RESOURCE-KIND", ".resourceRef.kind"),
      column("RESOURCE-NAME", ".resourceRef.name"),
    ],
  },
];

export const policyKind: CustomKind = {
  group: POLICY_GROUP,
  kind: POLICY_KIND,
  plural: "policies",
  schema: objectSchema(
    policySchema.description ?? "",
    z.object(policySchema.shape).omit({ apiVersion: true, kind: true, metadata: true }).shape,
  ),
};

const TYPE_FIELDS = {
  apiVersion: { description: "The object's API version.", type: "string" },
  kind: { description: "The object's kind.", type: "string" },
  metadata: { type: "object" },
};

export const crd = ({ group, kind, plural, categories, columns, schema }: CustomKind): object => ({
  apiVersion: "apiextensions.k8s.io/v1",
  kind: "CustomResourceDefinition",
  metadata: { name: `${plural}.${group}` },
  spec: {
    group,
    names: { kind, listKind: `${kind}List`, plural, singular: kind.toLowerCase(), categories },
    scope: "Cluster",
    versions: [
      {
        name: "v1alpha1",
        served: true,
        storage: true,
        subresources: schema.properties?.status && { status: {} },
        additionalPrinterColumns: columns && [
          ...columns,
          { name: "AGE", type: "date", jsonPath: ".metadata.creationTimestamp" },
        ],
        schema: { openAPIV3Schema: { ...schema, properties: { ...TYPE_FIELDS, ...schema.properties } } },
      },
    ],
  },
});
