/** Gives the cluster its way in to a host: a key that the user names, or else the environment's own. */
import { Fault } from "../../api/fault.ts";
import { authorizedLine } from "../../host/environment-key.ts";
import { type Credentials, hasPassword, type Hop, type Login } from "../../host/login.ts";
import { SshShell } from "../../host/shell.ts";
import { say } from "../progress.ts";
import { askPasswords, bare, readIdentity } from "./credentials.ts";
import { type KeyOffer, notInstalled, offerByPassword, offerBySsh } from "./key-offer.ts";
import { acceptsUnseen, confirmedKeys } from "./openssh.ts";
import type { AddOptions } from "./options.ts";
import type { Prompter } from "./prompt.ts";
import type { SshRoute } from "./ssh-config.ts";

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
