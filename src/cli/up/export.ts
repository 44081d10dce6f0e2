/** `export`: an environment as a file to keep in Git. */
import { isDeepStrictEqual } from "node:util";
import * as z from "zod";
import { environmentSpecSchema } from "../../api/environment.ts";
import { secretOfField } from "../../api/values-from.ts";
import { isRecord } from "../../compose/objects.ts";
import { findEnvironment, unlessForbidden } from "../cluster/environments.ts";
import { withProject } from "../cluster/project-folder.ts";
import type { Spec } from "../import/draft.ts";
import { writeClaim } from "../import/write.ts";
import { secretsApplied } from "./apply.ts";
import type { ExportOptions } from "./commands.ts";

interface Shape {
  readonly properties?: Record<string, Shape>;
  readonly items?: Shape;
  readonly additionalProperties?: unknown;
  readonly default?: unknown;
}

/** In the schema's order, without defaults, and without the fields that Crossplane adds. */
function asWritten(value: unknown, { properties, items = {}, additionalProperties }: Shape): unknown {
  if (Array.isArray(value)) return value.map((item) => asWritten(item, items));
  if (!properties || !isRecord(value)) return value;
  const known = Object.entries(properties).flatMap(([field, shape]) =>
    isDeepStrictEqual(value[field], shape.default) ? [] : [[field, asWritten(value[field], shape)] as const],
  );
  const others =
    additionalProperties === false ? [] : Object.entries(value).filter(([field]) => !(field in properties));
  return Object.fromEntries([...known, ...others]);
}

export function writtenSpec(stored: unknown): Spec {
  const spec = asWritten(stored, z.toJSONSchema(environmentSpecSchema, { io: "input" }) as Shape) as Spec;
  // What `up` built is in this cluster alone.
  const workloads = spec.workloads?.map((each) =>
    (each.build ?? secretOfField(each, "build")) && each.image?.includes("@")
      ? { ...each, image: undefined, imagePullPolicy: undefined }
      : each,
  );
  return { ...spec, workloads, namespace: undefined };
}

export const exportEnvironment = (given: string | undefined, options: ExportOptions): Promise<void> =>
  withProject(options, async ({ kube, namespace }, own) => {
    const { metadata, spec } = await findEnvironment(kube, namespace, given ?? own);
    const applied = (await unlessForbidden(secretsApplied(kube, { name: metadata.name, namespace }))) ?? [];
    const secrets = applied.map(({ apiVersion, kind, metadata: { name }, type, data }) => ({
      ...{ apiVersion, kind, metadata: { name } },
      ...{ type: type === "Opaque" ? undefined : type, data },
    }));
    await writeClaim({ metadata: { name: metadata.name, namespace }, spec: writtenSpec(spec), secrets }, options);
  });
