/** TLS as Crossplane speaks it to a function. */
import { X509Certificate } from "node:crypto";
import { readFile } from "node:fs/promises";
import type { Server } from "node:net";
import { join } from "node:path";
import { createServer as createTlsServer, type TLSSocket } from "node:tls";

type Log = Record<"warn" | "debug", (fields: object, message: string) => void>;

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
export async function mutualTlsServer(
  directory: string,
  accept: (socket: TLSSocket) => void,
  log: Log,
): Promise<Server> {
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
