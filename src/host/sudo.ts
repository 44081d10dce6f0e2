import { Fault } from "../api/fault.ts";
import { sudoWantsPassword, type Login } from "./login.ts";
import { lastWords, scriptOutput, type Elevation, type Result } from "./script-call.ts";

type Account = Pick<Login, "host" | "user" | "source">;

/** Says why a script never started. */
function cannotStart({ host, user, source }: Account, elevation: Elevation, result: Result): Fault {
  if (/password has expired/i.test(result.stderr)) {
    return new Fault({
      reason: "HostCommandFailed",
      problem: `The password of ${user} on ${host} has expired, so the host runs no command`,
      remedy: "log in once with `ssh` and change it",
    });
  }
  if (elevation === "none" || !result.stderr.includes("sudo")) {
    return new Fault({
      reason: "HostCommandFailed",
      problem: `${host} does not let ${user} run commands (${lastWords({ ...result, stderr: result.stdout + result.stderr })})`,
      remedy: "set ssh.user to a user with an ordinary shell",
    });
  }
  const wantsPassword = sudoWantsPassword(result.stderr);
  const problem = !wantsPassword
    ? lastWords(result)
    : elevation === "sudo"
      ? `sudo asks ${user} for a password`
      : "sudo refuses the password";
  return new Fault({
    reason: wantsPassword ? "SudoNeedsPassword" : "SudoUnavailable",
    problem: `Cannot become root on ${host}: ${problem}`,
    remedy: wantsPassword ? `put it in ${source} as \`sudo-password\`` : `let ${user} use sudo, or connect as root`,
  });
}

/** How one connection becomes root. sudo gets the password only once it has refused to go on without it. */
export class Sudo {
  private elevation: Elevation;

  constructor(
    private readonly account: Account,
    private readonly password?: string,
  ) {
    this.elevation = account.user === "root" ? "none" : "sudo";
  }

  /** For a command that cannot be tried twice. */
  get surest(): Elevation {
    return this.password && this.elevation === "sudo" ? "sudo-with-password" : this.elevation;
  }

  passwordFor(elevation: Elevation): string | undefined {
    return elevation === "sudo-with-password" ? this.password : undefined;
  }

  /** An input stream could not be sent twice, but a connection's first script never has one. */
  async run(attempt: (elevation: Elevation) => Promise<Result>, asLoginUser = false): Promise<Result> {
    const elevation = asLoginUser ? "none" : this.elevation;
    const result = await attempt(elevation);
    const stdout = scriptOutput(result.stdout);
    if (stdout !== undefined) return { ...result, stdout };
    if (elevation !== "sudo" || !this.password) throw cannotStart(this.account, elevation, result);
    this.elevation = this.surest;
    return this.run(attempt);
  }
}
