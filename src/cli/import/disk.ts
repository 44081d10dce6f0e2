/** Reads the files that a project mounts, and finds out which of them do not belong in Git. */
import { opendir, readFile, realpath, stat } from "node:fs/promises";
import { basename, join, relative } from "node:path";
import { execa } from "execa";
import { within } from "./dockerfile.ts";
import type { LocalFile, OnDisk } from "./model.ts";

const MAX_BYTES = 512 * 1024;
const MAX_ENTRIES = 200;
const ENV_FILE = /^\.env(\.|$)|\.env$/;

class Unusable extends Error {}

export interface Workspace {
  /** The Git repository that the project is in, or else its folder. */
  readonly root: string;
  /** The real paths of its env files and secrets. */
  readonly confidential: ReadonlySet<string>;
}

const git = async (cwd: string, args: string[], input = ""): Promise<string> =>
  (await execa("git", args, { cwd, input, reject: false })).stdout ?? "";

export async function workspaceOf(folder: string, confidential: readonly string[]): Promise<Workspace> {
  const root = await realpath((await git(folder, ["rev-parse", "--show-toplevel"])) || folder);
  return {
    root,
    confidential: new Set(await Promise.all(confidential.map((path) => realpath(path).catch(() => path)))),
  };
}

interface Entry {
  readonly path: string;
  readonly real: string;
  readonly mode: number;
}

/** The files at `top`. It gives up as soon as they are too many or too large. */
async function filesAt(top: string, root: string): Promise<Entry[]> {
  const found: Entry[] = [];
  let [bytes, entries] = [0, 0];
  async function visit(path: string): Promise<void> {
    const real = await realpath(path);
    if (path !== top && within(root, real) === undefined) throw new Unusable("has a link out of the project");
    const stats = await stat(real);
    bytes += stats.isFile() ? stats.size : 0;
    if (bytes > MAX_BYTES || entries++ > MAX_ENTRIES) throw new Unusable("has more than 512 KiB or 200 entries");
    if (stats.isFile()) return void found.push({ path: relative(top, path), real, mode: stats.mode });
    if (!stats.isDirectory()) throw new Unusable("has a socket or a device");
    for await (const { name } of await opendir(path)) await visit(join(path, name));
  }
  await visit(top);
  return found.sort((a, b) => (a.path < b.path ? -1 : 1));
}

async function read(top: string, isFolder: boolean, { root, confidential }: Workspace): Promise<OnDisk> {
  const entries = await filesAt(top, root);
  const inside = [top, ...entries.map(({ real }) => real)].filter((path) => within(root, path));
  const ignored = new Set((await git(root, ["check-ignore", "--stdin", "-z"], inside.join("\0"))).split("\0"));
  const files = entries.map(async ({ path, real, mode }): Promise<LocalFile> => {
    const content = await readFile(real);
    const isPrivate = (mode & 0o044) === 0 || within(root, real) === undefined || ignored.has(real);
    const holdsSecrets = confidential.has(real) || ENV_FILE.test(basename(real)) || content.includes("PRIVATE KEY");
    return { path, content, isExecutable: (mode & 0o100) !== 0, isConfidential: isPrivate || holdsSecrets };
  });
  return { kind: isFolder ? "folder" : "file", files: await Promise.all(files), isIgnored: ignored.has(top) };
}

/** What is outside the workspace is read only if the project declares it, as a config or a secret. */
export async function lookAt(path: string, workspace: Workspace, isDeclared: boolean): Promise<OnDisk> {
  const real = await realpath(path).catch(() => undefined);
  if (real === undefined) return { kind: "missing" };
  if (!isDeclared && within(workspace.root, real) === undefined) return { kind: "outside" };
  const isFolder = (await stat(real)).isDirectory();
  return read(real, isFolder, workspace).catch(async (error: NodeJS.ErrnoException) => ({
    kind: "unusable",
    isFolder,
    isIgnored: (await git(workspace.root, ["check-ignore", "--", real])) !== "",
    why: error instanceof Unusable ? error.message : `cannot be read (${error.code})`,
  }));
}
