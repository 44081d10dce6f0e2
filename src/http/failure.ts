import { messageOf } from "../api/fault.ts";

/** Why a request got no answer, in words that stay the same while the cause does. `fetch` keeps it in `cause`. */
export function whyNoAnswer(error: unknown): string {
  const { code, cause } = error as NodeJS.ErrnoException;
  if (cause instanceof Error) return whyNoAnswer(cause);
  return /^E[A-Z_]+$/.test(code ?? "") ? String(code) : messageOf(error).replace(/ \(attempted .*/, "");
}
