/** Takes an environment's key out of authorized_keys, on a host or a jump host, once no node logs in there with it. */
import { Fault } from "../../api/fault.ts";
import { authorizedLine } from "../../host/environment-key.ts";
import { sameAccount, type Login } from "../../host/login.ts";
import { removeKey, SshShell } from "../../host/shell.ts";
import type { Kube } from "../../kube/client.ts";
import { asFault } from "../managed/failure.ts";
import type { Join } from "./join.ts";
import { readLogin, sameMachine } from "./login.ts";
import { NODE_JOINS, type NodeJoin } from "./types.ts";

/** The host first, since it is reached through the jump host. */
const hopsOf = (login: Login): Login[] =>
  login.jump ? [login, { ...login.jump, allowedRanges: login.allowedRanges }] : [login];

/** An orphaned node's record has no credentials, so its key is known only by the Secret that it came from. */
const sameKeyAndUser = (a: Login, b: Login): boolean =>
  a.user === b.user &&
  (b.credentials.privateKey ? a.credentials.privateKey === b.credentials.privateKey : a.source === b.source);

const isSameLogin = (a: Login, b: Login): boolean => sameKeyAndUser(a, b) && sameMachine(a, b);

/** Undefined while a Secret that it names is missing. */
const loginAskedBy = (join: Join, { spec }: NodeJoin, previous?: Login): Promise<Login | undefined> =>
  readLogin(join.fleet.kube, spec.forProvider, join.pass.settings.allowedHostRanges, previous).catch(
    (error: unknown) => {
      if (error instanceof Fault) return undefined;
      throw error;
    },
  );

const namespaceOf = ({ spec }: NodeJoin): string => spec.forProvider.ssh.secretRef.namespace;

/** NodeJoins that are being deleted and are done with their keys. One that never joined has no record to say so. */
const finished = new WeakMap<Kube, Set<string | undefined>>();

/** Every login that is still needed: those that have worked, and those that NodeJoins ask for. */
async function loginsInUse(join: Join): Promise<Login[]> {
  const { kube, network } = join.fleet;
  const own = join.pass.resource;
  const all = await kube.list(NODE_JOINS);
  const done = new Set(all.map(({ metadata }) => metadata.uid).filter((uid) => finished.get(kube)?.has(uid)));
  if (own.metadata.deletionTimestamp) done.add(own.metadata.uid);
  finished.set(kube, done);
  const asking = all.filter((each) => namespaceOf(each) === namespaceOf(own) && !done.has(each.metadata.uid));
  const asked = await Promise.all(asking.map((each) => loginAskedBy(join, each)));

  const doneNames = new Set(all.flatMap(({ metadata }) => (done.has(metadata.uid) ? metadata.name : [])));
  const recorded = network.records
    .list()
    .filter(({ name, owner = "", cleaned }) => !doneNames.has(owner) && !(name === join.name && cleaned));
  return [...recorded.map(({ login }) => login), ...asked.filter((login) => login !== undefined)];
}

const machineId = async (shell: SshShell, signal: AbortSignal): Promise<string> =>
  (await shell.run("machine-id", [], { asLoginUser: true, signal })).stdout;

/** Two addresses with one host key are one machine or clones. If the other cannot be asked, it counts as this one. */
async function isKnownAsAny(shell: SshShell, twins: readonly Login[], signal: AbortSignal): Promise<boolean> {
  for (const twin of twins) {
    const other = await SshShell.open(twin).catch(() => undefined);
    const id = await (other && machineId(other, signal).catch(() => undefined));
    other?.close();
    if (id === undefined || id === (await machineId(shell, signal))) return true;
  }
  return false;
}

async function removeIfUnused(join: Join, hop: Login, line: string, inUse: readonly Login[]): Promise<void> {
  const { signal } = join.pass;
  const others = inUse.filter((other) => sameKeyAndUser(hop, other));
  if (others.some((other) => sameMachine(hop, other))) return;
  let shell: SshShell | undefined;
  let passedJump = false;
  try {
    shell = await SshShell.open(hop, (reached) => (passedJump = reached === "host"));
    const twins = others.filter((other) => sameAccount(hop, other));
    if (await isKnownAsAny(shell, twins, signal)) return;
    await removeKey(shell, line, { usedElsewhere: others.length > 0, signal });
  } catch (error) {
    signal.throwIfAborted();
    const { reason, problem } = asFault(error);
    // The host itself refuses the key, so it is gone already.
    if (reason === "AuthenticationFailed" && (!hop.jump || passedJump)) return;
    const { message } = new Fault({
      reason: "KeyLeftBehind",
      problem: `The environment's key may still be in the authorized_keys of ${hop.user} on ${hop.host}. ${problem}`,
      remedy: `delete the line marked ${line.split(" ").at(-1)} there`,
    });
    join.pass.event("Warning", "KeyLeftBehind", message);
  } finally {
    shell?.close();
  }
}

/** The end of the queue for each key. Of two nodes that leave at once, the second sees that it is the last. */
const queues = new Map<string, Promise<unknown>>();

async function inTurn(key: string, work: () => Promise<void>): Promise<void> {
  const turn = (queues.get(key) ?? Promise.resolve()).then(work, work);
  queues.set(key, turn);
  try {
    await turn;
  } finally {
    if (queues.get(key) === turn) queues.delete(key);
  }
}

const withOurKeys = (logins: readonly (Login | undefined)[]): { hop: Login; line: string }[] =>
  logins
    .flatMap((login) => (login ? hopsOf(login) : []))
    .filter((hop, index, all) => all.findIndex((other) => isSameLogin(hop, other)) === index)
    .flatMap((hop) => {
      const line = authorizedLine(hop.credentials);
      return line ? { hop, line } : [];
    });

/** Each host is tried once. What cannot be removed is named in an Event. */
async function release(join: Join, logins: readonly (Login | undefined)[]): Promise<void> {
  const ours = withOurKeys(logins);
  if (!ours[0]) return;
  await inTurn(ours[0].line, async () => {
    const inUse = (await loginsInUse(join)).flatMap(hopsOf);
    for (const { hop, line } of ours) await removeIfUnused(join, hop, line, inUse);
  });
}

/** The login that is asked for comes first: it lists the host's key as it is now. */
const loginsOf = async (join: Join): Promise<(Login | undefined)[]> => [
  await loginAskedBy(join, join.pass.resource, join.record?.login),
  join.record?.login,
];

/** `node add` puts the key on a host before the join begins, so a node that never joined has that to undo. */
export const usesEnvironmentKey = async (join: Join): Promise<boolean> => withOurKeys(await loginsOf(join)).length > 0;

/** For a node that has left its host, or never reached it. */
export const releaseKeys = async (join: Join): Promise<void> => release(join, await loginsOf(join));

/** For a node that now logs in with another key, as another user or through another jump host. */
export async function releaseReplacedKeys(join: Join, before: Login | undefined, now: Login): Promise<void> {
  const isKept = ({ hop }: { hop: Login }): boolean => hopsOf(now).some((other) => isSameLogin(hop, other));
  if (!withOurKeys([before]).every(isKept)) await release(join, [before]);
}
