/**
 * The `run` commands of this user on this machine. Each has a private folder named after its process, with its
 * workload's files and a record. Other commands read the records, to leave each process the ports that it listens on.
 */
import { chmodSync, lstatSync, mkdirSync, readdirSync, readFileSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { Fault, messageOf } from "../../api/fault.ts";

/** A workload's port, and the one on which the process takes its connections. */
export interface PortMapping {
  readonly port: number;
  readonly local: number;
}

export interface RunRecord {
  readonly server: string;
  readonly namespace: string;
  readonly workload?: string;
  readonly ports: readonly PortMapping[];
  /** What the process was given, beside this machine's own. */
  readonly variables?: Readonly<Record<string, string>>;
}

const RECORD = "run.json";

const base = (): string => join(process.env.XDG_RUNTIME_DIR || tmpdir(), `crossplane-devenv-${process.getuid?.()}`);

/** In a shared /tmp, someone else could have made it. */
function isPrivate(folder: string): boolean {
  try {
    const found = lstatSync(folder);
    return found.isDirectory() && found.uid === process.getuid?.() && (found.mode & 0o077) === 0;
  } catch {
    return false;
  }
}

/** Whether this user has a process of that number. */
export function isAlive(pid: number): boolean {
  try {
    return pid > 0 && process.kill(pid, 0);
  } catch {
    return false;
  }
}

const pids = (): string[] => (isPrivate(base()) ? readdirSync(base()).filter((name) => /^\d+$/.test(name)) : []);

/** It follows no link. They lead to this machine's own files. */
function removeFolder(folder: string): void {
  if (!lstatSync(folder, { throwIfNoEntry: false })?.isDirectory()) return rmSync(folder, { force: true });
  // A process may leave folders that are read-only, as Go's module cache is.
  chmodSync(folder, 0o700);
  for (const entry of readdirSync(folder, { withFileTypes: true }))
    if (entry.isDirectory()) removeFolder(join(folder, entry.name));
  rmSync(folder, { recursive: true, force: true });
}

function removeRun(folder: string): void {
  try {
    removeFolder(folder);
  } catch (error) {
    console.error(`Cannot remove ${folder}, which may hold Secrets: ${messageOf(error)}`);
  }
}

/** Removes what killed commands have left. */
export function removeDeadRuns(): void {
  for (const pid of pids()) if (!isAlive(Number(pid))) removeRun(join(base(), pid));
}

/** The folder goes when this process exits. */
export function createRunFolder(): string {
  mkdirSync(base(), { recursive: true, mode: 0o700 });
  if (!isPrivate(base())) {
    const problem = `${base()} is not yours alone, so no Secret can be put there`;
    throw new Fault({
      reason: "RunImpossible",
      problem,
      remedy: "remove it, or set XDG_RUNTIME_DIR to a folder of yours",
    });
  }
  const folder = join(base(), String(process.pid));
  removeFolder(folder);
  mkdirSync(folder, { mode: 0o700 });
  process.once("exit", () => removeRun(folder));
  return folder;
}

export function writeRecord(folder: string, record: RunRecord): void {
  writeFileSync(join(folder, `${RECORD}.new`), JSON.stringify(record), { mode: 0o600 });
  renameSync(join(folder, `${RECORD}.new`), join(folder, RECORD));
}

export function localRuns(): (RunRecord & { readonly pid: number })[] {
  return pids().flatMap((name) => {
    try {
      const record = JSON.parse(readFileSync(join(base(), name, RECORD), "utf8")) as RunRecord;
      return isAlive(Number(name)) ? { ...record, pid: Number(name) } : [];
    } catch {
      // It is only starting, or has just ended.
      return [];
    }
  });
}

/** The ports of this machine that running processes listen on, or are about to. */
export const claimedPorts = (runs: readonly RunRecord[] = localRuns()): number[] =>
  runs.flatMap(({ ports }) => ports.map(({ local }) => local));
