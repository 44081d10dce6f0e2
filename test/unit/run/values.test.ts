import { parseEnv } from "node:util";
import { execaSync } from "execa";
import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { findAddresses, rewrite, rewritePaths } from "../../../src/cli/run/addresses.ts";
import { type Container, mountsOf, variablesOf } from "../../../src/cli/run/container.ts";
import { formatVariables } from "../../../src/cli/run/env.ts";
import { withMappings } from "../../../src/cli/run/inbound.ts";
import { parseListening } from "../../../src/cli/run/ports.ts";
import { secretData } from "../../../src/kube/resources.ts";

function container(fields: object, volumes: object[] = []) {
  const spec = { name: "api", ...fields };
  return {
    namespace: "shop",
    metadata: { labels: { team: "tea" } },
    pod: { containers: [spec], volumes },
    spec,
    sources: [
      { kind: "ConfigMap", metadata: { name: "one" }, data: { A: "map", B: "$(A)" }, binaryData: { "x.bin": "/wA=" } },
      { kind: "Secret", metadata: { name: "one" }, data: secretData({ A: "sécret", EMPTY: "" }) },
    ],
    machine: { name: "laptop", cpu: 8, memory: 2 ** 34 },
  } as unknown as Container;
}
const variables = (fields: object) => Object.fromEntries(variablesOf(container(fields)));
const from = (name: string, valueFrom: object) => ({ name, valueFrom });

describe("a container's variables", () => {
  it("take the last source, and expand only earlier ones, and only in `value`", () => {
    const envFrom = [
      { configMapRef: { name: "one" } },
      { secretRef: { name: "one" } },
      { prefix: "S_", secretRef: { name: "one" } },
    ];
    const env = [{ name: "C", value: "$(A) $(D) $$(A) $$$(A) $A $(" }, { name: "D" }, { name: "A", value: "$(A)!" }];
    expect(variables({ envFrom, env })).toMatchObject({
      A: "sécret!",
      B: "$(A)",
      S_A: "sécret",
      C: "sécret $(D) $(A) $sécret $A $(",
      D: "",
    });
  });

  it("come from keys, fields and resources", () => {
    const amount = (resource: string, divisor = "0") => ({ resourceFieldRef: { resource, divisor } });
    const env = [
      from("EMPTY", { secretKeyRef: { name: "one", key: "EMPTY" } }),
      from("ABSENT", { secretKeyRef: { name: "none", key: "A", optional: true } }),
      from("TEAM", { fieldRef: { fieldPath: "metadata.labels['team']" } }),
      from("IP", { fieldRef: { fieldPath: "status.podIP" } }),
      from("MILLI", amount("requests.cpu", "1m")),
      from("CORES", amount("requests.cpu")),
      from("MIB", amount("limits.memory", "1Mi")),
      from("ALL", amount("limits.cpu")),
    ];
    const resources = { requests: { cpu: "1100m" }, limits: { memory: "1Gi" } };
    expect(variables({ env, resources })).toEqual({
      EMPTY: "",
      TEAM: "tea",
      IP: "127.0.0.1",
      MILLI: "1100",
      CORES: "2",
      MIB: "1024",
      ALL: "8",
    });
  });

  it("name what is missing", () => {
    expect(() => variables({ envFrom: [{ secretRef: { name: "none" } }] })).toThrow("The Secret none does not exist");
    expect(() => variables({ env: [from("A", { configMapKeyRef: { name: "one", key: "Z" } })] })).toThrow(
      "The key Z of",
    );
  });
});

it("mounts keys as files, with their items, modes and sub-paths", () => {
  const items = [
    { key: "A", path: "in/a", mode: 0o755 },
    { key: "x.bin", path: "..x" },
  ];
  const volumes = [
    { name: "map", configMap: { name: "one", items } },
    { name: "secret", secret: { secretName: "one", defaultMode: 0o400 } },
  ];
  const volumeMounts = [
    { name: "map", mountPath: "/etc/all/" },
    { name: "map", mountPath: "/in", subPath: "in" },
    { name: "secret", mountPath: "../../key", subPathExpr: "$(KEY)" },
  ];
  const mounts = mountsOf(container({ volumeMounts }, volumes), new Map([["KEY", "A"]]));
  expect(mounts.flatMap(({ files }) => files.map(({ path, mode, content }) => [path, mode, content]))).toEqual([
    ["/in/a", 0o755, Buffer.from("map")],
    ["/key", 0o400, Buffer.from("sécret")],
    ["/etc/all/in/a", 0o755, Buffer.from("map")],
    ["/etc/all/..x", 0o644, Buffer.of(255, 0)],
  ]);
});

describe("rewriting", () => {
  const targets = new Map(Object.entries({ db: [5432], postgres: [5432], redis: [], web: [80, 9090], kafka: [9092] }));
  function rewritten(given: Record<string, string>) {
    const all = new Map(Object.entries(given));
    const addresses = findAddresses(all, "shop", targets).map((address) => ({
      ...address,
      local: 40_000 + address.port,
    }));
    return rewrite(all, addresses);
  }

  it.each([
    ["postgres://postgres:5432@postgres/postgres", "postgres://postgres:5432@127.0.0.1:45432/postgres"],
    ["postgres://u:p@db.shop:5432/db?x=db", "postgres://u:p@127.0.0.1:45432/db?x=db"],
    ["jdbc:postgresql://db.shop.svc.cluster.local/app", "jdbc:postgresql://127.0.0.1:45432/app"],
    ["postgresql+psycopg://u@db/app", "postgresql+psycopg://u@127.0.0.1:45432/app"],
    ["redis://redis", "redis://127.0.0.1:46379"],
    ["http://web/a,http://web:9090", "http://127.0.0.1:40080/a,http://127.0.0.1:49090"],
    ["kafka:9092,db:5432", "127.0.0.1:49092,127.0.0.1:45432"],
    ["u:p@tcp(db:5432)/app", "u:p@tcp(127.0.0.1:45432)/app"],
  ])("finds the addresses in %s", (value, wanted) => {
    expect(rewritten({ V: value }).changed.get("V")).toBe(wanted);
  });

  it.each([
    "db",
    "postgres",
    "redis:7",
    "library/redis:6379",
    "https://db.example.com:5432",
    "http://mydb:5432",
    "me@db",
    "/db",
    "db:99999",
  ])("leaves %s alone", (value) => expect([...rewritten({ V: value }).changed]).toEqual([]));

  it("gives a host's variable its port, and shows no password", () => {
    const { changed, lines } = rewritten({
      PGHOST: "db",
      REDIS_HOST: "redis",
      REDIS_PORT: "6380",
      POSTGRES_DB: "db",
      URL: "x://u:hunter2@db",
    });
    expect(Object.fromEntries(changed)).toEqual({
      ...{ PGHOST: "127.0.0.1", PGPORT: "45432", REDIS_HOST: "127.0.0.1", REDIS_PORT: "46380" },
      URL: "x://u:hunter2@127.0.0.1:45432",
    });
    expect(lines).toEqual([
      "PGHOST and PGPORT: db:5432 is now 127.0.0.1:45432",
      "REDIS_HOST and REDIS_PORT: redis:6380 is now 127.0.0.1:46380",
      "URL: db:5432 is now 127.0.0.1:45432",
    ]);
  });

  it("moves the paths that are in a mount", () => {
    const given = new Map(Object.entries({ A: "/etc/api", B: "/etc/api/x", C: "/etc/apis" }));
    expect(Object.fromEntries(rewritePaths(given, ["/etc/api"], "/r"))).toEqual({ A: "/r/etc/api", B: "/r/etc/api/x" });
  });
});

describe("env", () => {
  const value = fc.string({ unit: fc.constantFrom(..."a \n\t'\"\\$#=`én(){}") });
  const values = fc.sample(value, { seed: 18, numRuns: 300 });
  const all = new Map(values.map((each, index) => [`V${index}`, each]));

  it("prints what a shell reads back", () => {
    const script = `${formatVariables(all, "shell").text}exec "$0" -p 'JSON.stringify(process.env)'`;
    expect(JSON.parse(execaSync("sh", ["-c", script, process.execPath]).stdout)).toMatchObject(Object.fromEntries(all));
  });

  it("prints what a dotenv reader reads back, or names the variable", () => {
    const { text, unwritable } = formatVariables(all, "dotenv");
    expect(parseEnv(text)).toEqual(Object.fromEntries([...all].filter(([name]) => !unwritable.includes(name))));
    expect(unwritable.filter((name) => !/['\\]/.test(all.get(name)!))).toEqual([]);
    expect(formatVariables(new Map([["RUNS", "it's `id`"]]), "dotenv").unwritable, "a shell may read it").toEqual([
      "RUNS",
    ]);
  });
});

it("reads the ports on which a pod takes calls", () => {
  const table = `  sl  local_address rem_address   st
   0: 00000000:1538 00000000:0000 0A 00000000:00000000
   1: 0100007F:240D 00000000:0000 0A 00000000:00000000
   2: 0501F40A:A000 0601F40A:1538 01 00000000:00000000
   0: ${"0".repeat(32)}:0BB8 ${"0".repeat(32)}:0000 0A 00000000:00000000
   1: ${"0".repeat(24)}01000000:0BB9 ${"0".repeat(32)}:0000 0A 00000000:00000000`;
  expect(parseListening(table)).toEqual([3000, 5432]);
});

it("lets --port add a port, or move one", () => {
  const given = [
    { port: 80, local: 5173 },
    { port: 9, local: 9 },
  ];
  expect(withMappings([80, 81], given)).toEqual([given[0], { port: 81, local: 81 }, given[1]]);
});
