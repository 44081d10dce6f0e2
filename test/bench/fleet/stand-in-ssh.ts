// Light stand-in SSH servers: the protocol is real, with a key for each host, but no command is run.
import { once } from "node:events";
import { createServer } from "node:net";
import { text } from "node:stream/consumers";
import ssh2, { type Connection, type ServerChannel } from "ssh2";
import { OUTPUT_MARK } from "../../../src/host/script-call.ts";
import { scriptText } from "../../../src/host/shell.ts";
import { ecdsaKey, openSsh } from "../../unit/host/fixtures.ts";
import type { StandInHost } from "./stand-in-host.ts";

export type Hang = "before the handshake" | "in a command";

const SCRIPTS = ["inspect", "call-agent", "start-agent", "stop-agent", "remove-agent", "remove-images"] as const;
const ignore = () => undefined;

/** The reverse of `preamble`. */
function readCall(stdin: string) {
  const end = stdin.indexOf("\n");
  const code = Buffer.from(stdin.slice(OUTPUT_MARK.length + 1, end), "base64").toString();
  const script = SCRIPTS.find((name) => code.endsWith(scriptText(name)));
  if (!script) throw new Error("A stand-in host was sent a script that it does not know. Is dist/ up to date?");
  const args = [.../^set -- (.*)/m.exec(code)![1]!.matchAll(/'([^']*)'/g)].map(([, arg]) => arg!);
  return { script, args, input: stdin.slice(end + 1) };
}

async function run(host: StandInHost, channel: ServerChannel) {
  const stdin = await text(channel.iterator({ destroyOnReturn: false }));
  if (!stdin.includes("\n")) return;
  const { script, args, input } = readCall(stdin);
  channel.write(`\n${OUTPUT_MARK}\n${await host.answer(script, args, input)}`);
  channel.exit(0);
  channel.end();
}

export class StandInSsh {
  /** When a host was last sent a command. */
  lastCommandAt = 0;
  private readonly servers = new Map<string, ssh2.Server>();

  async listen() {
    const server = createServer({ noDelay: true }, (socket) => {
      socket.on("error", ignore);
      this.servers.get(socket.localAddress!)?.injectSocket(socket);
    });
    await once(server.listen({ host: "0.0.0.0", port: 22, backlog: 4096 }), "listening");
  }

  add(address: string, host: StandInHost, hang?: Hang) {
    if (hang === "before the handshake") return;
    const serve = (client: Connection) => {
      client.on("error", ignore).on("authentication", (context) => context.accept());
      client.on("session", (accept) =>
        accept().on("exec", (start) => {
          const channel = start();
          if (hang) return;
          this.lastCommandAt = performance.now();
          void run(host, channel);
        }),
      );
    };
    this.servers.set(address, new ssh2.Server({ hostKeys: [openSsh(ecdsaKey())] }, serve));
  }

  remove(address: string) {
    this.servers.delete(address);
  }
}
