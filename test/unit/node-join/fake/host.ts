// A stand-in for a host with Docker and our agent. It keeps state, takes time, and refuses what a real one would.
import { createHash, randomBytes } from "node:crypto";
import type { Readable } from "node:stream";
import { buffer } from "node:stream/consumers";
import { isK3s, type AgentConfig, type AgentReport } from "../../../../src/api/agent.ts";
import type { ContainerFacts } from "../../../../src/host/facts.ts";
import type { Credentials } from "../../../../src/host/login.ts";
import type { ScriptName } from "../../../../src/host/shell.ts";
import type { MeshPlan } from "../../../../src/mesh/plan.ts";

export const pause = (ms: number) => new Promise((resolve) => setTimeout(resolve, ms));

/** What the hosts of one test have in common. */
export interface Outside {
  /** Agent images, by their names on hosts, whose program exits or makes no tunnel. */
  readonly badAgents: Map<string, "exits" | "no tunnel">;
  /** Versions of the kubelet that exit, or cannot be downloaded. */
  readonly badKubelets: Map<string, "exits" | "missing">;
  readonly certificateRequests: Map<string, string>;
}

/** What an agent keeps on its `-var` volume. */
interface AgentState {
  publicKey: string;
  config?: string;
  certified: boolean;
  /** The kubelet that was downloaded last. */
  version?: string;
}

interface Volume {
  label: string;
  state?: AgentState;
  holdsData?: boolean;
  /** On another cluster's data volume: its agent's state, its folders, and the record beside them. */
  former?: { agent: "joined" | "cut-off" | "left"; folders: string[]; record?: object };
  adopted?: string[];
}

export class FakeAgent {
  /** When its kubelet last started. A kubelet registers only then. */
  kubeletStart = 0;
  private startedAt = 0;
  repaired?: AgentReport["repaired"];
  /** What k3s asks the server for its certificate with. */
  token?: string;

  constructor(
    readonly facts: ContainerFacts,
    readonly state: AgentState,
    private readonly outside: Outside,
  ) {}

  get image() {
    return this.facts.Config.Image;
  }

  get port() {
    return Number(this.facts.HostConfig.PortBindings!["51820/udp"]![0]!.HostPort);
  }

  get config() {
    return this.state.config ? (JSON.parse(this.state.config) as AgentConfig<MeshPlan>) : undefined;
  }

  get answers() {
    return this.facts.State.Status === "running";
  }

  get hasTunnel() {
    return this.answers && !this.outside.badAgents.has(this.image);
  }

  get kubeletRuns() {
    const { certified, version } = this.state;
    const started = Date.now() >= this.kubeletStart;
    return this.answers && certified && !!version && started && this.outside.badKubelets.get(version) !== "exits";
  }

  start() {
    this.facts.State.Status = this.outside.badAgents.get(this.image) === "exits" ? "restarting" : "running";
    this.startedAt = Date.now();
    this.restartKubelet();
  }

  restartKubelet() {
    this.kubeletStart = Date.now() + 2000;
  }

  configure(config: string) {
    this.state.config = config;
    const { version } = this.config!.node;
    if (version === this.state.version || this.outside.badKubelets.get(version) === "missing") return;
    this.state.version = version;
    this.restartKubelet();
  }

  report(): AgentReport {
    const { publicKey, config, certified, version } = this.state;
    const wanted = this.config?.node.version;
    return {
      format: 1,
      publicKey,
      configDigest: config && createHash("sha256").update(config).digest("hex"),
      // A new container names no version until it has started its kubelet.
      version: certified && Date.now() >= this.startedAt + 1000 ? version : undefined,
      certified,
      running: this.kubeletRuns,
      downloadProblem: wanted === version ? undefined : `${wanted}: not found`,
      runtimeProblem: this.outside.badKubelets.get(version ?? "") === "exits" ? "kubelet ended: bad flag" : undefined,
      direct: [],
      repaired: this.repaired,
    };
  }
}

class Refusal extends Error {}
const refuse = (words: string): never => {
  throw new Refusal(words);
};

export class FakeHost {
  readonly hostKey = `SHA256:${randomBytes(32).toString("base64").slice(0, 43)}`;
  power = true;
  ssh = true;
  udp = true;
  /** The jump host that alone can reach it. */
  behind?: FakeHost;
  docker: "missing" | "stopped" | "running" = "running";
  freeKib = 50 * 1024 ** 2;
  /** The lines of authorized_keys that are ours. */
  keys: string[] = [];
  readonly images = new Set<string>();
  /** By the label that marks a node's things. */
  readonly agents = new Map<string, FakeAgent>();
  readonly volumes = new Map<string, Volume>();
  /** Every script that has run, and every image that a container has been made from. */
  readonly scripts: string[] = [];
  readonly started: string[] = [];
  /** The credentials of every login that got past the host key. */
  readonly offered: Credentials[] = [];
  /** Scripts that fail here. */
  readonly broken = new Set<ScriptName>();
  /** Runs just before each script. */
  before: (script: ScriptName) => unknown = () => undefined;

  constructor(
    readonly address: string,
    private readonly outside: Outside,
  ) {}

  /** The agents that are running. */
  get live() {
    return this.power && this.docker === "running" ? [...this.agents.values()].filter((each) => each.answers) : [];
  }

  /** The agent of a host that has one node. */
  get agent() {
    return [...this.agents.values()][0]!;
  }

  /** All that is ours on the host. */
  get contents() {
    const containers = [...this.agents.values()].map(({ facts }) => `${facts.Name} ${facts.State.Status}`);
    return [...containers, ...this.volumes.keys(), ...this.images, ...this.keys].sort();
  }

  async run(script: ScriptName, args: readonly string[], input?: string | Readable) {
    await this.before(script);
    this.scripts.push(script);
    const text = typeof input === "object" ? (await buffer(input)).toString() : (input ?? "");
    await pause({ "install-docker": 20_000, "load-image": 10_000, "start-agent": 2000 }[script as string] ?? 200);
    try {
      return { code: 0, stdout: this.answer(script, args, text) ?? "", stderr: "" };
    } catch (error) {
      if (error instanceof Refusal) return { code: 1, stdout: "", stderr: error.message };
      throw error;
    }
  }

  private answer(script: ScriptName, args: readonly string[], input: string): string | undefined {
    const [first = "", second = ""] = args;
    if (this.broken.has(script)) refuse(`${script} failed`);
    if (script === "inspect") return this.inspect(first, second === "survey");
    if (script === "machine-id") return this.address;
    if (script === "authorized-key") return void (this.keys = this.keys.filter((line) => line !== second));
    if (script === "install-docker") {
      if (this.docker === "missing" && first !== "apt") refuse("no package manager");
      return void (this.docker = "running");
    }
    if (this.docker === "missing" && /^(stop|remove)-/.test(script)) return;
    if (this.docker !== "running") refuse("Cannot connect to the Docker daemon");
    switch (script) {
      case "load-image":
        if (!second && !input.includes(first)) refuse("the archive holds another image");
        return (this.images.add(first), `id-${first}`);
      case "adopt-data":
        return this.adoptData(args);
      case "start-agent":
        return this.startAgent(args);
      case "repair-agent":
        return this.awaitAgent(
          [...this.agents.values()].find(({ facts }) => facts.Id === first) ?? refuse("No such container"),
          args,
        );
      case "call-agent":
        return this.callAgent(first, second, args.slice(2), input);
      case "stop-agent":
        if (this.agents.has(first)) this.agents.get(first)!.facts.State.Status = "exited";
        return;
      case "remove-agent":
        return this.removeAgent(first, second);
      case "remove-images": {
        const used = [...this.agents.values()].map(({ image }) => image);
        for (const image of this.images) if (!used.includes(image)) this.images.delete(image);
        return;
      }
      default:
        throw new Error(`The stand-in cannot run ${script}`);
    }
  }

  private inspect(label: string, survey: boolean) {
    const agent = this.docker === "running" ? this.agents.get(label) : undefined;
    const lines = ["system Linux", "machine x86_64", "cpus 8", "memory-kib 16777216", `docker ${this.docker}`];
    if (this.docker === "running") lines.push(...[...this.images].map((name) => `image ${name} id-${name}`));
    if (agent) lines.push(`container ${JSON.stringify(agent.facts)}`);
    if (agent?.answers) lines.push(`report ${JSON.stringify(agent.report())}`);
    if (survey || !agent?.answers) {
      lines.push("kernel 6.12.0", "os debian", `clock ${Date.now() / 1000}`, `free-kib ${this.freeKib}`);
      lines.push("cgroups memory", "module wireguard", "module nf_tables");
      lines.push(...[...this.agents.values()].map(({ port, facts }) => `published ${port} 51820/udp ${facts.Id}`));
      for (const [name, { former }] of this.docker === "running" ? this.volumes : []) {
        if (former?.record) lines.push(`former ${name} ${former.agent} ${JSON.stringify(former.record)}`);
        if (former && former.agent !== "left") lines.push(`published 51820 51820/udp ${name}`);
      }
    }
    return lines.join("\n");
  }

  private adoptData([label = "", from = "", to = "", ...paths]: readonly string[]) {
    const source = this.volumes.get(from) ?? refuse("no such volume");
    if (source.former!.agent !== "left") throw new Error("A folder was taken from under its writer");
    const { folders } = source.former!;
    this.volumes.set(to, { label, holdsData: true, adopted: folders.filter((each) => paths.includes(each)) });
    source.former = { agent: "left", folders: folders.filter((each) => !paths.includes(each)) };
    source.holdsData = source.former.folders.length > 0;
    return undefined;
  }

  private startAgent([label = "", stateVolume = "", dataVolume = "", name, ...create]: readonly string[]) {
    const image = create.at(-1)!;
    const port = /--publish=(\d+)/.exec(create.join(" "))![1]!;
    const state = { publicKey: randomBytes(32).toString("base64"), certified: false };
    if (!this.volumes.has(stateVolume)) this.volumes.set(stateVolume, { label, state });
    if (!this.volumes.has(dataVolume)) this.volumes.set(dataVolume, { label });
    if (!this.images.has(image)) refuse(`No such image: ${image}`);
    // Docker binds the port only as the new container starts, when the old one has gone.
    this.agents.delete(label);
    if (this.live.some((agent) => `${agent.port}` === port)) refuse("port is taken");
    const labels = create.flatMap((arg) => [...arg.matchAll(/^--label=(.*?)=(.*)/g)].map(([, ...pair]) => pair));
    const facts: ContainerFacts = {
      Id: randomBytes(8).toString("hex"),
      Name: `/${name}`,
      Image: `id-${image}`,
      State: { Status: "created" },
      Config: { Image: image, Labels: Object.fromEntries(labels) },
      HostConfig: {
        ...{ NanoCpus: 0, Memory: 0, RestartPolicy: { Name: "unless-stopped" } },
        PortBindings: { "51820/udp": [{ HostPort: port }] },
      },
      NetworkSettings: { Networks: { bridge: {} } },
    };
    this.agents.set(label, new FakeAgent(facts, this.volumes.get(stateVolume)!.state!, this.outside));
    this.started.push(image);
    return this.awaitAgent(this.agents.get(label)!, create);
  }

  private awaitAgent(agent: FakeAgent, args: readonly string[]) {
    const option = (name: string) => Number(args.find((arg) => arg.startsWith(`--${name}=`))?.split("=")[1] ?? 0);
    // `docker update` can move a limit, but not lift it.
    const { HostConfig } = agent.facts;
    HostConfig.NanoCpus = option("cpus") * 1e9 || HostConfig.NanoCpus;
    HostConfig.Memory = option("memory") || HostConfig.Memory;
    if (!agent.answers) agent.start();
    return agent.answers ? undefined : refuse("the agent did not answer");
  }

  private callAgent(container: string, command: string, args: readonly string[], input: string) {
    const agent = this.live.find(({ facts }) => facts.Name === `/${container}`) ?? refuse("container is not running");
    if (command === "request") return this.outside.certificateRequests.get(args[0]!);
    if (command === "configure") {
      if (args[0] !== createHash("sha256").update(input).digest("hex")) refuse("the checksum did not match");
      agent.configure(input);
    }
    if (command === "register") {
      const k3s = isK3s(agent.config!.node.version);
      if (input && !(k3s ? /^\w{6}\.\w{16}$/ : /CERTIFICATE/).test(input)) refuse("the wrong kind of credential");
      if (k3s) agent.token = input;
      else agent.state.certified ||= !!input;
      agent.restartKubelet();
    }
    return JSON.stringify(agent.report());
  }

  private removeAgent(label: string, policy: string) {
    this.agents.delete(label);
    const own = [...this.volumes].filter(([, volume]) => volume.label === label);
    for (const [, { former }] of own) if (former) former.agent = "left";
    for (const [name, { holdsData }] of own) if (!holdsData || policy === "Delete") this.volumes.delete(name);
    return own.flatMap(([name]) => (this.volumes.has(name) ? name : [])).join("\n");
  }
}
