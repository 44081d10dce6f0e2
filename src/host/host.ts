import type { Readable } from "node:stream";
import { parseReport, type AgentReport } from "../api/agent-report.ts";
import { configDigest, HOST_FORMAT } from "../api/agent.ts";
import { Fault } from "../api/fault.ts";
import type { KeptRecord } from "../api/kept.ts";
import type { ProxySettings } from "../api/proxy.ts";
import {
  createArguments,
  FORMAT_LABEL,
  STOP_SECONDS,
  updateArguments,
  type ContainerSpec,
  type HostNames,
} from "./container.ts";
import { parseFacts, type HostFacts } from "./facts.ts";
import type { PackageManager } from "./preflight.ts";
import { lastWords } from "./script-call.ts";
import { runChecked, type CheckedOptions, type RunOptions, type ScriptName, type Shell } from "./shell.ts";

const MINUTE_MS = 60_000;
/** For a command that may have to wait for pods to stop. */
const STOP_MS = STOP_SECONDS * 1000;
/** install-docker.sh exits with this while another program holds the package manager's lock. */
const LOCKED = 75;

const AGENT_FAILURE = {
  reason: "AgentFailed",
  remedy: "fix that cause; `docker logs` on the host says more",
} as const;

/** What can be done on a host for one node. Each call runs a script over SSH, and is safe to repeat. */
export class Host {
  constructor(
    private readonly shell: Shell,
    private readonly names: Pick<HostNames, "label" | "container">,
    private readonly signal?: AbortSignal,
  ) {}

  get name(): string {
    return this.shell.host;
  }

  async inspect(depth: "quick" | "survey" = "quick"): Promise<HostFacts> {
    const output = await this.run("inspect", [this.names.label, depth], "inspect");
    const facts = parseFacts(output);
    const format = Number(facts.container?.Config.Labels[FORMAT_LABEL]);
    if (format > HOST_FORMAT) {
      throw new Fault({
        reason: "NewerFormat",
        problem: `The node on ${this.shell.host} was made by a newer release (format ${format})`,
        remedy: "install that release again",
      });
    }
    return facts;
  }

  /** Installs and starts Docker. Without a `manager`, only starts it. */
  async installDocker(manager?: PackageManager, proxy?: ProxySettings): Promise<void> {
    const options = { timeoutMs: 15 * MINUTE_MS, signal: this.signal };
    const through = proxy?.url ? [proxy.url, proxy.noProxy.join()] : [];
    const result = await this.shell.run("install-docker", [manager ?? "none", ...through], options);
    if (result.code === 0) return;
    throw new Fault(
      result.code === LOCKED
        ? {
            reason: "PackageManagerBusy",
            problem: `Another program holds the package manager's lock on ${this.shell.host}`,
            remedy: "wait; the install starts when it is free",
          }
        : {
            reason: "DockerInstallFailed",
            problem: `Cannot ${manager ? "install" : "start"} Docker on ${this.shell.host}: ${lastWords(result)}`,
            remedy: "fix that on the host, or install and start Docker there yourself",
          },
    );
  }

  /** Loads the agent image from an archive, or pulls it by reference. Returns the image's id. */
  async loadImage(name: string, source: Readable | string): Promise<string> {
    const remedy = "check the host's free disk, and that it can reach the registry if it is to pull";
    const [args, input] = typeof source === "string" ? [[name, source], undefined] : [[name], source];
    const options = { reason: "AgentImageUnavailable", remedy, input, timeoutMs: 25 * MINUTE_MS } as const;
    return (await this.run("load-image", args, "load the agent image on", options)).trim();
  }

  /** Moves folders from one data volume to this node's. */
  async adoptData(from: string, to: string, paths: readonly string[]): Promise<void> {
    await this.run("adopt-data", [this.names.label, from, to, ...paths], "take over the earlier data on");
  }

  async replaceAgent(spec: ContainerSpec): Promise<void> {
    const { label, stateVolume, dataVolume, container } = spec.names;
    const args = [label, stateVolume, dataVolume, container, ...createArguments(spec)];
    await this.run("start-agent", args, "start the agent on", { ...AGENT_FAILURE, timeoutMs: STOP_MS + 3 * MINUTE_MS });
  }

  async repairAgent(id: string, spec: ContainerSpec): Promise<void> {
    const options = { ...AGENT_FAILURE, timeoutMs: STOP_MS + 2 * MINUTE_MS };
    await this.run("repair-agent", [id, ...updateArguments(spec)], "repair the agent on", options);
  }

  async configure(config: string): Promise<AgentReport> {
    // Some settings make the agent stop its pods and restart.
    const options = { input: config, timeoutMs: STOP_MS + MINUTE_MS };
    return this.readReport(await this.callAgent(["configure", configDigest(config)], options));
  }

  async report(): Promise<AgentReport> {
    return this.readReport(await this.callAgent(["report"]));
  }

  /** Returns the kubelet's certificate signing request, not yet checked. Its private key stays on the host. */
  requestCertificate(nodeName: string): Promise<string> {
    return this.callAgent(["request", nodeName]);
  }

  /** `credential` is a token for k3s, and a new certificate or nothing for a kubelet. The agent starts to pull `images`. */
  async register(credential: string, images: readonly string[] = []): Promise<void> {
    await this.callAgent(["register", ...images], { input: credential });
  }

  /** Stops the node's pods, each within its grace period, and then its container. */
  async stopAgent(): Promise<void> {
    await this.run("stop-agent", [this.names.label], "stop the agent on", { timeoutMs: STOP_MS + MINUTE_MS });
  }

  /** Removes the container and volumes, starting Docker if need be. Returns the volumes kept because they hold data. */
  async removeAgent(
    reclaimPolicy: "Retain" | "Delete",
    { label = this.names.label, record }: { label?: string; record?: KeptRecord } = {},
  ): Promise<string[]> {
    const remove = (): Promise<string> =>
      this.run("remove-agent", [label, reclaimPolicy, JSON.stringify(record) ?? ""], "remove the agent from", {
        timeoutMs: STOP_MS + 3 * MINUTE_MS,
      });
    const kept = await remove().catch(async (error: unknown) => {
      const dockerFailed = error instanceof Fault && error.reason === "HostCommandFailed";
      if (!dockerFailed || (await this.inspect().catch(() => undefined))?.docker !== "stopped") throw error;
      await this.installDocker();
      return remove();
    });
    return kept.split("\n").filter(Boolean);
  }

  /** Removes the agent images that no container uses. */
  async removeImages(): Promise<void> {
    await this.run("remove-images", [], "remove agent images from", { timeoutMs: 3 * MINUTE_MS });
  }

  private readReport(text: string): AgentReport {
    const report = parseReport(text);
    if (report) return report;
    throw new Fault({
      ...AGENT_FAILURE,
      problem: `The agent on ${this.shell.host} gives a report that cannot be read`,
    });
  }

  private callAgent(args: readonly string[], options?: RunOptions): Promise<string> {
    return this.run("call-agent", [this.names.container, ...args], "talk to the agent on", {
      ...AGENT_FAILURE,
      ...options,
    });
  }

  private run(script: ScriptName, args: string[], doing: string, options?: Partial<CheckedOptions>): Promise<string> {
    const remedy = "check that Docker works on the host";
    return runChecked(this.shell, script, args, { doing, remedy, ...options, signal: this.signal });
  }
}
