import { Fault } from "../api/fault.ts";
import type { Reason } from "../api/reasons.ts";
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

/** pam_faillock counts failed passwords for 15 minutes, and then locks the account. */
const PASSWORD_HOLD_MS = 16 * 60_000;
/** From OpenSSH 9.8, each failed login adds up to five seconds to a penalty, and sshd shuts out an address that has 15. */
const REFUSAL_HOLD_MS = 15_000;

/** The ways in which a connection ends before a login, and which sshd holds against the caller. */
const REFUSALS: readonly Reason[] = ["AuthenticationFailed", "HostKeyMismatch", "HostKeyUnknown", "NoCommonAlgorithm"];

/** How long to leave a host alone with this login, after an attempt that ended so. Zero if it was not refused. */
export function holdAfter(outcome: unknown, { credentials, jump }: Login): number {
  if (!(outcome instanceof Fault)) return 0;
  const { reason } = outcome;
  const refusedPassword =
    (reason === "SudoNeedsPassword" && (credentials.sudoPassword ?? credentials.password)) ||
    (reason === "AuthenticationFailed" && (credentials.password ?? jump?.credentials.password));
  return refusedPassword ? PASSWORD_HOLD_MS : REFUSALS.includes(reason) ? REFUSAL_HOLD_MS : 0;
}

/** sudo-rs asks for "interactive authentication". */
export const sudoWantsPassword = (stderr: string): boolean =>
  /password|try again|interactive authentication/i.test(stderr) && !/sudoers|not allowed/.test(stderr);
