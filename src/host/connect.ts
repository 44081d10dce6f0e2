import { once } from "node:events";
import { connect as dialTcp, isIP } from "node:net";
import type { Duplex } from "node:stream";
import ssh2, { type AnyAuthMethod, type Client, type ServerHostKeyAlgorithm } from "ssh2";
import { Fault } from "../api/fault.ts";
import { refusal, resolveHost } from "./address-guard.ts";
import { connectFault, hostKeyFault, unconfirmedKeyFault } from "./connect-faults.ts";
import { fingerprint, hostKeyRule } from "./host-keys.ts";
import { hasPassword, type Hop, type Login } from "./login.ts";
import { parsePrivateKey } from "./private-key.ts";

const DIAL_MS = 8000;
// Without keepalives, a host that reboots during a long, silent command would never be noticed.
const KEEPALIVE_MS = 15_000;
const HANDSHAKE_MS = 20_000;
const HOST_KEY_ALGORITHMS: ServerHostKeyAlgorithm[] = [
  "ssh-ed25519",
  "ecdsa-sha2-nistp256",
  "ecdsa-sha2-nistp384",
  "ecdsa-sha2-nistp521",
  "rsa-sha2-512",
  "rsa-sha2-256",
];

export interface Connection {
  readonly client: Client;
  /** The address that was dialled. A host behind a jump host has none. */
  readonly address?: string;
  close(): void;
}

/** Called with an accepted key, before any credential is sent. */
export type OnHostKey = (hop: "host" | "jump", fingerprint: string) => void;

/** Opens a stream to a host's SSH port. */
export type Dial = () => Promise<{ socket: Duplex; address?: string }>;

function authenticationMethods({ user: username, credentials, source }: Hop): AnyAuthMethod[] {
  const { privateKey, passphrase, password } = credentials;
  const methods: AnyAuthMethod[] = [];
  if (privateKey) methods.push({ type: "publickey", username, key: parsePrivateKey(privateKey, passphrase, source) });
  if (password) {
    methods.push(
      { type: "password", username, password },
      {
        type: "keyboard-interactive",
        username,
        prompt: (_name, _text, _language, prompts, finish) => finish(prompts.map(({ echo }) => (echo ? "" : password))),
      },
    );
  }
  if (methods.length > 0) return methods;
  throw new Fault({
    reason: "SshSecretMissing",
    problem: `There is neither \`ssh-privatekey\` nor \`password\` in ${source}`,
    remedy: "create it with `--from-file=ssh-privatekey=PATH`",
  });
}

async function dialFirst(addresses: readonly string[], port: number): Promise<{ socket: Duplex; address: string }> {
  const failures: unknown[] = [];
  for (const address of addresses) {
    const socket = dialTcp({
      host: address,
      port,
      noDelay: true,
      keepAlive: true,
      keepAliveInitialDelay: KEEPALIVE_MS,
    });
    try {
      await once(socket, "connect", { signal: AbortSignal.timeout(DIAL_MS) });
      return { socket, address };
    } catch (error) {
      socket.destroy();
      failures.push(error);
    }
  }
  throw failures[0];
}

const dialThrough = (jump: Client, { host, port }: Hop): Promise<{ socket: Duplex }> =>
  new Promise((resolve, reject) => {
    AbortSignal.timeout(DIAL_MS).addEventListener("abort", () => reject(new Error("timed out")));
    jump.forwardOut("127.0.0.1", 0, host, port, (error, socket) => (error ? reject(error) : resolve({ socket })));
  });

async function logIn(
  hop: Hop,
  dial: Dial,
  onAccepted: (key: Buffer) => void,
  methods = authenticationMethods(hop),
): Promise<Connection> {
  const rule = hostKeyRule(hop);
  // Trust on first use is for keys only: an impostor learns nothing from a login by key, but would learn a password.
  const needsConfirming = rule.expected.length === 0 && hasPassword(hop.credentials);
  const refused: Buffer[] = [];
  let algorithms = HOST_KEY_ALGORITHMS;
  // A host has keys of several types, and a fingerprint does not name its type, so each type is tried in turn.
  while (algorithms.length > 0) {
    const client = new ssh2.Client();
    const refusedBefore = refused.length;
    try {
      const { socket, address } = await dial();
      await new Promise<void>((resolve, reject) => {
        // The listener stays, so that a later error ends this connection and not the process.
        client.on("ready", resolve).on("error", reject);
        client.on("close", () => reject(new Error("the connection was closed")));
        client.connect({
          sock: socket,
          username: hop.user,
          authHandler: [...methods],
          readyTimeout: HANDSHAKE_MS,
          // TCP keepalives reach only the jump host, so a connection through one needs SSH's own.
          keepaliveInterval: address ? 0 : KEEPALIVE_MS,
          algorithms: { serverHostKey: algorithms },
          hostVerifier: (key: Buffer) => {
            const accepted = !needsConfirming && rule.accepts(fingerprint(key));
            if (accepted) onAccepted(key);
            else refused.push(key);
            return accepted;
          },
        });
      });
      return { client, address, close: () => client.destroy() };
    } catch (error) {
      client.destroy();
      const key = refused[refusedBefore];
      const fault = connectFault(hop, error);
      if (!key && (refusedBefore === 0 || fault.reason === "AuthenticationFailed")) throw fault;
      algorithms = key ? algorithms.filter((name) => !key.includes(name.replace(/^rsa-.*/, "ssh-rsa"))) : [];
      // With nothing expected, the key was revoked: the host's next one must not be pinned in its place.
      if (rule.expected.length === 0 || refused.length === HOST_KEY_ALGORITHMS.length) break;
    }
  }
  const seen = fingerprint(refused[0] ?? Buffer.alloc(0));
  throw needsConfirming && rule.accepts(seen) ? unconfirmedKeyFault(hop, seen) : hostKeyFault(hop, rule.expected, seen);
}

const dialDirectly =
  (hop: Hop, allowedRanges: readonly string[]): Dial =>
  async () =>
    dialFirst(await resolveHost(hop.host, allowedRanges), hop.port);

/** The whole public key behind one of the fingerprints in `hostKeys`. No credential is sent. */
export async function fetchHostKey(hop: Hop, dial = dialDirectly(hop, [])): Promise<Buffer> {
  let accepted: Buffer = Buffer.alloc(0);
  try {
    (await logIn(hop, dial, (key) => (accepted = key), [{ type: "none", username: hop.user }])).close();
  } catch (error) {
    if (accepted.length === 0) throw error;
  }
  return accepted;
}

/** Opens an SSH connection with a verified host key, through `dial` or the jump host if there is one. */
export async function connect(login: Login, onHostKey: OnHostKey, dial?: Dial): Promise<Connection> {
  const direct = (hop: Hop): Dial => dialDirectly(hop, login.allowedRanges);
  const report = (hop: "host" | "jump") => (key: Buffer) => onHostKey(hop, fingerprint(key));
  if (dial || !login.jump) return logIn(login, dial ?? direct(login), report("host"));

  // Only the jump host can resolve a name behind it.
  const fault = isIP(login.host) ? refusal(login.host, login.host, login.allowedRanges) : undefined;
  if (fault) throw fault;
  if (!isIP(login.host) && login.allowedRanges.length > 0) {
    throw new Fault({
      reason: "HostNotAllowed",
      problem: `The name ${login.host} is resolved by the jump host, so it cannot be held to allowedHostRanges`,
      remedy: "name the host by its address",
    });
  }
  const jump = await logIn(login.jump, direct(login.jump), report("jump"));
  try {
    const through = (): Promise<{ socket: Duplex }> => dialThrough(jump.client, login);
    const connection = await logIn(login, through, report("host"));
    connection.client.on("close", () => jump.client.destroy());
    jump.client.on("close", () => connection.client.destroy());
    // A jump host that has gone silent would never confirm that the inner connection is closed.
    const close = (): void => [connection, jump].forEach((each) => each.close());
    return { ...connection, close };
  } catch (error) {
    jump.client.destroy();
    throw error;
  }
}
