import { describe, expect, it } from "vitest";
import type { OnDisk } from "../../../src/cli/import/model.ts";
import { settled } from "../compose/cluster.ts";
import { bind, entry, file, folder, port, translate, volume } from "./translate.ts";

it.each<[object, object]>([
  [{}, {}],
  [{ entrypoint: ["a"], command: ["$(B)", "$$", "$C"] }, { command: ["a"], args: ["$$(B)", "$$$", "$C"] }],
  [{ entrypoint: [], command: ["a"] }, { command: ["a"] }],
  [{ environment: { A: "1", B: null, C: "" } }, { env: [{ name: "A", value: "1" }, { name: "C", value: "" }] }],
  [{ tty: true, stdin_open: true, working_dir: "/a" }, { tty: true, stdin: true, workingDir: "/a" }],
  [{ container_name: "Front", networks: { a: { aliases: ["www", "web"] } } }, { aliases: ["front", "www"] }],
  [{ expose: ["80"], restart: "unless-stopped", "x-mine": 1 }, {}],
  [{ ports: [port(80, "8000-8005")] }, { ports: [{ port: 80, localPort: 8000 }], service: { clusterIP: "None" } }],
  [{ deploy: { replicas: 2, placement: {} }, stop_grace_period: "1m30s" }, { replicas: 2, terminationGracePeriodSeconds: 90 }],
  [{ pull_policy: "missing" }, { imagePullPolicy: "IfNotPresent" }],
  [{ user: "1000:root", cap_add: ["CAP_net_admin"] }, { securityContext: { runAsUser: 1000, runAsGroup: 0, capabilities: { add: ["NET_ADMIN"] } } }],
  [{ mem_limit: "536870912", cpus: 0.5 }, { resources: { requests: { cpu: 0, memory: 0 }, limits: { cpu: 0.5, memory: "512Mi" } } }],
  [{ healthcheck: { test: ["NONE"] } }, {}],
  [
    { healthcheck: { test: ["CMD-SHELL", "a | b"], interval: "1m", start_interval: "500ms", retries: 9 } },
    {
      service: { publishNotReadyAddresses: true },
      readinessProbe: { exec: { command: ["/bin/sh", "-c", "a | b"] }, periodSeconds: 1, timeoutSeconds: 30, failureThreshold: 9 },
    },
  ],
  [
    { shm_size: "1073741824" },
    { volumes: [{ name: "shm", emptyDir: { medium: "Memory", sizeLimit: "1Gi" } }], volumeMounts: [{ name: "shm", mountPath: "/dev/shm" }] },
  ],
])("translates %j with nothing to report", (service, fields) => {
  // The files have each `$` twice.
  const { web, notes } = translate({ web: service }, { written: { web: JSON.parse(JSON.stringify(service).split("$").join("$$")) } });
  expect([web, notes]).toEqual([{ name: "web", image: "x:1", ...fields }, ""]);
}); // prettier-ignore

it.each<[object, string]>([
  [{ ipc: "host" }, "ipc is left out"],
  [{ a_field_of_tomorrow: 1 }, "a_field_of_tomorrow is left out"],
  [{ labels: { a: "b" } }, "labels is left out"],
  [{ deploy: { resources: { reservations: { devices: [{}] } } } }, "deploy.resources.reservations.devices is left out"],
  [{ networks: { a: { ipv4_address: "192.0.2.1" } } }, "networks.ipv4_address is left out"],
  [{ user: "node" }, "user is a name"],
  [{ restart: "no" }, "it is restarted whenever it exits"],
  [{ privileged: true }, "it is privileged"],
  [{ ports: [port(53, "5353"), port(53, "5353", "udp")] }, "53/udp answers only inside the cluster"],
  [{ ports: [port(1, "8000"), port(1, "8001")] }, "1/tcp is not forwarded from 8001"],
  [{ ports: [port(80, "80")] }, "localPort 80 needs root"],
  [{ ports: [port(80)] }, "a port with no fixed number"],
  [{ ports: Array.from({ length: 70 }, (_, at) => port(9000 + at, `${9000 + at}`)) }, "only its first 64 ports"],
  [{ environment: { URL: "http://host.docker.internal:1" } }, "URL names host.docker.internal"],
  [{ volumes: [bind("/gone", "/a", true)] }, "/a is left out, because it is missing"],
])("reports %j", (service, note) => {
  expect(translate({ web: service }).notes).toContain(`web: ${note}`);
});

it("gives each kind of dependency its own field, and makes a Job only of what is awaited", () => {
  const on = (condition: string) => ({ condition: `service_${condition}` });
  const { workloads, notes } = translate({
    web: {
      depends_on: { db: on("healthy"), cache: on("started"), seed: on("completed_successfully"), proxy: on("started") },
    },
    db: { healthcheck: { test: ["CMD", "true"] } },
    cache: { restart: "no" },
    seed: {},
    proxy: { volumes: [bind("/var/run/docker.sock", "/s")] },
  });
  expect(workloads![0]).toMatchObject({ dependsOn: ["db", "seed"], startsAfter: ["cache"] });
  expect(workloads!.map(({ restartPolicy }) => restartPolicy)).toEqual([undefined, undefined, undefined, "Never"]);
  expect(notes).toMatch(/proxy: left out, because it uses Docker's socket[^]*web: it does not wait for proxy/);
});

it("renames what DNS cannot hold, and says where the old name is used", () => {
  const { workloads, notes } = translate({
    my_db: {},
    "my-db": { links: ["my_db:store"], environment: { URL: "pg://u@my_db:5432", OTHER: "my_db2" } },
    "2fa": { hostname: "store" },
  });
  expect(workloads!.map(({ name, aliases }) => [name, aliases])).toEqual([
    ["my-db-2", ["store"]],
    ["my-db", undefined],
    ["x2fa", undefined],
  ]);
  expect(notes).toContain("my-db: URL names my_db, which does not resolve in the cluster. Change it to my-db-2.");
  expect(notes).toContain("2fa: it is reached as x2fa, and not as 2fa or store.");
  expect(notes).not.toContain("OTHER");
});

describe("values from outside the files", () => {
  const service = {
    environment: { URL: "pg://u:s3cr3t@db", PASSED: "s3cr3t", FROM_FILE: "s3cr3t", MODE: "dev", LEVEL: "5" },
    command: ["psql", "-W", "s3cr3t"],
    healthcheck: { test: ["CMD", "check", "it's", "s3cr3t"] },
  };

  it("go to the workload's Secret", () => {
    const written = {
      environment: ["URL=pg://u:${PW}@db", "PASSED", "MODE=dev", "LEVEL=${LEVEL:-5}"],
      command: "psql -W $PW",
      healthcheck: { test: ["CMD", "check", "it's", "${PW}"] },
    };
    const { web, secrets, notes } = translate({ web: service }, { written: { web: written } });
    expect(web).toMatchObject({
      args: ["psql", "-W", "$(DEVENV_ARG_1)"],
      env: [{ name: "MODE" }, { name: "LEVEL" }],
      envFrom: [{ secretRef: { name: "web-env" } }],
      readinessProbe: { exec: { command: ["/bin/sh", "-c", `exec check 'it'"'"'s' "$DEVENV_ARG_2"`] } },
    });
    expect(Object.keys(secrets["web-env"]!)).toEqual(["URL", "PASSED", "FROM_FILE", "DEVENV_ARG_1", "DEVENV_ARG_2"]);
    expect(JSON.stringify([web, notes])).not.toContain("s3cr3t");
  });

  it("are all values, when the files are unknown", () => {
    const { web, notes } = translate({ web: service }, { written: null });
    expect(JSON.stringify([web, notes])).not.toMatch(/s3cr3t|psql|"dev"/);
  });

  it("leave a health check as it is if they are the service's own ports", () => {
    const { web } = translate(
      { web: { ports: [port(5050)], healthcheck: { test: ["CMD", "/probe", "-addr=:5050"] } } },
      { written: { web: { healthcheck: { test: ["CMD", "/probe", "-addr=:${PORT}"] } } } },
    );
    expect(web.readinessProbe?.exec?.command).toEqual(["/probe", "-addr=:5050"]);
  });

  it("include secrets, and configs that are filled in", () => {
    const { web, secrets, manifests } = translate(
      { web: { secrets: [{ source: "key" }, { source: "token", target: "t" }], configs: [{ source: "conf" }] } },
      {
        project: {
          secrets: { key: { file: "/p/key" }, token: { environment: "T" } },
          configs: { conf: { content: "c" } },
        },
        disk: { "/p/key": file("k") },
        variables: { T: "t" },
      },
    );
    expect(web.volumeMounts!.map(({ mountPath }) => mountPath)).toEqual([
      "/conf",
      "/run/secrets/key",
      "/run/secrets/t",
    ]);
    expect(secrets).toEqual({ "web-conf": { conf: "c" }, "web-key": { key: "k" }, "web-token": { token: "t" } });
    expect(manifests).toBeUndefined();
  });
});

describe("mounts", () => {
  it("store a volume in the scope data, once for all that share it", () => {
    const { workloads, manifests } = translate({
      db: { volumes: [volume("db-data", "/data"), volume(undefined, "/var/data"), volume("files", "/f")] },
      web: { volumes: [volume("files", "/a"), volume("files", "/b")] },
    });
    const shared = { name: "files", persistentVolumeClaim: { claimName: "files" }, shared: true };
    expect(workloads).toMatchObject([
      { scope: "data", volumes: [{ name: "data", storage: {} }, { name: "data-2", storage: {} }, shared] },
      { scope: "data", volumes: [shared] },
    ]);
    expect(manifests).toMatchObject([{ kind: "PersistentVolumeClaim", metadata: { name: "files" } }]);
  });

  it("copy files into one ConfigMap, with their modes", () => {
    const files = folder(entry("a b/run.sh", "x", { isExecutable: true }), entry("logo", Buffer.from([255])));
    const volumes = [bind("/p/conf", "/conf", true), bind("/p/app.ini", "/etc/x.ini", true)];
    const { workloads, manifests, notes } = translate(
      { web: { volumes }, api: { volumes } },
      { disk: { "/p/conf": files, "/p/app.ini": file("ini") } },
    );
    expect(manifests).toMatchObject([
      { data: { "a_b_run.sh": "x" }, binaryData: { logo: "/w==" } },
      { data: { "app.ini": "ini" } },
    ]);
    expect(workloads![1]).toMatchObject({
      volumes: [
        { configMap: { name: "web-conf", items: [{ path: "a b/run.sh", mode: 0o755 }, { path: "logo" }] } },
        {},
      ],
      volumeMounts: [{ mountPath: "/conf" }, { mountPath: "/etc/x.ini", subPath: "app.ini" }],
    });
    expect(notes).toBe("");
  });

  it.each<[string, OnDisk, string | undefined]>([
    ["a missing folder", { kind: "missing" }, "storage"],
    ["a folder with only a placeholder", folder(entry(".gitkeep", "")), "storage"],
    ["a folder that Git ignores", { kind: "folder", files: [entry("db", "x")], isIgnored: true }, "storage"],
    ["a large folder", { kind: "unusable", isFolder: true, why: "is large" }, "storage"],
    ["a large file", { kind: "unusable", isFolder: false, why: "is large" }, undefined],
    ["more than a Claim holds", folder(entry("a", "x".repeat(800_000))), undefined],
    ["a path outside the project", { kind: "outside" }, undefined],
    ["a confidential file", file("x", { isConfidential: true }), "secret"],
    ["a small folder", folder(entry("a", "x")), "configMap"],
  ])("report what becomes of %s that is writable", (_, found, source) => {
    const { web, notes } = translate({ web: { volumes: [bind("/p/a", "/a")] } }, { disk: { "/p/a": found } });
    expect(Object.keys(web.volumes?.[0] ?? {})[1]).toBe(source);
    expect(notes).toMatch(/^web: /);
  });

  it.each([
    ["/p", "/app", "", true],
    ["/p/src", "/app/src", "WORKDIR /app\nCOPY . .", true],
    ["/p/src", "/app/src", "COPY --chown=1 a \\\r\n src ./src/", true],
    ["/p/a.json", "/app/a.json", 'workdir /app\ncopy ["a.json", "./"]', true],
    ["/p/conf", "/etc/conf", "WORKDIR /app\nCOPY . .", false],
    ["/p/conf", "/conf", "COPY --from=other conf /conf", false],
    ["/p/pipeline", "/pipeline", "FROM logstash", false],
  ])("take %s at %s from an image built with %j: %s", (source, target, dockerfile, isInImage) => {
    const volumes = [bind(source, target), volume(undefined, `${target}/node_modules`)];
    const { web } = translate(
      { web: { image: undefined, build: { context: "/p" }, volumes } },
      { dockerfile, disk: { [source]: folder(entry("a", "x")) } },
    );
    expect(web).toMatchObject({ image: "shop-web", imagePullPolicy: "IfNotPresent" });
    expect(web.volumes?.length).toBe(isInImage ? undefined : 2);
  });
});

describe("a build", () => {
  it("is relative to the Claim, and keeps the values of variables out of it", () => {
    const build = { context: "/p/api", dockerfile: "Dockerfile", target: "dev", ssh: ["default"] };
    const { web, secrets, notes } = translate(
      { web: { build: { ...build, args: { MODE: "dev", TOKEN: "s3cr3t", UNSET: null } } } },
      { written: { web: { build: { args: ["MODE=dev", "TOKEN=${TOKEN}"] } } } },
    );
    expect(web.build).toEqual({ context: "api", target: "dev", args: { MODE: "dev" }, argsFrom: "web-build" });
    expect(secrets).toEqual({ "web-build": { TOKEN: "s3cr3t" } });
    expect(notes).toBe("web: build.ssh is left out.");
  });

  it("is shared by a service that runs its image", () => {
    const { workloads } = translate({
      worker: { image: "app:latest" },
      api: { image: "app", build: { context: "/p" } },
      db: {},
    });
    expect(workloads!.map(({ build }) => build)).toEqual([{ context: "." }, { context: "." }, undefined]);
  });

  it.each([
    [{ context: "/p", dockerfile_inline: "FROM x" }, "dockerfile_inline"],
    [{ context: "https://me:s3cr3t@example.com/app.git" }, "has a login"],
  ])("of %j is left out", (build, why) => {
    const { web, notes } = translate({ web: { build } });
    expect([web.build, notes]).toEqual([undefined, expect.stringContaining(why)]);
  });
});

it("keeps a volume's claim when its service is renamed, or another mounts it too", () => {
  const mounts = { volumes: [volume("pgdata", "/data"), bind("/p/var/files", "/files")] };
  const claimsOf = (services: Record<string, object>) => {
    const { workloads, manifests } = translate(services);
    return settled({ workloads, manifests }).keys("persistentvolumeclaim");
  };
  for (const services of [{ db: mounts }, { postgres: mounts }, { backup: mounts, db: mounts }] as Record<
    string,
    object
  >[]) {
    expect(claimsOf(services)).toEqual(["persistentvolumeclaim/folder-h3cf2de56e", "persistentvolumeclaim/pgdata"]);
  }
});

it("stores a large folder that Git ignores, though the image has a copy", () => {
  const disk = { "/p/data": { kind: "unusable", isFolder: true, isIgnored: true, why: "" } as const };
  const web = { build: { context: "/p" }, volumes: [bind("/p/data", "/app/data")] };
  expect(translate({ web }, { disk, dockerfile: "COPY . /app" }).web.volumes).toMatchObject([{ storage: {} }]);
});
