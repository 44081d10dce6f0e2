import { chmod, mkdtemp, rm, symlink } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { execa } from "execa";
import { afterAll, expect, it } from "vitest";
import { lookAt, workspaceOf } from "../../../src/cli/import/disk.ts";
import { writeFiles } from "../../lab/paths.ts";

const scratch = await mkdtemp(join(tmpdir(), "devenv-disk-"));
afterAll(() => rm(scratch, { recursive: true }));

await writeFiles(scratch, {
  "home/key": "mine",
  "repo/.gitignore": "local.ini\ndata/\n",
  "repo/deploy/compose.yaml": "",
  ...Object.fromEntries(
    ["app.ini", "local.ini", ".env.dev", "settings", "owner"].map((name) => [`repo/conf/${name}`, ""]),
  ),
  "repo/conf/tls.pem": "-----BEGIN PRIVATE KEY-----",
  "repo/conf/bin/run": "#!/bin/sh",
  "repo/data/db": "",
  "repo/large/file": "x".repeat(600_000),
  "repo/leaky/a": "",
  "repo/loop/a": "",
});
const repo = join(scratch, "repo");
await chmod(join(repo, "conf/owner"), 0o600);
await symlink("../../home/key", join(repo, "leaky/key"));
await symlink("../home", join(repo, "home"));
await symlink(".", join(repo, "loop/self"));
await execa("git", ["init", "--quiet", repo]);
const workspace = await workspaceOf(join(repo, "deploy"), [join(repo, "conf/settings")]);
const at = (path: string, isDeclared = false) => lookAt(join(repo, path), workspace, isDeclared);

it("takes as confidential what Git ignores, env files, keys, and what only its owner may read", async () => {
  const found = await at("conf");
  const files = "files" in found ? found.files : [];
  expect(files).toHaveLength(7);
  expect(files.filter(({ isConfidential }) => !isConfidential)).toMatchObject([
    { path: "app.ini", isExecutable: false },
    { path: "bin/run", isExecutable: true },
  ]);
});

it.each([
  ["data", { kind: "folder", isIgnored: true }],
  ["conf/app.ini", { kind: "file", files: [{ path: "" }] }],
  ["gone", { kind: "missing" }],
  ["../home", { kind: "outside" }],
  ["home", { kind: "outside" }],
  ["large", { kind: "unusable", isFolder: true }],
  ["leaky", { kind: "unusable", why: "has a link out of the project" }],
  ["loop", { kind: "unusable" }],
])("finds at %s %j", async (path, expected) => {
  expect(await at(path)).toMatchObject(expected);
});

it("reads a declared file from outside, as confidential", async () => {
  expect(await at("../home/key", true)).toMatchObject({ files: [{ isConfidential: true }] });
});
