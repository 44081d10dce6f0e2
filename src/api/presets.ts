import * as z from "zod";
import { imageSchema } from "./container.ts";
import { PASSWORD_PLACEHOLDER } from "./labels.ts";
import { presetFields } from "./workload.ts";

export const presetSchema = z.strictObject({
  ...presetFields,
  image: imageSchema.describe("The image."),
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

type PresetInput = z.input<typeof presetSchema>;

const storedAt = (mountPath: string): Pick<PresetInput, "volumes" | "volumeMounts"> => ({
  volumes: [{ name: "data", storage: {} }],
  volumeMounts: [{ name: "data", mountPath }],
});

export const shippedPresets: Record<string, PresetInput> = {
  postgres: {
    image: "postgres:17",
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
    args: ["redis-server", "--appendonly", "yes"],
    ports: [{ name: "redis", port: 6379 }],
    readinessProbe: { tcpSocket: { port: 6379 }, periodSeconds: 3 },
    ...storedAt("/data"),
  },
  rabbitmq: {
    image: "rabbitmq:4",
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
    args: ["--jetstream", "--store_dir", "/data", "--http_port", "8222"],
    ports: [{ name: "nats", port: 4222 }],
    readinessProbe: { httpGet: { path: "/healthz", port: 8222 }, periodSeconds: 3 },
    ...storedAt("/data"),
  },
};
