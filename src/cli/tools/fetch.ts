/** Keeps pinned programs in the user's cache. */
import { existsSync } from "node:fs";
import { chmod, mkdir, mkdtemp, rename, rm } from "node:fs/promises";
import { homedir } from "node:os";
import { basename, dirname, join } from "node:path";
import { extract } from "tar";
import { Fault, messageOf } from "../../api/fault.ts";
import { say } from "../output.ts";
import { type Pin, type Platform, PLATFORMS } from "./pins.ts";

/** This machine, as Go programs name it. */
export const thisPlatform = (): string => `${process.platform}-${process.arch === "x64" ? "amd64" : process.arch}`;

/** Where the program is once it has been fetched. Machines of several kinds may share a home folder. */
export const cachedPath = ({ name, version }: Pin): string =>
  join(
    process.env.XDG_CACHE_HOME || join(homedir(), ".cache"),
    `crossplane-devenv/tools/${name}-${version}-${thisPlatform()}/${name}`,
  );

export function downloadFor(pin: Pin, mirror?: string): { url: string; platform: Platform } {
  const platform = PLATFORMS.find((each) => each === thisPlatform());
  if (!platform) {
    const problem = `${pin.name} is not on PATH, and cannot be fetched for ${thisPlatform()}`;
    throw new Fault({ reason: "ToolMissing", problem, remedy: `install ${pin.name}` });
  }
  const url = pin.url(pin.version, platform);
  return { url: mirror ? `${mirror}/${pin.name}/${pin.version}/${basename(url)}` : url, platform };
}

/** The program's path. It appears there whole and checked, or not at all. */
export async function fetchOnce(pin: Pin, mirror?: string): Promise<string> {
  const path = cachedPath(pin);
  if (existsSync(path)) return path;
  const { url, platform } = downloadFor(pin, mirror);
  say(`Fetching ${pin.name} ${pin.version} into ${dirname(path)}`);
  let scratch: string | undefined;
  try {
    await mkdir(dirname(path), { recursive: true });
    scratch = await mkdtemp(`${path}-`);
    const file = join(scratch, "download");
    const digest = await (await import("../../http/download.ts")).downloadFile(url, file, process.env);
    if (digest !== pin.sha256[platform]) throw new Error(`${url} is not that release: its SHA-256 is ${digest}`);
    const member = pin.inArchive?.(platform);
    if (member) await extract({ file, cwd: scratch, strict: true }, [member]);
    const program = member ? join(scratch, member) : file;
    await chmod(program, 0o755);
    await rename(program, path);
    return path;
  } catch (cause) {
    throw new Fault({
      reason: "ToolMissing",
      problem: `${pin.name} is not installed, and cannot be fetched (${messageOf(cause)})`,
      remedy: `install ${pin.name}, or point --tool-source at a mirror`,
      cause,
    });
  } finally {
    if (scratch) await rm(scratch, { recursive: true, force: true });
  }
}
