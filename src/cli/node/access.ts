/** Gives the cluster a login on a host: a key that the user names, or else the environment's own key. */
import { once } from "node:events";
import type { Readable, Writable } from "node:stream";
import { Fault } from "../../api/fault.ts";
import { authorizedLine } from "../../host/environment-key.ts";
import { type Credentials, hasPassword, type Hop, type Login } from "../../host/login.ts";
import { commandLine, preamble, scriptOutput } from "../../host/script-call.ts";
import { lastWords, scriptText, SshShell } from "../../host/shell.ts";
import { say } from "../output.ts";
import type { Prompter } from "../prompt.ts";
import type { SshRoute } from "../ssh/config.ts";
import { askPasswords, bare, readIdentity } from "../ssh/credentials.ts";
import { acceptsUnseen, confirmedKeys, dialBehindJump, OpenSsh, SSH_FAILED } from "../ssh/openssh.ts";
import type { AddOptions } from "./commands.ts";

const KEPT_CHARACTERS = 64 * 1024;

export interface KeyOffer {
  /** The fingerprint of the host that has the key. */
  readonly hostKey: string;
  /** Returns once the host has kept the key, or taken it out again. */
  end(verdict: "keep" | "withdraw"): Promise<void>;
}

/** Its errors come with its output, apart from what `ssh` says. */
const script = (): string => `exec 2>&1\n${scriptText("authorized-key")}`;

/** Undefined once the key is there. If the script ends before that, gives what it printed. */
function awaitKey(stdout: Readable): Promise<string | undefined> {
  let printed = "";
  return new Promise((resolve) => {
    stdout.setEncoding("utf8").on("data", (text: string) => {
      printed = (printed + text).slice(-KEPT_CHARACTERS);
      if (scriptOutput(printed)?.endsWith("added\n")) resolve(undefined);
    });
    stdout.on("close", () => resolve(scriptOutput(printed) ?? printed));
  });
}

const notInstalled = ({ user, host }: Pick<Login, "user" | "host">, why: string): Fault =>
  new Fault({
    reason: "KeyNotInstalled",
    problem: `Cannot set up the environment's key for ${user} on ${host}: ${why}`,
    remedy:
      "authorize a key made for this purpose there, and pass it with --identity (for a jump host, --jump-identity)",
  });

const whyFrom = (printed: string): string =>
  printed.trim() ? lastWords({ code: 1, stdout: "", stderr: printed }) : "the account runs no commands";

const answer = (stdin: Writable, verdict: string): void => void stdin.end(`${verdict}\n`);

async function offerBySsh(
  route: SshRoute,
  line: string,
  { confirm, timeoutMs }: { confirm: boolean; timeoutMs: number },
): Promise<KeyOffer> {
  const ssh = await OpenSsh.prepare(route, { confirm });
  try {
    const child = ssh.start({ command: commandLine("none") }, { timeoutMs });
    const exited = once(child, "exit") as Promise<[number | null]>;
    const end = async (verdict: string): Promise<void> => {
      answer(child.stdin, verdict);
      await exited;
    };
    child.stdin.write(preamble(script(), ["add", line]));
    const printed = await awaitKey(child.stdout);
    const hostKey = await ssh.acceptedKey();
    if (printed === undefined && hostKey) return { hostKey, end };
    await end("withdraw");
    const [code] = await exited;
    if (code === SSH_FAILED || code === null) throw await ssh.fault();
    throw notInstalled(route, printed === undefined ? "ssh does not say which host key it accepted" : whyFrom(printed));
  } finally {
    await ssh.close();
  }
}

/** For a password that was given to us, since `ssh` takes one only from its terminal. */
async function offerByPassword(route: SshRoute, line: string, login: Login): Promise<KeyOffer> {
  let hostKey = "";
  const shell = await SshShell.open(login, (_hop, key) => (hostKey = key), dialBehindJump(route));
  const channel = await shell.stream(script(), ["add", line], { asLoginUser: true });
  channel.stderr.resume();
  const closed = new Promise((resolve) => channel.on("close", resolve));
  const end = async (verdict: string): Promise<void> => {
    answer(channel, verdict);
    await closed;
    shell.close();
  };
  const printed = await awaitKey(channel);
  if (printed === undefined) return { hostKey, end };
  shell.close();
  throw notInstalled(route, whyFrom(printed));
}

export interface EnvironmentKey {
  readonly privateKey: string;
  /** No host can have it yet. */
  readonly isNew: boolean;
}

/** What the Claim already says of a hop. */
export interface Earlier {
  readonly hostKeys?: readonly string[];
  readonly sudoPassword?: string;
}

const failedWith = (error: unknown, ...reasons: Fault["reason"][]): error is Fault =>
  error instanceof Fault && reasons.includes(error.reason);

/** Each method gives the hop as the provider is to use it. In a dry run none dials. */
export class Access {
  readonly #offers: KeyOffer[] = [];

  constructor(
    private readonly options: AddOptions,
    private readonly prompter: Prompter,
    private readonly allowedRanges: readonly string[],
  ) {}

  async byIdentity(route: SshRoute, file: string, { isJump = false } = {}): Promise<Hop> {
    const { credentials, source } = await readIdentity(file, this.prompter);
    const { askPassword, askSudoPassword, dryRun } = this.options;
    const asks = !isJump && (askPassword || askSudoPassword);
    const hostKeys = (asks || route.strictness === "yes") && !dryRun ? await confirmedKeys(route) : route.hostKeys;
    const passwords = asks ? await askPasswords(route, this.options, this.prompter) : {};
    return { ...bare(route), hostKeys, source, credentials: { ...credentials, ...passwords } };
  }

  /** The jump host with the host's key, if it takes that. */
  async jumpByKeyOf(
    { credentials: { privateKey, passphrase }, source }: Hop,
    jump: SshRoute,
  ): Promise<Hop | undefined> {
    if (this.options.dryRun) return undefined;
    const hostKeys = jump.strictness === "yes" ? await confirmedKeys(jump) : jump.hostKeys;
    const hop = { ...bare(jump), hostKeys, source, credentials: { privateKey, passphrase } };
    return (await this.#takes(hop)) ? hop : undefined;
  }

  jumpByEnvironmentKey(jump: SshRoute, key: EnvironmentKey, earlier: Earlier): Promise<Hop> {
    return this.#authorize(jump, key, earlier, {});
  }

  /** A password logs in once, and is kept only if sudo asks for it or the host takes no key. */
  async hostByEnvironmentKey(route: SshRoute, key: EnvironmentKey, earlier: Earlier, jump?: Hop): Promise<Hop> {
    const { askPassword, dryRun } = this.options;
    const confirmed = askPassword && !dryRun ? { ...route, hostKeys: await confirmedKeys(route) } : route;
    const asked = await askPasswords(route, this.options, this.prompter);
    const passwords = { sudoPassword: earlier.sudoPassword, ...asked };
    const withSudo = (hop: Hop, sudoPassword?: string): Hop => ({
      ...hop,
      credentials: { ...hop.credentials, sudoPassword },
    });

    let hop: Hop;
    try {
      hop = withSudo(await this.#authorize(confirmed, key, earlier, passwords, jump), passwords.sudoPassword);
    } catch (error) {
      if (!failedWith(error, "KeyNotInstalled") || !asked.password) throw error;
      say(`${error.problem}. The node logs in with the password instead.`);
      return { ...bare(confirmed), credentials: asked };
    }
    if (dryRun) return hop;
    try {
      await this.#becomeRoot(hop, jump);
      return hop;
    } catch (error) {
      if (!failedWith(error, "SudoNeedsPassword") || passwords.sudoPassword) throw error;
      const mayAsk = this.prompter.interactive && !acceptsUnseen(route);
      if (!asked.password && !mayAsk) throw error;
      const what = `the sudo password of ${hop.user} on ${hop.host}, for the cluster to keep`;
      hop = withSudo(hop, asked.password ?? (await this.prompter.secret(what)));
      await this.#becomeRoot(hop, jump);
      return hop;
    }
  }

  /** Keys that were put on hosts during `work` stay only if it succeeds. */
  async around<T>(work: () => Promise<T>): Promise<T> {
    let verdict: "keep" | "withdraw" = "withdraw";
    try {
      const result = await work();
      verdict = "keep";
      return result;
    } finally {
      await Promise.all(this.#offers.splice(0).map((offer) => offer.end(verdict)));
    }
  }

  async #authorize(
    route: SshRoute,
    key: EnvironmentKey,
    earlier: Earlier,
    passwords: Credentials,
    jump?: Hop,
  ): Promise<Hop> {
    const { dryRun, timeout } = this.options;
    const hop = { ...bare(route), source: "the environment's key", credentials: { privateKey: key.privateKey } };
    const line = authorizedLine(hop.credentials) ?? "";
    const where = `the authorized_keys of ${hop.user} on ${hop.host}`;
    const listed = route.hostKeysGiven ? route.hostKeys : earlier.hostKeys;
    const known = { ...hop, hostKeys: listed ?? route.hostKeys };
    if (dryRun) {
      say(`The environment's key would be added to ${where}, unless it is there.`);
      return known;
    }
    if (!key.isNew && known.hostKeys.length > 0 && (await this.#takes(known, jump))) return known;

    say(`Adding the environment's key to ${where}.`);
    const { password } = passwords;
    const offer = password
      ? await offerByPassword(route, line, this.#login({ ...bare(route), credentials: { password } }))
      : await offerBySsh(route, line, { confirm: hasPassword(passwords), timeoutMs: timeout });
    this.#offers.push(offer);
    const authorized = { ...hop, hostKeys: listed?.includes(offer.hostKey) ? listed : [offer.hostKey] };
    if (await this.#takes(authorized, jump)) return authorized;
    await this.#offers.pop()?.end("withdraw");
    throw notInstalled(hop, "the SSH server does not accept it from ~/.ssh/authorized_keys");
  }

  #login(hop: Hop, jump?: Hop): Login {
    return { ...hop, jump, allowedRanges: this.allowedRanges };
  }

  /** Logs in as the provider will. */
  async #takes(hop: Hop, jump?: Hop): Promise<boolean> {
    try {
      (await SshShell.open(this.#login(hop, jump))).close();
      return true;
    } catch (error) {
      if (failedWith(error, "AuthenticationFailed", "HostKeyMismatch")) return false;
      throw error;
    }
  }

  async #becomeRoot(hop: Hop, jump?: Hop): Promise<void> {
    const shell = await SshShell.open(this.#login(hop, jump));
    await shell.run("no-op", []).finally(() => shell.close());
  }
}
