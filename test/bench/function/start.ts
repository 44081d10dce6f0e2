// The built function, for a long run of calls about ever-new environments.
import { USUAL } from "./claim.ts";
import { requestFor } from "./request.ts";
import { checkResponse } from "./response.ts";
import { startOurs } from "./server.ts";

/** Crossplane calls again for every step that a NodeJoin reports. */
const CALLS_PER_JOIN = 10;

export async function startFunction() {
  const { pid, send, stop } = await startOurs();
  async function call(variant: number): Promise<void> {
    const request = requestFor(USUAL, `shop-${variant}`);
    for (let count = 1; count < CALLS_PER_JOIN; count++) await send(request.bytes);
    checkResponse(await send(request.bytes), request);
  }
  return { pid, call, stop };
}
