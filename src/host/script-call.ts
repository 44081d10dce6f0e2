/** Pure: how a script and its arguments travel to a host. */
import { Fault } from "../api/fault.ts";

/** POSIX single quotes, inside which nothing is special. */
export function quote(text: string): string {
  if (text.includes("\0")) {
    throw new Fault({
      reason: "HostCommandFailed",
      problem: "A path or name for the host holds a NUL character",
      remedy: "remove it from the node's mounts or the ProviderConfig",
    });
  }
  return `'${text.replaceAll("'", `'\\''`)}'`;
}

/** Marks the start of a script's output. Anything before it comes from the login banner or the shell's start-up files. */
export const OUTPUT_MARK = "==devenv==";

// The login shell sees only this fixed text, which sh, bash, zsh, fish and csh all read alike. `read` takes one line
// and leaves the rest of standard input to the script. The loop skips a password that sudo did not ask for. A line
// that was cut short fails `read`, so half a script never runs.
const LOADER = `sh -c 'while read -r tag code; do test "$tag" = ${OUTPUT_MARK} || continue; eval "$(echo "$code" | base64 -d)"; exit; done; exit 1'`;

export type Elevation = "none" | "sudo" | "sudo-with-password";

export const commandLine = (elevation: Elevation): string =>
  ({ none: LOADER, sudo: `sudo -n ${LOADER}`, "sudo-with-password": `sudo -S -p : ${LOADER}` })[elevation];

/** The start of standard input. Whatever follows it is the script's own. */
export function preamble(script: string, args: readonly string[], sudoPassword?: string): string {
  if (sudoPassword && (/[\n\0]/.test(sudoPassword) || sudoPassword.includes(OUTPUT_MARK))) {
    throw new Fault({
      reason: "SudoNeedsPassword",
      problem: `The password for sudo holds a line break, a NUL character or the text ${OUTPUT_MARK}`,
      remedy: "store only the password in the Secret's `sudo-password`, as one line of UTF-8",
    });
  }
  const code = [
    `printf '\\n%s\\n' ${OUTPUT_MARK}`,
    `export LC_ALL=C PATH="$PATH:/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin:/snap/bin"`,
    `set -- ${args.map(quote).join(" ")}`,
    script,
  ].join("\n");
  const password = sudoPassword === undefined ? "" : `${sudoPassword}\n`;
  return `${password}${OUTPUT_MARK} ${Buffer.from(code).toString("base64")}\n`;
}

/** Undefined if the script never started. */
export function scriptOutput(stdout: string): string | undefined {
  const start = stdout.indexOf(`\n${OUTPUT_MARK}\n`);
  return start < 0 ? undefined : stdout.slice(start + OUTPUT_MARK.length + 2);
}

export interface Result {
  readonly code: number;
  readonly stdout: string;
  readonly stderr: string;
}

/** The last line that a failed command printed, short enough for a condition. */
export const lastWords = ({ stderr, code }: Result): string =>
  stderr
    .split("\n")
    .map((line) => line.replace(/\p{Cc}/gu, "").trim())
    .findLast((line) => line !== "" && !/^(See|Run) 'docker/.test(line))
    ?.slice(0, 300) ?? `exit code ${code}`;
