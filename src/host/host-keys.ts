import { createHash, createHmac } from "node:crypto";
import { Fault } from "../api/fault.ts";
import type { Hop } from "./login.ts";

/** As `ssh-keygen -l` prints it. */
export const fingerprint = (key: Buffer): string =>
  `SHA256:${createHash("sha256").update(key).digest("base64").replace(/=+$/, "")}`;

/** The fingerprint in a line from `ssh-keygen -l`, `ssh-keyscan` or a .pub file. */
function fingerprintIn(line: string): string | undefined {
  const key = /(?:^|\s)(?:ssh|ecdsa)-\S+\s+(AAAA[A-Za-z0-9+/=]+)/.exec(line)?.[1];
  return key ? fingerprint(Buffer.from(key, "base64")) : /SHA256:[A-Za-z0-9+/]{43}/.exec(line)?.[0];
}

function matchesPattern(pattern: string, name: string): boolean {
  if (pattern.startsWith("|1|")) {
    const [salt = "", digest] = pattern.slice(3).split("|");
    return createHmac("sha1", Buffer.from(salt, "base64")).update(name).digest("base64") === digest;
  }
  // A glob is matched without backtracking, so that a hostile pattern cannot take exponential time.
  const pieces = pattern.toLowerCase().split("*");
  const fitsAt = (piece: string, at: number): boolean =>
    at + piece.length <= name.length && [...piece].every((letter, i) => letter === "?" || letter === name[at + i]);
  let at = 0;
  return pieces.every((piece, index) => {
    const fits = (): boolean => fitsAt(piece, at) && (index < pieces.length - 1 || at + piece.length === name.length);
    while (index > 0 && at < name.length && !fits()) at++;
    if (!fits()) return false;
    at += piece.length;
    return true;
  });
}

/** The fingerprints that a known_hosts file holds for a host. `authorities` may sign its certificate. */
export function knownKeys(
  knownHosts: string,
  host: string,
  port: number,
): Record<"trusted" | "revoked" | "authorities", string[]> {
  const name = (port === 22 ? host : `[${host}]:${port}`).toLowerCase();
  const found = { trusted: [] as string[], revoked: [] as string[], authorities: [] as string[] };
  for (const line of knownHosts.split(/[\r\n]/)) {
    const [, marker, hosts = ""] = /^\s*(?:(@\S+)\s+)?([^#\s]\S*)/.exec(line) ?? [];
    const matching = hosts.split(",").filter((pattern) => matchesPattern(pattern.replace(/^!/, ""), name));
    const key = matching.length > 0 && !matching.some((each) => each.startsWith("!")) && fingerprintIn(line);
    if (key && marker === undefined) found.trusted.push(key);
    if (key && marker === "@revoked") found.revoked.push(key);
    if (key && marker === "@cert-authority") found.authorities.push(key);
  }
  return found;
}

export interface HostKeyRule {
  /** Empty when nothing is known of the host, and the first key seen is to be pinned. */
  readonly expected: readonly string[];
  accepts(seen: string): boolean;
}

export function hostKeyRule(hop: Hop): HostKeyRule {
  const listed = hop.hostKeys.flatMap((entry, index) => {
    // An entry may be all that `ssh-keyscan` printed.
    const keys = entry
      .split(/[\r\n]/)
      .flatMap((line) => (line.trim().startsWith("#") ? [] : (fingerprintIn(line) ?? [])));
    if (keys.length > 0) return keys;
    throw new Fault({
      reason: "HostKeyInvalid",
      problem: `hostKeys[${index}] of ${hop.host} is neither a SHA256 fingerprint nor a public key`,
      remedy: "use a line that `ssh-keyscan` or `ssh-keygen -l` prints",
    });
  });
  const { knownHosts = "" } = hop.credentials;
  // UTF-16 read as UTF-8 would name no host, and then whatever key the host showed would be pinned.
  if (knownHosts.includes("\0")) {
    throw new Fault({
      reason: "HostKeyInvalid",
      problem: `known_hosts in ${hop.source} is not UTF-8 text (PowerShell's \`>\` writes UTF-16)`,
      remedy: "save it as UTF-8",
    });
  }
  const { trusted, revoked, authorities } = knownKeys(knownHosts, hop.host, hop.port);
  const given = [...new Set([...listed, ...trusted])];
  const expected = given.length === 0 && hop.pinnedKey ? [hop.pinnedKey] : given;
  // Our SSH client cannot check a certificate, and must not trust the first key where `ssh` would ask for one.
  if (expected.length === 0 && authorities.length > 0) {
    throw new Fault({
      reason: "HostKeyUnknown",
      problem: `known_hosts in ${hop.source} has only a certificate authority for ${hop.host}, which cannot be used here`,
      remedy: "list the host's own key in hostKeys; `kubectl devenv node add` has your ssh check it, and does so",
    });
  }
  return {
    expected,
    accepts: (seen) => !revoked.includes(seen) && (expected.length === 0 || expected.includes(seen)),
  };
}
