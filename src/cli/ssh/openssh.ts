/** Logs in with the user's own `ssh`, which knows their agent, tokens and certificates, and asks its own questions. */
import { type ChildProcessByStdio, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtemp, readFile, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { Duplex, type Readable, type Writable } from "node:stream";
import { execa } from "execa";
import sshpk from "sshpk";
import { Fault } from "../../api/fault.ts";
import { type Dial, fetchHostKey } from "../../host/connect.ts";
import { commandLine, lastWords, preamble } from "../../host/script-call.ts";
import { scriptText, type Shell } from "../../host/shell.ts";
import { Sudo } from "../../host/sudo.ts";
import { joinHostPort } from "../../mesh/ranges.ts";
import { printable } from "../output.ts";
import { bare, type SshHop, type SshRoute } from "./config.ts";

/** The exit code with which `ssh` reports a failure of its own. */
export const SSH_FAILED = 255;
const COMMAND_TIMEOUT_MS = 60_000;

type Settings = Record<string, string>;

/** Turns off what the user set up for interactive sessions, and all forwarding to the host. */
const ALWAYS: Settings = {
  RemoteCommand: "none",
  PermitLocalCommand: "no",
  ClearAllForwardings: "yes",
  ForwardAgent: "no",
  ForwardX11: "no",
  ServerAliveInterval: "15",
  // A connection that is already open would not show the host's key.
  ControlPath: "none",
  // The log says which host key was accepted.
  LogLevel: "DEBUG1",
  FingerprintHash: "sha256",
};

const asPath = (path: string): string => `"${path.replaceAll("%", "%%")}"`;

/** Whether `ssh` would take this host's key without anybody having seen it. */
export const acceptsUnseen = ({ hostKeys, strictness }: SshHop): boolean =>
  strictness === "no" || (strictness === "accept-new" && hostKeys.length === 0);

export class OpenSsh {
  private constructor(
    private readonly route: SshRoute,
    private readonly folder: string,
    private readonly settings: Settings,
  ) {}

  /** Runs `work` with an `ssh` for this route. With `confirm`, the user is always asked about an unknown host key. */
  static async use<T>(route: SshRoute, { confirm = false }, work: (ssh: OpenSsh) => Promise<T>): Promise<T> {
    const givenKey = route.hostKeysGiven && (await fetchHostKey(bare(route), dialBehindJump(route)));
    const folder = await mkdtemp(join(tmpdir(), "devenv-"));
    // Behind a jump host the limit would also count the time spent at that host's prompts.
    const settings: Settings = { ...ALWAYS, ...(!route.jump && { ConnectTimeout: "30" }) };
    if (givenKey) {
      const file = join(folder, "known_hosts");
      await writeFile(file, `given ${sshpk.parseKey(givenKey, "rfc4253").toString("ssh")}\n`);
      Object.assign(settings, {
        HostKeyAlias: "given",
        UserKnownHostsFile: asPath(file),
        GlobalKnownHostsFile: "none",
        StrictHostKeyChecking: "yes",
        CheckHostIP: "no",
        UpdateHostKeys: "no",
      });
    } else if (acceptsUnseen(route)) {
      if (confirm) settings.StrictHostKeyChecking = "ask";
      else if (route.hostKeys.length === 0) {
        Object.assign(settings, { PasswordAuthentication: "no", KbdInteractiveAuthentication: "no" });
      }
    }
    const ssh = new OpenSsh(route, folder, settings);
    return work(ssh).finally(() => ssh.close());
  }

  /** What `ssh` has to say, such as a request to touch a token, goes to the terminal. */
  start(
    what: { readonly command: string } | { readonly forwardTo: string },
    { settings, timeoutMs }: { settings?: Settings; timeoutMs?: number } = {},
  ): ChildProcessByStdio<Writable, Readable, null> {
    const args =
      "command" in what ? [...this.arguments(settings), what.command] : ["-W", what.forwardTo, ...this.arguments()];
    const child = spawn("ssh", args, { stdio: ["pipe", "pipe", "inherit"], timeout: timeoutMs });
    // If it ends before it has read its input, its exit code says why.
    child.stdin.on("error", () => undefined);
    return child;
  }

  /** Connects and runs nothing. False if `ssh` failed. */
  async connect(settings?: Settings): Promise<boolean> {
    const child = this.start({ command: "exit" }, { settings });
    child.stdin.end();
    child.stdout.resume();
    return (await once(child, "exit"))[0] !== SSH_FAILED;
  }

  /** Undefined if `ssh` did not get past checking the host's key. */
  async acceptedKey(): Promise<string | undefined> {
    const log = await this.log();
    const shown = log.flatMap(
      (line) => /^debug1: Server host (?:key|certificate): \S+ (SHA256:[\w+/]+)/.exec(line)?.[1] ?? [],
    );
    const accepted = log.includes("debug1: SSH2_MSG_SERVICE_ACCEPT received") && new Set(shown).size === 1;
    return accepted ? shown[0] : undefined;
  }

  /** Says why `ssh` failed. */
  async fault(): Promise<Fault> {
    const { name, host, user } = this.route;
    const said = (await this.log()).filter((line) => !/^(debug\d: |OpenSSH_)/.test(line)).join("\n");
    if (/HOST IDENTIFICATION HAS CHANGED|REVOKED HOST KEY/.test(said)) {
      return new Fault({
        reason: "HostKeyMismatch",
        problem: `${host} shows a host key that ssh refuses, so no credential was sent`,
        remedy: "if the host's key really changed, correct known_hosts or pass --host-key",
      });
    }
    const refusedPasswords = this.settings.PasswordAuthentication && /denied \(.*(password|interactive)/.test(said);
    if (said.includes("Host key verification failed") || refusedPasswords) {
      return new Fault({
        reason: "HostKeyUnknown",
        problem: `Nobody has confirmed the host key of ${host}${refusedPasswords ? ", which takes no key of yours and so would need a password" : ""}`,
        remedy: `log in once with \`ssh ${name}\` and check the fingerprint, or pass it with --host-key`,
      });
    }
    const why = printable(lastWords({ code: SSH_FAILED, stdout: "", stderr: said })).replace(/\.$/, "");
    return new Fault({
      reason: said.includes("Permission denied") ? "AuthenticationFailed" : "SshLoginFailed",
      problem: `ssh cannot log in to ${host} as ${user} (${why})`,
      remedy: `get \`ssh ${name}\` to work, or choose the login with --user, --port, --identity or --ask-password`,
    });
  }

  /** Logs in once, and runs scripts as root over that connection. */
  async shell(sudoPassword?: string): Promise<Shell> {
    // OpenSSH for Windows cannot share a connection, and logs in for each script.
    if (process.platform !== "win32") {
      const shared = { ControlMaster: "auto", ControlPath: asPath(join(this.folder, "s")), ControlPersist: "120" };
      Object.assign(this.settings, shared);
    }
    if (!(await this.connect())) throw await this.fault();

    const login = bare(this.route);
    const sudo = new Sudo(login, sudoPassword);
    const run: Shell["run"] = (script, args, options = {}) =>
      sudo.run(async (used) => {
        const start = preamble(scriptText(script), args, sudo.passwordFor(used));
        const { exitCode, stdout, stderr } = await execa("ssh", [...this.arguments(), commandLine(used)], {
          input: start + (typeof options.input === "string" ? options.input : ""),
          timeout: options.timeoutMs ?? COMMAND_TIMEOUT_MS,
          stripFinalNewline: false,
          reject: false,
        });
        if (exitCode === undefined || exitCode === SSH_FAILED) {
          const problem = `The step ${script} on ${login.host} broke off, or did not end in time`;
          throw new Fault({ reason: "ConnectionLost", problem, remedy: "run the command again" });
        }
        return { code: exitCode, stdout, stderr };
      }, options.asLoginUser);
    return { host: login.host, run };
  }

  private async close(): Promise<void> {
    if (this.settings.ControlMaster) await execa("ssh", ["-O", "exit", ...this.arguments()], { reject: false });
    await rm(this.folder, { recursive: true, force: true });
  }

  private arguments(more?: Settings): string[] {
    const settings = Object.entries({ ...this.settings, ...more }).flatMap((pair) => ["-o", pair.join("=")]);
    return ["-T", "-E", join(this.folder, "log"), ...settings, ...this.route.sshFlags, "--", this.route.name];
  }

  private async log(): Promise<string[]> {
    return (await readFile(join(this.folder, "log"), { encoding: "utf8", flag: "a+" })).split(/\r?\n/);
  }
}

/** Reaches the host through the user's own login on its jump host. Undefined if it has none. */
export function dialBehindJump({ jump, host, port }: SshRoute): Dial | undefined {
  if (!jump) return undefined;
  return () =>
    OpenSsh.use(jump, {}, async (ssh) => {
      const child = ssh.start({ forwardTo: joinHostPort(host, port) });
      // The host speaks first, once the user is through the jump host's prompts.
      await once(child.stdout, "readable");
      if (child.stdout.readableLength === 0) throw await ssh.fault();
      const socket = Duplex.from({ readable: child.stdout, writable: child.stdin });
      return { socket: socket.on("close", () => child.kill()) };
    });
}

/** The host's keys. If known_hosts lists none, `ssh` asks the user or checks a certificate, and does not log in. */
export async function confirmedKeys(route: SshRoute): Promise<readonly string[]> {
  if (route.hostKeys.length > 0) return route.hostKeys;
  return OpenSsh.use(route, { confirm: true }, async (ssh) => {
    await ssh.connect({ PreferredAuthentications: "none" });
    const key = await ssh.acceptedKey();
    if (!key) throw await ssh.fault();
    return [key];
  });
}
