/**
 * Gives a process on Linux its own /etc/hosts and mount points, with no privilege. A user may not add to `/` or `/etc`,
 * so the process gets a root of its own: our files, with this machine's around them. package/run/enter.sh enters it.
 */
import { chmodSync, existsSync, mkdirSync, readdirSync, readFileSync, readlinkSync, realpathSync } from "node:fs";
import { rmSync, statSync, symlinkSync, writeFileSync } from "node:fs";
import { homedir } from "node:os";
import { basename, dirname, join } from "node:path";
import { packageRoot } from "../program.ts";
import { type CommandLine, probe } from "../tools/tools.ts";
import { isWithin } from "./addresses.ts";
import type { Mount } from "./container.ts";

const HOSTS = "/etc/hosts";
/** Where enter.sh leaves this machine's root. */
const OLD_ROOT = "/.host";
const STICKY = 0o1000;

/** Writes each mount under `root`, at the place that `placeOf` gives for its path. */
export function writeMounts(root: string, mounts: readonly Mount[], placeOf = (path: string): string => path): void {
  for (const { path, files } of mounts) {
    const top = join(root, placeOf(path));
    // It hides what an outer mount has there.
    rmSync(top, { recursive: true, force: true });
    if (files[0]?.path !== path) mkdirSync(top, { recursive: true });
    for (const { path: inside, content, mode } of files) {
      const file = top + inside.slice(path.length);
      mkdirSync(dirname(file), { recursive: true });
      writeFileSync(file, content);
      // In a pod, a group may be what reads it.
      chmodSync(file, mode | 0o400);
    }
  }
}

/** Follows the links in as much of a path as exists, as from /var/run to /run. */
function resolved(path: string): string {
  try {
    return realpathSync(path);
  } catch {
    return placeOf(path);
  }
}
const placeOf = (path: string): string => join(resolved(dirname(path)), basename(path));

const foldersAbove = (path: string): string[] => (path === "/" ? [] : [...foldersAbove(dirname(path)), dirname(path)]);

const isSticky = (folder: string): boolean => existsSync(folder) && (statSync(folder).mode & STICKY) !== 0;

/** A mount may not hide the user's own folders, nor lie in one or in the likes of /tmp, which would then be read-only. */
function canPlace({ path }: Mount): boolean {
  const own = [process.cwd(), homedir()].map(resolved).filter((folder) => folder !== "/");
  const place = placeOf(path);
  const isInTheWay = own.some((folder) => isWithin(place, folder) || isWithin(folder, place));
  return !isInTheWay && !isWithin(HOSTS, place) && !foldersAbove(place).some(isSticky);
}

const fstabField = (path: string): string =>
  path.replace(/[ \t\n\\]/g, (letter) => `\\${letter.charCodeAt(0).toString(8).padStart(3, "0")}`);

const bind = (source: string, target: string): string => `${fstabField(source)} ${fstabField(target)} none rbind\n`;

/** Adds what this machine has in a folder to its copy under `root`. Gives the lines of fstab that it needs. */
function surround(root: string, folder: string): string[] {
  const [copy, lines] = [join(root, folder), [] as string[]];
  const ours = new Set(readdirSync(copy));
  let entries;
  try {
    entries = readdirSync(folder, { withFileTypes: true });
  } catch {
    // This machine has no such folder, or not for this user.
    return [];
  }
  for (const entry of entries.filter(({ name }) => !ours.has(name))) {
    const [path, target] = [join(folder, entry.name), join(copy, entry.name)];
    if (entry.isDirectory()) {
      mkdirSync(target);
      lines.push(bind(path, target));
    } else symlinkSync(entry.isSymbolicLink() ? readlinkSync(path) : OLD_ROOT + path, target);
  }
  return lines;
}

export interface PrivateRoot {
  /** The mounts that are at their own paths. */
  readonly placed: readonly Mount[];
  wrap(command: readonly string[]): CommandLine;
  /** Puts these lines before this machine's own. */
  setHosts(lines: string): void;
}

/**
 * `files` has the mounts already. Undefined where the system does not allow it, as on macOS or under Ubuntu's AppArmor rules.
 */
export async function makePrivateRoot(
  folder: string,
  files: string,
  mounts: readonly Mount[],
): Promise<PrivateRoot | undefined> {
  if (process.platform !== "linux") return undefined;
  const root = join(folder, "root");
  const placed = mounts.filter(canPlace);
  const ownHosts = existsSync(HOSTS) ? readFileSync(HOSTS) : Buffer.of();
  const all = [...placed, { path: HOSTS, files: [{ path: HOSTS, content: Buffer.of(), mode: 0o644 }] }];
  // It is mounted, because it changes while the process runs.
  const hosts = join(folder, "hosts");
  const setHosts = (lines: string): void => writeFileSync(hosts, Buffer.concat([Buffer.from(lines), ownHosts]));
  setHosts("");
  mkdirSync(root + OLD_ROOT, { recursive: true });
  writeMounts(root, all, placeOf);
  const places = all.map(({ path }) => placeOf(path));
  const passages = [...new Set(places.flatMap(foldersAbove))].filter(
    (each) => !places.some((place) => isWithin(each, place)),
  );
  // The root is read-only, since a file written to it would be lost. An emptyDir is mounted over it.
  const scratch = placed
    .filter(({ isScratch }) => isScratch)
    .map(({ path }) => bind(join(files, path), join(root, placeOf(path))));
  writeFileSync(
    join(folder, "fstab"),
    [
      ...passages.flatMap((passage) => surround(root, passage)),
      ...scratch,
      bind(hosts, join(root, placeOf(HOSTS))),
    ].join(""),
  );

  const script = join(packageRoot(), "package/run/enter.sh");
  const enter = [script, folder, String(process.getuid?.()), String(process.getgid?.())];
  // With -p, bash reads no start-up file and takes no option from the variables.
  const wrap = (command: readonly string[]): CommandLine => [
    "unshare",
    "-Urm",
    "--",
    "bash",
    "-p",
    ...enter,
    ...command,
  ];
  if ((await probe(wrap(["true"]))) === undefined) return undefined;
  return { placed, wrap, setHosts };
}
