import { spawn, type ChildProcess } from "node:child_process";
import { once } from "node:events";
import { readFile } from "node:fs/promises";
import { connect } from "node:net";
import { waitFor } from "../async/wait.ts";
import { LINK } from "./plan.ts";
import { succeeds } from "./run.ts";

const START_TIMEOUT_MS = 15_000;

/** GOGC is lowered because each waiting packet takes 64 KiB, and by default Go lets its heap double. */
const GO_SETTINGS = { GOGC: "25" };

/** About twice what it needs for a cluster at rest. */
const BLOATED_KIB = 24 * 1024;
const QUIET_BYTES_PER_MS = 50;
const QUIET_FOR_MS = 10_000;

/** The bytes that all peers have sent and received, from the output of `wg show dump`. */
const bytesIn = (dump: string): number =>
  dump
    .trim()
    .split("\n")
    .slice(1)
    .flatMap((line) => line.split("\t").slice(5, 7))
    .reduce((sum, bytes) => sum + Number(bytes), 0);

function isListening(path: string): Promise<boolean> {
  const socket = connect(path);
  return succeeds(once(socket, "connect")).finally(() => socket.destroy());
}

/** wireguard-go, which runs where the kernel has no WireGuard. */
export class Userspace {
  private child?: ChildProcess;
  private sample = { at: performance.now(), bytes: 0 };
  /** Without this, one that is large at rest would be restarted for ever. */
  private hasBeenBusy = false;

  constructor(private readonly controlSocket = `/var/run/wireguard/${LINK}.sock`) {}

  /** Returns once it listens, or has failed. `wg` must not run sooner: it deletes a socket that refuses it, and wireguard-go then ends. */
  async restart(): Promise<void> {
    [this.sample, this.hasBeenBusy] = [{ at: performance.now(), bytes: 0 }, false];
    // The new one cannot open the device until the old one has gone.
    if (this.child?.kill("SIGKILL")) await once(this.child, "exit");
    const child = spawn("wireguard-go", ["--foreground", LINK], {
      stdio: "ignore",
      env: { ...process.env, ...GO_SETTINGS },
    }).on("error", () => undefined);
    this.child = child;
    const isSettled = async (): Promise<boolean> =>
      (child.exitCode ?? child.signalCode) !== null || isListening(this.controlSocket);
    await waitFor(isSettled, { intervalMs: 10, timeoutMs: START_TIMEOUT_MS });
  }

  stop(): void {
    this.child?.kill();
  }

  /** Whether a transfer that is now over has left it large. It never gives all of that memory back. */
  async isWorthRestarting(dump: string): Promise<boolean> {
    const [before, now] = [this.sample, { at: performance.now(), bytes: bytesIn(dump) }];
    if (!this.child || now.at - before.at < QUIET_FOR_MS) return false;
    this.sample = now;
    const isBusy = Math.abs(now.bytes - before.bytes) > QUIET_BYTES_PER_MS * (now.at - before.at);
    this.hasBeenBusy ||= isBusy;
    if (isBusy || !this.hasBeenBusy) return false;
    const status = await readFile(`/proc/${this.child.pid}/status`, "utf8").catch(() => "");
    return Number(/^RssAnon:\s*(\d+)/m.exec(status)?.[1]) > BLOATED_KIB;
  }
}
