import assert from "node:assert/strict";
import { Ready, RunFunctionResponse } from "@crossplane-org/function-sdk-typescript";
import type { Request } from "./request.ts";

/** A refusal would be quick too. Only an environment that was composed in full is ready. */
export function checkResponse(bytes: Uint8Array, { keys }: Request) {
  const { results, desired } = RunFunctionResponse.decode(bytes);
  assert.deepEqual(results, []);
  assert.equal(desired?.composite?.ready, Ready.READY_TRUE, desired?.composite?.resource?.status?.message);
  assert.deepEqual(Object.keys(desired.resources).sort(), keys);
}
