import { readFileSync } from "node:fs";
import type { Readable } from "node:stream";
import type { ClientChannel } from "ssh2";
import { Fault, type FaultDetails } from "../api/fault.ts";
import { connect, type Connection, type Dial, type OnHostKey } from "./connect.ts";
import type { Login } from "./login.ts";
import { commandLine, lastWords, preamble, type Elevation, type Result } from "./script-call.ts";
import { Sudo } from "./sudo.ts";

export type ScriptName =
  | "inspect"
  | "install-docker"
  | "load-image"
  | "adopt-data"
  | "start-agent"
  | "repair-agent"
  | "stop-agent"
  | "call-agent"
  | "remove-agent"
  | "remove-images"
  | "wipe"
  | "authorized-key"
  | "as-user"
  | "no-op"
  | "machine-id";

export interface RunOptions {
  readonly input?: string | Readable;
  readonly timeoutMs?: number;
  readonly signal?: AbortSignal;
  /** Without sudo. */
  readonly asLoginUser?: boolean;
}

/** Runs our scripts on a host, as root. */
export interface Shell {
  readonly host: string;
  run(script: ScriptName, args: readonly string[], options?: RunOptions): Promise<Result>;
}

const DEFAULT_TIMEOUT_MS = 60_000;
const OPEN_MS = 8000;
// sshd starts the first command only once PAM has opened the session, which may wait for a busy systemd.
const FIRST_OPEN_MS = 60_000;
const MAX_OUTPUT_BYTES = 1024 * 1024;

const scripts = new Map<ScriptName, string>();
export function scriptText(name: ScriptName): string {
  const read = (file: string): string => readFileSync(new URL(`scripts/${file}.sh`, import.meta.url), "utf8");
  const text = scripts.get(name) ?? read("prelude") + read(name);
  scripts.set(name, text);
  return text;
}

/** `doing` completes "Cannot … HOST". The default reason is HostCommandFailed. */
export type CheckedOptions = RunOptions & Partial<Pick<FaultDetails, "reason">> & { doing: string; remedy: string };

/** Runs a script and returns its output. If it fails, throws a Fault that quotes its last error line. */
export async function runChecked(
  shell: Shell,
  script: ScriptName,
  args: string[],
  checked: CheckedOptions,
): Promise<string> {
  const { doing, reason = "HostCommandFailed", remedy, ...options } = checked;
  const result = await shell.run(script, args, options);
  if (result.code === 0) return result.stdout;
  throw new Fault({ reason, problem: `Cannot ${doing} ${shell.host}: ${lastWords(result)}`, remedy });
}

/** ssh2 gives a numeric reason only when the server itself refused a channel. */
const isRefusal = (error: unknown): boolean =>
  error instanceof Error && "reason" in error && typeof error.reason === "number";

/** One SSH connection. Every command has a deadline and a cap on its output. */
export class SshShell implements Shell {
  readonly host: string;
  readonly address?: string;
  closed = false;
  private readonly sudo: Sudo;
  private openMs = FIRST_OPEN_MS;

  private constructor(
    private readonly connection: Connection,
    private readonly login: Login,
  ) {
    this.host = login.host;
    this.address = connection.address;
    this.sudo = new Sudo(login, login.credentials.sudoPassword ?? login.credentials.password);
    connection.client.on("close", () => (this.closed = true)).on("error", () => this.close());
  }

  static async open(login: Login, onHostKey: OnHostKey = () => undefined, dial?: Dial): Promise<SshShell> {
    return new SshShell(await connect(login, onHostKey, dial), login);
  }

  close(): void {
    this.closed = true;
    this.connection.close();
  }

  async run(script: ScriptName, args: readonly string[], options: RunOptions = {}): Promise<Result> {
    options.signal?.throwIfAborted();
    const attempt = async (elevation: Elevation): Promise<Result> =>
      this.collect(await this.start(scriptText(script), args, elevation), script, options);
    return this.sudo.run(attempt, options.asLoginUser);
  }

  /** A command that stays open, with no deadline. Its output begins after OUTPUT_MARK. */
  async stream(script: string, args: readonly string[], { asLoginUser }: RunOptions = {}): Promise<ClientChannel> {
    return this.start(script, args, asLoginUser ? "none" : this.sudo.surest);
  }

  private async start(script: string, args: readonly string[], elevation: Elevation): Promise<ClientChannel> {
    const text = preamble(script, args, this.sudo.passwordFor(elevation));
    try {
      const channel = await this.openChannel(elevation).catch((error: unknown) => {
        // With `MaxSessions 1`, sshd still counts the last session if it reads its end and our request together.
        if (isRefusal(error)) return this.openChannel(elevation);
        throw error;
      });
      this.openMs = OPEN_MS;
      channel.on("error", () => this.close()).write(text);
      return channel;
    } catch (cause) {
      this.close();
      throw isRefusal(cause) ? this.refused(cause) : this.lost(cause);
    }
  }

  private openChannel(elevation: Elevation): Promise<ClientChannel> {
    let timer: NodeJS.Timeout | undefined;
    return new Promise<ClientChannel>((resolve, reject) => {
      timer = setTimeout(() => reject(new Error("no answer")), this.openMs);
      this.connection.client.exec(commandLine(elevation), (error, opened) => (error ? reject(error) : resolve(opened)));
    }).finally(() => clearTimeout(timer));
  }

  private collect(channel: ClientChannel, script: ScriptName, options: RunOptions): Promise<Result> {
    const { input, signal, timeoutMs = DEFAULT_TIMEOUT_MS } = options;
    const stdout: Buffer[] = [];
    const stderr: Buffer[] = [];
    let size = 0;
    let cleanUp = (): void => undefined;
    return new Promise<Result>((resolve, reject) => {
      const giveUp = (error: Error): void => {
        reject(error);
        this.close();
      };
      const overran = (how: string): void =>
        giveUp(
          new Fault({
            reason: "HostCommandFailed",
            problem: `The step ${script} on ${this.host} ${how}`,
            remedy: "check that the host is not overloaded and that `docker ps` answers there",
          }),
        );
      const keep = (chunks: Buffer[]) => (chunk: Buffer) => {
        size += chunk.length;
        if (size > MAX_OUTPUT_BYTES) overran("printed more than 1 MiB");
        else chunks.push(chunk);
      };
      const timer = setTimeout(() => overran(`did not end within ${timeoutMs / 1000} s`), timeoutMs);
      const abort = (): void => giveUp(signal?.reason as Error);
      cleanUp = () => {
        clearTimeout(timer);
        signal?.removeEventListener("abort", abort);
        if (typeof input === "object") input.destroy();
      };
      if (signal?.aborted) return abort();
      signal?.addEventListener("abort", abort);
      channel.on("data", keep(stdout)).stderr.on("data", keep(stderr));
      channel.on("close", (code: number | null | undefined) => {
        if (typeof code !== "number") return giveUp(this.lost());
        resolve({ code, stdout: Buffer.concat(stdout).toString(), stderr: Buffer.concat(stderr).toString() });
      });
      if (typeof input === "object") input.on("error", giveUp).pipe(channel);
      else channel.end(input ?? "");
    }).finally(() => cleanUp());
  }

  private lost(cause?: unknown): Fault {
    return new Fault({
      reason: "ConnectionLost",
      problem: `The SSH connection to ${this.host} broke off`,
      remedy: "nothing, if the host comes back; the work resumes where it stopped",
      cause,
    });
  }

  private refused(cause: unknown): Fault {
    return new Fault({
      reason: "HostCommandFailed",
      problem: `The SSH server on ${this.host} lets ${this.login.user} log in, but opens no session`,
      remedy: "set `MaxSessions` to 1 or more in its sshd_config",
      cause,
    });
  }
}

/** Takes an environment's key out of the authorized_keys of the user who is logged in. */
export async function removeKey(
  shell: Shell,
  line: string,
  { usedElsewhere, signal }: { usedElsewhere?: boolean; signal?: AbortSignal } = {},
): Promise<void> {
  const args = ["remove", line, ...(usedElsewhere ? ["unless-shared"] : [])];
  const remedy = "check that the user may write to ~/.ssh there, and that the disk is not full";
  await runChecked(shell, "authorized-key", args, {
    doing: "edit authorized_keys on",
    remedy,
    asLoginUser: true,
    signal,
  });
}
