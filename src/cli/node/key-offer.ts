/** Puts an environment's key into authorized_keys, where it stays only if the command gets as far as saying so. */
import { once } from "node:events";
import type { Readable, Writable } from "node:stream";
import { Fault } from "../../api/fault.ts";
import type { Login } from "../../host/login.ts";
import { commandLine, preamble, scriptOutput } from "../../host/script-call.ts";
import { lastWords, scriptText, SshShell } from "../../host/shell.ts";
import { dialBehindJump, OpenSsh, SSH_FAILED } from "./openssh.ts";
import type { SshRoute } from "./ssh-config.ts";

const KEPT_CHARACTERS = 64 * 1024;

export interface KeyOffer {
  /** The fingerprint of the host that has the key. */
  readonly hostKey: string;
  /** Returns once the host has kept the key, or taken it out again. */
  end(verdict: "keep" | "withdraw"): Promise<void>;
}

/** Its errors come with its output, apart from what `ssh` says. */
const script = (): string => `exec 2>&1\n${scriptText("authorized-key")}`;

/** Undefined once the key is there. If the script ends before that, gives what it printed. */
function awaitKey(stdout: Readable): Promise<string | undefined> {
  let printed = "";
  return new Promise((resolve) => {
    stdout.setEncoding("utf8").on("data", (text: string) => {
      printed = (printed + text).slice(-KEPT_CHARACTERS);
      if (scriptOutput(printed)?.endsWith("added\n")) resolve(undefined);
    });
    stdout.on("close", () => resolve(scriptOutput(printed) ?? printed));
  });
}

export const notInstalled = ({ user, host }: Pick<Login, "user" | "host">, why: string): Fault =>
  new Fault({
    reason: "KeyNotInstalled",
    problem: `Cannot set up the environment's key for ${user} on ${host}: ${why}`,
    remedy:
      "authorize a key made for this purpose there, and pass it with --identity (for a jump host, --jump-identity)",
  });

const whyFrom = (printed: string): string =>
  printed.trim() ? lastWords({ code: 1, stdout: "", stderr: printed }) : "the account runs no commands";

const answer = (stdin: Writable, verdict: string): void => void stdin.end(`${verdict}\n`);

export async function offerBySsh(
  route: SshRoute,
  line: string,
  { confirm, timeoutMs }: { confirm: boolean; timeoutMs: number },
): Promise<KeyOffer> {
  const ssh = await OpenSsh.prepare(route, { confirm });
  try {
    const child = ssh.start({ command: commandLine("none") }, { timeoutMs });
    const exited = once(child, "exit") as Promise<[number | null]>;
    const end = async (verdict: string): Promise<void> => {
      answer(child.stdin, verdict);
      await exited;
    };
    child.stdin.write(preamble(script(), ["add", line]));
    const printed = await awaitKey(child.stdout);
    const hostKey = await ssh.acceptedKey();
    if (printed === undefined && hostKey) return { hostKey, end };
    await end("withdraw");
    const [code] = await exited;
    if (code === SSH_FAILED || code === null) throw await ssh.fault();
    throw notInstalled(route, printed === undefined ? "ssh does not say which host key it accepted" : whyFrom(printed));
  } finally {
    await ssh.close();
  }
}

/** For a password that was given to us, since `ssh` takes one only from its terminal. */
export async function offerByPassword(route: SshRoute, line: string, login: Login): Promise<KeyOffer> {
  let hostKey = "";
  const shell = await SshShell.open(login, (_hop, key) => (hostKey = key), dialBehindJump(route));
  const channel = await shell.stream(script(), ["add", line], { asLoginUser: true });
  channel.stderr.resume();
  const closed = new Promise((resolve) => channel.on("close", resolve));
  const end = async (verdict: string): Promise<void> => {
    answer(channel, verdict);
    await closed;
    shell.close();
  };
  const printed = await awaitKey(channel);
  if (printed === undefined) return { hostKey, end };
  shell.close();
  throw notInstalled(route, whyFrom(printed));
}
