import * as z from "zod";
import { API_VERSION, CLAIM_KIND, COMPOSITE_KIND, CROSSPLANE_FIELDS } from "../../src/api/environment.ts";
import { environmentSpecSchema, GROUP, VERSION } from "../../src/api/environment.ts";
import { defaultPresets, policySchema } from "../../src/api/policy.ts";
import { environmentStatusSchema } from "../../src/api/status.ts";
import { openApiSchema } from "./schema.ts";

const COMPOSITION_NAME = "devenv";

/** Crossplane names a dependency after its repository, crossplane-devenv/function-devenv. */
const FUNCTION_NAME = "crossplane-devenv-function-devenv";

const DESCRIPTION = "SSH-reachable hosts joined as nodes of this cluster, and what runs on them.";

export const definition = (): object => ({
  apiVersion: "apiextensions.crossplane.io/v1",
  kind: "CompositeResourceDefinition",
  metadata: { name: `xdevenvironments.${GROUP}` },
  spec: {
    group: GROUP,
    names: { kind: COMPOSITE_KIND, plural: "xdevenvironments", shortNames: ["xdevenv"] },
    claimNames: { kind: CLAIM_KIND, plural: "devenvironments", shortNames: ["devenv"] },
    defaultCompositionRef: { name: COMPOSITION_NAME },
    // A Claim lasts until its hosts are clean.
    defaultCompositeDeletePolicy: "Foreground",
    versions: [
      {
        name: VERSION,
        served: true,
        referenceable: true,
        additionalPrinterColumns: [
          { name: "NODES", type: "string", jsonPath: ".status.nodesReady" },
          { name: "WORKLOADS", type: "string", jsonPath: ".status.workloadsReady" },
          { name: "REASON", type: "string", jsonPath: ".status.reason" },
          { name: "MESSAGE", type: "string", jsonPath: ".status.message", priority: 1 },
        ],
        schema: {
          openAPIV3Schema: openApiSchema(
            z.object({ spec: environmentSpecSchema, status: environmentStatusSchema.optional() }).describe(DESCRIPTION),
          ),
        },
      },
    ],
  },
});

export const composition = (): object => ({
  apiVersion: "apiextensions.crossplane.io/v1",
  kind: "Composition",
  metadata: { name: COMPOSITION_NAME },
  spec: {
    compositeTypeRef: { apiVersion: API_VERSION, kind: COMPOSITE_KIND },
    mode: "Pipeline",
    pipeline: [
      { step: "compose", functionRef: { name: FUNCTION_NAME }, input: policySchema.parse({ presets: defaultPresets }) },
    ],
  },
});

export function editorSchema(): object {
  const crossplaneField = z.unknown().optional().describe("A field of Crossplane's own.");
  const document = z
    .object({
      apiVersion: z.literal(API_VERSION),
      kind: z.enum([CLAIM_KIND, COMPOSITE_KIND]),
      metadata: z.looseObject({ name: z.string(), namespace: z.string().optional() }),
      spec: z.strictObject({
        ...environmentSpecSchema.shape,
        ...Object.fromEntries([...CROSSPLANE_FIELDS].map((name) => [name, crossplaneField])),
      }),
    })
    .meta({ title: CLAIM_KIND, description: DESCRIPTION });
  return z.toJSONSchema(document, { target: "draft-7", io: "input" });
}
