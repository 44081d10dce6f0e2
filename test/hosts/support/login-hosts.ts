// One host with every kind of account, and a jump host in front of it.
import { randomUUID } from "node:crypto";
import { lab } from "../../e2e/support/cluster.ts";
import { addIpv6Address, addService, configureSshd, occupyPort, putFile, runAtBoot, runOn, type Key } from "./ssh.ts";
import { systemWithShells } from "./systems.ts";

/** The host's system, as a file that only root may read names it. Nobody can install Docker on that. */
export const SYSTEM = "homemade";
export const PASSWORD = `it's "${randomUUID()}" $HOME \\ é`;
export const PORTS = { second: 2222, ancient: 2223, strict: 2224, silent: 2225 };

/** Each shell, and the file that it reads before it runs a command for SSH. dash reads none. */
export const START_UP_FILES = {
  bash: ".bashrc",
  dash: ".ssh/rc",
  zsh: ".zshenv",
  fish: ".config/fish/config.fish",
  tcsh: ".tcshrc",
};
const CHATTER = `echo 'system Plan9'; sh -c 'echo warning: no tty >&2'; printf 'Welcome, with no newline'\n`;

interface Account {
  shell?: string;
  /** Its rule in sudoers. */
  sudo?: string;
  files?: Record<string, string>;
}

const WITHOUT_PASSWORD = "NOPASSWD: ALL";
const ACCOUNTS: Record<string, Account> = {
  ...Object.fromEntries(
    Object.entries(START_UP_FILES).map(([shell, file]) => [
      shell,
      { shell: `/usr/bin/${shell}`, sudo: "ALL", files: { [file]: CHATTER } },
    ]),
  ),
  trusted: { sudo: WITHOUT_PASSWORD },
  asked: { sudo: "ALL" },
  interactive: { sudo: "ALL" },
  twofold: { sudo: "ALL" },
  greeted: { sudo: WITHOUT_PASSWORD },
  sessionless: { sudo: WITHOUT_PASSWORD },
  plain: {},
  expired: { sudo: WITHOUT_PASSWORD },
  nologin: { shell: "/usr/sbin/nologin", sudo: WITHOUT_PASSWORD },
  hanging: { files: { ".bashrc": "sleep 600\n" } },
  flooding: { files: { ".bashrc": "yes | head -c 100M\n" } },
};

async function addAccount(host: string, user: string, { shell = "/bin/bash", sudo, files = {} }: Account) {
  await runOn(
    host,
    `useradd --create-home --shell ${shell} ${user}`,
    `chpasswd --crypt-method SHA512 <<'END'\n${user}:${PASSWORD}\nEND`,
    sudo ? `echo '${user} ALL=(ALL) ${sudo}' >/etc/sudoers.d/${user}` : "",
  );
  for (const [path, content] of Object.entries(files)) await putFile(host, `/home/${user}/${path}`, content);
  await runOn(host, `chown -R ${user}: /home/${user}`);
}

// Every login comes from the laptop's one address, many at once and some meant to fail.
const PATIENT = ["MaxStartups 200", "PerSourcePenalties no"];

const extraSshd = (host: string, port: number, option: string) =>
  addService(host, `sshd-${port}`, `/usr/sbin/sshd -D -f /dev/null -o PidFile=none -p ${port} -o '${option}'`);

/** The keys open every account. */
export async function addLoginHost(name: string, keys: Key[]) {
  const host = await lab.addHost(name, { docker: false, system: await systemWithShells() });
  for (const [user, account] of Object.entries(ACCOUNTS)) await addAccount(name, user, account);
  await runOn(name, "chage --lastday 0 expired", "rm /etc/os-release");
  await putFile(name, "/etc/os-release", `ID=${SYSTEM}\n`, "600");
  await putFile(name, "/etc/ssh/authorized_keys", keys.map(({ publicKey }) => publicKey).join(""));
  await putFile(name, "/etc/ssh/banner", "Authorised use only.\n".repeat(100));
  await configureSshd(
    name,
    ...PATIENT,
    ...["Port 22", `Port ${PORTS.second}`, "AuthorizedKeysFile /etc/ssh/authorized_keys"],
    ...["Match User interactive", "KbdInteractiveAuthentication yes", "AuthenticationMethods keyboard-interactive"],
    ...["Match User twofold", "AuthenticationMethods publickey,password"],
    ...["Match User greeted", "Banner /etc/ssh/banner"],
    ...["Match User sessionless", "MaxSessions 0"],
  );
  await extraSshd(name, PORTS.ancient, "KexAlgorithms diffie-hellman-group1-sha1");
  await extraSshd(name, PORTS.strict, "PerSourcePenalties authfail:10m");
  await occupyPort(name, "tcp", PORTS.silent);
  await runAtBoot(name, addIpv6Address(host));
  await lab.reboot(name);
  return host;
}

/** The key opens the account `hop`, which has no shell, and `walled`, which may not forward. */
export async function addJumpHost(name: string, key: Key) {
  const host = await lab.addHost(name, { docker: false });
  for (const user of ["hop", "walled"]) await addAccount(name, user, { shell: "/usr/sbin/nologin" });
  await putFile(name, "/etc/ssh/authorized_keys", key.publicKey);
  await configureSshd(
    name,
    ...PATIENT,
    "AuthorizedKeysFile /etc/ssh/authorized_keys",
    ...["Match User walled", "AllowTcpForwarding no"],
  );
  await runAtBoot(name, addIpv6Address(host));
  await lab.reboot(name);
  return host;
}
