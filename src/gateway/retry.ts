import type { Login } from "../host/login.ts";
import { PASSWORD_HOLD_MS, refusesPassword } from "../host/password-refusal.ts";

export const FIRST_RETRY_MS = 1000;
const LAST_RETRY_MS = 8000;

/** A new password need not wait: it makes a new carrier. */
export const pauseAfter = (error: unknown, login: Login, lastPauseMs: number): number =>
  refusesPassword(error, login) ? PASSWORD_HOLD_MS : Math.min(lastPauseMs * 2, LAST_RETRY_MS);
