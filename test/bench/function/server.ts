// A function in a process of its own, started as the image starts it, and one connection to it.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { createServer, type AddressInfo } from "node:net";
import { join } from "node:path";
import { promisify } from "node:util";
import { FunctionRunnerServiceService } from "@crossplane-org/function-sdk-typescript";
import { Client, credentials } from "@grpc/grpc-js";
import { condaTools } from "../../lab/setup/tools.ts";
import { imageSettings } from "../image-settings.ts";

export const ROOT = join(import.meta.dirname, "../../..");
const TIMEOUT_MS = 60_000;

export interface Server {
  pid: number;
  /** Neither encodes nor decodes. */
  send(request: Uint8Array): Promise<Buffer>;
  stop(): Promise<void>;
}

async function freeAddress() {
  const listener = createServer().listen(0, "127.0.0.1");
  await once(listener, "listening");
  const { port } = listener.address() as AddressInfo;
  await once(listener.close(), "close");
  return `127.0.0.1:${port}`;
}

export async function startServer(script: string, args: string[], extraEnv: object = {}): Promise<Server> {
  const { flags, env } = imageSettings("function");
  const address = await freeAddress();
  // The image's version of Node.js, whose appetite differs from an older one's.
  const node = join(await condaTools(), "bin/node");
  const child = spawn(node, [...flags, script, "--insecure", "--address", address, ...args], {
    env: { ...env, ...extraEnv },
    stdio: ["ignore", "ignore", "inherit"],
  });
  const exited = once(child, "exit");
  const client = new Client(address, credentials.createInsecure(), {
    "grpc.enable_http_proxy": 0,
    "grpc.initial_reconnect_backoff_ms": 100,
  });
  async function stop() {
    client.close();
    child.kill();
    await exited;
  }
  const send = (request: Uint8Array) =>
    new Promise<Buffer>((resolve, reject) => {
      client.makeUnaryRequest(
        FunctionRunnerServiceService.runFunction.path,
        (bytes: Uint8Array) => Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length),
        (bytes) => bytes,
        request,
        { deadline: Date.now() + TIMEOUT_MS },
        (error, response) => (error ? reject(error) : resolve(response!)),
      );
    });
  try {
    await promisify(client.waitForReady.bind(client))(Date.now() + TIMEOUT_MS);
  } catch (cause) {
    await stop();
    throw new Error(`${script} does not serve`, { cause });
  }
  return { pid: child.pid!, send, stop };
}

/** With metrics on, as in a cluster. */
export const startOurs = () => startServer(join(ROOT, "dist/function.js"), ["--metrics-address", "127.0.0.1:0"]);
