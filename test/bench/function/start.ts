// The built function, for a long run of calls about ever-new environments.
import { USUAL } from "./claim.ts";
import { requestFor } from "./request.ts";
import { checkResponse } from "./response.ts";
import { startOurs } from "./server.ts";

export async function startFunction() {
  const { pid, send, stop } = await startOurs();
  async function call(variant: number): Promise<void> {
    const request = requestFor(USUAL, `shop-${variant}`);
    checkResponse(await send(request.bytes), request);
  }
  return { pid, call, stop };
}
