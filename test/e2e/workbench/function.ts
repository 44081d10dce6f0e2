// A composition function under development: ours, which also composes a ConfigMap. It serves as `--insecure` does.
import { FunctionRunnerServiceService as service, Ready } from "@crossplane-org/function-sdk-typescript";
import { type RunFunctionRequest, RunFunctionResponse } from "@crossplane-org/function-sdk-typescript";
import { Server, ServerCredentials, type handleUnaryCall } from "@grpc/grpc-js";
import { pino } from "pino";
import { Registry } from "prom-client";
import { createHandler } from "../../../src/function/run-function.ts";

const handle = createHandler(pino(), new Registry());
const runFunction: handleUnaryCall<RunFunctionRequest, RunFunctionResponse> = ({ request }, reply) => {
  const response = RunFunctionResponse.decode(handle(request));
  const metadata = {
    name: "from-the-laptop",
    namespace: request.observed!.composite!.resource!.spec.claimRef.namespace,
  };
  const resource = { apiVersion: "v1", kind: "ConfigMap", metadata };
  response.desired!.resources["from-the-laptop"] = { resource, connectionDetails: {}, ready: Ready.READY_TRUE };
  reply(null, response);
};
const server = new Server();
server.addService(service, { runFunction });
server.bindAsync("127.0.0.1:9443", ServerCredentials.createInsecure(), (error) => error && process.exit(1));
