/** Serves the function over gRPC with mutual TLS, and its metrics over HTTP. */
import { X509Certificate } from "node:crypto";
import { once } from "node:events";
import { readFile } from "node:fs/promises";
import { createServer as createTcpServer, type AddressInfo, type Server, type Socket } from "node:net";
import { join } from "node:path";
import { createServer as createTlsServer, type TLSSocket } from "node:tls";
import { FunctionRunnerServiceService, type RunFunctionRequest } from "@crossplane-org/function-sdk-typescript";
import { Server as GrpcServer, ServerCredentials, type handleUnaryCall } from "@grpc/grpc-js";
import type { Logger } from "pino";
import { collectDefaultMetrics, Registry } from "prom-client";
import { Fault, messageOf } from "../api/fault.ts";
import { splitHostPort } from "../api/host-port.ts";
import { createLogger, metricsServer } from "../telemetry/telemetry.ts";
import { decodeRequest } from "./decode-request.ts";
import { createHandler } from "./run-function.ts";

const CLIENT_AUTH = "1.3.6.1.5.5.7.3.2";
const HANDSHAKE_TIMEOUT_MS = 10_000;

function whyRefused(peer: X509Certificate | undefined, authority: X509Certificate, now: Date): string | undefined {
  if (!peer) return "it sent no certificate";
  if (!peer.verify(authority.publicKey)) return "its certificate is not signed by Crossplane's CA";
  if (now < new Date(peer.validFrom) || now > new Date(peer.validTo))
    return "its certificate is not valid at this time";
  // Node's `keyUsage` is the extended one, and is undefined without it. Every function holds a server certificate.
  const usages = peer.keyUsage as string[] | undefined;
  return usages?.includes(CLIENT_AUTH) ? undefined : "its certificate is not a client's";
}

/**
 * A TLS server that passes on only callers with a client certificate from the CA in `directory`.
 *
 * Crossplane's certificates share their CA's subject and carry no key identifier, so OpenSSL takes them for
 * self-signed. The handshake still proves that the caller holds the key; the certificate is checked here.
 */
async function mutualTlsServer(directory: string, accept: (socket: TLSSocket) => void, log: Logger): Promise<Server> {
  const read = (name: string): Promise<Buffer> => readFile(join(directory, name));
  const [key, cert, ca] = await Promise.all([read("tls.key"), read("tls.crt"), read("ca.crt")]);
  const authority = new X509Certificate(ca);
  const options = { key, cert, ca, requestCert: true, rejectUnauthorized: false, ALPNProtocols: ["h2"] };
  return createTlsServer({ ...options, noDelay: true, handshakeTimeout: HANDSHAKE_TIMEOUT_MS }, (socket) => {
    const why = whyRefused(socket.getPeerX509Certificate(), authority, new Date());
    if (why === undefined) return accept(socket);
    log.warn({ peer: socket.remoteAddress, why }, "Refused a caller");
    socket.destroy();
  }).on("tlsClientError", (error, socket) => {
    log.debug({ err: error }, "A handshake failed");
    socket.destroy();
  });
}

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

/** Serves until SIGTERM or SIGINT. As PID 1, a process gets no default handler for either. */
export async function serve(options: ServerOptions & { readonly debug?: boolean }): Promise<void> {
  const log = createLogger({ debug: options.debug, stacks: true });
  const signalled = Promise.race([once(process, "SIGTERM"), once(process, "SIGINT")]);
  const server = await startServer(options, log);
  log.info({ port: server.port, metricsPort: server.metricsPort, mutualTls: !options.insecure }, "Serving");
  await signalled;
  await server.stop();
  log.info("Stopped");
}
