/** Carries WireGuard inside SSH, for hosts that UDP does not reach. */
import { createSocket, type Socket } from "node:dgram";
import { once } from "node:events";
import { isIPv6 } from "node:net";
import { setTimeout as delay } from "node:timers/promises";
import { isDeepStrictEqual } from "node:util";
import type { ClientChannel } from "ssh2";
import { Fault, messageOf } from "../api/fault.ts";
import { holdAfter, sudoWantsPassword, type Login, type SshCarrier } from "../host/login.ts";
import { OUTPUT_MARK } from "../host/script-call.ts";
import { SshShell } from "../host/shell.ts";
import { frame, MAX_BACKLOG_BYTES, unframe } from "../mesh/frames.ts";
import { CARRIER_ADDRESS, type Endpoint } from "../mesh/plan.ts";

const FIRST_RETRY_MS = 1000;
const LAST_RETRY_MS = 8000;

/** How long to wait before connecting again. A changed login skips the wait, because it gets a new carrier. */
export const pauseAfter = (error: unknown, login: Login, lastPauseMs: number): number =>
  holdAfter(error, login) || Math.min(lastPauseMs * 2, LAST_RETRY_MS);

const FIRST_PAUSE_MS = 10_000;
/** Trials grow rarer, because where UDP passes only towards the host, its answers during a trial are lost. */
const LONGEST_PAUSE_MS = 40_000;
/**
 * WireGuard answers to wherever the latest packet came from, so one packet inside SSH switches the host back. A trial
 * therefore lasts longer than a round of probes: its first few packets may need no answer.
 */
const LENGTH_MS = 1500;
const MOST_PACKETS = 64;
/** With its outer headers, a packet of this size fits a path MTU of 1280. */
const SMALL_BYTES = 1200;

/** Pure: which of the packets that travel inside SSH are also sent by UDP. */
export class UdpTrial {
  private sent = MOST_PACKETS;
  private pauseMs = FIRST_PAUSE_MS;

  constructor(private startedAt: number) {}

  /** Whether to copy this packet. Only small ones are copied, or only full-size ones if the MTU is fixed. */
  takes(bytes: number, fixedMtu: number | undefined, now: number): boolean {
    if (fixedMtu ? bytes < fixedMtu : bytes > SMALL_BYTES) return false;
    if (now - this.startedAt >= this.pauseMs) {
      [this.startedAt, this.sent] = [now, 0];
      this.pauseMs = Math.min(2 * this.pauseMs, LONGEST_PAUSE_MS);
    }
    return now - this.startedAt < LENGTH_MS && this.sent++ < MOST_PACKETS;
  }
}

// Probes come back every second, so a connection that is silent for this long is dead.
const SILENCE_MS = 8000;
// How long WireGuard must send nothing here for the carrier to be unused. It counts ticks, so sleep does not count.
const UNUSED_SECONDS = 8;
const ignore = (): void => undefined;

/**
 * Stands in for a host's UDP port, on loopback, and carries what WireGuard sends there inside SSH. Now and then it
 * also sends packets by UDP: WireGuard drops whichever copy comes second, and answers where the first came from.
 */
export class Carrier {
  private readonly local = createSocket("udp4").on("error", ignore);
  private readonly udp?: Socket;
  private readonly ticker?: NodeJS.Timeout;
  private unusedSeconds = 0;
  private answered = false;
  private wireGuardPort?: number;
  private shell?: SshShell;
  private channel?: ClientChannel;
  private closed = false;

  constructor(
    readonly route: SshCarrier,
    fixedMtu: () => number | undefined,
    onSignOfUdp: () => void,
  ) {
    const { direct } = route;
    if (direct) {
      this.udp = createSocket(isIPv6(direct.address) ? "udp6" : "udp4").on("error", ignore);
      this.udp.on("message", (datagram, from) => {
        if (from.port !== direct.port) return;
        this.deliver(datagram);
        this.answered = true;
        onSignOfUdp();
      });
      this.ticker = setInterval(() => ++this.unusedSeconds === UNUSED_SECONDS && onSignOfUdp(), 1000);
    }
    const trial = new UdpTrial(performance.now());
    this.local.on("message", (datagram, from) => {
      this.wireGuardPort = from.port;
      this.unusedSeconds = 0;
      if (direct && trial.takes(datagram.length, fixedMtu(), performance.now())) {
        this.udp?.send(datagram, direct.port, direct.address, ignore);
      }
      if (this.channel && this.channel.writableLength < MAX_BACKLOG_BYTES) this.channel.write(frame(datagram));
    });
  }

  /** Returns the loopback endpoint that WireGuard should send to. */
  async open(): Promise<Endpoint> {
    await once(this.local.bind(0, CARRIER_ADDRESS), "listening");
    void this.keepConnected();
    return this.local.address();
  }

  /** Whether UDP works: the host answered a trial, or reached WireGuard directly, which then sends nothing here. */
  isNeedless(pathIsUp: boolean): boolean {
    return this.answered || (pathIsUp && this.unusedSeconds >= UNUSED_SECONDS);
  }

  close(): void {
    this.closed = true;
    clearInterval(this.ticker);
    this.shell?.close();
    this.local.close();
    this.udp?.close();
  }

  private deliver(datagram: Buffer): void {
    if (this.wireGuardPort && !this.closed) this.local.send(datagram, this.wireGuardPort, CARRIER_ADDRESS, ignore);
  }

  private async keepConnected(): Promise<void> {
    let waitMs = FIRST_RETRY_MS;
    while (!this.closed) {
      try {
        this.shell = await SshShell.open(this.route.login);
        waitMs = FIRST_RETRY_MS;
        if (!this.closed) await this.carry(this.shell);
      } catch (error) {
        console.error(`gateway: ${messageOf(error)}`);
        waitMs = pauseAfter(error, this.route.login, waitMs);
      }
      this.shell?.close();
      this.channel = undefined;
      await delay(waitMs, undefined, { ref: false });
    }
  }

  private async carry(shell: SshShell): Promise<void> {
    const channel = await shell.stream('exec docker exec --interactive "$1" devenv-ctl relay', [this.route.container]);
    const silence = setTimeout(() => shell.close(), SILENCE_MS);
    const feed = unframe((datagram) => this.deliver(datagram));
    const mark = `\n${OUTPUT_MARK}\n`;
    let banner: Buffer | undefined = Buffer.alloc(0);
    let complaint = "";
    channel.stderr.on("data", (chunk: Buffer) => (complaint = `${complaint}${chunk.toString()}`.slice(-1000)));
    channel.on("data", (chunk: Buffer) => {
      silence.refresh();
      if (!banner) return feed(chunk);
      banner = Buffer.concat([banner.subarray(-mark.length), chunk]);
      const start = banner.indexOf(mark);
      if (start < 0) return;
      feed(banner.subarray(start + mark.length));
      banner = undefined;
    });
    this.channel = channel;
    await once(channel, "close").finally(() => clearTimeout(silence));
    if (banner && sudoWantsPassword(complaint)) {
      const { host, source } = this.route.login;
      const remedy = `put the right one in ${source} as \`sudo-password\``;
      throw new Fault({ reason: "SudoNeedsPassword", problem: `On ${host}, sudo refuses the password`, remedy });
    }
  }
}

/** The carriers in use. A node gets one while its path is down, and loses it once UDP works. */
export class Carriers {
  private readonly open = new Map<string, { carrier: Carrier; endpoint: Endpoint }>();

  constructor(
    private readonly fixedMtuOf: (name: string) => number | undefined,
    private readonly onSignOfUdp: () => void,
  ) {}

  endpointOf(name: string): Endpoint | undefined {
    return this.open.get(name)?.endpoint;
  }

  /** Opens and closes carriers to match. Returns whether anything changed. */
  async follow(offered: Readonly<Record<string, SshCarrier>>, isUp: (name: string) => boolean): Promise<boolean> {
    const needless = (name: string): boolean => !!this.open.get(name)?.carrier.isNeedless(isUp(name));
    const toClose = new Map(
      [...this.open].filter(
        ([name, { carrier }]) => needless(name) || !isDeepStrictEqual(carrier.route, offered[name]),
      ),
    );
    const toOpen = Object.entries(offered).filter(([name]) =>
      this.open.has(name) ? toClose.has(name) && !needless(name) : !isUp(name),
    );
    for (const [name, { carrier }] of toClose) {
      carrier.close();
      this.open.delete(name);
    }
    for (const [name, route] of toOpen) {
      const carrier = new Carrier(route, () => this.fixedMtuOf(name), this.onSignOfUdp);
      this.open.set(name, { carrier, endpoint: await carrier.open() });
    }
    return toClose.size + toOpen.length > 0;
  }
}
