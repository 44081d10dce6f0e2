/** One end of a move. GNU tar does the copying, and the target fetches straight from the source. */
import { spawn } from "node:child_process";
import { createHash } from "node:crypto";
import { once } from "node:events";
import { existsSync } from "node:fs";
import { mkdir, statfs } from "node:fs/promises";
import { createServer, type Server, type ServerResponse } from "node:http";
import { basename, dirname, join } from "node:path";
import type { Readable, Writable } from "node:stream";
import { text } from "node:stream/consumers";
import { finished, pipeline } from "node:stream/promises";
import { askCopier, type Copier, type Line, type Measure, openCopier, type Progress } from "../api/copier.ts";
import { messageOf } from "../api/fault.ts";

const HEARTBEAT_MS = 2000;
const BROKE_OFF = "the source broke off";
/** SELinux labels are the node's own. */
const KEEP_ALL = ["--numeric-owner", "--acls", "--xattrs", "--xattrs-include=*", "--xattrs-exclude=security.selinux"];
const CREATE = ["tar", "--create", "--format=posix", "--blocking-factor=512", "--warning=no-file-ignored", ...KEEP_ALL];
const EXTRACT = [
  "tar",
  "--extract",
  "--same-permissions",
  "--same-owner",
  "--blocking-factor=512",
  "--warning=no-timestamp",
  ...KEEP_ALL,
];

interface Streams {
  readonly input?: Readable;
  /** It is left open, so that a failure cannot pass for the end. */
  readonly output?: Writable;
}

/** A warning is a failure too: tar only warns when it cannot set an attribute. */
async function run(
  [program = "", ...args]: readonly string[],
  signal: AbortSignal,
  streams: Streams = {},
): Promise<string> {
  const { input, output } = streams;
  const child = spawn(program, args, { signal, killSignal: "SIGKILL" });
  let complaint = "";
  child.stderr.on("data", (chunk) => (complaint = (complaint + String(chunk)).slice(0, 500)));
  // tar may end before its input does. A pipeline would then break the input off, as if the source had.
  child.stdin.on("error", () => undefined);
  if (input) input.on("error", () => child.stdin.destroy()).pipe(child.stdin);
  else child.stdin.end();
  const [closed, printed] = await Promise.allSettled([
    once(child, "close"),
    output ? pipeline(child.stdout, output, { end: false }).then(() => "") : text(child.stdout),
  ]);
  // Otherwise the pipe would pause the input when it closes, which may be after the caller has resumed it.
  input?.unpipe();
  if (input?.errored) throw new Error(BROKE_OFF);
  if (complaint) throw new Error(complaint.split("\n", 1).join());
  if ("reason" in closed) throw closed.reason;
  if (child.exitCode !== 0) throw new Error(`${program} ended with ${child.exitCode ?? child.signalCode}`);
  if ("reason" in printed) throw printed.reason;
  return printed.value;
}

export interface CopierOptions {
  readonly folder: string;
  /** The SHA-256 of the token that callers must give. Whoever can read the pod learns nothing from it. */
  readonly tokenDigest: string;
  /** The command that prints a folder's digest. It has a process of its own, since it reads without a pause. */
  readonly digestCommand: readonly string[];
}

export function copierServer({ folder: own, tokenDigest, digestCommand }: CopierOptions): Server {
  const digest = (signal: AbortSignal): Promise<string> => run([...digestCommand, own], signal);

  /** Its own folder, or the one of that name beside it. */
  async function measure(name: string | null, signal: AbortSignal): Promise<Measure> {
    const folder = name ? join(dirname(own), basename(name)) : own;
    const { bavail, bsize } = await statfs(dirname(folder));
    const freeBytes = bavail * bsize;
    if (!existsSync(folder)) return { bytes: 0, holdsData: false, freeBytes };
    // The workload still runs, so a file may go while it is counted.
    const du = spawn("du", ["--summarize", "--block-size=1", folder], { signal, stdio: ["ignore", "pipe", "ignore"] });
    const [usage] = await Promise.all([text(du.stdout), once(du, "close")]);
    const first = await run(["find", folder, "-mindepth", "1", "-print", "-quit"], signal);
    const top = await run([...CREATE, "--no-recursion", "--directory", folder, "."], signal);
    return { bytes: parseInt(usage, 10), holdsData: first !== "" || top.includes("user.devenv.volume"), freeBytes };
  }

  async function pull(source: Copier, signal: AbortSignal, watch: (progress: () => Progress) => void): Promise<true> {
    // It is new, so that what is removed below is only ever our own.
    await mkdir(own);
    try {
      const input = await openCopier(source, "/archive", signal);
      const { socket } = input;
      watch(() => ({ copiedBytes: socket.bytesRead }));
      await run([...EXTRACT, "--directory", own], signal, { input });
      // The source reports a complaint of its tar by breaking off, even after a whole archive.
      await finished(input.resume()).catch(() => Promise.reject(new Error(BROKE_OFF)));
      watch(() => ({ isVerifying: true }));
      // Both are read again now, so a source that has changed meanwhile is noticed too.
      const [theirs, ours] = await Promise.all([
        askCopier<string>(source, "/digest", signal),
        digest(signal),
        run(["sync", "--file-system", own], signal),
      ]);
      if (ours !== theirs) throw new Error("the copy differs from its source");
      return true;
    } catch (error) {
      await run(["rm", "-rf", own], new AbortController().signal);
      throw error;
    }
  }

  async function answer({ pathname, searchParams }: URL, token: string, response: ServerResponse): Promise<void> {
    const hangUp = new AbortController();
    const { signal } = hangUp;
    response.on("close", () => hangUp.abort());
    if (pathname === "/archive") {
      await run([...CREATE, "--sparse", "--directory", own, "."], signal, { output: response });
      return void response.end();
    }
    let progress = (): Progress => ({});
    const write = (line: Line<unknown>): boolean => response.write(`${JSON.stringify(line)}\n`);
    const heartbeat = setInterval(() => write(progress()), HEARTBEAT_MS);
    const source = { address: searchParams.get("from") ?? "", token };
    const work =
      pathname === "/pull"
        ? pull(source, signal, (next) => (progress = next))
        : pathname === "/digest"
          ? digest(signal)
          : measure(searchParams.get("beside"), signal);
    write(
      await work.then(
        (result) => ({ result }),
        (error: unknown) => ({ error: messageOf(error) }),
      ),
    );
    clearInterval(heartbeat);
    response.end();
  }

  return createServer(({ url = "", headers: { authorization: token = "" } }, response) => {
    if (createHash("sha256").update(token).digest("hex") !== tokenDigest) return void response.writeHead(403).end();
    answer(new URL(url, "http://copier"), token, response).catch((error: unknown) => {
      console.error(messageOf(error));
      response.destroy();
    });
  });
}
