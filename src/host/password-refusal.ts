/** Pure: when a host has refused a password. Trying it over and over would lock the host's owner out. */
import { Fault } from "../api/fault.ts";
import type { Login } from "./login.ts";

/** pam_faillock counts failures for 15 minutes. */
export const PASSWORD_HOLD_MS = 16 * 60_000;

/** A key that was refused may be offered again at once, whatever the Secret holds for sudo. */
export function refusesPassword(error: unknown, { credentials, jump }: Login): error is Fault {
  const reason = error instanceof Fault ? error.reason : undefined;
  if (reason === "SudoNeedsPassword") return !!(credentials.sudoPassword ?? credentials.password);
  return reason === "AuthenticationFailed" && !!(credentials.password ?? jump?.credentials.password);
}

/** sudo-rs asks for "interactive authentication". */
export const sudoWantsPassword = (stderr: string): boolean =>
  /password|try again|interactive authentication/i.test(stderr) && !/sudoers|not allowed/.test(stderr);
