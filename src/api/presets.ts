import * as z from "zod";
import { imageSchema } from "./container.ts";
import { PASSWORD_PLACEHOLDER } from "./labels.ts";
import { presetFields } from "./workload.ts";

const serverSchema = z.enum(["postgres", "redis", "rabbitmq", "nats"]);
export type ServerName = z.infer<typeof serverSchema>;

export const presetSchema = z.strictObject({
  ...presetFields,
  image: imageSchema.describe("The image."),
  pinnedImage: imageSchema
    .optional()
    .describe(
      "A narrower tag of `image`, for new data. The data remembers it, so a change here reaches only new data.",
    ),
  server: serverSchema
    .optional()
    .describe(
      "The server that the image runs, whose flags and logins are then understood. The preset's name by default.",
    ),
  loginSettings: z
    .array(z.string())
    .optional()
    .describe("Variables or flags, any of which gives the server a login, so that a workload may expose it."),
  credentials: z
    .strictObject({
      passwordEnv: z
        .string()
        .describe("The variable that receives the password. A workload that sets it itself gets no Secret."),
      keys: z
        .record(z.string(), z.string())
        .describe("Keys beside `password`. They may use `{{password}}`, `{{host}}`, `{{port}}` and `$(VAR)`."),
    })
    .optional()
    .describe("A login to generate once, into the Secret `<workload>-credentials`."),
});
export type Preset = z.infer<typeof presetSchema>;

/**
 * `text` as it goes into a key of a login: percent-encoded if that key's template is a URL. It passes through UTF-8,
 * as it does on its way to the container, since half a surrogate pair cannot be encoded.
 */
export const inLogin = (template: string, text: string): string =>
  /^[a-z][a-z0-9+.:-]*:\/\//i.test(template) ? encodeURIComponent(Buffer.from(text).toString()) : text;

export const withPassword = (template: string, password: string): string =>
  template.split(PASSWORD_PLACEHOLDER).join(inLogin(template, password));

type PresetInput = z.input<typeof presetSchema>;

const storedAt = (mountPath: string): Pick<PresetInput, "volumes" | "volumeMounts"> => ({
  volumes: [{ name: "data", storage: {} }],
  volumeMounts: [{ name: "data", mountPath }],
});

export const shippedPresets: Record<string, PresetInput> = {
  postgres: {
    image: "postgres:17",
    pinnedImage: "postgres:17-trixie",
    env: [
      { name: "POSTGRES_USER", value: "postgres" },
      { name: "POSTGRES_DB", value: "postgres" },
      // Below the mount, because initdb refuses a folder that holds lost+found.
      { name: "PGDATA", value: "/var/lib/postgresql/data/pgdata" },
    ],
    ports: [{ name: "postgres", port: 5432 }],
    // Over TCP, because the server that runs the init scripts listens on its socket only.
    readinessProbe: { exec: { command: ["pg_isready", "-h", "127.0.0.1"] }, periodSeconds: 3, timeoutSeconds: 3 },
    ...storedAt("/var/lib/postgresql/data"),
    credentials: {
      passwordEnv: "POSTGRES_PASSWORD",
      keys: {
        username: "$(POSTGRES_USER)",
        database: "$(POSTGRES_DB)",
        host: "{{host}}",
        port: "{{port}}",
        url: `postgres://$(POSTGRES_USER):${PASSWORD_PLACEHOLDER}@{{host}}:{{port}}/$(POSTGRES_DB)`,
      },
    },
  },
  redis: {
    image: "redis:7",
    pinnedImage: "redis:7.4-bookworm",
    args: ["redis-server", "--appendonly", "yes"],
    ports: [{ name: "redis", port: 6379 }],
    readinessProbe: { tcpSocket: { port: 6379 }, periodSeconds: 3 },
    ...storedAt("/data"),
  },
  rabbitmq: {
    image: "rabbitmq:4",
    pinnedImage: "rabbitmq:4.3",
    env: [{ name: "RABBITMQ_DEFAULT_USER", value: "rabbitmq" }],
    ports: [{ name: "amqp", port: 5672 }],
    readinessProbe: { tcpSocket: { port: 5672 }, periodSeconds: 3 },
    ...storedAt("/var/lib/rabbitmq"),
    credentials: {
      passwordEnv: "RABBITMQ_DEFAULT_PASS",
      keys: {
        username: "$(RABBITMQ_DEFAULT_USER)",
        host: "{{host}}",
        port: "{{port}}",
        url: `amqp://$(RABBITMQ_DEFAULT_USER):${PASSWORD_PLACEHOLDER}@{{host}}:{{port}}`,
      },
    },
  },
  nats: {
    image: "nats:2",
    pinnedImage: "nats:2.14",
    args: ["--jetstream", "--store_dir", "/data", "--http_port", "8222"],
    ports: [{ name: "nats", port: 4222 }],
    readinessProbe: { httpGet: { path: "/healthz", port: 8222 }, periodSeconds: 3 },
    ...storedAt("/data"),
  },
};
