import type { Fault } from "../../api/fault.ts";
import type { Login } from "../../host/login.ts";
import { PASSWORD_HOLD_MS, refusesPassword } from "../../host/password-refusal.ts";
import type { Clock } from "../awake-clock.ts";

const withoutPins = (login: Login): string =>
  JSON.stringify(login, (key, value: unknown) => (key === "pinnedKey" ? undefined : value));

/** Keeps a wrong password from being tried over and over, which would lock the host's owner out. */
export class RefusedPasswords {
  private readonly refused = new Map<string, { fault: Fault; at: number }>();

  constructor(private readonly clock: Clock) {}

  async attempt<T>(login: Login, logIn: () => Promise<T>): Promise<T> {
    for (const [key, { at }] of this.refused) if (this.clock.now() - at > PASSWORD_HOLD_MS) this.refused.delete(key);
    const earlier = this.refused.get(withoutPins(login));
    if (earlier) throw earlier.fault;
    try {
      return await logIn();
    } catch (error) {
      if (refusesPassword(error, login)) {
        this.refused.set(withoutPins(login), { fault: error, at: this.clock.now() });
      }
      throw error;
    }
  }
}
