/** `node add -f` and `node remove -f`. The file is replaced whole or not at all, and never over another's change. */
import * as fs from "node:fs";
import { Fault, messageOf } from "../../api/fault.ts";
import { waitFor } from "../../async/wait.ts";
import { quote } from "../../host/script-call.ts";
import { load } from "../files/load.ts";
import { readObjects } from "../files/read.ts";
import { print, report, say } from "../output.ts";
import { needsKnownKey, readRoute } from "../ssh/config.ts";
import { ClaimFile, withEnvironment } from "./claim-file.ts";
import type { AddOptions, EditOptions } from "./commands.ts";
import { describeRoute, loginIn, nodeEntry, nodeIn, noSuchNode, secretsOf } from "./entry.ts";
import { secretName } from "./login.ts";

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

/** Keeps the file's mode and symbolic links to it. False if it no longer holds `before` (undefined for a new file). */
async function replaceFile(file: string, before: string | undefined, text: string): Promise<boolean> {
  const target = fs.existsSync(file) ? fs.realpathSync(file) : file;
  const lock = `${target}.devenv-lock`;
  const refusal = (problem: string, remedy: string, cause: unknown): Fault =>
    new Fault({ reason: "FileNotEditable", problem, remedy, cause });
  function attempt(): "written" | "changed" | undefined {
    try {
      return writeThroughLock(target, lock, before, text) ? "written" : "changed";
    } catch (cause) {
      if ((cause as NodeJS.ErrnoException).code !== "EEXIST") {
        const remedy = "check its folder, its permissions and the free space";
        throw refusal(`Cannot write ${file} (${messageOf(cause)})`, remedy, cause);
      }
      const lockedAt = fs.lstatSync(lock, { throwIfNoEntry: false })?.mtimeMs ?? Date.now();
      if (Math.abs(Date.now() - lockedAt) < STALE_MS) return undefined;
      throw refusal(`${file} is locked`, `if no other \`kubectl devenv node\` is running, delete ${lock}`, cause);
    }
  }
  return (await waitFor(attempt, { intervalMs: 20 })) === "written";
}

const MAX_WARNINGS = 5;

async function readText(file: string): Promise<string> {
  if (file === "-" || (fs.existsSync(file) && !fs.statSync(file).isFile())) {
    const problem = `${file} is not a file that can be edited`;
    throw new Fault({ reason: "InvalidFile", problem, remedy: "give -f the file that holds the Claim" });
  }
  // `readObjects` refuses a file that is too large or is not UTF-8.
  await readObjects(file);
  return fs.readFileSync(file, "utf8");
}

interface Edit {
  readonly claim: ClaimFile;
  readonly text: string;
  /** What was done, for the result. */
  readonly what: string;
  readonly notes?: readonly string[];
}

/** Edits the file, and starts again if somebody else has changed it in the meantime. */
async function editFile(
  file: string,
  options: EditOptions,
  { mayCreate }: { mayCreate: boolean },
  edit: (text: string) => Edit | Promise<Edit>,
): Promise<void> {
  for (;;) {
    const before = mayCreate && file !== "-" && !fs.existsSync(file) ? undefined : await readText(file);
    const edited = await edit(before ?? "");
    const writes = edited.text !== edited.claim.text && !options.dryRun;
    if (!writes || (await replaceFile(file, before, edited.text))) return announce(file, edited, options);
  }
}

async function announce(file: string, { claim, text, what, notes = [] }: Edit, options: EditOptions): Promise<void> {
  notes.forEach(say);
  report(`${file}: ${text === claim.text ? "unchanged" : what}${options.dryRun ? " (dry run)" : ""}`, options.output);
  // Only the Claim: the file's other documents may be Secrets.
  if (options.output) print(new ClaimFile(text, file, options).object, options.output);
  if (options.dryRun) return;
  // Other faults depend on the cluster's policy, which is not known here.
  const mistakes = (await load([file], {})).faults.filter(({ reason }) => reason === "InvalidSpec");
  for (const { message } of mistakes.slice(0, MAX_WARNINGS)) say(`Warning: ${message}`);
}

async function addNode(claim: ClaimFile, node: string, options: AddOptions): Promise<Edit> {
  const inherited = loginIn(claim.spec, node);
  const route = await readRoute(options.host, options, inherited);
  const inNamespace = claim.namespace ? `-n ${claim.namespace} ` : "";
  const taken = secretsOf(claim.spec);
  const notes: string[] = [];
  function secretFor(key: string): string {
    let attempt = 1;
    while (taken.includes(secretName(claim.name, attempt))) attempt++;
    const name = secretName(claim.name, attempt);
    taken.push(name);
    const command = `kubectl ${inNamespace}create secret generic ${name} --from-file=ssh-privatekey=${quote(key)}`;
    notes.push(`No key is written to the file. Create its Secret: ${command}`);
    return name;
  }
  const given = options.secret ?? (options.identity ? nodeIn(claim.spec, node)?.ssh : inherited)?.secretName;
  const host = given ?? (options.identity ? secretFor(options.identity) : secretName(claim.name, 1));
  if (given) notes.push(`The node logs in with the Secret ${given}.`);
  else if (!options.identity) {
    notes.push(
      `No key is written to the file, and the host is left alone. Once the Claim is applied, run this command again without -f: it makes the Secret ${host} with a key for this environment, and adds that key to the host.`,
    );
    taken.push(host);
  }
  const jump = inherited?.jump?.secretName ?? (route.jump && options.jumpIdentity && secretFor(options.jumpIdentity));

  const entry = nodeEntry(claim.spec, node, route, { host, jump }, options);
  const isListed = (entry.ssh?.hostKeys ?? inherited?.hostKeys)?.length;
  const unconfirmed = [!isListed && route, route.jump].find(
    (hop) => hop && needsKnownKey(hop) && hop.hostKeys.length === 0,
  );
  if (unconfirmed && (given ?? options.identity)) {
    throw new Fault({
      reason: "HostKeyUnknown",
      problem: `Your ssh would not take the first key that ${unconfirmed.host} shows, and known_hosts has none to write to the file`,
      remedy: "pass its fingerprint with --host-key, or add its key to known_hosts",
    });
  }
  return {
    claim,
    text: claim.with(entry),
    what: `node ${node} ${nodeIn(claim.spec, node) ? "changed in" : "added to"} ${claim.name}`,
    notes: [...describeRoute(route, entry, claim.spec, !given && !options.identity), ...notes],
  };
}

export async function addToFile(file: string, node: string, options: AddOptions): Promise<void> {
  if (options.askPassword || options.askSudoPassword) {
    const problem = "No password is written to a file";
    throw new Fault({ reason: "InvalidSpec", problem, remedy: "put it in a Secret, and name that with --secret" });
  }
  await editFile(file, options, { mayCreate: !!options.env }, (text) =>
    addNode(new ClaimFile(withEnvironment(text, file, options.env, options.namespace), file, options), node, options),
  );
}

export const removeFromFile = (file: string, node: string, options: EditOptions): Promise<void> =>
  editFile(file, options, { mayCreate: false }, (text) => {
    const claim = new ClaimFile(text, file, options);
    if (!nodeIn(claim.spec, node)) throw noSuchNode(node, claim.name, claim.spec);
    return { claim, text: claim.without(node), what: `node ${node} removed from ${claim.name}` };
  });
