// The two ways to get the command while nothing is published.
import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { cp, mkdtemp, readdir, readFile, rm } from "node:fs/promises";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { parseAllDocuments } from "yaml";
import { run } from "../lab/process.ts";
import { checkout, devenv, installedPackage, npm, prefix, scratch } from "./user.ts";

/** Replaces whatever was installed, and sees that the command is this package's and renders the example it came with. */
async function installGlobally(...args: string[]) {
  await rm(prefix, { recursive: true, force: true });
  await npm(scratch(), "install", "--global", `--prefix=${prefix}`, ...args);

  const { version } = JSON.parse(await readFile(join(installedPackage, "package.json"), "utf8"));
  assert.equal((await devenv(["--version"])).stdout, version);
  const { stdout } = await devenv(["render", join(installedPackage, "examples/three-hosts.yaml")]);
  const kinds = parseAllDocuments(stdout).map((document) => document.get("kind"));
  assert.equal(kinds.filter((kind) => kind === "NodeJoin").length, 3);
  for (const kind of ["EnginePlacement", "Deployment", "Service"]) assert.ok(kinds.includes(kind), `renders a ${kind}`);
  console.log(`kubectl devenv ${version} renders ${kinds.length} objects`);
}

export async function fromTarball(project = checkout) {
  const folder = await mkdtemp(scratch("tarball-"));
  await npm(project, "pack", `--pack-destination=${folder}`);
  const [tarball] = await readdir(folder);
  await installGlobally(join(folder, tarball!));
}

/** What a commit of the work tree would hold. */
export async function copyOfSources() {
  const folder = await mkdtemp(scratch("sources-"));
  const { stdout } = await run(["git", "ls-files", "-z", "--cached", "--others", "--exclude-standard"], {
    cwd: checkout,
  });
  const files = stdout.split("\0").filter((file) => file && existsSync(join(checkout, file)));
  for (const file of files) await cp(join(checkout, file), join(folder, file));
  return folder;
}

export async function fromGit() {
  const repository = await copyOfSources();
  const git = (...args: string[]) => run(["git", "-C", repository, ...args]);
  await git("init");
  await git("add", "--all");
  await git("-c", "user.name=test", "-c", "user.email=test@example.com", "commit", "--no-gpg-sign", "--message=Test");
  await installGlobally("--allow-git=all", `git+${pathToFileURL(repository)}`);
}
