// The baseline: the SDK's own server, which composes nothing. Given the file of a response, it hands back the desired
// state that is in it.
import { readFileSync } from "node:fs";
import { RunFunctionResponse, serve, to } from "@crossplane-org/function-sdk-typescript";

const file = process.env.RESPONSE_FILE;
const desired = file ? RunFunctionResponse.decode(readFileSync(file)).desired : undefined;

serve({ RunFunction: async (request) => ({ ...to(request), ...(desired && { desired }) }) });
