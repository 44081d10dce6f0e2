import { claimReasons } from "./reasons/claim.ts";
import { commandReasons } from "./reasons/command.ts";
import { joinReasons } from "./reasons/join.ts";
import { providerReasons } from "./reasons/provider.ts";

/** Every reason the product can report, each with its entry on the troubleshooting page. */
export const reasons = { ...claimReasons, ...joinReasons, ...providerReasons, ...commandReasons };

export type Reason = keyof typeof reasons;
