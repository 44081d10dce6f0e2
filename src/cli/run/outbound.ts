/** Makes the namespace's Services answer on this machine's loopback. */
import { randomInt } from "node:crypto";
import { messageOf } from "../../api/fault.ts";
import { coalesce } from "../../async/coalesce.ts";
import { printable, say } from "../output.ts";
import { isShadowed, listen, type Listener, LOOPBACK } from "../relay/listen.ts";
import { claimedPorts, localRuns, type RunRecord } from "../relay/runs.ts";
import type { Services } from "../relay/services.ts";
import { namesOf, type Targets } from "./addresses.ts";

const RUNS_POLL_MS = 200;

/** A Service that is to answer at one address, on its own port numbers. */
interface Placed {
  readonly host: string;
  listeners: Listener[];
  /** Where it answers now. Unset while it cannot have its ports. */
  address?: string;
}

export class Outbound {
  readonly #placed = new Map<string, Placed>();
  readonly #spares = new Map<string, Promise<Listener>>();
  /** Each command takes another part of 127.0.0.0/8, so that several can listen on one port. */
  #nextAddress = randomInt(2 ** 20, 2 ** 23);

  constructor(
    private readonly services: Services,
    private readonly server: string,
    private readonly targets: Targets,
  ) {}

  /** Whether the Service answers on its own port numbers: at `host`, or else at an address of its own. */
  async place(name: string, host = this.#newAddress()): Promise<boolean> {
    const placed = this.#placed.get(name)?.address ? undefined : { host, listeners: [] };
    if (placed) await this.#update(name, this.#placed.set(name, placed).get(name) as Placed, localRuns());
    return this.#placed.get(name)?.address !== undefined;
  }

  /** A port of 127.0.0.1 that leads to that one of the Service. */
  async portFor(name: string, port: number): Promise<number> {
    const key = `${name}:${port}`;
    const listener = this.#spares.get(key) ?? this.#listen(name, port, LOOPBACK, 0);
    this.#spares.set(key, listener);
    return (await listener).port;
  }

  /** Lines for /etc/hosts. A Service that cannot have its ports has no name, or that would lead to what has them. */
  hosts(): string {
    const { namespace } = this.services;
    return [...this.#placed]
      .map(([name, { address }]) => (address ? `${address} ${namesOf(name, namespace).join(" ")}\n` : ""))
      .join("");
  }

  /** Gives way to the processes of later commands: on Linux, no program can listen on all addresses of a port that we hold on one. */
  followRuns(onChange: () => void): void {
    let seen = "";
    const follow = coalesce(async () => {
      const runs = localRuns();
      const claims = JSON.stringify(runs.map(({ pid, ports }) => [pid, ports]));
      if (claims === seen) return;
      seen = claims;
      for (const [name, placed] of this.#placed) {
        const before = placed.address;
        await this.#update(name, placed, runs);
        if (before && !placed.address) say(`${name} is out of reach by its name while another \`run\` has its port.`);
      }
      onChange();
    });
    setInterval(() => void follow().catch(() => undefined), RUNS_POLL_MS).unref();
  }

  #newAddress(): string {
    const number = this.#nextAddress++;
    return `127.${number >> 16}.${(number >> 8) & 255}.${number & 255}`;
  }

  #listen(name: string, servicePort: number, host: string, port: number): Promise<Listener> {
    const onError = (error: unknown): void =>
      say(printable(`A connection to ${name}:${servicePort} failed: ${messageOf(error)}`));
    return listen({ host, port, dial: () => this.services.dial(name, servicePort), onError });
  }

  async #update(name: string, placed: Placed, runs: readonly RunRecord[]): Promise<void> {
    const ports = this.targets.get(name) ?? [];
    const own = runs.find(
      (run) => run.workload === name && run.namespace === this.services.namespace && run.server === this.server,
    );
    const isHere =
      own !== undefined && ports.every((port) => own.ports.some((each) => each.port === port && each.local === port));
    const isBlocked = isHere || ports.length === 0 || claimedPorts(runs).some((port) => ports.includes(port));
    if (!isBlocked && placed.listeners.length === 0 && !(await Promise.all(ports.map(isShadowed))).includes(true)) {
      const opened = await Promise.allSettled(ports.map((port) => this.#listen(name, port, placed.host, port)));
      placed.listeners = opened.flatMap((result) => ("value" in result ? result.value : []));
    }
    const isOpen = !isBlocked && placed.listeners.length === ports.length;
    if (!isOpen) placed.listeners.splice(0).forEach((listener) => listener.close());
    placed.address = isHere ? LOOPBACK : isOpen ? placed.host : undefined;
  }
}
