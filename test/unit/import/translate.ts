import { expect } from "vitest";
import { translateCompose } from "../../../src/cli/import/compose.ts";
import { projectSchema, type OnDisk, type Template } from "../../../src/cli/import/model.ts";
import { secretsOf } from "../../../src/cli/import/write.ts";
import { Cluster, json, object } from "../compose/cluster.ts";

interface Extra {
  project?: object;
  /** The services as the files have them, where that differs. Null if the files are unknown. */
  written?: Template["services"] | null;
  disk?: Record<string, OnDisk>;
  dockerfile?: string;
  variables?: Record<string, string | null>;
}

/** Translates services that have an image unless they say otherwise. Every result must be a Claim that gets ready. */
export function translate(
  given: Record<string, object>,
  { project, written, disk = {}, dockerfile = "", ...rest }: Extra = {},
) {
  const services = Object.fromEntries(Object.entries(given).map(([name, each]) => [name, { image: "x:1", ...each }]));
  const draft = translateCompose(
    {
      project: projectSchema.parse({ name: "shop", services, ...project }),
      template: written === null ? undefined : { services: { ...services, ...written }, configs: undefined },
      isResolved: written === null,
      order: new Map(),
      disk: new Map(Object.entries(disk)),
      dockerfiles: new Map(Object.keys(services).map((name) => [name, dockerfile])),
      variables: rest.variables ?? {},
    },
    "/p",
  );
  const spec = json(draft.spec);
  const cluster = new Cluster(spec);
  for (const { metadata, data } of secretsOf(draft.secrets))
    cluster.others.push(object("v1", "Secret", metadata.name, { data }));
  expect(cluster.settle().status.message).toBeUndefined();
  const secrets = Object.fromEntries(
    [...draft.secrets].map(([name, data]) => [
      name,
      Object.fromEntries(Object.entries(data).map(([k, v]) => [k, `${v}`])),
    ]),
  );
  return { ...spec, web: spec.workloads![0]!, secrets, cluster, notes: draft.notes.join("\n") };
}

export const port = (target: number, published?: string, protocol = "tcp") => ({ target, published, protocol });
export const bind = (source: string, target: string, read_only?: boolean) => ({
  type: "bind",
  source,
  target,
  read_only,
});
export const volume = (source: string | undefined, target: string) => ({ type: "volume", source, target });
export const entry = (path: string, content: string | Buffer, flags = {}) =>
  ({ path, content: Buffer.from(content), isExecutable: false, isConfidential: false, ...flags }) as const;
export const folder = (...files: ReturnType<typeof entry>[]): OnDisk => ({ kind: "folder", files, isIgnored: false });
export const file = (content: string, flags = {}): OnDisk => ({
  kind: "file",
  files: [entry("", content, flags)],
  isIgnored: false,
});
