import { claimReasons } from "./reasons/claim.ts";
import { commandReasons } from "./reasons/command.ts";
import { joinReasons } from "./reasons/join.ts";
import { loadReasons } from "./reasons/load.ts";
import { nodeCommandReasons } from "./reasons/node-command.ts";
import { providerReasons } from "./reasons/provider.ts";

/** Every reason the product can report, each with its entry on the troubleshooting page. */
export const reasons = {
  ...claimReasons,
  ...joinReasons,
  ...providerReasons,
  ...commandReasons,
  ...nodeCommandReasons,
  ...loadReasons,
};

export type Reason = keyof typeof reasons;
