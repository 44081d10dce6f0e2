import { type Command, InvalidArgumentError } from "commander";
import { type ClusterOptions, repeated } from "../options.ts";

/** What `ssh` would be given: a name, an address or an alias, perhaps with a user and a port. */
export interface Destination {
  readonly name: string;
  readonly user?: string;
  readonly port?: number;
}

export interface SshOptions {
  readonly user?: string;
  readonly port?: number;
  readonly identity?: string;
  readonly sshConfig?: string;
  readonly hostKey?: string[];
  readonly askPassword?: boolean;
  readonly askSudoPassword?: boolean;
}

export interface EditOptions extends ClusterOptions {
  readonly env?: string;
  readonly filename?: string;
  readonly dryRun?: boolean;
  readonly output?: "json" | "yaml";
  readonly wait: boolean;
  readonly timeout: number;
}

export interface AddOptions extends EditOptions, SshOptions {
  readonly host: Destination;
  readonly scopes?: string[];
  readonly cpu?: string;
  readonly memory?: string;
  readonly secret?: string;
  readonly jumpIdentity?: string;
}

function port(text: string): number {
  if (/^[1-9]\d*$/.test(text) && Number(text) <= 65535) return Number(text);
  throw new InvalidArgumentError("Give a port from 1 to 65535.");
}

const DESTINATION = /^(?:ssh:\/\/)?(?:(\w[-\w.@\\]*)@)?(?:(?:(\w[-\w.]*)|\[([\w:.]+)\])(?::(\d+))?|([\da-f:.]+))$/i;

export function destination(text: string): Destination {
  const [, user, plain, bracketed, portText, ipv6] = DESTINATION.exec(text) ?? [];
  const name = plain ?? bracketed ?? ipv6;
  if (!name) throw new InvalidArgumentError("Give a name, an address or an SSH alias, as in [user@]host[:port].");
  return { name, user, port: portText === undefined ? undefined : port(portText) };
}

export const withSshOptions = (command: Command, identityHelp: string): Command =>
  command
    .optionsGroup("SSH (by default, what `ssh HOST` would use):")
    .option("-l, --user <name>", "the user to log in as: root, or one who may use sudo")
    .option("-p, --port <number>", "the SSH port", port)
    .option("-i, --identity <file>", identityHelp)
    .option("-F, --ssh-config <file>", "read this instead of ~/.ssh/config")
    .option("--host-key <fingerprint>", "the host's key, instead of those in known_hosts; repeatable", repeated)
    .option("--ask-password", "log in with a password, from the terminal or standard input")
    .option("--ask-sudo-password", "give sudo a password, from the terminal or standard input");
