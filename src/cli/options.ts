import { type Command, InvalidArgumentError, Option } from "commander";
import { durationMs } from "../api/duration.ts";

export interface ClusterOptions {
  readonly kubeconfig?: string;
  readonly context?: string;
  readonly namespace?: string;
}

/** Adds kubectl's flags for choosing a cluster and a namespace. `withCluster` takes their values. */
export const withClusterOptions = (
  command: Command,
  namespaceHelp = "the namespace (default: the context's)",
): Command =>
  command
    .option("--kubeconfig <file>", "the kubeconfig file to use")
    .option("--context <name>", "the kubeconfig context to use")
    .option("-n, --namespace <name>", namespaceHelp);

/** The flags of every command that changes the cluster. */
export interface ChangeOptions extends ClusterOptions {
  readonly dryRun?: boolean;
  /** In milliseconds. */
  readonly timeout: number;
}

export const dryRunOption = (): Option => new Option("--dry-run", "say what would change, and change nothing");

export function duration(text: string): number {
  const parsed = durationMs(text);
  if (!parsed) throw new InvalidArgumentError("Give a duration such as 90s or 10m.");
  return parsed;
}

/** Its value is in milliseconds. */
export const timeoutOption = (byDefault: string): Option =>
  new Option("--timeout <duration>", "how long each wait may last")
    .argParser(duration)
    .default(duration(byDefault), byDefault);

/** For a command of the form `[NAME] [-- COMMAND...]`. Commander does not say where the dashes stood. */
export function splitAtDashes(parsed: Command, argv = process.argv): { name?: string; command: string[] } {
  const command = argv.includes("--") ? argv.slice(argv.indexOf("--") + 1) : [];
  const [name, stray] = parsed.args.slice(0, parsed.args.length - command.length);
  if (stray !== undefined)
    parsed.error(`error: put -- before the command, as in: ${parsed.name()} ${name} -- ${stray}`);
  return { name, command };
}

/** A parser for a flag that may be given several times. */
export const repeated = (value: string, earlier: string[] = []): string[] => [...earlier, value];

/** A parser for a list that is separated by commas, and may be given several times. */
export const commaList = (value: string, earlier: string[] = []): string[] => [
  ...new Set([...earlier, ...value.split(",").map((item) => item.trim())]),
];

/** A parser that refuses what does not match, with a hint. */
export const matching =
  (pattern: RegExp, hint: string) =>
  (value: string): string => {
    if (!pattern.test(value)) throw new InvalidArgumentError(hint);
    return value;
  };

export const imageReference = matching(
  /^[a-zA-Z0-9][\w.:/@-]*$/,
  "Give an image, such as registry.example.com/name:tag.",
);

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

export function port(text: string): number {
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
