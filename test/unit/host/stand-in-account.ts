import type { KeyObject } from "node:crypto";
import { existsSync, mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import ssh2, { type AuthContext, type ParsedKey } from "ssh2";
import { onTestFinished } from "vitest";
import { ecdsaKey, fingerprintOf, publicLine } from "./fixtures.ts";
import { standInPrograms } from "./stand-in-programs.ts";
import { inShell, standInSshServer } from "./stand-in-ssh-server.ts";

interface Options {
  /** A public key that gets in without being in authorized_keys, as by a certificate. */
  usersKey?: string;
  password?: string;
  readsAuthorizedKeys?: boolean;
  forwardTo?: number;
  hostKey?: KeyObject;
  /** Stand-ins for programs on the host, as shell text. */
  programs?: Record<string, string>;
}

/** A stand-in SSH server on loopback with one account, whose home is a scratch folder. */
export async function standInAccount(options: Options = {}) {
  const { usersKey, password, readsAuthorizedKeys = true, forwardTo, hostKey = ecdsaKey(), programs } = options;
  const home = mkdtempSync(join(tmpdir(), "devenv-account-"));
  onTestFinished(() => rmSync(home, { recursive: true }));
  const file = join(home, ".ssh/authorized_keys");
  const lines = () => (existsSync(file) ? readFileSync(file, "utf8").split("\n").filter(Boolean) : []);

  function admits(context: AuthContext): boolean {
    if (context.method === "password") return context.password === password;
    if (context.method !== "publickey") return false;
    return [...(usersKey ? [usersKey] : []), ...(readsAuthorizedKeys ? lines() : [])]
      .map((line) => ssh2.utils.parseKey(line) as ParsedKey)
      .filter((key) => key.getPublicSSH().equals(context.key.data))
      .some((key) => !context.signature || key.verify(context.blob!, context.signature, context.hashAlgo) === true);
  }
  const path = [...(programs ? [standInPrograms(programs).env.PATH] : []), process.env.PATH].join(":");
  const server = await standInSshServer({
    hostKeys: [hostKey],
    authenticate: (context) => (admits(context) ? context.accept() : context.reject(["publickey", "password"])),
    exec: inShell({ PATH: path, HOME: home }),
    forwardTo,
  });
  const knownHostsLine = `[127.0.0.1]:${server.port} ${publicLine(hostKey)}\n`;
  return { ...server, home, file, lines, fingerprint: fingerprintOf(hostKey), knownHostsLine };
}

export type Account = Awaited<ReturnType<typeof standInAccount>>;
