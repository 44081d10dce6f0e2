// An environment of any size, in the proportions of examples/fifty-services.yaml.
export interface Size {
  nodes: number;
  workloads: number;
}

export const USUAL: Size = { nodes: 5, workloads: 60 };

/** Each stack has four servers, a Job, twelve workers, and services for the rest. */
const STACK = 60;
const PRESETS = { db: "postgres", cache: "redis", queue: "rabbitmq", events: "nats" };
const WORKERS = 12;

function stack(id: number) {
  const named = (name: string) => `${name}-${id}`;
  const url = (name: string, server: string) => ({
    name,
    valueFrom: { secretKeyRef: { name: `${named(server)}-credentials`, key: "url" } },
  });
  const app = (name: string, ...dependsOn: string[]) => ({
    name: named(name),
    image: `registry.example.com/stack/${name}:1.0`,
    dependsOn: dependsOn.map(named),
    env: [url("DATABASE_URL", "db")],
    envFrom: [{ configMapRef: { name: "settings" } }],
  });
  const first = [
    ...Object.entries(PRESETS).map(([name, preset]) => ({ name: named(name), preset, scope: "data" })),
    { ...app("migrate", "db"), restartPolicy: "OnFailure" },
    ...Array.from({ length: WORKERS }, (_, index) => ({
      ...app(`worker${index}`, "migrate", "queue"),
      env: [url("DATABASE_URL", "db"), url("AMQP_URL", "queue")],
    })),
  ];
  const services = Array.from({ length: STACK - first.length }, (_, index) => ({
    ...app(`service${index}`, "migrate", "cache", "events"),
    ports: [{ name: "http", port: 8080 }],
    readinessProbe: { httpGet: { path: "/healthz", port: "http" } },
    resources: { requests: { cpu: "50m", memory: "128Mi" } },
  }));
  return [...first, ...services];
}

export const specOf = ({ nodes, workloads }: Size) => ({
  ssh: { secretName: "lab-ssh" },
  nodes: Array.from({ length: nodes }, (_, index) => ({
    name: `host-${index}`,
    host: `192.0.2.${index + 1}`,
    ...(index === 0 ? { scopes: ["data", "engine"] } : { cpu: 8, memory: "16Gi" }),
  })),
  manifests: [
    {
      apiVersion: "v1",
      kind: "ConfigMap",
      metadata: { name: "settings" },
      data: { LOG_LEVEL: "debug", REDIS_URL: "redis://cache-0:6379", NATS_URL: "nats://events-0:4222" },
    },
  ],
  workloads: Array.from({ length: Math.ceil(workloads / STACK) }, (_, id) => stack(id))
    .flat()
    .slice(0, workloads),
});
