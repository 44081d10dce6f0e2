/** Serves the function over gRPC with mutual TLS, and its metrics over HTTP. */
import { once } from "node:events";
import { createServer as createTcpServer, type AddressInfo, type Server, type Socket } from "node:net";
import { FunctionRunnerServiceService, type RunFunctionRequest } from "@crossplane-org/function-sdk-typescript";
import { Server as GrpcServer, ServerCredentials, type handleUnaryCall } from "@grpc/grpc-js";
import type { Logger } from "pino";
import { collectDefaultMetrics, Registry } from "prom-client";
import { Fault, messageOf } from "../api/fault.ts";
import { splitHostPort } from "../api/host-port.ts";
import { mutualTlsServer } from "../http/mutual-tls.ts";
import { createLogger, metricsServer } from "../telemetry/telemetry.ts";
import { decodeRequest } from "./decode-request.ts";
import { createHandler } from "./run-function.ts";

/** A request holds every observed object in full, managed fields and all. */
const MAX_REQUEST_BYTES = 64 * 1024 * 1024;
const SHUTDOWN_GRACE_MS = 5000;

export interface ServerOptions {
  /** `host:port`, or `:port` for every interface. */
  readonly address: string;
  readonly metricsAddress?: string;
  /** Plain text, for `crossplane render`. */
  readonly insecure?: boolean;
  readonly tlsServerCertsDir?: string;
}

export interface FunctionServer {
  readonly port: number;
  readonly metricsPort?: number;
  /** Lets calls in flight finish. */
  stop(): Promise<void>;
}

async function listen(server: Server, address: string): Promise<number> {
  const bound = splitHostPort(address);
  if (!bound) throw new Error(`${address} is not host:port`);
  await once(server.listen(bound), "listening");
  return (server.address() as AddressInfo).port;
}

function grpcServer(log: Logger, registry: Registry): GrpcServer {
  const handle = createHandler(log, registry);
  const runFunction: handleUnaryCall<RunFunctionRequest, Buffer> = ({ request }, reply) => reply(null, handle(request));
  const server = new GrpcServer({ "grpc.max_receive_message_length": MAX_REQUEST_BYTES, "grpc.enable_channelz": 0 });
  const method = {
    ...FunctionRunnerServiceService.runFunction,
    requestDeserialize: decodeRequest,
    responseSerialize: (encoded: Buffer) => encoded,
  };
  server.addService({ runFunction: method }, { runFunction });
  return server;
}

export async function startServer(options: ServerOptions, log: Logger): Promise<FunctionServer> {
  const { address, metricsAddress, insecure, tlsServerCertsDir } = options;
  const registry = new Registry();
  const grpc = grpcServer(log, registry);
  // TLS ends in our own listener, so gRPC itself sees plain connections.
  const injector = grpc.createConnectionInjector(ServerCredentials.createInsecure());
  const accept = (socket: Socket): void => injector.injectConnection(socket);
  const metrics = metricsServer(registry);
  let listener: Server | undefined;

  async function stop(): Promise<void> {
    listener?.close();
    metrics.close();
    const deadline = setTimeout(() => grpc.forceShutdown(), SHUTDOWN_GRACE_MS);
    await new Promise((resolve) => grpc.tryShutdown(resolve));
    clearTimeout(deadline);
  }

  try {
    if (insecure) listener = createTcpServer({ noDelay: true }, accept);
    else if (tlsServerCertsDir) listener = await mutualTlsServer(tlsServerCertsDir, accept, log);
    else throw new Error("no certificates were given");
    const port = await listen(listener, address);
    if (!metricsAddress) return { port, stop };
    collectDefaultMetrics({ register: registry, eventLoopMonitoringPrecision: 1000 });
    return { port, metricsPort: await listen(metrics, metricsAddress), stop };
  } catch (cause) {
    await stop();
    const remedy = insecure
      ? "choose a free --address"
      : "check --tls-server-certs-dir and --address, or pass --insecure";
    throw new Fault({ reason: "FunctionCannotServe", problem: `Cannot serve: ${messageOf(cause)}`, remedy, cause });
  }
}

export async function serve(
  options: ServerOptions & { readonly debug?: boolean },
  until: Promise<unknown>,
): Promise<void> {
  const log = createLogger({ debug: options.debug, stacks: true });
  const server = await startServer(options, log);
  log.info({ port: server.port, metricsPort: server.metricsPort, mutualTls: !options.insecure }, "Serving");
  await until;
  await server.stop();
  log.info("Stopped");
}
