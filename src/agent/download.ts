import { existsSync } from "node:fs";
import { chmod, mkdir, readdir, readFile, rename, rm, writeFile } from "node:fs/promises";
import { basename, dirname } from "node:path";
import type { NodeConfig } from "../api/agent.ts";
import { messageOf } from "../api/fault.ts";
import { proxyEnv } from "../api/proxy.ts";
import type { Distribution, Download } from "./distribution.ts";

const FIRST_BACKOFF_MS = 10_000;
const LONGEST_BACKOFF_MS = 10 * 60_000;
/** A file that names the version last asked for and found. It is the one to fall back to. */
const LAST_USED = "last-used";
const ARCHITECTURE = process.arch === "x64" ? "amd64" : process.arch;

/** The kubelet or k3s binaries on the node's volume, in a folder for each version: the current and the previous. */
export class Downloads {
  /** Why the wanted version is not there. */
  problem?: string;
  private backoff?: { readonly url: string; readonly ms: number; readonly until: number; readonly error: unknown };

  constructor(
    private readonly folder: string,
    private readonly now = (): number => performance.now(),
  ) {}

  /** The path of the binary to run: the wanted version or, while that cannot be fetched, the one used before. */
  async program(distribution: Distribution, node: NodeConfig): Promise<string | undefined> {
    const download = distribution.download(node, ARCHITECTURE);
    // k3s decides what to do from the name that it is run by, so its file must be called `k3s`.
    const name = basename(download.url).replace(`-${ARCHITECTURE}`, "");
    const pathOf = (version: string): string => `${this.folder}/${version}/${name}`;
    const entries = await readdir(this.folder).catch(() => []);
    const lastUsed = await readFile(`${this.folder}/${LAST_USED}`, "utf8").catch(() => "");
    const previous = [lastUsed, ...entries].find((version) => existsSync(pathOf(version)));
    try {
      if (!existsSync(pathOf(node.version))) {
        await this.fetch(download, pathOf(node.version), proxyEnv(node.proxy, process.env));
        const unused = entries.filter((entry) => ![node.version, previous, LAST_USED].includes(entry));
        for (const entry of unused) await rm(`${this.folder}/${entry}`, { recursive: true, force: true });
      }
    } catch (error) {
      this.problem = messageOf(error);
      return previous && pathOf(previous);
    }
    this.problem = undefined;
    // A full disk must not keep the node from starting.
    if (lastUsed !== node.version) await writeFile(`${this.folder}/${LAST_USED}`, node.version).catch(() => undefined);
    return pathOf(node.version);
  }

  private async fetch({ url, checksumUrl }: Download, path: string, env: NodeJS.ProcessEnv): Promise<void> {
    const backoff = this.backoff?.url === url ? this.backoff : undefined;
    if (backoff && this.now() < backoff.until) throw backoff.error;
    // Loaded late, because most starts download nothing.
    const { downloadFile, downloadText } = await import("../http/download.ts");
    const partial = `${this.folder}/partial`;
    await mkdir(this.folder, { recursive: true });
    try {
      const sums = (await downloadText(checksumUrl, env)).split("\n").map((line) => line.trim().split(/\s+\*?/));
      const [published] = sums.find(([, name]) => name === undefined || name === basename(url)) ?? [];
      const digest = await downloadFile(url, partial, env);
      if (digest !== published) throw new Error(`${url} does not match ${checksumUrl}`);
      await chmod(partial, 0o755);
      await mkdir(dirname(path), { recursive: true });
      await rename(partial, path);
    } catch (error) {
      // An attempt that never got to the file cost nothing, and may be repeated at once.
      if (!existsSync(partial)) throw error;
      const ms = backoff ? Math.min(backoff.ms * 2, LONGEST_BACKOFF_MS) : FIRST_BACKOFF_MS;
      this.backoff = { url, ms, until: this.now() + ms, error };
      await rm(partial);
      throw error;
    }
  }
}
