import { expect, it } from "vitest";
import { filledFrom, mistakesIn, secretsOf } from "../../../src/cli/import/write.ts";
import { json } from "../compose/cluster.ts";
import { bind, entry, file, folder, port, translate, volume } from "./translate.ts";

const secretsIn = (secrets: Record<string, Record<string, string>>) =>
  secretsOf(
    new Map(
      Object.entries(secrets).map(([name, data]) => [
        name,
        Object.fromEntries(Object.entries(data).map(([key, text]) => [key, Buffer.from(text)])),
      ]),
    ),
  );

const check = { test: ["CMD", "true"] };

it.each<[fields: string, value: string, resolved: object, written: object]>([
  ["image", "4711", { image: "x:4711" }, { image: "x:${V}" }],
  ["aliases", "hush", { hostname: "hush" }, { hostname: "${UNSET:-$V}" }],
  ["aliases", "hush", { networks: { a: { aliases: ["hush"] } } }, { networks: { a: { aliases: ["$V"] } } }],
  ["aliases", "hush", { links: ["web:hush"] }, { links: ["web:$V"] }],
  ["build", "hush", { build: { context: "/p/hush" } }, { build: "./$V" }],
  ["build", "hush", { build: { context: "/p", target: "hush" } }, { build: { context: "/p", target: "$V" } }],
  ["imagePullPolicy", "always", { pull_policy: "always" }, { pull_policy: "$V" }],
  ["replicas", "47", { deploy: { replicas: 47 } }, { deploy: { replicas: "$V" } }],
  ["workingDir", "/hush", { working_dir: "/hush" }, { working_dir: "$V" }],
  ["ports", "4711", { ports: [port(80, "4711")] }, { ports: ["$V:80"] }],
  ["ports", "711", { ports: [port(711, "711"), port(711, "711", "udp")] }, { ports: ["$V:$V", "$V:$V/udp"] }],
  [
    "ports readinessProbe",
    "4711",
    { ports: [port(4711)], healthcheck: { test: ["CMD", "nc", "4711"] } },
    { ports: ["$V"], healthcheck: { test: ["CMD", "nc", "$V"] } },
  ],
  ["readinessProbe", "47", { healthcheck: { ...check, retries: 47 } }, { healthcheck: { ...check, retries: "$V" } }],
  ["resources", "47", { mem_limit: 47 * 2 ** 20 }, { mem_limit: "${V}m" }],
  ["securityContext", "4711", { user: "4711" }, { user: "$V" }],
  ["terminationGracePeriodSeconds", "47", { stop_grace_period: "47s" }, { stop_grace_period: "${V}s" }],
  ["volumes volumeMounts", "/hush", { volumes: [volume(undefined, "/hush")] }, { volumes: ["$V"] }],
  ["volumes volumeMounts", "/hush", { tmpfs: ["/hush:mode=1"] }, { tmpfs: ["$V:mode=1"] }],
  ["volumes volumeMounts", "47", { shm_size: 47 * 2 ** 20 }, { shm_size: "${V}m" }],
])("keeps %s with the value %s out of the Claim, its status and the notes", (fields, value, resolved, written) => {
  const { web, workloads, secrets, notes, cluster } = translate(
    { web: resolved },
    { written: { web: written }, variables: { V: value, UNSET: null } },
  );
  expect(web.valuesFrom?.map(({ toFieldPath }) => toFieldPath).join(" ")).toBe(fields);
  expect(JSON.stringify([web, notes, cluster.workload("web")]).toLowerCase()).not.toContain(value.replace("/", ""));

  const { valuesFrom, ...filled } = json(filledFrom(secretsIn(secrets), { workloads }).workloads![0]!);
  expect(filled).toEqual(translate({ web: resolved }).web);
});

it.each([null, ""])("leaves a default in the Claim while its variable is %j", (TAG) => {
  const written = { web: { image: "x:${TAG:-1}", container_name: "${COMPOSE_PROJECT_NAME}-web" } };
  const { web, secrets } = translate({ web: { container_name: "shop-web" } }, { written, variables: { TAG } });
  expect([web, secrets]).toEqual([{ name: "web", image: "x:1", aliases: ["shop-web"] }, {}]);
});

it("hides a build from every service that shares it", () => {
  const { workloads } = translate(
    { worker: {}, api: { build: { context: "/p/hush" } } },
    { written: { api: { build: "$V" } }, variables: { V: "hush" } },
  );
  expect(workloads!.map(({ valuesFrom }) => valuesFrom?.[0]?.toFieldPath)).toEqual(["build", "build"]);
});

it("names nothing after a path that a variable gives, and leaves such mounts in the Claim", () => {
  const volumes = [bind("/p/hush.ini", "/etc/app.ini"), bind("/p/hush/db", "/db"), bind("/p/conf", "/etc/x")];
  const written = { volumes: ["$INI:/etc/app.ini", "$DATA/db:/db", "${PWD}/conf:/etc/x"] };
  const { web, workloads, manifests, notes } = translate(
    { web: { volumes }, api: { volumes } },
    { written: { web: written, api: written }, disk: { "/p/hush.ini": file("a"), "/p/conf": folder(entry("b", "c")) } },
  );
  expect(JSON.stringify([workloads, manifests, notes])).not.toContain("hush");
  expect(web.volumeMounts).toMatchObject([{ name: "app-ini", subPath: "app.ini" }, { name: "db" }, { name: "conf" }]);
  expect(manifests![0]!.metadata.name).toMatch(/^folder-h[0-9a-f]+$/);
});

it.each([
  [{ container_name: "$V", ports: ["$P:80"] }, { V: "Hush_db", P: "443" }, "${V}", "${P}"],
  [{ container_name: "${V}_db", ports: ["$P"] }, { V: "Hush", P: "443:80" }, "${V}_db", "${…}"],
  [{ container_name: "$V", ports: ["$P:80"] }, {}, "${…}", "${…}"],
])("has no value of %j in a note, with the known variables %j", (web, variables, name, number) => {
  const resolved = { container_name: "Hush_db", ports: [port(80, "443")] };
  const { notes } = translate({ web: resolved }, { written: { web }, variables });
  expect(notes).toContain(`and not as ${name}.`);
  expect(notes).toContain(`localPort ${number} needs root`);
});

it("keeps a folder's claim when a variable comes to give its path", () => {
  const web = { volumes: [bind("/p/rows", "/db")] };
  const claimsOf = (written?: Record<string, Record<string, unknown>>) =>
    translate({ web }, { written }).cluster.keys("persistentvolumeclaim");
  expect(claimsOf()).toHaveLength(1);
  expect(claimsOf({ web: { volumes: ["$DATA:/db"] } })).toEqual(claimsOf());
});

it("finds a mistake in a value, and does not show the value", () => {
  const valuesFrom = [{ toFieldPath: "ports", secretKeyRef: { name: "s", key: "p" }, format: "JSON" } as const];
  const secrets = secretsIn({ s: { p: '[{"port":4711},{"port":4711}]' } });
  expect(mistakesIn("shop", { workloads: [{ name: "web", image: "x", valuesFrom }] }, secrets)).toMatchObject([
    { message: expect.stringContaining("repeats the number or name of port <key p of the Secret s>") },
  ]);
});
