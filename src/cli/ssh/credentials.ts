/** The credentials that flags name or ask for, and what a failed login means on this machine. */
import { readFile } from "node:fs/promises";
import { Fault, messageOf } from "../../api/fault.ts";
import type { Reason } from "../../api/reasons.ts";
import { fingerprint } from "../../host/host-keys.ts";
import type { Credentials, Hop } from "../../host/login.ts";
import { parsePrivateKey } from "../../host/private-key.ts";
import type { SshOptions } from "../options.ts";
import type { Prompter } from "../prompt.ts";
import type { SshHop } from "./config.ts";

/** A hop with no credentials yet. */
export const bare = ({ host, user, port, hostKeys }: SshHop): Hop => ({
  host,
  user,
  port,
  hostKeys,
  credentials: {},
  source: "your answer",
});

/** The remedies of src/host speak of a Claim and its Secret. These are for a login from this machine. */
const LOCAL_REMEDIES: Partial<Record<Reason, string>> = {
  AuthenticationFailed: "choose the user with --user, and the key with --identity or a password with --ask-password",
  ConnectionRefused: "start the SSH server, or give its port with --port",
  ConnectionLost: "run the command again",
  HostNotFound: "correct the name, or use the host's address",
  HostKeyMismatch: "if the host's key really changed, correct known_hosts or pass --host-key",
  SudoNeedsPassword: "give it with --ask-sudo-password",
};

export function rethrowLocally(error: unknown): never {
  const remedy = error instanceof Fault ? LOCAL_REMEDIES[error.reason] : undefined;
  if (!(error instanceof Fault) || !remedy) throw error;
  const problem = error.problem.replace(" from inside the cluster", "");
  throw new Fault({ reason: error.reason, problem, remedy, cause: error });
}

/** A key file, whose passphrase is asked for if it has one. `source` names the file and the key's fingerprint. */
export async function readIdentity(file: string, prompter: Prompter): Promise<Pick<Hop, "credentials" | "source">> {
  const privateKey = await readFile(file, "utf8").catch((cause: unknown) => {
    const problem = `Cannot read the key ${file} (${messageOf(cause)})`;
    throw new Fault({ reason: "SshKeyMissing", problem, remedy: "name a private key's file", cause });
  });
  const open = (passphrase?: string): Pick<Hop, "credentials" | "source"> => ({
    credentials: { privateKey, passphrase },
    source: `${file} (${fingerprint(parsePrivateKey(privateKey, passphrase, file).getPublicSSH())})`,
  });
  try {
    return open();
  } catch (error) {
    if (!(error instanceof Fault) || !error.problem.endsWith("has a passphrase")) throw error;
  }
  const passphrase = await prompter.secret(`the passphrase of ${file}`);
  try {
    return open(passphrase);
  } catch (cause) {
    const problem = `The key in ${file} does not open with that passphrase`;
    throw new Fault({ reason: "SshKeyUnusable", problem, remedy: "run the command again with the right one", cause });
  }
}

export async function askPasswords(
  { user, host }: SshHop,
  options: SshOptions,
  prompter: Prompter,
): Promise<Credentials> {
  const ask = (what: string): Promise<string> => prompter.secret(`${what} of ${user} on ${host}`);
  return {
    ...(options.askPassword && { password: await ask("the password") }),
    ...(options.askSudoPassword && { sudoPassword: await ask("the sudo password") }),
  };
}
