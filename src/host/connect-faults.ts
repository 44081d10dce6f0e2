import { isIPv6 } from "node:net";
import { Fault, messageOf, type FaultDetails } from "../api/fault.ts";
import { joinHostPort } from "../mesh/ranges.ts";
import { authorizedLine } from "./environment-key.ts";
import type { Hop } from "./login.ts";

/** Why a server will not open a channel, from RFC 4254. */
const ADMINISTRATIVELY_PROHIBITED = 1;
const NO_ROUTE = ["ENETUNREACH", "EADDRNOTAVAIL", "EAFNOSUPPORT"];
const SHOWN_KEYS = 4;

/** What Node's sockets and ssh2 add to an error. */
interface ConnectError {
  readonly code?: string;
  readonly address?: string;
  readonly level?: string;
  readonly reason?: unknown;
}

/** Says what a failed dial or handshake means. */
function explain(hop: Hop, cause: unknown): FaultDetails {
  const where = joinHostPort(hop.host, hop.port);
  const { code = "", address = "", level, reason } = cause as ConnectError;
  const said = messageOf(cause);
  if (level === "client-authentication") {
    const offered = [hop.credentials.privateKey && "key", hop.credentials.password && "password"].filter(Boolean);
    return {
      reason: "AuthenticationFailed",
      problem: `${where} refuses the ${offered.join(" and the ")} in ${hop.source} for user ${hop.user}`,
      remedy: authorizedLine(hop.credentials)
        ? "run `kubectl devenv node add` for this node, which puts the environment's key on the host"
        : `check ssh.user, and add the public key to ${hop.user}'s authorized_keys or store the right credentials`,
    };
  }
  if (code === "ECONNREFUSED" || /connection refused/i.test(said)) {
    return {
      reason: "ConnectionRefused",
      problem: `Nothing accepts connections on ${where}`,
      remedy: "start the SSH server, or set ssh.port to the port that it uses",
    };
  }
  if (NO_ROUTE.includes(code) && isIPv6(address)) {
    return {
      reason: "HostUnreachable",
      problem: `There is no IPv6 route to ${joinHostPort(address, hop.port)}; the pods of an IPv4 cluster have none`,
      remedy: "use the host's IPv4 address, or set ssh.jump to a host that has both IPv4 and IPv6",
    };
  }
  if (code === "ECONNRESET" || /lost before handshake/.test(said)) {
    return {
      reason: "HostUnreachable",
      problem: `${where} accepts the connection and closes it before the login`,
      remedy:
        "check that this port is SSH's; after failed logins, wait until sshd's PerSourcePenalties or fail2ban lets your address in again",
    };
  }
  if (reason === ADMINISTRATIVELY_PROHIBITED) {
    return {
      reason: "HostUnreachable",
      problem: `The jump host does not allow forwarding to ${where}`,
      remedy: "allow it there, with AllowTcpForwarding and PermitOpen in sshd_config and no `restrict` on the key",
    };
  }
  if (reason !== undefined && /not known|name resolution|does not resolve/i.test(said)) {
    return {
      reason: "HostNotFound",
      problem: `The name ${hop.host} does not resolve on the jump host`,
      remedy: "correct the name, or use the host's address",
    };
  }
  if (/no matching/.test(said)) {
    return {
      reason: "NoCommonAlgorithm",
      problem: `${where} offers no algorithm that the provider has (${said.replace("Handshake failed: ", "")})`,
      remedy: "let the SSH server use curve25519-sha256, aes256-gcm@openssh.com and an ed25519, ECDSA or RSA host key",
    };
  }
  return {
    reason: "HostUnreachable",
    problem: `No SSH server answers on ${where}`,
    remedy: "check that the host is on, that the address and port are right, and that no firewall is in the way",
  };
}

export const connectFault = (hop: Hop, cause: unknown): Fault =>
  cause instanceof Fault ? cause : new Fault({ ...explain(hop, cause), cause });

export const unconfirmedKeyFault = (hop: Hop, seen: string): Fault =>
  new Fault({
    reason: "HostKeyUnknown",
    problem: `Nobody has confirmed the host key ${seen} of ${hop.host}, so the password in ${hop.source} was not sent`,
    remedy: "compare it with `ssh-keygen -lf /etc/ssh/ssh_host_ed25519_key.pub` on the host, and list it in hostKeys",
  });

export function hostKeyFault(hop: Hop, expected: readonly string[], seen: string): Fault {
  // A key that was expected, or that would have been pinned, is refused only if it is revoked.
  const revoked = expected.length === 0 || expected.includes(seen);
  const shown = [...expected.slice(0, SHOWN_KEYS), ...(expected.length > SHOWN_KEYS ? ["another listed key"] : [])];
  const why = revoked ? "which is revoked" : `but ${shown.join(" or ")} was expected`;
  return new Fault({
    reason: "HostKeyMismatch",
    problem: `${hop.host} shows the host key ${seen}, ${why}, so no credential was sent`,
    remedy: revoked
      ? `give the host a new key, or remove the @revoked line from known_hosts in ${hop.source}`
      : "if the host's key really changed, list the new fingerprint in its hostKeys",
  });
}
