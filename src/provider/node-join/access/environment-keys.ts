/** Takes an environment's key out of authorized_keys, on a host or a jump host, once no node logs in there with it. */
import pLimit, { type LimitFunction } from "p-limit";
import { Fault, orFault } from "../../../api/fault.ts";
import { authorizedLine } from "../../../host/environment-key.ts";
import { sameAccount, sameMachine, type Login } from "../../../host/login.ts";
import { removeKey, type Shell } from "../../../host/shell.ts";
import type { Kube } from "../../../kube/client.ts";
import { asFault } from "../../managed/failure.ts";
import type { Records } from "../fleet/records.ts";
import { NODE_JOINS, type JoinPass, type NodeJoin } from "../types.ts";
import type { OpenShell, Session } from "./connections.ts";
import { readLogin } from "./login.ts";

type Caller = Pick<JoinPass, "resource" | "externalName" | "settings" | "signal" | "event">;

/** The host comes first, since it is reached through the jump host. */
const hopsOf = (login: Login | undefined): Login[] =>
  !login ? [] : login.jump ? [login, { ...login.jump, allowedRanges: login.allowedRanges }] : [login];

/** An orphaned node's record has no credentials, so its key is known only by the Secret that it came from. */
const sameKeyAndUser = (a: Login, b: Login): boolean =>
  a.user === b.user &&
  (b.credentials.privateKey ? a.credentials.privateKey === b.credentials.privateKey : a.source === b.source);

const isSameLogin = (a: Login, b: Login): boolean => sameKeyAndUser(a, b) && sameMachine(a, b);

/** The hops that log in with an environment's key, each with its line of authorized_keys. */
const withOurKeys = (hops: readonly Login[]): { hop: Login; line: string }[] =>
  hops
    .filter((hop, index) => hops.findIndex((other) => isSameLogin(hop, other)) === index)
    .flatMap((hop) => {
      const line = authorizedLine(hop.credentials);
      return line ? { hop, line } : [];
    });

export const hasEnvironmentKey = (login: Login | undefined): boolean => withOurKeys(hopsOf(login)).length > 0;

/** Whether a node has stopped using an environment's key, for another key, user or jump host. */
export const replacesKey = (before: Login, now: Login): boolean =>
  withOurKeys(hopsOf(before).filter((hop) => !hopsOf(now).some((other) => isSameLogin(hop, other)))).length > 0;

const namespaceOf = ({ spec }: NodeJoin): string => spec.forProvider.ssh.secretRef.namespace;

const machineId = async (shell: Shell, signal: AbortSignal): Promise<string> =>
  (await shell.run("machine-id", [], { asLoginUser: true, signal })).stdout;

export class EnvironmentKeys {
  /** The UIDs of NodeJoins that are being deleted and are done with their keys. One that never joined has no record. */
  private released = new Set<string | undefined>();
  /** One release of a key runs at a time, so of two nodes that leave at once, the second sees that it is the last. */
  private readonly queues = new Map<string, LimitFunction>();

  constructor(
    private readonly kube: Pick<Kube, "get" | "list">,
    private readonly records: Pick<Records, "list">,
    private readonly open: OpenShell,
  ) {}

  areReleased({ metadata }: NodeJoin): boolean {
    return this.released.has(metadata.uid);
  }

  /** Each host is tried once. What cannot be removed is named in an Event. */
  async release(caller: Caller, logins: readonly (Login | undefined)[]): Promise<void> {
    const ours = withOurKeys(logins.flatMap(hopsOf));
    const key = ours[0]?.line;
    if (!key) return;
    const queue = this.queues.get(key) ?? pLimit(1);
    this.queues.set(key, queue);
    await queue(async () => {
      const inUse = (await this.loginsInUse(caller)).flatMap(hopsOf);
      for (const { hop, line } of ours) await this.removeIfUnused(caller, hop, line, inUse);
      if (caller.resource.metadata.deletionTimestamp) this.released.add(caller.resource.metadata.uid);
      if (queue.pendingCount === 0) this.queues.delete(key);
    });
  }

  /** Every login that is still needed: those that have worked, and those that NodeJoins ask for. */
  private async loginsInUse({ resource, externalName, settings }: Caller): Promise<Login[]> {
    const all = await this.kube.list(NODE_JOINS);
    this.released = new Set(all.filter((each) => this.areReleased(each)).map(({ metadata }) => metadata.uid));
    const isDone = (each: NodeJoin): boolean =>
      this.areReleased(each) || (each.metadata.uid === resource.metadata.uid && !!resource.metadata.deletionTimestamp);
    const asked = await Promise.all(
      all
        .filter((each) => namespaceOf(each) === namespaceOf(resource) && !isDone(each))
        .map(({ spec }) => orFault(readLogin(this.kube, spec.forProvider, settings.allowedHostRanges))),
    );
    const doneNames = new Set(all.filter(isDone).map(({ metadata }) => metadata.name));
    const recorded = this.records
      .list()
      .filter(({ name, owner = "", cleaned }) => !doneNames.has(owner) && !(name === externalName && cleaned));
    return [...recorded.map(({ login }) => login), ...asked.flatMap((login) => (login instanceof Fault ? [] : login))];
  }

  /** Two addresses with one host key are one machine or clones. If the other cannot be asked, it counts as this one. */
  private async isSameMachineAsAny(shell: Shell, twins: readonly Login[], signal: AbortSignal): Promise<boolean> {
    for (const twin of twins) {
      const other = await this.open(twin).catch(() => undefined);
      const id = await (other && machineId(other, signal).catch(() => undefined));
      other?.close();
      if (id === undefined || id === (await machineId(shell, signal))) return true;
    }
    return false;
  }

  private async removeIfUnused(caller: Caller, hop: Login, line: string, inUse: readonly Login[]): Promise<void> {
    const { signal } = caller;
    const others = inUse.filter((other) => sameKeyAndUser(hop, other));
    if (others.some((other) => sameMachine(hop, other))) return;
    let shell: Session | undefined;
    let passedJump = false;
    try {
      shell = await this.open(hop, (reached) => (passedJump = reached === "host"));
      const twins = others.filter((other) => sameAccount(hop, other));
      if (await this.isSameMachineAsAny(shell, twins, signal)) return;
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
      caller.event("Warning", "KeyLeftBehind", message);
    } finally {
      shell?.close();
    }
  }
}
