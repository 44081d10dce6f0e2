import { execFile } from "node:child_process";
import { existsSync } from "node:fs";
import { chmod, mkdir, readdir, rename, rm } from "node:fs/promises";
import { basename, dirname } from "node:path";
import { promisify } from "node:util";
import type { NodeConfig } from "../api/agent.ts";
import type { Distribution } from "./distribution.ts";
import { BINARY_DIR } from "./paths.ts";

// Without the deadline of `run`, which a slow link or an SD card would miss.
const runSlow = promisify(execFile);

const ARCHITECTURE = process.arch === "x64" ? "amd64" : process.arch;

// curl honours the proxy settings that Docker hands to containers. A stalled transfer ends; a slow one goes on.
const CURL = ["-fsSL", "--proto", "=http,https", "--connect-timeout", "15", "--speed-time", "30"];

async function curl(url: string, ...options: string[]): Promise<string> {
  try {
    return (await runSlow("curl", [...CURL, ...options, "--url", url])).stdout;
  } catch (error) {
    const said = (error as { stderr?: string }).stderr?.trim().replace(/ after \d+ m\w+/, "");
    throw new Error(`${url}: ${said}`, { cause: error });
  }
}

/** k3s chooses what to be by the name that it is called by. */
const programName = (url: string): string => basename(url).replace(`-${ARCHITECTURE}`, "");

/** Gives the path of the node's program, in the server's version, checked against its published digest. */
export async function ensureProgram(distribution: Distribution, node: NodeConfig): Promise<string> {
  const { url, checksumUrl } = distribution.download(node, ARCHITECTURE);
  const file = basename(url);
  const path = `${BINARY_DIR}/${node.version}/${programName(url)}`;
  if (existsSync(path)) return path;

  const partial = `${BINARY_DIR}/partial`;
  await mkdir(dirname(path), { recursive: true });
  const sums = (await curl(checksumUrl)).split("\n").map((line) => line.trim().split(/\s+\*?/));
  const [published] = sums.find(([, name = file]) => name === file) ?? [];
  await curl(url, "--output", partial);
  const [digest] = (await runSlow("sha256sum", [partial])).stdout.split(" ");
  if (digest !== published) throw new Error(`${url} does not match ${checksumUrl}`);
  await chmod(partial, 0o755);
  // A power cut must not leave half a program under the final name.
  await runSlow("sync", [partial]);
  await rename(partial, path);
  for (const old of await readdir(BINARY_DIR)) {
    if (old !== node.version) await rm(`${BINARY_DIR}/${old}`, { recursive: true });
  }
  return path;
}

export async function earlierProgram(distribution: Distribution, node: NodeConfig): Promise<string | undefined> {
  const name = programName(distribution.download(node, ARCHITECTURE).url);
  const found = await readdir(BINARY_DIR, { recursive: true }).catch(() => []);
  return found.filter((path) => path.endsWith(`/${name}`)).map((path) => `${BINARY_DIR}/${path}`)[0];
}
