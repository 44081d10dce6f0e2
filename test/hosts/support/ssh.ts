// Keys made by OpenSSH's own tool, and the settings of a host's real sshd.
import { mkdtemp, readFile, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { lab } from "../../e2e/support/cluster.ts";
import { run } from "../../lab/process.ts";

export interface Key {
  privateKey: string;
  publicKey: string;
  fingerprint: string;
}

export interface KeyOptions {
  type?: "ed25519" | "rsa" | "ecdsa";
  bits?: number;
  /** OpenSSH's own by default. */
  format?: "PEM" | "PKCS8";
  passphrase?: string;
}

export async function makeKey({ type = "ed25519", bits, format, passphrase = "" }: KeyOptions = {}): Promise<Key> {
  const folder = await mkdtemp(join(tmpdir(), "ssh-key-"));
  const file = join(folder, "key");
  try {
    const shape = [...(bits ? ["-b", `${bits}`] : []), ...(format ? ["-m", format] : [])];
    const { stdout } = await run(["ssh-keygen", "-t", type, ...shape, "-N", passphrase, "-C", "test", "-f", file]);
    return {
      privateKey: await readFile(file, "utf8"),
      publicKey: await readFile(`${file}.pub`, "utf8"),
      fingerprint: /SHA256:\S+/.exec(stdout)![0],
    };
  } finally {
    await rm(folder, { recursive: true });
  }
}

/** Runs shell text on a host, as root and without SSH. It is on no command line, so it may hold secrets. */
export const runOn = async (host: string, ...lines: string[]) =>
  (await lab.on(host, ["sh", "-e"], { input: lines.join("\n") })).stdout;

export const putFile = (host: string, path: string, content: string, mode = "644") =>
  lab.on(host, ["sh", "-c", 'cat | install -D --mode="$1" /dev/stdin "$2"', "sh", mode, path], { input: content });

// What follows takes effect at the host's next boot.

export const runAtBoot = (host: string, ...lines: string[]) =>
  putFile(host, "/etc/lab/setup", ["#!/bin/sh -e", ...lines, ""].join("\n"), "755");

export const addService = (host: string, name: string, command: string) =>
  putFile(host, `/etc/lab/services/${name}`, `#!/bin/sh\nexec ${command}\n`, "755");

/** Holds a port, and never reads or answers. */
export const occupyPort = (host: string, protocol: "tcp" | "udp", port: number) =>
  addService(
    host,
    `${protocol}-${port}`,
    `perl -MIO::Socket::INET -e '$s = IO::Socket::INET->new(Proto => "${protocol}", LocalPort => ${port}${protocol === "tcp" ? ", Listen => 64" : ""}) or die; sleep'`,
  );

export const SSHD_LOG = "/var/log/sshd.log";

/** At this level sshd logs every request to authenticate, whatever comes of it. */
export async function configureSshd(host: string, ...lines: string[]) {
  await putFile(host, "/etc/default/ssh", `SSHD_OPTS="-E ${SSHD_LOG}"\n`);
  await putFile(host, "/etc/ssh/sshd_config.d/test.conf", ["LogLevel DEBUG1", ...lines, ""].join("\n"));
}

export const hostFingerprint = async (host: string) =>
  (await runOn(host, "ssh-keygen -lf /etc/ssh/ssh_host_ed25519_key.pub")).split(" ")[1]!;

/** The lab routes no IPv6, so this address reaches only neighbours on the hosts' network that have one too. */
export const ipv6AddressOf = ({ address }: { address: string }) => `2001:db8::${address.split(".")[3]}`;

export const addIpv6Address = (host: { address: string }) => `ip address add ${ipv6AddressOf(host)}/64 dev eth0 nodad`;
