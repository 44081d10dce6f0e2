import type { Reason } from "./reasons.ts";

export interface FaultDetails {
  /** Stable, for programs and for the troubleshooting page. */
  readonly reason: Reason;
  /** What is wrong, with no timestamp or counter, so that an unchanged fault causes no write. */
  readonly problem: string;
  /** What the user can do, starting in lower case. */
  readonly remedy: string;
  readonly cause?: unknown;
}

/** A failure that a user can act on. Its message is one line and never holds a secret. */
export class Fault extends Error {
  readonly reason: Reason;
  readonly problem: string;
  readonly remedy: string;

  constructor({ reason, problem, remedy, cause }: FaultDetails) {
    super(`${problem}. To fix: ${remedy}.`.replace(/\s*\n\s*/g, " "), { cause });
    this.name = "Fault";
    this.reason = reason;
    this.problem = problem;
    this.remedy = remedy;
  }
}

export const messageOf = (error: unknown): string => (error instanceof Error ? error.message : String(error));

/** Gives a Fault as a result, and lets any other error through. */
export const orFault = <T>(work: Promise<T>): Promise<T | Fault> =>
  work.catch((error: unknown) => {
    if (error instanceof Fault) return error;
    throw error;
  });
