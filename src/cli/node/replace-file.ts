/** Replaces a user's file whole or not at all, and never over somebody else's change. */
import * as fs from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { Fault, messageOf } from "../../api/fault.ts";

const RETRY_MS = 20;
/** A lock is held for one write, so one of this age was left by a command that was killed. */
const STALE_MS = 30_000;

/** As in Git, the new text is written to the lock file, and the rename both publishes it and unlocks. */
function writeThroughLock(target: string, lock: string, before: string | undefined, text: string): boolean {
  const descriptor = fs.openSync(lock, "wx", before === undefined ? 0o666 : 0o600);
  try {
    const now = fs.existsSync(target) ? fs.readFileSync(target, "utf8") : undefined;
    if (now !== before) {
      fs.rmSync(lock);
      return false;
    }
    if (before !== undefined) {
      fs.accessSync(target, fs.constants.W_OK);
      fs.fchmodSync(descriptor, fs.statSync(target).mode);
    }
    fs.writeFileSync(descriptor, text);
    fs.renameSync(lock, target);
    return true;
  } catch (error) {
    fs.rmSync(lock, { force: true });
    throw error;
  } finally {
    fs.closeSync(descriptor);
  }
}

/** False if the file no longer holds `before`, which is undefined for a new one. Its mode and links to it stay. */
export async function replaceFile(file: string, before: string | undefined, text: string): Promise<boolean> {
  const target = fs.existsSync(file) ? fs.realpathSync(file) : file;
  const lock = `${target}.devenv-lock`;
  for (; ; await sleep(RETRY_MS)) {
    try {
      return writeThroughLock(target, lock, before, text);
    } catch (cause) {
      if ((cause as NodeJS.ErrnoException).code !== "EEXIST") {
        const problem = `Cannot write ${file} (${messageOf(cause)})`;
        throw new Fault({
          reason: "FileNotEditable",
          problem,
          remedy: "check its folder, its permissions and the free space",
          cause,
        });
      }
    }
    const lockedAt = fs.lstatSync(lock, { throwIfNoEntry: false })?.mtimeMs ?? Date.now();
    if (Math.abs(Date.now() - lockedAt) < STALE_MS) continue;
    const remedy = `if no other \`kubectl devenv node\` is running, delete ${lock}`;
    throw new Fault({ reason: "FileNotEditable", problem: `${file} is locked`, remedy });
  }
}
