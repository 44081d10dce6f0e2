/** The user's SSH settings for a host, as OpenSSH reads them, and the credentials that flags give. Nothing here dials. */
import { existsSync } from "node:fs";
import { readFile } from "node:fs/promises";
import { homedir, hostname } from "node:os";
import { execa } from "execa";
import { Fault, messageOf } from "../../api/fault.ts";
import type { Reason } from "../../api/reasons.ts";
import { fingerprint, hostKeyRule, knownKeys } from "../../host/host-keys.ts";
import type { Credentials, Hop } from "../../host/login.ts";
import { parsePrivateKey } from "../../host/private-key.ts";
import { joinHostPort } from "../../mesh/ranges.ts";
import { destination, type Destination, type SshOptions } from "../options.ts";
import type { Prompter } from "../prompt.ts";

const SSH_TIMEOUT_MS = 30_000;

export interface SshHop {
  readonly host: string;
  readonly user: string;
  readonly port: number;
  /** The name and the flags with which `ssh` reaches it. */
  readonly name: string;
  readonly sshFlags: readonly string[];
  /** Whether the user chose a key for it, as opposed to OpenSSH's defaults. */
  readonly keysChosen: boolean;
  readonly hostKeys: readonly string[];
  /** Whether `hostKeys` came from --host-key, and not from known_hosts. */
  readonly hostKeysGiven: boolean;
  /** StrictHostKeyChecking. */
  readonly strictness: "yes" | "ask" | "accept-new" | "no";
  /** Whether known_hosts names an authority for its certificate. */
  readonly hasAuthority: boolean;
}

export interface SshRoute extends SshHop {
  readonly jump?: SshHop;
}

/** The user and port of a login that the Claim already has. */
export type Inherited = Pick<SshHop, "user" | "port">;

type Settings = (keyword: string) => string[];

const unusable = (problem: string, remedy: string, cause?: unknown): Fault =>
  new Fault({ reason: "SshConfigUnusable", problem, remedy, cause });

const flagsFor = ({ user, port }: Omit<Destination, "name">, configFile?: string): string[] =>
  Object.entries({ "-F": configFile, "-l": user, "-p": port }).flatMap(([flag, value]) =>
    value === undefined ? [] : [flag, String(value)],
  );

const STRICTNESS: Record<string, SshHop["strictness"]> = { true: "yes", "accept-new": "accept-new", false: "no" };

async function settingsFor(to: Destination, configFile?: string): Promise<Settings> {
  const [{ name }, args] = [to, flagsFor(to, configFile)];
  const options = { reject: false, stdin: "ignore", timeout: SSH_TIMEOUT_MS } as const;
  const result = await execa("ssh", ["-G", "-T", ...args, "--", name], options);
  if (result.code === "ENOENT") throw unusable("OpenSSH's ssh is not on PATH", "install an OpenSSH client", result);
  if (result.failed) {
    const said = result.stderr.split(/\r?\n/, 1).join() || "it gave no answer";
    throw unusable(`ssh cannot read the settings for ${name}: ${said}`, `check \`ssh -G ${name}\``, result);
  }
  const lines = result.stdout.split(/\r?\n/);
  return (keyword) =>
    lines.filter((line) => line.startsWith(`${keyword} `)).map((line) => line.slice(keyword.length + 1));
}

/** `ssh -G` leaves tokens in paths as they were written. */
const expand = (path: string, tokens: Record<string, string | undefined>): string =>
  path.replace(/^~(?=\/)|%(.)|\$\{(\w+)\}/g, (whole, token?: string, variable?: string) =>
    token ? (tokens[token] ?? whole) : variable ? (process.env[variable] ?? whole) : homedir(),
  );

async function trustedKeys(
  files: readonly string[],
  host: string,
  port: number,
): Promise<{ keys: string[]; hasAuthority: boolean }> {
  const texts = await Promise.all(files.filter((file) => existsSync(file)).map((file) => readFile(file, "utf8")));
  const text = texts.join("\n");
  // As in OpenSSH, an entry with no port serves a port that has none of its own.
  const [onPort, onHost] = [knownKeys(text, host, port), knownKeys(text, host, 22)];
  const revoked = [...onPort.revoked, ...onHost.revoked];
  const listed = onPort.trusted.length > 0 ? onPort.trusted : onHost.trusted;
  const trusted = [...new Set(listed)].filter((key) => !revoked.includes(key));
  const hasAuthority = onPort.authorities.length + onHost.authorities.length > 0;
  if (trusted.length > 0 || !listed.length) return { keys: trusted, hasAuthority };
  throw new Fault({
    reason: "HostKeyUnknown",
    problem: `Every key that known_hosts has for ${host} is revoked`,
    remedy: "pass the fingerprint of its new key with --host-key",
  });
}

async function readHop(to: Destination, options: SshOptions, inherited?: Inherited): Promise<[SshHop, string?]> {
  const [settings, defaults] = await Promise.all([
    settingsFor(to, options.sshConfig),
    settingsFor({ name: to.name }, "none"),
  ]);
  const isSet = (keyword: string): boolean => settings(keyword).join() !== defaults(keyword).join();
  if (isSet("proxycommand")) {
    throw unusable(`${to.name} is reached by a ProxyCommand, which only ssh can run`, "use ProxyJump for it instead");
  }

  const keysChosen = options.identity !== undefined || isSet("identityfile");
  // The Claim's user and port go with the Claim's key, so they do not apply if the user chose another key.
  const fallback = keysChosen ? undefined : inherited;
  const host = settings("hostname").join();
  const user = to.user ?? (fallback && !isSet("user") ? fallback.user : settings("user").join());
  const port = to.port ?? (fallback && !isSet("port") ? fallback.port : Number(settings("port")));

  const [alias] = settings("hostkeyalias");
  const [local, localUser] = [hostname(), defaults("user").join()];
  const tokens = { "%": "%", d: homedir(), h: host, k: alias ?? to.name, l: local, n: to.name, r: user, u: localUser };
  const paths = (written: string[]): string[] => written.map((path) => expand(path, { ...tokens, p: String(port) }));

  // Several files share a line, and a name may hold spaces.
  const lists = [...settings("userknownhostsfile"), ...settings("globalknownhostsfile")];
  const knownHosts = paths(lists.flatMap((list) => list.split(/ (?=[~/%]|\w:)/)));
  const { keys: listed, hasAuthority } = options.hostKey
    ? { keys: options.hostKey, hasAuthority: false }
    : await trustedKeys(knownHosts, alias ?? host, alias ? 22 : port);
  // Turns each into a fingerprint, and throws if one is not a key.
  const hostKeys = hostKeyRule({ host, port, user, hostKeys: listed, credentials: {}, source: "" }).expected;
  const hop: SshHop = {
    ...{ host, user, port, keysChosen, hostKeys, hasAuthority, name: to.name },
    sshFlags: flagsFor({ user, port }, options.sshConfig),
    hostKeysGiven: options.hostKey !== undefined,
    strictness: STRICTNESS[settings("stricthostkeychecking").join()] ?? "ask",
  };
  return [hop, settings("proxyjump")[0]];
}

export async function readRoute(to: Destination, options: SshOptions, inherited?: Inherited): Promise<SshRoute> {
  const asked = { name: to.name, user: options.user ?? to.user, port: options.port ?? to.port };
  const [hop, via] = await readHop(asked, options, inherited);
  if (via === undefined) return hop;
  const [jump, further] = via.includes(",") ? [] : await readHop(destination(via), { sshConfig: options.sshConfig });
  if (!jump || further !== undefined) {
    throw unusable(`${to.name} lies behind more than one jump host`, "reach it through a single one");
  }
  return { ...hop, jump };
}

/** The route through a jump host that a Claim names, unless the user's settings name one. */
export async function withJump(
  route: SshRoute,
  named: { host?: string; user?: string; port?: number } | undefined,
  { sshConfig }: SshOptions,
): Promise<SshRoute> {
  if (route.jump || !named?.host) return route;
  const { host, user = route.user, port = 22 } = named;
  const [jump] = await readHop({ name: host, user, port }, { sshConfig });
  return { ...route, jump, sshFlags: [...route.sshFlags, "-J", `${user}@${joinHostPort(host, port)}`] };
}

/** Whether `ssh` would not take the first key that this host shows, so that the provider must not either. */
export const needsKnownKey = ({ strictness, hasAuthority }: SshHop): boolean => strictness === "yes" || hasAuthority;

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

/** macOS blocks a program's connections to the LAN until it is allowed, and they fail as if the host were off. */
export const localNetworkHint = (reason: string | undefined, program: string): string | undefined =>
  process.platform === "darwin" && ["HostUnreachable", "ConnectionRefused", "SshLoginFailed"].includes(reason ?? "")
    ? `on macOS, allow ${program} under System Settings, Privacy & Security, Local Network`
    : undefined;

export function rethrowLocally(error: unknown): never {
  if (!(error instanceof Fault)) throw error;
  const { reason } = error;
  const remedies = [LOCAL_REMEDIES[reason] ?? error.remedy, localNetworkHint(reason, "your terminal")];
  const problem = error.problem.replace(" from inside the cluster", "");
  throw new Fault({ reason, problem, remedy: remedies.filter(Boolean).join("; "), cause: error });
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
