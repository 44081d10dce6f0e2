/** Gives the cluster a login on a host: a key that the user names, or else the environment's own key. */
import { once } from "node:events";
import type { Readable } from "node:stream";
import { Fault } from "../../api/fault.ts";
import { authorizedLine } from "../../host/environment-key.ts";
import { type Credentials, hasPassword, type Hop, type Login } from "../../host/login.ts";
import { commandLine, preamble, scriptOutput } from "../../host/script-call.ts";
import { lastWords } from "../../host/script-call.ts";
import { scriptText, SshShell } from "../../host/shell.ts";
import { say } from "../output.ts";
import type { Prompter } from "../prompt.ts";
import { askPasswords, bare, needsKnownKey, readIdentity, type SshRoute } from "../ssh/config.ts";
import { acceptsUnseen, confirmedKeys, dialBehindJump, OpenSsh, SSH_FAILED } from "../ssh/openssh.ts";
import type { AddOptions } from "./commands.ts";

const KEPT_CHARACTERS = 64 * 1024;

export interface KeyOffer {
  /** The fingerprint of the host that has the key. */
  readonly hostKey: string;
  /** Tells the waiting script to keep the key or to remove it again, and waits for it to finish. */
  end(decision: "keep" | "withdraw"): Promise<void>;
}

/** The script's errors go to standard output, because standard error is left to `ssh` itself. */
const script = (): string => `exec 2>&1\n${scriptText("authorized-key")}`;

/** Resolves with undefined once the key has been added, or with the script's output if it ends before that. */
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

async function offerBySsh(
  route: SshRoute,
  line: string,
  { confirm, timeoutMs }: { confirm: boolean; timeoutMs: number },
): Promise<KeyOffer> {
  return OpenSsh.use(route, { confirm }, async (ssh) => {
    const child = ssh.start({ command: commandLine("none") }, { timeoutMs });
    const exited = once(child, "exit") as Promise<[number | null]>;
    const end = async (decision: string): Promise<void> => {
      child.stdin.end(`${decision}\n`);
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
  });
}

/** Adds the key with our own SSH client, because `ssh` reads a password only from its terminal. */
async function offerByPassword(route: SshRoute, line: string, login: Login): Promise<KeyOffer> {
  let hostKey = "";
  const shell = await SshShell.open(login, (_hop, key) => (hostKey = key), dialBehindJump(route));
  const channel = await shell.stream(script(), ["add", line], { asLoginUser: true });
  channel.stderr.resume();
  const closed = new Promise((resolve) => channel.on("close", resolve));
  const end = async (decision: string): Promise<void> => {
    channel.end(`${decision}\n`);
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
  /** It has just been generated, so no host has it yet. */
  readonly isNew: boolean;
}

/** What the Claim and its Secret already hold for a host or a jump host. */
export interface Earlier {
  readonly hostKeys?: readonly string[];
  readonly sudoPassword?: string;
}

const withSudo = (hop: Hop, sudoPassword?: string): Hop => ({
  ...hop,
  credentials: { ...hop.credentials, sudoPassword },
});

const failedWith = (error: unknown, ...reasons: Fault["reason"][]): error is Fault =>
  error instanceof Fault && reasons.includes(error.reason);

/** Each method returns the login that the provider is to use. In a dry run, none connects to a host. */
export class Access {
  readonly #offers: KeyOffer[] = [];

  constructor(
    private readonly options: AddOptions,
    private readonly prompter: Prompter,
    private readonly allowedRanges: readonly string[],
  ) {}

  /** The route, with the host keys that the provider is to expect when it logs in with a Secret of the user's. */
  async withKnownKeys(
    route: SshRoute,
    listed: { host?: readonly string[]; jump?: readonly string[] },
  ): Promise<SshRoute> {
    const confirm = async (hop: SshRoute, inClaim: readonly string[] = []): Promise<SshRoute> =>
      needsKnownKey(hop) && inClaim.length === 0 && !this.options.dryRun
        ? { ...hop, hostKeys: await confirmedKeys(hop) }
        : hop;
    const jump = route.jump && (await confirm(route.jump, listed.jump));
    return { ...(await confirm(route, listed.host)), jump };
  }

  async byIdentity(route: SshRoute, file: string, { isJump = false } = {}): Promise<Hop> {
    const { credentials, source } = await readIdentity(file, this.prompter);
    const { askPassword, askSudoPassword, dryRun } = this.options;
    const asks = !isJump && (askPassword || askSudoPassword);
    const hostKeys = (asks || needsKnownKey(route)) && !dryRun ? await confirmedKeys(route) : route.hostKeys;
    const passwords = asks ? await askPasswords(route, this.options, this.prompter) : {};
    return { ...bare(route), hostKeys, source, credentials: { ...credentials, ...passwords } };
  }

  /** A login to the jump host with the host's private key. Undefined if the jump host refuses that key. */
  async jumpByKeyOf(
    { credentials: { privateKey, passphrase }, source }: Hop,
    jump: SshRoute,
  ): Promise<Hop | undefined> {
    if (this.options.dryRun) return undefined;
    const hostKeys = needsKnownKey(jump) ? await confirmedKeys(jump) : jump.hostKeys;
    const hop = { ...bare(jump), hostKeys, source, credentials: { privateKey, passphrase } };
    return (await this.#canLogIn(hop)) ? hop : undefined;
  }

  /** A password logs in once, and is kept only if sudo asks for it or the host takes no key. */
  async hostByEnvironmentKey(route: SshRoute, key: EnvironmentKey, earlier: Earlier, jump?: Hop): Promise<Hop> {
    const { askPassword, dryRun } = this.options;
    const confirmed = askPassword && !dryRun ? { ...route, hostKeys: await confirmedKeys(route) } : route;
    const asked = await askPasswords(route, this.options, this.prompter);
    const passwords = { sudoPassword: earlier.sudoPassword, ...asked };

    let hop: Hop;
    try {
      hop = withSudo(await this.byEnvironmentKey(confirmed, key, earlier, passwords, jump), passwords.sudoPassword);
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
    let decision: "keep" | "withdraw" = "withdraw";
    try {
      const result = await work();
      decision = "keep";
      return result;
    } finally {
      await Promise.all(this.#offers.splice(0).map((offer) => offer.end(decision)));
    }
  }

  /** Adds the key to the authorized_keys of a host or a jump host, unless it works there already. */
  async byEnvironmentKey(
    route: SshRoute,
    key: EnvironmentKey,
    earlier: Earlier,
    passwords: Credentials = {},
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
    if (!key.isNew && known.hostKeys.length > 0 && (await this.#canLogIn(known, jump))) return known;

    say(`Adding the environment's key to ${where}.`);
    const { password } = passwords;
    const offer = password
      ? await offerByPassword(route, line, this.#login({ ...bare(route), credentials: { password } }))
      : await offerBySsh(route, line, { confirm: hasPassword(passwords), timeoutMs: timeout });
    this.#offers.push(offer);
    const authorized = { ...hop, hostKeys: listed?.includes(offer.hostKey) ? listed : [offer.hostKey] };
    if (await this.#canLogIn(authorized, jump)) return authorized;
    await this.#offers.pop()?.end("withdraw");
    throw notInstalled(hop, "the SSH server does not accept it from ~/.ssh/authorized_keys");
  }

  #login(hop: Hop, jump?: Hop): Login {
    return { ...hop, jump, allowedRanges: this.allowedRanges };
  }

  /** Tries the login with the SSH client that the provider uses. */
  async #canLogIn(hop: Hop, jump?: Hop): Promise<boolean> {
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
