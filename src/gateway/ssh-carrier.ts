import { createSocket, type Socket } from "node:dgram";
import { once } from "node:events";
import { isIPv6 } from "node:net";
import { setTimeout as delay } from "node:timers/promises";
import type { ClientChannel } from "ssh2";
import { Fault, messageOf } from "../api/fault.ts";
import type { SshCarrier } from "../host/login.ts";
import { sudoWantsPassword } from "../host/password-refusal.ts";
import { OUTPUT_MARK } from "../host/script-call.ts";
import { SshShell } from "../host/shell.ts";
import { frame, MAX_BACKLOG_BYTES, unframe } from "../mesh/frames.ts";
import type { Endpoint } from "../mesh/plan.ts";
import { FIRST_RETRY_MS, pauseAfter } from "./retry.ts";
import { UdpTrial } from "./udp-trial.ts";

// Probes come back every second.
const SILENCE_MS = 8000;
// Counted in ticks, so that a laptop's sleep is not taken for it.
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

  /** Gives the endpoint for WireGuard. */
  async open(): Promise<Endpoint> {
    await once(this.local.bind(0, "127.0.0.1"), "listening");
    void this.keepConnected();
    return this.local.address();
  }

  /** WireGuard also goes over to UDP by itself when the host reaches it that way, and then sends nothing here. */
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
    if (this.wireGuardPort && !this.closed) this.local.send(datagram, this.wireGuardPort, "127.0.0.1", ignore);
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
