import { Fault } from "../api/fault.ts";
import type { Login } from "../host/login.ts";

export const FIRST_RETRY_MS = 1000;
const LAST_RETRY_MS = 8000;
/** pam_faillock counts failures for 15 minutes. */
const REFUSED_PASSWORD_MS = 16 * 60_000;

/** A password that its owner has changed must not be tried until the account is locked. A new one makes a new carrier. */
export function pauseAfter(error: unknown, { credentials, jump }: Login, lastPauseMs: number): number {
  const reason = error instanceof Fault ? error.reason : undefined;
  const loginRefused = reason === "AuthenticationFailed" && (credentials.password ?? jump?.credentials.password);
  const sudoRefused = reason === "SudoNeedsPassword" && (credentials.sudoPassword ?? credentials.password);
  return loginRefused || sudoRefused ? REFUSED_PASSWORD_MS : Math.min(lastPauseMs * 2, LAST_RETRY_MS);
}
