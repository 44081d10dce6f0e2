// The commands that prepare a preset's data, run by a real shell on real files.
import { mkdir, mkdtemp, readdir, readFile, rm, utimes, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { execa } from "execa";
import { describe, expect, it, onTestFinished } from "vitest";
import { KEEP_SNAPSHOT } from "../../../src/compose/presets/keep-snapshot.generated.ts";
import { REQUIRE_PASSWORD } from "../../../src/compose/presets/require-password.generated.ts";

/** A folder with these files, each newer than the one before. */
async function folderWith(files: Record<string, string>) {
  const folder = await mkdtemp(join(tmpdir(), "devenv preset "));
  onTestFinished(() => rm(folder, { recursive: true }));
  for (const [index, [name, text]] of Object.entries(files).entries()) {
    await mkdir(dirname(join(folder, name)), { recursive: true });
    await writeFile(join(folder, name), text);
    await utimes(join(folder, name), 1000 + index, 1000 + index);
  }
  return folder;
}

describe("postgres's rules", () => {
  const rules = (
    loopback: string,
    last: string,
  ) => `local   all             all                                     trust
host    all             all             127.0.0.1/32            ${loopback}
host    all             all             ::1/128                 ${loopback}
host    replication     all             127.0.0.1/32            ${loopback}
host    reports         reader          127.0.0.1/32            trust
${last}
`;
  const run = (PGDATA: string, POSTGRES_HOST_AUTH_METHOD = "") =>
    execa("sh", ["-c", REQUIRE_PASSWORD], { env: { PGDATA, POSTGRES_HOST_AUTH_METHOD } });

  it.each([
    ["host all all all scram-sha-256", "scram-sha-256"],
    ["host all all all md5", "md5"],
    ["", "md5"],
  ])("that end in %j give loopback %s, and nothing else changes", async (last, method) => {
    const folder = await folderWith({ "pg_hba.conf": rules("trust", last) });
    await run(folder);
    expect(await readFile(join(folder, "pg_hba.conf"), "utf8")).toBe(rules(method, last));
  });

  it.each([
    ["trust", "trust"],
    ["", "md5"],
  ])("that trust everyone become, with POSTGRES_HOST_AUTH_METHOD=%s, %s", async (asked, method) => {
    const folder = await folderWith({ "pg_hba.conf": rules("trust", "host all all all trust") });
    await run(folder, asked);
    expect(await readFile(join(folder, "pg_hba.conf"), "utf8")).toBe(rules(method, `host all all all ${method}`));
  });

  it("are not made on a new volume", async () => {
    const folder = await folderWith({});
    await run(join(folder, "pgdata"));
    expect(await readdir(folder)).toEqual([]);
  });
});

const LOG = "appendonlydir/appendonly.aof.1.incr.aof";

it.each([
  [{}, []],
  [{ "users.acl": "user default off" }, ["users.acl"]],
  [{ "dump.rdb": "REDIS rows" }, ["appendonly.aof", "dump.rdb"]],
  [{ [LOG]: "old", "dump.rdb": "REDIS rows" }, ["appendonly.aof", "appendonlydir.N", "dump.rdb"]],
  [{ "dump.rdb": "REDIS old", [LOG]: "rows" }, ["appendonlydir", "dump.rdb"]],
  [{ ".appendonly.rdb": "", [LOG]: "rows", "dump.rdb": "REDIS rows" }, ["appendonlydir", "dump.rdb"]],
])("redis's folder %j becomes %j", async (files, expected) => {
  const folder = await folderWith(files);
  await execa("sh", ["-c", KEEP_SNAPSHOT, "keep-snapshot", folder]);
  expect((await readdir(folder)).map((name) => name.replace(/\d+$/, "N")).sort()).toEqual([
    ".appendonly.rdb",
    ...expected,
  ]);
});

it("gives redis the newest of several snapshots, whatever its name", async () => {
  const folder = await folderWith({ "a.rdb": "REDIS old", "z.rdb": "REDIS old", "my dump": "REDIS rows" });
  await execa("sh", ["-c", KEEP_SNAPSHOT, "keep-snapshot", folder]);
  expect(await readFile(join(folder, "appendonly.aof"), "utf8")).toBe("REDIS rows");
});
