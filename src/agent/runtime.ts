import { X509Certificate } from "node:crypto";
import { existsSync } from "node:fs";
import { mkdir, readFile, rm, writeFile } from "node:fs/promises";
import { get } from "node:http";
import { basename, dirname } from "node:path";
import { isK3s, type AgentReport, type NodeConfig } from "../api/agent.ts";
import { proxyEnv } from "../api/proxy.ts";
import { ANSWER_MS, containerdAnswers, containerdListens, linkSocket } from "./containerd.ts";
import type { ContainerdFiles, Distribution } from "./distribution.ts";
import { Downloads } from "./download.ts";
import { k3s } from "./k3s.ts";
import { kubelet } from "./kubelet.ts";
import { logFailure } from "./log.ts";
import { resolvFile } from "./node-files.ts";
import {
  BINARY_DIR,
  CONTAINERD_CONFIG_FILE,
  CREDENTIAL_FILE,
  MIRRORS_DIR,
  RESOLV_FILE,
  STOPPING_FILE,
} from "./paths.ts";
import { type Launch, Service } from "./service.ts";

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

const hasValidCertificate = ({ certificateFile }: Distribution): Promise<boolean> =>
  readFile(certificateFile)
    .then((pem) => new Date(new X509Certificate(pem).validTo) > new Date())
    .catch(() => false);

const kubeletAnswers = (): Promise<boolean> =>
  new Promise((resolve) => {
    get("http://127.0.0.1:10248/healthz", { signal: AbortSignal.timeout(ANSWER_MS) }, (response) =>
      resolve(response.resume().statusCode === 200),
    ).on("error", () => resolve(false));
  });

/** Runs containerd and the kubelet, or k3s, which is both. Restarting them leaves pods running. */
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
    const env = proxyEnv(node.proxy, process.env);
    await (typeof containerd === "string" ? linkSocket(containerd) : this.startContainerd(containerd(node), env));
    if (existsSync(CREDENTIAL_FILE)) {
      // A kubelet registers its Node only at start-up, so it has to be restarted.
      await this.node.stop();
      await distribution.storeCredential(node, (await readFile(CREDENTIAL_FILE, "utf8")).trim()).catch(logFailure);
      await rm(CREDENTIAL_FILE);
    }
    const program = await this.downloads.program(distribution, node);
    if (!program) return;
    if (typeof containerd !== "string") await containerdListens();

    const canRegister = tokenFile && existsSync(tokenFile) && connected;
    if (!canRegister && !(await hasValidCertificate(distribution))) return;

    const files = {
      ...distribution.files(node),
      [RESOLV_FILE]: resolvFile(await readFile("/etc/resolv.conf", "utf8"), node),
    };
    const oomScore = (await readFile("/proc/self/oom_score_adj", "utf8")).trim();
    const launchOf = (config: NodeConfig): Launch => ({
      program,
      args: distribution.arguments(config, address, oomScore),
      env,
      refusal,
    });
    // The provider changes the labels of a Node that exists, so they are no reason to restart.
    const revision = JSON.stringify([launchOf({ ...node, labels: undefined }), files]);
    await this.node.ensure(revision, () => writeFiles(files), launchOf(node));
    this.version = basename(dirname(program));
  }

  async report(): Promise<RuntimeReport> {
    const [running, containerdHealthy] = await Promise.all([kubeletAnswers(), containerdAnswers()]);
    this.containerd.noteHealth(containerdHealthy);
    // k3s runs its own containerd, so the way to restart that is to restart k3s.
    const nodeHealthy = running && (containerdHealthy || this.distribution !== k3s);
    // `stop-pods` pauses the kubelet on purpose, which must not count as a hang.
    this.node.noteHealth(nodeHealthy || existsSync(STOPPING_FILE));
    const candidates = this.distribution ? [this.distribution] : [kubelet, k3s];
    return {
      certified: (await Promise.all(candidates.map(hasValidCertificate))).includes(true),
      running,
      version: this.version,
      downloadProblem: this.downloads.problem,
      runtimeProblem: running ? undefined : (this.containerd.lastFailure ?? this.node.lastFailure),
    };
  }

  private async startContainerd({ config, mirrors }: ContainerdFiles, env: Record<string, string>): Promise<void> {
    if (this.mirrors !== JSON.stringify(mirrors)) {
      await rm(MIRRORS_DIR, { recursive: true, force: true });
      await writeFiles(mirrors);
      this.mirrors = JSON.stringify(mirrors);
    }
    const prepare = (): Promise<void> => writeFiles({ [CONTAINERD_CONFIG_FILE]: config });
    const launch = { program: "containerd", args: ["--config", CONTAINERD_CONFIG_FILE], env };
    await this.containerd.ensure(JSON.stringify([launch, config]), prepare, launch);
  }
}
