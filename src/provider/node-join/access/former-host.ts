import { Fault } from "../../../api/fault.ts";
import { waitFor } from "../../../async/wait.ts";
import type { Host } from "../../../host/host.ts";
import { sameMachine, type Login } from "../../../host/login.ts";
import type { Clock } from "../../awake-clock.ts";
import { asFault } from "../../managed/failure.ts";
import type { Situation } from "../situation.ts";
import type { JoinPass } from "../types.ts";
import type { Connections } from "./connections.ts";

const RETRY_MS = 3000;

/** The host that a node is leaving. Whatever that host does, it cannot keep the node from leaving the cluster. */
export class FormerHost {
  private deadline?: number;
  private isAbandoned = false;

  constructor(
    private readonly connections: Pick<Connections, "use">,
    private readonly node: Pick<Situation, "name" | "names" | "login" | "record">,
    private readonly pass: Pick<JoinPass, "settings" | "signal" | "event">,
    private readonly clock: Clock,
  ) {}

  /** Tries `work` once, or until `leaveTimeoutSeconds` have passed. After that, an Event says what remains there. */
  async run(how: "once" | "persistently", work: (host: Host) => Promise<unknown>): Promise<void> {
    const { clock, pass } = this;
    const seconds = pass.settings.leaveTimeoutSeconds;
    this.deadline ??= clock.now() + seconds * 1000;
    const fault = this.isAbandoned ? undefined : await this.attempt(work);
    if (!fault || how === "once") return;

    pass.event("Warning", fault.reason, `Trying to clean the host for up to ${seconds} s. ${fault.message}`);
    const wait = { intervalMs: RETRY_MS, timeoutMs: this.deadline - clock.now(), signal: pass.signal, clock };
    if (await waitFor(async () => !(await this.attempt(work)), wait)) return;
    this.isAbandoned = true;
    const { name, names, record } = this.node;
    const { reason, message } = new Fault({
      reason: "HostAbandoned",
      problem: `Gave up on ${record?.login.host}, where the container ${names.container}, the volumes ${names.stateVolume} and ${names.dataVolume} and the agent image remain`,
      remedy: `run \`kubectl devenv wipe ${record?.login.host} --node ${name}\` when it is back`,
    });
    pass.event("Warning", reason, message);
  }

  /** The login as it is now, in case the key was changed, and then our own copy, in case the Secret is gone. */
  private logins(): Login[] {
    const [current, saved] = [this.node.login, this.node.record?.login];
    const differs = sameMachine(current, saved) && JSON.stringify(current) !== JSON.stringify(saved);
    return [differs ? current : undefined, saved].filter((login) => login !== undefined);
  }

  /** Gives the fault that stood in the way, if any. */
  private async attempt(work: (host: Host) => Promise<unknown>): Promise<Fault | undefined> {
    const { signal } = this.pass;
    const faults: Fault[] = [];
    for (const login of this.logins()) {
      const { result } = await this.connections
        .use({ ...this.node, signal }, login, work)
        .catch((error: unknown) => ({ result: asFault(error) }));
      signal.throwIfAborted();
      if (!(result instanceof Fault)) return undefined;
      faults.push(result);
    }
    return faults[0];
  }
}
