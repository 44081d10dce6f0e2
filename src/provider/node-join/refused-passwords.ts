import { Fault } from "../../api/fault.ts";
import type { Login } from "../../host/login.ts";
import type { Clock } from "../awake-clock.ts";

/** pam_faillock counts failures for 15 minutes. */
const HOLD_MS = 16 * 60_000;

const withoutPins = (login: Login): string =>
  JSON.stringify(login, (key, value: unknown) => (key === "pinnedKey" ? undefined : value));

/** A key that was refused may be offered again at once, whatever the Secret holds for sudo. */
function refusesPassword({ reason }: Fault, { credentials, jump }: Login): boolean {
  if (reason === "SudoNeedsPassword") return !!(credentials.sudoPassword ?? credentials.password);
  return reason === "AuthenticationFailed" && !!(credentials.password ?? jump?.credentials.password);
}

/** Keeps a wrong password from being tried over and over, which would lock the host's owner out. */
export class RefusedPasswords {
  private readonly refused = new Map<string, { fault: Fault; at: number }>();

  constructor(private readonly clock: Clock) {}

  async attempt<T>(login: Login, logIn: () => Promise<T>): Promise<T> {
    for (const [key, { at }] of this.refused) if (this.clock.now() - at > HOLD_MS) this.refused.delete(key);
    const earlier = this.refused.get(withoutPins(login));
    if (earlier) throw earlier.fault;
    try {
      return await logIn();
    } catch (error) {
      if (error instanceof Fault && refusesPassword(error, login)) {
        this.refused.set(withoutPins(login), { fault: error, at: this.clock.now() });
      }
      throw error;
    }
  }
}
