import { Fault } from "../api/fault.ts";
import type { Endpoint } from "../mesh/plan.ts";

/** The keys of an SSH Secret. */
export interface Credentials {
  readonly privateKey?: string;
  readonly passphrase?: string;
  readonly password?: string;
  readonly sudoPassword?: string;
  readonly knownHosts?: string;
}

/** One SSH login: to the host, or to its jump host. */
export interface Hop {
  readonly host: string;
  readonly port: number;
  readonly user: string;
  readonly credentials: Credentials;
  /** How messages name the credentials' Secret. */
  readonly source: string;
  /** What the user listed: fingerprints or public keys. */
  readonly hostKeys: readonly string[];
  /** The fingerprint seen first. It counts only while the user lists none. None is pinned for a password. */
  readonly pinnedKey?: string;
}

export const hasPassword = ({ password, sudoPassword }: Credentials): boolean => !!(password ?? sudoPassword);

export const sameMachine = (a: Hop | undefined, b: Hop | undefined): boolean =>
  a?.host === b?.host && a?.port === b?.port;

/** Whether both are the same user on the same machine, which is recognised by its address or its host key. */
export function sameAccount(a: Hop, b: Hop): boolean {
  const keysOf = ({ hostKeys, pinnedKey }: Hop): readonly string[] => (pinnedKey ? [pinnedKey, ...hostKeys] : hostKeys);
  return a.user === b.user && (sameMachine(a, b) || keysOf(a).some((key) => keysOf(b).includes(key)));
}

/** Everything needed to reach a host. It is plain JSON, and holds secrets. */
export interface Login extends Hop {
  readonly jump?: Hop;
  readonly allowedRanges: readonly string[];
}

/** What a gateway needs to carry one node's WireGuard inside SSH. */
export interface SshCarrier {
  readonly login: Login;
  readonly container: string;
  /** Where UDP would go, so that it can be tried again. */
  readonly direct?: Endpoint;
}

// `echo` and editors add line ends, and some a byte order mark, that are no part of the password.
const oneLine = (text: string | undefined): string | undefined =>
  text?.replace(/^\uFEFF|(?<![\r\n])[\r\n]+$/g, "") || undefined;

export const readCredentials = (valueOf: (key: string) => string | undefined): Credentials => ({
  privateKey: valueOf("ssh-privatekey")?.trim() || undefined,
  passphrase: oneLine(valueOf("passphrase")),
  password: oneLine(valueOf("password")),
  sudoPassword: oneLine(valueOf("sudo-password")),
  knownHosts: valueOf("known_hosts"),
});

/** How long a refused password is not tried again. pam_faillock counts failures for 15 minutes, and then locks. */
export const PASSWORD_HOLD_MS = 16 * 60_000;

/** Whether the host refused a password. A key that was refused may be offered again at once, whatever the Secret holds for sudo. */
export function refusesPassword(error: unknown, { credentials, jump }: Login): error is Fault {
  const reason = error instanceof Fault ? error.reason : undefined;
  if (reason === "SudoNeedsPassword") return !!(credentials.sudoPassword ?? credentials.password);
  return reason === "AuthenticationFailed" && !!(credentials.password ?? jump?.credentials.password);
}

/** sudo-rs asks for "interactive authentication". */
export const sudoWantsPassword = (stderr: string): boolean =>
  /password|try again|interactive authentication/i.test(stderr) && !/sudoers|not allowed/.test(stderr);
