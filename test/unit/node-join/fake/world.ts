// The real controller and loop, with a stand-in cluster, hosts and registry, in simulated time.
import { createHash, webcrypto } from "node:crypto";
import { setMaxListeners } from "node:events";
import { Pkcs10CertificateRequestGenerator } from "@peculiar/x509";
import { pino } from "pino";
import { expect, onTestFinished, vi } from "vitest";
import { Fault } from "../../../../src/api/fault.ts";
import { nodeJoinParametersSchema } from "../../../../src/api/node-join.ts";
import { authorizedLine, generateKey } from "../../../../src/host/environment-key.ts";
import { hostKeyRule } from "../../../../src/host/host-keys.ts";
import type { Hop } from "../../../../src/host/login.ts";
import {
  conditionOf,
  EVENTS,
  isReady,
  NODES,
  secretData,
  SECRETS,
  secretText,
} from "../../../../src/kube/resources.ts";
import { Recorder } from "../../../../src/provider/events.ts";
import type { OpenShell } from "../../../../src/provider/node-join/access/connections.ts";
import { nodeJoinController } from "../../../../src/provider/node-join/controller.ts";
import type { NodeRecord } from "../../../../src/provider/node-join/fleet/records.ts";
import { NODE_JOINS } from "../../../../src/provider/node-join/types.ts";
import { PROVIDER_CONFIGS } from "../../../../src/provider/resources.ts";
import { runLoop, type TestContext } from "../../provider/harness.ts";
import { FakeCluster } from "./cluster.ts";
import { FakeHost, pause, type Outside } from "./host.ts";

export const SSH_SECRET = { namespace: "alice", name: "shop-ssh" };
const NAMESPACE = "crossplane-system";
const TICK_MS = 500;
const privateKey = generateKey("shop.alice");
export const KEY_LINE = authorizedLine({ privateKey })!;

const ALGORITHM = { name: "ECDSA", namedCurve: "P-256", hash: "SHA-256" };
const keys = await webcrypto.subtle.generateKey(ALGORITHM, false, ["sign", "verify"]);

const digestOf = (tag: string) => createHash("sha256").update(tag).digest("hex");
/** What the agent image of that tag is called on hosts. */
export const imageOf = (tag: string) => `crossplane-devenv/agent:${digestOf(tag).slice(0, 16)}`;

const fault = (reason: Fault["reason"], problem: string) => new Fault({ reason, problem, remedy: "fix that" });

export class World {
  readonly hosts: FakeHost[] = [];
  readonly cluster = new FakeCluster(() => this.hosts);
  readonly kube = this.cluster.kube;
  readonly outside: Outside = { badAgents: new Map(), badKubelets: new Map(), certificateRequests: new Map() };
  registryRuns = true;
  /** Runs after each of the provider's writes and scripts has had its effect, and before the provider hears of that. */
  afterEffect: () => void = () => undefined;
  /** Those that the registry has served, by their digests. */
  private readonly manifests = new Map<string, string>();
  private provider?: AbortController;
  private readonly sessions = new Set<{ closed: boolean }>();

  static async create() {
    vi.useFakeTimers({ toFake: ["setTimeout", "clearTimeout", "setInterval", "clearInterval", "Date", "performance"] });
    const world = new World();
    vi.stubGlobal("fetch", (url: URL) => world.serveRegistry(url.pathname));
    onTestFinished(() => {
      world.killProvider();
      vi.useRealTimers().unstubAllGlobals();
    });
    world.kube.put(PROVIDER_CONFIGS, { metadata: { name: "default" }, spec: {} });
    world.kube.put(SECRETS, { metadata: SSH_SECRET, data: secretData({ "ssh-privatekey": privateKey }) });
    world.install("one");
    setInterval(() => world.cluster.tick(), TICK_MS);
    await world.startProvider();
    return world;
  }

  /** A host that has been given the environment's key. */
  addHost(changes: Partial<FakeHost> = {}) {
    const host = new FakeHost(`192.0.2.${11 + this.hosts.length}`, this.outside);
    this.hosts.push(Object.assign(host, { keys: [KEY_LINE] }, changes));
    return host;
  }

  configure(spec: object) {
    this.kube.edit(PROVIDER_CONFIGS, { name: "default" }, { spec });
  }

  install(tag: string) {
    this.configure({ agentImage: `registry.example/agent:${tag}` });
  }

  async add(name: string, host: FakeHost, parameters: object = {}, spec: object = {}) {
    const subject = [{ O: ["system:nodes"] }, { CN: [`system:node:${name}`] }];
    const request = await Pkcs10CertificateRequestGenerator.create({
      name: subject,
      keys,
      signingAlgorithm: ALGORITHM,
    });
    this.outside.certificateRequests.set(name, request.toString("pem"));
    const asked = { host: host.address, ssh: { secretRef: SSH_SECRET }, environment: "shop", ...parameters };
    this.kube.put(NODE_JOINS, {
      metadata: { name },
      spec: { forProvider: nodeJoinParametersSchema.parse(asked), ...spec },
    });
  }

  /** Joins each node on a host of its own. */
  async joined(...names: string[]) {
    const hosts = names.map(() => this.addHost());
    for (const [index, name] of names.entries()) await this.add(name, hosts[index]!);
    await this.untilWell(...names);
    return hosts as [FakeHost, FakeHost, FakeHost];
  }

  edit(name: string, forProvider: object) {
    this.kube.edit(NODE_JOINS, { name }, { spec: { forProvider } });
  }

  async remove(...names: string[]) {
    for (const name of names) await this.kube.delete(NODE_JOINS, { name });
    await this.until(() => expect(names.filter((name) => this.nodeJoin(name))).toEqual([]));
  }

  nodeJoin = (name: string) => this.kube.peek(NODE_JOINS, { name });
  status = (name: string) => this.nodeJoin(name)?.status?.atProvider;
  node = (name: string) => this.kube.peek(NODES, { name });
  recordKey = (name: string) => ({ namespace: NAMESPACE, name: `devenv-node-${name}` });
  peers = () => this.cluster.document?.plan.peers.map(({ name }) => name);

  record(name: string) {
    const text = secretText(this.kube.peek(SECRETS, this.recordKey(name)), "record.json");
    return text ? (JSON.parse(text) as NodeRecord) : undefined;
  }

  writeRecord(name: string, text: string) {
    this.kube.edit(SECRETS, this.recordKey(name), { data: secretData({ "record.json": text }) });
  }

  /** The Healthy condition, if it is false. */
  fault(name: string) {
    const condition = conditionOf(this.nodeJoin(name), "Healthy");
    return condition?.status === "False" ? condition : undefined;
  }

  /** The Events of a NodeJoin, each as `reason: message`. */
  events(name: string) {
    const own = this.kube.all(EVENTS).filter(({ involvedObject }) => involvedObject.name === name);
    return own.map(({ reason, message }) => `${reason}: ${message}`).join("\n");
  }

  pass = (seconds: number) => vi.advanceTimersByTimeAsync(seconds * 1000);

  /** Lets time pass until `check` stops throwing. */
  async until(check: () => unknown, seconds = 900) {
    for (let waited = 0; ; waited++) {
      await this.pass(1);
      try {
        return void check();
      } catch (error) {
        if (waited >= seconds) throw error;
      }
    }
  }

  untilFault(name: string, reason: string) {
    return this.until(() => expect(this.fault(name)).toMatchObject({ reason }));
  }

  untilWell(...names: string[]) {
    return this.until(() => names.forEach((name) => this.expectWell(name)));
  }

  /** The NodeJoin says that all is well, and it is. */
  expectWell(name: string) {
    const { metadata, status } = this.nodeJoin(name)!;
    expect(this.fault(name), name).toBeUndefined();
    expect([isReady({ status }), status?.observedGeneration, status?.atProvider?.step], name).toEqual([
      true,
      metadata.generation,
      "Ready",
    ]);
    expect([isReady(this.node(name)), this.node(name)?.spec?.taints ?? []], name).toEqual([true, []]);
    const agents = this.hosts.flatMap(({ live }) => live).filter(({ config }) => config?.node.name === name);
    expect(agents.map(({ kubeletRuns }) => kubeletRuns)).toEqual([true]);
  }

  /** Nothing of the node remains in the cluster. */
  expectGone(name: string) {
    expect([this.nodeJoin(name), this.node(name), this.record(name)]).toEqual([undefined, undefined, undefined]);
    expect(this.peers()).not.toContain(name);
  }

  /** As SIGKILL: nothing that the provider still tries has any effect. Scripts that have begun go on. */
  killProvider() {
    this.provider?.abort();
    this.cutSsh();
  }

  cutSsh() {
    for (const session of this.sessions) session.closed = true;
    this.sessions.clear();
  }

  async startProvider() {
    const { signal } = (this.provider = new AbortController());
    setMaxListeners(0, signal);
    this.kube.unshareWatches();
    const kube = new Proxy(this.kube, {
      get: (target, verb: "get") =>
        (verb as string) === "watch"
          ? target.watch.bind(target)
          : async (...args: Parameters<typeof target.get>) => {
              signal.throwIfAborted();
              const result = await target[verb](...args);
              if (!["get", "list", "request"].includes(verb)) this.afterEffect();
              return result;
            },
    });
    const [log, clock] = [pino({ level: "silent" }), { now: () => performance.now(), onWake: () => () => undefined }];
    const context = { kube, log, clock, signal, namespace: NAMESPACE, recorder: new Recorder(kube, log) };
    const controller = nodeJoinController(context, (...args) => (signal.throwIfAborted(), this.openShell(...args)));
    await runLoop(context as unknown as TestContext, controller);
  }

  async restartProvider(meanwhile: () => unknown = () => undefined) {
    this.killProvider();
    await this.pass(1);
    await meanwhile();
    await this.startProvider();
  }

  private async logIn(hop: Hop, isReachable: (host: FakeHost) => boolean, onKey: (key: string) => void) {
    const host = this.hosts.find(({ address }) => address === hop.host);
    const isUp = () => !!host?.power && host.ssh && isReachable(host);
    await pause(isUp() ? 200 : 10_000);
    if (!host || !isUp()) throw fault("HostUnreachable", `${hop.host} does not answer`);
    if (!hostKeyRule(hop).accepts(host.hostKey)) throw fault("HostKeyMismatch", `${hop.host} shows another key`);
    onKey(host.hostKey);
    host.offered.push(hop.credentials);
    if (!host.keys.includes(authorizedLine(hop.credentials) ?? "")) throw fault("AuthenticationFailed", "Refused");
    return { host, isUp };
  }

  private readonly openShell: OpenShell = async (login, onHostKey) => {
    const isPublic = ({ behind }: FakeHost) => !behind;
    const jump = login.jump && (await this.logIn(login.jump, isPublic, (key) => onHostKey?.("jump", key)));
    const isReachable = jump ? ({ behind }: FakeHost) => behind === jump.host && jump.isUp() : isPublic;
    const { host, isUp } = await this.logIn(login, isReachable, (key) => onHostKey?.("host", key));
    const session = {
      host: login.host,
      address: jump ? undefined : host.address,
      closed: false,
      close: () => void (session.closed = true),
      run: (async (script, args, { input, signal } = {}) => {
        signal?.throwIfAborted();
        const isLost = () => (session.closed ||= !isUp());
        const result = isLost() ? undefined : await host.run(script, args, input);
        if (result) this.afterEffect();
        signal?.throwIfAborted();
        if (!result || isLost()) throw fault("ConnectionLost", `The connection to ${login.host} broke off`);
        return result;
      }) as Awaited<ReturnType<OpenShell>>["run"],
    };
    this.sessions.add(session);
    return session;
  };

  private async serveRegistry(url: string) {
    if (!this.registryRuns) throw new Error("fetch failed");
    const config = JSON.stringify({ architecture: "amd64" });
    const tag = /manifests\/(.*)/.exec(url)?.[1];
    if (!tag) return new Response(config);
    const fields = { config: { digest: `sha256:${digestOf(tag)}`, size: config.length }, layers: [] };
    const manifest = this.manifests.get(tag) ?? JSON.stringify(fields);
    this.manifests.set(`sha256:${digestOf(manifest)}`, manifest);
    return new Response(manifest);
  }
}
