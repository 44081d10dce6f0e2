import { describe, expect, it } from "vitest";
import { CREDENTIALS_TEMPLATE_ANNOTATION } from "../../../src/api/labels.ts";
import { shippedPresets } from "../../../src/api/presets.ts";
import type { PodSpec } from "../../../src/compose/workloads/pod.ts";
import { Cluster, json, settled } from "./cluster.ts";

const db = { name: "db", preset: "postgres" };
const api = { name: "api", image: "api:1" };
const cache = { name: "db", preset: "redis" };
const events = { name: "db", preset: "nats" };
const queue = { name: "db", preset: "rabbitmq" };
const LOGIN = "secret/db-credentials";

const env = (values: Record<string, string>) => Object.entries(values).map(([name, value]) => ({ name, value }));
const secretVariable = (name: string) => ({ name, valueFrom: { secretKeyRef: { name: "mine", key: "it" } } });
const podIn = (cluster: Cluster) => cluster.deployment("db").template.spec as unknown as PodSpec;
const podOf = (workload: object) => podIn(settled({ workloads: [workload] }));
const serverOf = (workload: object) => podOf(workload).containers[0]!;
const refusalsOf = (workload: object, rest: object = {}, policy?: object) =>
  new Cluster({ workloads: [workload], ...rest }, policy).pass().refusals;

const configured = (path: string) => ({
  volumes: [{ name: "config", configMap: { name: "config" } }],
  volumeMounts: [{ name: "config", mountPath: path }],
});

it.each([
  ["replicas", { ...db, replicas: 2 }],
  ["env", { ...db, env: [{ name: "POSTGRES_USER", valueFrom: { secretKeyRef: { name: "mine", key: "user" } } }] }],
  ["env", { ...db, env: [secretVariable("TEAM"), ...env({ POSTGRES_USER: "app-$(TEAM)" })] }],
  ["env", { ...db, env: env({ POSTGRES_USER_FILE: "/run/user" }) }],
  ["env", { ...db, env: env({ POSTGRES_USER: "{{password}}" }) }],
  ["env", { ...db, env: env({ POSTGRES_USER: "pg_app" }) }],
  ["env", { ...queue, env: env({ RABBITMQ_DEFAULT_PASS_FILE: "/run/password" }) }],
  ["env", { ...queue, env: env({ RABBITMQ_DEFAULT_USER_FILE: "/run/user" }) }],
  ["env", { ...queue, env: env({ RABBITMQ_VM_MEMORY_HIGH_WATERMARK: "0.5" }) }],
  ["command", { ...cache, command: ["sh", "-c", "exec redis-server --maxmemory 1gb"] }],
  ["command", { ...events, command: ["sh", "-c", "nats-server -js -sd /data"] }],
  ["ports", { ...api, readinessProbe: { httpGet: { port: "http" } } }],
])("refuses a workload over its %s", (field, workload) => {
  const { refusals } = new Cluster({ workloads: [workload] }).pass();
  expect(refusals).toMatchObject([{ reason: "InvalidSpec", path: ["spec", "workloads", 0, field] }]);
});

describe("a generated login", () => {
  const loginOf = (workload: object): unknown =>
    JSON.parse(settled({ workloads: [workload] }).get(LOGIN).metadata.annotations![CREDENTIALS_TEMPLATE_ANNOTATION]!);

  it.each([
    [{ POSTGRES_USER: "app@team", POSTGRES_DB: "sales$$2024" }, "app@team", "sales$2024", "app%40team", "sales%242024"],
    [{ POSTGRES_USER: "a:b/c", POSTGRES_DB: "50% é?#" }, "a:b/c", "50% é?#", "a%3Ab%2Fc", "50%25%20%C3%A9%3F%23"],
    [{ POSTGRES_USER: "$$(X)", POSTGRES_DB: "{{host}}$&" }, "$(X)", "{{host}}$&", "%24(X)", "%7B%7Bhost%7D%7D%24%26"],
    [{ APP: "shop", POSTGRES_USER: "$(APP)", POSTGRES_DB: "$(POSTGRES_USER)_1" }, "shop", "shop_1", "shop", "shop_1"],
    [{ POSTGRES_USER: "app", POSTGRES_DB: "" }, "app", "app", "app", "app"],
    [{ POSTGRES_USER: "" }, "postgres", "postgres", "postgres", "postgres"],
  ])("holds what the container is given for %j", (values, username, database, userInUrl, databaseInUrl) => {
    const url = `postgres://${userInUrl}:{{password}}@db:5432/${databaseInUrl}`;
    expect(loginOf({ ...db, env: env(values) })).toMatchObject({ username, database, url });
  });

  it("says when a stored url is not encoded, and leaves it", () => {
    const cluster = settled({ workloads: [{ ...db, env: env({ POSTGRES_USER: "app@team" }) }] });
    const noteFor = (user: string) => {
      const data = { password: btoa("secret"), url: btoa(`postgres://${user}:secret@db:5432/postgres`) };
      cluster.get(LOGIN).data = data;
      expect(cluster.settle().desired.get(LOGIN)?.object.data).toBeUndefined();
      return cluster.workload("db")?.message;
    };
    expect(noteFor("app%40team")).toBeUndefined();
    expect(noteFor("app@team")).toContain("differs from the spec in url");
  });

  it("names RabbitMQ's first virtual host", () => {
    expect(
      loginOf({ ...queue, env: env({ RABBITMQ_DEFAULT_USER: "a b", RABBITMQ_DEFAULT_VHOST: "/shop" }) }),
    ).toMatchObject({
      url: "amqp://a%20b:{{password}}@db:5672/%2Fshop",
    });
  });

  it("is refused, and not computed, when its variables double without end", () => {
    const doubling = Array.from({ length: 99 }, (_, at) => ({ name: `V${at + 1}`, value: `$(V${at})$(V${at})` }));
    const workload = { ...db, env: [...env({ V0: "x" }), ...doubling, ...env({ POSTGRES_DB: "$(V99)" })] };
    expect(refusalsOf(workload)).toMatchObject([{ reason: "InvalidSpec" }]);
  });

  it("is retained while a volume that has left the spec is", () => {
    const cluster = settled({ workloads: [db] });
    cluster.spec = { workloads: [{ ...db, volumes: [] }] };
    for (let life = 0; life < 2; life++) {
      cluster.settle();
      cluster.recreate();
      expect(cluster.others.map(({ metadata }) => metadata.name)).toContain("db-credentials");
    }
  });

  it("gives way to a password file", () => {
    const cluster = settled({ workloads: [{ ...db, env: [{ name: "POSTGRES_PASSWORD_FILE", value: "/run/pw" }] }] });
    expect([cluster.last.ready, cluster.keys("secret")]).toEqual([true, []]);
  });

  it("says what envFrom cannot set", () => {
    const cluster = settled({ workloads: [{ ...db, envFrom: [{ secretRef: { name: "mine", optional: true } }] }] });
    expect(cluster.workload("db")?.message).toContain("envFrom cannot set POSTGRES_PASSWORD, POSTGRES_USER");
  });

  it("says when it no longer matches the spec", () => {
    const cluster = settled({ workloads: [db] });
    cluster.get(LOGIN).data = { password: btoa("secret"), port: btoa("5432") };
    cluster.settle();
    expect(cluster.workload("db")?.message).toBeUndefined();
    cluster.spec = { workloads: [{ ...db, ports: [{ port: 5433 }] }] };
    expect(cluster.settle().ready).toBe(true);
    expect(cluster.workload("db")?.message).toContain("differs from the spec in port");
  });

  it.each([[[{ port: 5433 }]], [[{ port: 9187 }, { port: 5433, targetPort: 5432 }]]])(
    "leads to the server through %j",
    (ports) => {
      const cluster = settled({ workloads: [{ ...db, ports }] });
      expect(JSON.stringify(cluster.get("service/db").spec)).toContain('"port":5433,"targetPort":5432');
      expect(JSON.stringify(cluster.get(LOGIN).metadata)).toContain("@db:5433/");
    },
  );
});

describe("postgres", () => {
  const variablesOf = (workload: object) =>
    Object.fromEntries(serverOf(workload).env!.map(({ name, value }) => [name, value]));

  it.each([
    [undefined, "--auth-host=scram-sha-256"],
    [env({ POSTGRES_INITDB_ARGS: "--data-checksums" }), "--auth-host=scram-sha-256 --data-checksums"],
    [[secretVariable("POSTGRES_INITDB_ARGS")], "--auth-host=scram-sha-256 $(OWN_POSTGRES_INITDB_ARGS)"],
    [env({ POSTGRES_HOST_AUTH_METHOD: "trust" }), undefined],
  ])("with %j gives initdb %s", (own, expected) => {
    expect(variablesOf({ ...db, env: own }).POSTGRES_INITDB_ARGS).toBe(expected);
  });

  it("has its probe log in as a user and to a database that exist", () => {
    expect(variablesOf({ ...db, env: env({ POSTGRES_USER: "app" }) })).toMatchObject({
      PGUSER: "$(POSTGRES_USER)",
      PGDATABASE: "$(POSTGRES_DB)",
    });
  });

  it("is never given a variable beside its file", () => {
    const files = env({ POSTGRES_USER_FILE: "/run/user", POSTGRES_PASSWORD_FILE: "/run/password" });
    expect(Object.keys(variablesOf({ ...db, env: files }))).not.toContain("POSTGRES_USER");
  });
});

describe("a workload's own arguments", () => {
  const NATS = ["--jetstream", "--store_dir", "/data", "--http_port", "8222"];

  it.each([
    [cache, { args: ["--maxmemory", "1gb"] }, ["--maxmemory", "1gb", "--appendonly", "yes"]],
    [cache, { args: ["redis-server", "/etc/redis.conf"] }, ["redis-server", "/etc/redis.conf", "--appendonly", "yes"]],
    [cache, { command: ["/usr/local/bin/redis-server"] }, ["--appendonly", "yes"]],
    [cache, { args: ["--appendonly", "no"] }, ["--appendonly", "no"]],
    [cache, { args: ["sleep", "9"] }, ["sleep", "9"]],
    [events, { args: ["-DV"] }, ["-DV", ...NATS]],
    [events, { args: [] }, NATS],
    [events, { args: ["-js", "-sd=/data/js", "-m", "9222"] }, ["-js", "-sd=/data/js", "-m", "9222"]],
    [events, { args: ["-c", "/etc/nats.conf"] }, ["-c", "/etc/nats.conf", "--jetstream", "--http_port", "8222"]],
  ])("keep the storage and probe of %j, given %j", (preset, own, args) => {
    expect(serverOf({ ...preset, ...own }).args).toEqual(args);
  });

  it.each([
    [{ ...events, args: ["-m", "9222", "-p", "5222"] }, { httpGet: { port: 9222 } }, 5222],
    [{ ...events, args: ["--https_port=8443"] }, { httpGet: { port: 8443, scheme: "HTTPS" } }, 4222],
    [{ ...cache, args: ["--port", "7000"] }, { tcpSocket: { port: 7000 } }, 7000],
    [
      { ...db, args: ["-c", "port=5433"] },
      { exec: { command: ["pg_isready", "-h", "127.0.0.1", "-p", "5433"] } },
      5433,
    ],
  ])("take the probe and the Service along in %j", (workload, readinessProbe, containerPort) => {
    expect(serverOf(workload)).toMatchObject({ readinessProbe, ports: [{ containerPort }] });
  });

  it("leave nats storing on its volume when a configuration file names no store", () => {
    const { volumeMounts } = serverOf({ ...events, args: ["--config", "nats-server.conf"] });
    expect(volumeMounts).toContainEqual({ name: "data", mountPath: "/tmp/nats" });
  });

  it("have redis keep its snapshot when the log is turned on", () => {
    const prepares = (workload: object) => podOf(workload).initContainers!.some(({ name }) => name === "prepare-data");
    expect([[], ["--appendonly", "no"], undefined].map((args) => prepares({ ...cache, args }))).toEqual([
      true,
      false,
      false,
    ]);
  });
});

describe.each(["NodePort", "LoadBalancer"])("as a %s", (type) => {
  const service = { type };
  const password = { env: [secretVariable("PASSWORD")] };
  const redisFile = { ...cache, ...configured("/etc/redis"), args: ["/etc/redis/my.conf"] };
  const natsFile = { ...events, ...configured("/etc/nats/"), args: ["-c", "/etc/nats/my.conf"] };
  const reasonsOf = (workload: object, config = "") => {
    const manifests = [
      { apiVersion: "v1", kind: "ConfigMap", metadata: { name: "config" }, data: { "my.conf": config } },
    ];
    return refusalsOf({ ...workload, service }, { manifests }).map(({ reason }) => reason);
  };

  it.each<[object, string?]>([
    [cache],
    [events],
    [{ ...cache, ...password }],
    [{ ...cache, args: ["--requirepass", ""] }],
    [{ ...cache, args: ["--requirepass", "$(EMPTY)"], env: env({ EMPTY: "" }) }],
    [{ ...cache, args: ["--user", "app", "on", ">secret"] }],
    [{ ...events, args: ["--user", "app"] }],
    [{ ...db, env: env({ POSTGRES_HOST_AUTH_METHOD: "trust" }) }],
    [{ ...queue, env: env({ RABBITMQ_DEFAULT_PASS: "" }) }],
    [redisFile, "# requirepass foobared\nmaxmemory 1gb"],
    [redisFile, "requirepass secret\nuser default on nopass +@all"],
    [natsFile, "cluster {\n  authorization { user: route, password: secret }\n}"],
    [natsFile, "authorization { users: [{user: a, password: b}] }\nno_auth_user: a"],
  ])("refuses %j %j", (workload, config) => expect(reasonsOf(workload, config)).toEqual(["LoginRequired"]));

  it.each<[object, string?]>([
    [db],
    [queue],
    [{ ...api, ports: [{ port: 80 }] }],
    [{ ...db, env: [secretVariable("POSTGRES_PASSWORD")] }],
    [{ ...cache, ...password, args: ["--requirepass", "$(PASSWORD)"] }],
    [{ ...cache, ...password, command: ["sh", "-c", 'redis-server --appendonly yes --requirepass "$PASSWORD"'] }],
    [{ ...cache, args: ["--user", "default", "off", "--user", "app", "on", ">secret"] }],
    [{ ...events, ...password, args: ["--auth=$(PASSWORD)"] }],
    [{ ...events, ...password, args: ["--user", "app", "--pass", "$(PASSWORD)"] }],
    [redisFile, "requirepass secret"],
    [natsFile, "authorization: {\n  token: $TOKEN\n}"],
  ])("accepts %j %j", (workload, config) => expect(reasonsOf(workload, config)).toEqual([]));

  it.each([
    { envFrom: [{ secretRef: { name: "mine" }, prefix: "POSTGRES_" }] },
    { env: [secretVariable("POSTGRES_HOST_AUTH_METHOD")] },
  ])("refuses a login that manifests turn off through %j", (own) => {
    const data = { HOST_AUTH_METHOD: btoa("trust"), it: btoa("trust") };
    const manifests = [{ apiVersion: "v1", kind: "Secret", metadata: { name: "mine" }, data }];
    expect(refusalsOf({ ...db, ...own, service }, { manifests })).toMatchObject([{ reason: "LoginRequired" }]);
  });

  it("refuses a Service in manifests too", () => {
    const spec = { type, selector: { "app.kubernetes.io/name": "db" }, ports: [{ port: 6379 }] };
    const manifests = [{ apiVersion: "v1", kind: "Service", metadata: { name: "open" }, spec }];
    expect(refusalsOf(cache, { manifests })).toMatchObject([{ reason: "LoginRequired" }]);
    expect(refusalsOf(db, { manifests })).toEqual([]);
  });

  it("judges a policy's own preset by its loginSettings", () => {
    const policy = { presets: { mine: { image: "mine:1", ports: [{ port: 1 }], loginSettings: ["PASSWORD"] } } };
    const workload = { name: "db", preset: "mine", service };
    expect(refusalsOf(workload, {}, policy)).toMatchObject([{ reason: "LoginRequired" }]);
    expect(refusalsOf({ ...workload, ...password }, {}, policy)).toEqual([]);
  });
});

describe("stored data", () => {
  const imageAfter = (cluster: Cluster, workload: object) => {
    cluster.spec = { workloads: [workload] };
    cluster.settle();
    return podIn(cluster).containers[0]!.image;
  };
  const unpinned = { presets: { postgres: { ...shippedPresets.postgres, pinnedImage: undefined } } };

  it.each([
    [db, "postgres:17-trixie"],
    [queue, "rabbitmq:4.3"],
    [cache, "redis:7.4-bookworm"],
    [events, "nats:2.14"],
  ])("of a new %j gets %s", (workload, image) => expect(serverOf(workload).image).toBe(image));

  describe.each([
    { storage: {} },
    { persistentVolumeClaim: { claimName: "restored" } },
    { hostPath: { path: "/srv/db" } },
  ])("on %j", (source) => {
    const workload = { ...db, volumes: [{ name: "data", ...source }] };

    it.each([false, true])("keeps the floating tag that made it; in a later environment: %s", (later) => {
      const cluster = settled({ workloads: [workload] }, json(unpinned));
      cluster.policy = undefined;
      if (later) cluster.recreate();
      expect(imageAfter(cluster, workload)).toBe("postgres:17");
    });

    it("keeps its image when the preset moves on", () => {
      const cluster = settled({ workloads: [workload] });
      cluster.policy = { presets: { postgres: { ...shippedPresets.postgres, pinnedImage: "postgres:17-forky" } } };
      expect(imageAfter(cluster, workload)).toBe("postgres:17-trixie");
      cluster.recreate();
      expect(imageAfter(cluster, workload)).toBe("postgres:17-trixie");
    });
  });

  it("remembers a workload's own image only once that has served", () => {
    const cluster = settled({ workloads: [queue] });
    cluster.spec = { workloads: [{ ...queue, image: "rabbitmq:typo" }] };
    cluster.pass();
    cluster.get("deployment.apps/db").status = {};
    cluster.pass();
    expect(imageAfter(cluster, queue)).toBe("rabbitmq:4.3");
    imageAfter(cluster, { ...queue, image: "rabbitmq:4.4" });
    expect(imageAfter(cluster, queue)).toBe("rabbitmq:4.4");
  });

  it("does not give one preset's image to another", () => {
    expect(imageAfter(settled({ workloads: [db] }), cache)).toBe("redis:7");
  });
});

it("keeps the name that a Job with a preset had in the first release, so that it does not run again", () => {
  const seed = { ...db, name: "seed", restartPolicy: "Never", volumes: [], command: ["psql"] };
  expect(settled({ workloads: [seed] }).keys("job")).toEqual(["job.batch/seed-h942742406"]);
});

it("probes a named port by its number", () => {
  const ports = [{ name: "a-rather-long-port-name", port: 80, targetPort: 8080 }];
  const cluster = settled({ workloads: [{ ...api, ports, livenessProbe: { tcpSocket: { port: ports[0]!.name } } }] });
  expect(cluster.deployment("api").template.spec.containers).toMatchObject([
    { livenessProbe: { tcpSocket: { port: 8080 } } },
  ]);
});

it("leaves replicas to an autoscaler, but for suspending and resuming", () => {
  const spec = { maxReplicas: 5, scaleTargetRef: { apiVersion: "apps/v1", kind: "Deployment", name: "api" } };
  const manifests = [
    { apiVersion: "autoscaling/v2", kind: "HorizontalPodAutoscaler", metadata: { name: "api" }, spec },
  ];
  const cluster = settled({ workloads: [api], manifests });
  cluster.deployment("api").replicas = 4;
  const seen = [false, true, false].map((suspend) => {
    cluster.spec = { workloads: [api], manifests, suspend };
    cluster.settle();
    return cluster.deployment("api").replicas;
  });
  expect(seen).toEqual([4, 0, 1]);
});
