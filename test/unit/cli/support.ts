import { generateKeyPairSync } from "node:crypto";
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { afterEach, beforeEach, vi } from "vitest";
import type { Prompter } from "../../../src/cli/prompt.ts";

export const FINGERPRINT = `SHA256:${"A".repeat(43)}`;

/** A scratch HOME for each test, and what the command printed. */
export function useScratch() {
  const scratch = {
    home: "",
    stdout: "",
    stderr: "",
    write(name: string, text: string | Buffer, mode = 0o600) {
      const file = join(scratch.home, name);
      mkdirSync(dirname(file), { recursive: true });
      writeFileSync(file, text, { mode });
      return file;
    },
    /** A stand-in for `ssh -G` with no configuration, run by the user alice. */
    standInSsh() {
      const script = `#!/bin/sh
user=alice port=22
while [ "$1" != -- ]; do case $1 in -l) user=$2 ;; -p) port=$2 ;; esac; shift; done
printf '%s\\n' "hostname $2" "user $user" "port $port" 'identityfile ~/.ssh/id_rsa' 'identityfile ~/.ssh/id_ed25519'
`;
      vi.stubEnv("PATH", dirname(scratch.write("bin/ssh", script, 0o755)));
    },
  };
  beforeEach(() => {
    Object.assign(scratch, { home: mkdtempSync(join(tmpdir(), "devenv-cli-")), stdout: "", stderr: "" });
    vi.stubEnv("HOME", scratch.home);
    for (const name of ["stdout", "stderr"] as const) {
      vi.spyOn(process[name], "write").mockImplementation((text) => Boolean((scratch[name] += String(text))));
    }
  });
  afterEach(() => {
    vi.restoreAllMocks();
    vi.unstubAllEnvs();
    rmSync(scratch.home, { recursive: true });
  });
  return scratch;
}

export const privateKey = (passphrase?: string) =>
  generateKeyPairSync("ec", { namedCurve: "P-256" })
    .privateKey.export({ type: "pkcs8", format: "pem", ...(passphrase && { cipher: "aes-256-cbc", passphrase }) })
    .toString();

export function answering(...answers: string[]): Prompter {
  const next = async (question: string) => answers.shift() ?? Promise.reject(new Error(`unexpected: ${question}`));
  return { secret: next, confirm: async (question) => (await next(question)) === "y" };
}
