/** SSH connections to hosts. Each node's is kept between polls, so that a poll is one round trip. */
import { isDeepStrictEqual } from "node:util";
import { Fault, orFault } from "../../../api/fault.ts";
import type { OnHostKey } from "../../../host/connect.ts";
import type { HostNames } from "../../../host/container.ts";
import type { HostFacts } from "../../../host/facts.ts";
import { Host } from "../../../host/host.ts";
import { holdAfter, type Login } from "../../../host/login.ts";
import type { Shell, SshShell } from "../../../host/shell.ts";
import type { Clock } from "../../awake-clock.ts";

export type Session = Shell & Pick<SshShell, "address" | "closed" | "close">;
export type OpenShell = (login: Login, onHostKey?: OnHostKey) => Promise<Session>;

/** The node that a connection is for. */
export interface Caller {
  readonly name: string;
  readonly names: HostNames;
  readonly signal: AbortSignal;
}

interface Outcome<T> {
  /** The login, with the host keys that were accepted. They are there even if logging in then failed. */
  readonly login: Login;
  readonly result: T | Fault;
}

const withoutPins = (login: Login): string =>
  JSON.stringify(login, (key, value: unknown) => (key === "pinnedKey" ? undefined : value));

export class Connections {
  private readonly kept = new Map<string, { shell: Session; login: Login }>();
  /** Logins that were refused. Trying one over and over would lock the account, or shut out the laptop's address. */
  private readonly refused = new Map<string, { fault: Fault; until: number }>();

  constructor(
    private readonly open: OpenShell,
    private readonly clock: Pick<Clock, "now">,
  ) {}

  /** Looks at a host, and changes nothing there. */
  inspect(caller: Caller, login: Login): Promise<Outcome<{ facts: HostFacts; address?: string }>> {
    return this.use(caller, login, async (host, { address }) => ({ facts: await host.inspect(), address }));
  }

  /** The host, on the connection that the last call opened. */
  host({ name, names, signal }: Caller): Host {
    const shell = this.kept.get(name)?.shell;
    if (!shell) throw new Error(`There is no connection for ${name}`);
    return new Host(shell, names, signal);
  }

  /** Runs `work`, which must be safe to repeat, on the kept connection or on a new one. */
  async use<T>(caller: Caller, asked: Login, work: (host: Host, shell: Session) => Promise<T>): Promise<Outcome<T>> {
    for (const [key, { until }] of this.refused) if (this.clock.now() >= until) this.refused.delete(key);
    const earlier = this.refused.get(withoutPins(asked));
    if (earlier) return { login: asked, result: earlier.fault };

    const kept = this.kept.get(caller.name);
    if (kept && !kept.shell.closed && isDeepStrictEqual(kept.login, asked)) {
      const result = await orFault(work(this.host(caller), kept.shell));
      // A kept connection may have died unnoticed, with a reboot or while the laptop slept.
      if (!(result instanceof Fault) || result.reason !== "ConnectionLost") return this.noteRefusal(asked, result);
    }
    this.close(caller.name);
    let login = asked;
    const pin: OnHostKey = (hop, pinnedKey) => {
      login = hop === "jump" && login.jump ? { ...login, jump: { ...login.jump, pinnedKey } } : { ...login, pinnedKey };
    };
    const result = await orFault(
      this.open(asked, pin).then((shell) => {
        this.kept.set(caller.name, { shell, login });
        return work(this.host(caller), shell);
      }),
    );
    return this.noteRefusal(login, result);
  }

  close(name: string): void {
    this.kept.get(name)?.shell.close();
    this.kept.delete(name);
  }

  private noteRefusal<T>(login: Login, result: T | Fault): Outcome<T> {
    const holdMs = holdAfter(result, login);
    if (holdMs > 0 && result instanceof Fault) {
      this.refused.set(withoutPins(login), { fault: result, until: this.clock.now() + holdMs });
    }
    return { login, result };
  }
}
