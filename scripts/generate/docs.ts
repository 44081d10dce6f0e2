import { environmentSpecSchema } from "../../src/api/environment.ts";
import { reasons } from "../../src/api/reasons.ts";
import type { ReasonEntry } from "../../src/api/reasons/entry.ts";
import { environmentStatusSchema } from "../../src/api/status.ts";
import { policyKind, providerKinds } from "./crds.ts";
import { fieldOf, openApiSchema, type JsonSchema } from "./schema.ts";

const NOTICE = "<!-- Generated from src/api by `npm run generate`. -->";

/** Fields whose subfields are Kubernetes' own, or are listed elsewhere on the page. */
const NOT_EXPANDED = new Set([
  ...["env", "envFrom", "resources", "readinessProbe", "livenessProbe", "startupProbe", "securityContext"],
  ...["volumeMounts", "podSecurityContext", "tolerations", "configMap", "secret", "emptyDir", "hostPath"],
  ...["persistentVolumeClaim", "imagePullSecrets", "packagePullSecrets", "initContainers", "sidecars", "conditions"],
]);

function typeOf(schema: JsonSchema): string {
  if (schema.enum) return schema.enum.map((value) => `\`${String(value)}\``).join(", ");
  if (schema.items) return `list of ${typeOf(schema.items)}${schema.maxItems ? `, at most ${schema.maxItems}` : ""}`;
  if (schema.additionalProperties) return "map";
  return schema.type ?? "quantity";
}

function rows(parent: JsonSchema, prefix = ""): string[] {
  return Object.entries(parent.properties ?? {}).flatMap(([name, field]) => {
    const initial = field.default === undefined ? "" : `\`${JSON.stringify(field.default).replaceAll(",", ", ")}\``;
    const need = parent.required?.includes(name) ? "required" : initial;
    const row = `| \`${prefix}${name}\` | ${typeOf(field)} | ${need} | ${field.description ?? ""} |`;
    if (NOT_EXPANDED.has(name)) return [row];
    return [row, ...rows(field.items ?? field, `${prefix}${name}${field.items ? "[]" : ""}.`)];
  });
}

const section = (title: string, schema: JsonSchema): string =>
  [`## ${title}`, "", "| Field | Type | Default | Meaning |", "|---|---|---|---|", ...rows(schema)].join("\n");

const page = (...blocks: string[]): string => `${[NOTICE, ...blocks].join("\n\n")}\n`;

export const referencePage = (): string =>
  page(
    "# Field reference",
    "Probes, `env`, `resources`, security contexts, tolerations and volume sources are Kubernetes' own fields; " +
      "`kubectl explain devenvironment.spec.workloads` lists their subfields. `initContainers` and `sidecars` take a " +
      "workload's container fields, from `image` to `volumeMounts`, and a `name`. For completion in an editor, " +
      "point it at [apis/devenvironment.schema.json](../apis/devenvironment.schema.json).",
    section("DevEnvironment spec", openApiSchema(environmentSpecSchema)),
    section("DevEnvironment status", openApiSchema(environmentStatusSchema)),
    section("Policy", policyKind.schema),
    ...providerKinds
      .filter(({ schema }) => schema.properties?.spec)
      .flatMap(({ kind, schema }) =>
        ["spec", "status"].map((part) => section(`${kind} ${part}`, fieldOf(schema, part))),
      ),
  );

export const troubleshootingPage = (): string =>
  page(
    "# Troubleshooting",
    "Every fault has a reason. `kubectl get devenvironment -o wide` shows the first one, and " +
      "`kubectl describe devenvironment NAME` shows them all, with the Claim's events. Look the reason up here.",
    ...Object.entries<ReasonEntry>(reasons)
      .sort(([a], [b]) => (a < b ? -1 : 1))
      .map(([reason, { meaning, remedy }]) => `## ${reason}\n\n${meaning}\n\n**Fix:** ${remedy}`),
  );
