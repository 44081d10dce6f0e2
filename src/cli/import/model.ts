/** A Compose project as `docker compose config --format json` prints it, and what `import` knows beside that. */
import * as z from "zod";

const optional = <Schema extends z.ZodType>(schema: Schema): z.ZodType<z.output<Schema> | undefined> =>
  schema.nullish().transform((value) => value ?? undefined);

const text = optional(z.string());
const texts = optional(z.array(z.string()));
const flag = optional(z.boolean());
/** Compose prints some numbers as text. */
const number = optional(z.coerce.number());
const mapOf = <Value extends z.ZodType>(value: Value): z.ZodType<Record<string, z.output<Value>> | undefined> =>
  optional(z.record(z.string(), value));

const amounts = optional(z.looseObject({ cpus: number, memory: number }));
const fileReferences = optional(z.array(z.looseObject({ source: z.string(), target: text })));

const mountSchema = z.object({
  type: z.string(),
  source: text,
  target: z.string(),
  read_only: flag,
  volume: optional(z.object({ subpath: text })),
  tmpfs: optional(z.object({ size: number })),
});
export type Mount = z.infer<typeof mountSchema>;

/** The fields that `import` translates. Any other is reported. */
export const serviceSchema = z.looseObject({
  image: text,
  build: optional(
    z.looseObject({
      context: z.string(),
      dockerfile: text,
      dockerfile_inline: text,
      target: text,
      args: mapOf(z.string().nullable()),
    }),
  ),
  pull_policy: text,
  profiles: texts,
  entrypoint: texts,
  command: texts,
  environment: mapOf(z.string().nullable()),
  working_dir: text,
  stdin_open: flag,
  tty: flag,
  container_name: text,
  hostname: text,
  links: texts,
  networks: mapOf(optional(z.looseObject({ aliases: texts }))),
  ports: optional(z.array(z.object({ target: z.int(), published: optional(z.coerce.string()), protocol: text }))),
  expose: optional(z.array(z.coerce.string())),
  depends_on: mapOf(z.object({ condition: z.string(), restart: flag })),
  restart: text,
  scale: number,
  stop_grace_period: text,
  healthcheck: optional(
    z.object({ test: texts, interval: text, start_interval: text, timeout: text, retries: number, disable: flag }),
  ),
  volumes: optional(z.array(mountSchema)),
  tmpfs: texts,
  shm_size: number,
  configs: fileReferences,
  secrets: fileReferences,
  cpus: number,
  mem_limit: number,
  mem_reservation: number,
  deploy: optional(
    z.looseObject({ replicas: number, resources: optional(z.object({ limits: amounts, reservations: amounts })) }),
  ),
  user: text,
  privileged: flag,
  read_only: flag,
  cap_add: texts,
  cap_drop: texts,
});
export type Service = z.infer<typeof serviceSchema>;

const fileSchema = z.object({ file: text, content: text, environment: text });
export type FileSource = z.infer<typeof fileSchema>;

export const projectSchema = z.object({
  name: z.string(),
  services: z.record(z.string(), serviceSchema),
  networks: mapOf(optional(z.object({ internal: flag, external: flag }))),
  volumes: mapOf(optional(z.looseObject({}))),
  configs: mapOf(fileSchema),
  secrets: mapOf(fileSchema),
});
export type Project = z.infer<typeof projectSchema>;

/** The same project before variables are filled in. Its fields keep whichever of their forms the files use. */
export const templateSchema = z.object({
  services: mapOf(z.record(z.string(), z.unknown())),
  configs: mapOf(z.object({ content: text })),
});
export type Template = z.infer<typeof templateSchema>;

export interface LocalFile {
  /** Within its folder. Empty if the file itself is mounted. */
  readonly path: string;
  readonly content: Buffer;
  readonly isExecutable: boolean;
  /** It does not belong in Git, and so not in a Claim. */
  readonly isConfidential: boolean;
}

/** What is at a path that the project names. */
export type OnDisk =
  | { readonly kind: "outside" | "missing" }
  | { readonly kind: "file" | "folder"; readonly files: readonly LocalFile[]; readonly isIgnored: boolean }
  | { readonly kind: "unusable"; readonly isFolder: boolean; readonly isIgnored?: boolean; readonly why: string };

export interface ComposeInput {
  readonly project: Project;
  /** Without it, nobody can tell which values came from variables. */
  readonly template?: Template;
  /** Services, each with its variables, in the order of the files. Compose sorts both. */
  readonly order: ReadonlyMap<string, readonly string[]>;
  readonly disk: ReadonlyMap<string, OnDisk>;
  /** By service. */
  readonly dockerfiles: ReadonlyMap<string, string>;
  /** It was given as Compose's output, so it has no variables. */
  readonly isResolved?: boolean;
  /** The variables of `secrets`, `configs` and the fields in variables.ts. Null if unset, and absent if unknown. */
  readonly variables: Readonly<Record<string, string | null>>;
}
