import { spawn, type ChildProcess } from "node:child_process";
import { once } from "node:events";
import { basename } from "node:path";

const RESTART_DELAY_MS = 1000;
const KEPT_CHARACTERS = 400;
export const HUNG_MS = 60_000;

export interface Launch {
  readonly program: string;
  readonly args: readonly string[];
  /** Added to the agent's own environment. */
  readonly env?: Readonly<Record<string, string>>;
  /** Matches log lines that report a failure after which the program keeps running. */
  readonly refusal?: RegExp;
}

/** A program that is started again whenever it ends or hangs. */
export class Service {
  /** Why it last failed, from its log. `stop` and a new revision clear it; an automatic restart does not. */
  lastFailure?: string;
  private child?: ChildProcess;
  private timer?: NodeJS.Timeout;
  private revision?: string;
  private latest?: Launch;
  private health: "starting" | "healthy" | { failingSince: number } = "starting";

  /** While `revision` stays the same, `launch` is only kept for the next start. `prepare` runs while it is stopped. */
  async ensure(revision: string, prepare: () => Promise<void>, launch: Launch): Promise<void> {
    this.latest = launch;
    if (revision === this.revision) return;
    await this.stop();
    await prepare();
    this.revision = revision;
    this.start(launch);
  }

  /** Kills a program that was healthy and has failed for HUNG_MS. One that is starting may be waiting for the server. */
  noteHealth(healthy: boolean, now = performance.now()): void {
    if (healthy) this.health = "healthy";
    else if (this.health === "healthy") this.health = { failingSince: now };
    else if (this.health !== "starting" && now - this.health.failingSince >= HUNG_MS) this.child?.kill("SIGKILL");
  }

  async stop(): Promise<void> {
    const { child } = this;
    clearTimeout(this.timer);
    this.child = this.revision = this.lastFailure = undefined;
    if (child?.kill("SIGKILL")) await once(child, "exit");
  }

  private start(launch: Launch): void {
    const { program, args, env, refusal } = launch;
    const child = spawn(program, args, { stdio: ["ignore", "inherit", "pipe"], env: { ...process.env, ...env } });
    let tail = "";
    this.child = child;
    this.health = "starting";
    child.stderr.setEncoding("utf8").on("data", (text: string) => {
      process.stderr.write(text);
      const refused = refusal?.exec(text);
      if (refused && this.child === child) this.lastFailure = `${basename(program)} says: ${refused[0]}`;
      tail = (tail + text).slice(-KEPT_CHARACTERS);
    });
    const ended = (why: string): void => {
      if (this.child !== child) return;
      this.child = undefined;
      // Without its timestamp, so that the same failure reads the same.
      this.lastFailure = `${basename(program)} ended: ${why.replace(/^[IWEF]\d{4} [^\]]*\] |^time="[^"]*" /, "")}`;
      this.timer = setTimeout(() => this.start(this.latest ?? launch), RESTART_DELAY_MS);
    };
    child.on("error", (error) => ended(error.message));
    child.on("exit", () => ended(child.killed ? "it had stopped answering" : (tail.trim().split("\n").at(-1) ?? "")));
  }
}
