import { X509Certificate } from "node:crypto";
import { existsSync } from "node:fs";
import { mkdir, readFile, rm, symlink, writeFile } from "node:fs/promises";
import { basename, dirname } from "node:path";
import { isK3s, type AgentReport, type NodeConfig } from "../api/agent.ts";
import type { Distribution } from "./distribution.ts";
import { Downloads } from "./download.ts";
import { containerdAnswers, containerdListens, kubeletAnswers } from "./health.ts";
import { k3s } from "./k3s.ts";
import { kubelet } from "./kubelet.ts";
import { logFailure } from "./log.ts";
import { resolvFile } from "./node-files.ts";
import {
  BINARY_DIR,
  CONTAINERD_CONFIG_FILE,
  CONTAINERD_SOCKET,
  CREDENTIAL_FILE,
  MIRRORS_DIR,
  RESOLV_FILE,
  STOPPING_FILE,
} from "./paths.ts";
import { Service } from "./service.ts";

export type RuntimeReport = Pick<
  AgentReport,
  "version" | "certified" | "running" | "downloadProblem" | "runtimeProblem"
>;

async function writeFiles(files: Record<string, string>): Promise<void> {
  for (const [path, content] of Object.entries(files)) {
    await mkdir(dirname(path), { recursive: true });
    await writeFile(path, content, { mode: 0o600 });
  }
}

const isCertified = ({ certificateFile }: Distribution): Promise<boolean> =>
  readFile(certificateFile)
    .then((pem) => new Date(new X509Certificate(pem).validTo) > new Date())
    .catch(() => false);

/** So that `ctr`, and with it `kubectl devenv load`, finds containerd in one place on every node. */
async function linkSocket(target: string): Promise<void> {
  await mkdir(dirname(CONTAINERD_SOCKET), { recursive: true });
  await symlink(target, CONTAINERD_SOCKET).catch((error: NodeJS.ErrnoException) => {
    if (error.code !== "EEXIST") throw error;
  });
}

/** The programs that make this container a node. Restarting them leaves pods running. */
export class Runtime {
  private readonly containerd = new Service();
  private readonly node = new Service();
  private readonly downloads = new Downloads(BINARY_DIR);
  private distribution?: Distribution;
  private version?: string;
  private mirrors?: string;

  /** `connected` says whether the API server can be reached: k3s backs off if it registers earlier. */
  async converge(node: NodeConfig, address: string, connected: boolean): Promise<void> {
    if (existsSync(STOPPING_FILE)) return;
    const distribution = (this.distribution = isK3s(node.version) ? k3s : kubelet);
    const { tokenFile, containerd, refusal } = distribution;
    await (typeof containerd === "string" ? linkSocket(containerd) : this.startContainerd(containerd(node)));
    if (existsSync(CREDENTIAL_FILE)) {
      // A node registers only as it starts.
      await this.node.stop();
      await distribution.accept(node, (await readFile(CREDENTIAL_FILE, "utf8")).trim()).catch(logFailure);
      await rm(CREDENTIAL_FILE);
    }
    const program = await this.downloads.program(distribution, node);
    if (!program) return;
    if (typeof containerd !== "string") await containerdListens();

    const canRegister = tokenFile && existsSync(tokenFile) && connected;
    if (!canRegister && !(await isCertified(distribution))) return;

    const files = {
      ...distribution.files(node),
      [RESOLV_FILE]: resolvFile(await readFile("/etc/resolv.conf", "utf8"), node),
    };
    const args = distribution.arguments(node, address, (await readFile("/proc/self/oom_score_adj", "utf8")).trim());
    await this.node.ensure(JSON.stringify([program, files, args]), () => writeFiles(files), { program, args, refusal });
    this.version = basename(dirname(program));
  }

  async report(): Promise<RuntimeReport> {
    const [running, containerdWell] = await Promise.all([kubeletAnswers(), containerdAnswers()]);
    this.containerd.noteHealth(containerdWell);
    // The containerd of k3s is killed with it, and comes back with it.
    const nodeWell = running && (containerdWell || this.distribution !== k3s);
    // It is paused on purpose while the pods are being stopped.
    this.node.noteHealth(nodeWell || existsSync(STOPPING_FILE));
    const candidates = this.distribution ? [this.distribution] : [kubelet, k3s];
    return {
      certified: (await Promise.all(candidates.map(isCertified))).includes(true),
      running,
      version: this.version,
      downloadProblem: this.downloads.problem,
      runtimeProblem: running ? undefined : (this.containerd.lastFailure ?? this.node.lastFailure),
    };
  }

  private async startContainerd({
    config,
    mirrors,
  }: {
    config: string;
    mirrors: Record<string, string>;
  }): Promise<void> {
    if (this.mirrors !== JSON.stringify(mirrors)) {
      await rm(MIRRORS_DIR, { recursive: true, force: true });
      await writeFiles(mirrors);
      this.mirrors = JSON.stringify(mirrors);
    }
    const prepare = (): Promise<void> => writeFiles({ [CONTAINERD_CONFIG_FILE]: config });
    await this.containerd.ensure(config, prepare, {
      program: "containerd",
      args: ["--config", CONTAINERD_CONFIG_FILE],
    });
  }
}
