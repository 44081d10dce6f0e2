import { spawn } from "node:child_process";
import type { KeyObject } from "node:crypto";
import { once } from "node:events";
import { connect, createServer, type AddressInfo, type Socket } from "node:net";
import ssh2, { type AuthContext, type ServerChannel, type ServerConfig } from "ssh2";
import { onTestFinished } from "vitest";
import type { Login } from "../../../src/host/login.ts";
import { ecdsaKey, fingerprintOf, login, openSsh } from "./fixtures.ts";

interface Options {
  hostKeys?: KeyObject[];
  algorithms?: ServerConfig["algorithms"];
  authenticate?: (context: AuthContext) => void;
  exec?: (channel: ServerChannel, command: string) => void;
  /** Asked with the number of each request for a session, from 1. */
  refusesSession?: (request: number) => boolean;
  /** The loopback port that every forwarded connection goes to. Without one, forwarding is prohibited. */
  forwardTo?: number;
}

const ignore = () => undefined;

const byPassword = (context: AuthContext) =>
  context.method === "password" && context.password === login().credentials.password
    ? context.accept()
    : context.reject();

/** Gives commands to a real shell. */
export const inShell =
  (env: NodeJS.ProcessEnv, banner = "") =>
  (channel: ServerChannel, command: string) => {
    const child = spawn("/bin/sh", ["-c", command], { env, cwd: env.HOME });
    channel.write(banner);
    channel.pipe(child.stdin).on("error", ignore);
    child.stdout.pipe(channel, { end: false });
    child.stderr.pipe(channel.stderr, { end: false });
    child.on("close", (code) => {
      channel.exit(code!);
      channel.end();
    });
  };

/** An SSH server on loopback, for one test. */
export async function standInSshServer(options: Options = {}) {
  const { hostKeys = [ecdsaKey()], algorithms, authenticate = byPassword, exec, refusesSession, forwardTo } = options;
  const attempts: string[] = [];
  const commands: string[] = [];
  const sockets: Socket[] = [];
  const ssh = new ssh2.Server({ hostKeys: hostKeys.map((key) => openSsh(key)), algorithms }, (client) => {
    client.on("error", ignore).on("authentication", (context) => {
      attempts.push(context.method);
      authenticate(context);
    });
    let requests = 0;
    client.on("session", (accept, reject) => {
      if (refusesSession?.(++requests)) return reject();
      accept().on("exec", (start, _reject, { command }) => {
        commands.push(command);
        exec?.(start(), command);
      });
    });
    if (!forwardTo) return;
    client.on("tcpip", (accept) => {
      const onward = connect({ host: "127.0.0.1", port: forwardTo, noDelay: true }).on("error", ignore);
      sockets.push(onward);
      onward.pipe(accept()).pipe(onward);
    });
  });
  const server = createServer({ noDelay: true }, (socket) => {
    sockets.push(socket);
    ssh.injectSocket(socket);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  const { port } = server.address() as AddressInfo;
  const cut = () => sockets.forEach((socket) => socket.destroy());
  const stop = () => {
    cut();
    server.close();
  };
  onTestFinished(stop);
  return {
    port,
    attempts,
    commands,
    cut,
    stop,
    /** Stays connected, and hears nothing more. */
    freeze: () => sockets.forEach((socket) => socket.removeAllListeners("data").pause()),
    login: (changes: Partial<Login> = {}) =>
      login({
        host: "127.0.0.1",
        port,
        allowedRanges: ["127.0.0.1/32"],
        pinnedKey: fingerprintOf(hostKeys[0]!),
        ...changes,
      }),
  };
}
