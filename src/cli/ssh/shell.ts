/** A root shell on a host, for commands that need no cluster to reach it. */
import { type Shell, SshShell } from "../../host/shell.ts";
import type { SshOptions } from "../options.ts";
import type { Prompter } from "../prompt.ts";
import { askPasswords, bare, readIdentity, type SshRoute } from "./config.ts";
import { confirmedKeys, dialBehindJump, OpenSsh } from "./openssh.ts";

/** These commands store no host keys, so the user is asked about an unknown one. */
export async function withShell(
  route: SshRoute,
  options: SshOptions,
  prompter: Prompter,
  work: (shell: Shell) => Promise<void>,
): Promise<void> {
  if (options.identity || options.askPassword) {
    const hop = { ...bare(route), hostKeys: await confirmedKeys(route) };
    const key = options.identity ? await readIdentity(options.identity, prompter) : hop;
    const credentials = { ...key.credentials, ...(await askPasswords(route, options, prompter)) };
    const login = { ...hop, source: key.source, credentials, allowedRanges: [] };
    const shell = await SshShell.open(login, undefined, dialBehindJump(route));
    return work(shell).finally(() => shell.close());
  }
  const { sudoPassword } = await askPasswords(route, options, prompter);
  await OpenSsh.use(route, { confirm: true }, async (ssh) => work(await ssh.shell(sudoPassword)));
}

/** The route, on which an unknown host key is refused and none is written down. */
export const leavingKnownHostsAlone = (route: SshRoute): SshRoute => ({
  ...route,
  strictness: "yes",
  sshFlags: [...route.sshFlags, "-oStrictHostKeyChecking=yes", "-oUpdateHostKeys=no", "-oCheckHostIP=no"],
  jump: route.jump && leavingKnownHostsAlone(route.jump),
});
