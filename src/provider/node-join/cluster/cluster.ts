import { EventEmitter } from "node:events";
import { readFileSync } from "node:fs";
import * as z from "zod";
import { readJson } from "../../../api/json.ts";
import { REGISTRY_HOSTING_WATCH } from "../../../api/local-registry.ts";
import { paced } from "../../../async/paced.ts";
import { waitFor } from "../../../async/wait.ts";
import type { Cache, Kube, KubeObject } from "../../../kube/client.ts";
import {
  ENDPOINT_SLICES,
  type EndpointSlice,
  CONFIG_MAPS,
  NAMESPACES,
  NODES,
  PODS,
  SECRETS,
  SERVICES,
} from "../../../kube/resources.ts";
import type { ConfigMap, Node, Pod, Secret, Service } from "../../../kube/resources.ts";
import { GATEWAY_NAMESPACE, GATEWAYS_CONFIG_MAP, type GatewayReport } from "../../../mesh/plan.ts";
import type { Clock } from "../../awake-clock.ts";
import { TOKEN_LABEL, tokenKey } from "./bootstrap-token.ts";
import { podRangesOf, readClusterFacts, type ClusterFacts } from "./facts.ts";

const SYSTEM = "kube-system";
const VERSION_FRESH_MS = 30_000;
const TICK_MS = 1000;

/** A report that cannot be read counts as missing, and its gateway is asked for it again. */
const reportSchema = z.custom<GatewayReport>(
  (report) => !!(report as GatewayReport).publicKey && "paths" in Object(report),
);

export type ClusterView = Omit<Cluster, "start" | "onChange" | "until">;

/** A live view of the cluster that nodes join. Only `version` costs an API call. */
export class Cluster {
  /** Tells this cluster's containers from another's on a shared host. */
  id = "";
  private readonly nodeCache: Cache<Node>;
  private readonly configMaps: Cache<ConfigMap>;
  private readonly tokens: Cache<Secret>;
  private readonly proxies: Cache<Pod>;
  private readonly apiSlices: Cache<EndpointSlice>;
  private readonly dnsServices: Cache<Service>;
  private readonly registryHosting: Cache<ConfigMap>;
  private readonly changes = new EventEmitter<{ change: []; recheck: [] }>().setMaxListeners(0);
  private readonly resolvConf = readFileSync("/etc/resolv.conf", "utf8");
  private lastFacts?: ClusterFacts;
  private knownVersion?: { value: string; at: number };
  /** What has been worked out from the caches, until they change. */
  private readonly known: {
    facts?: ClusterFacts;
    nodes?: readonly Node[];
    podRanges?: readonly string[];
    proxies?: ReadonlyMap<string | undefined, Pod>;
    reports?: ReadonlyMap<string, GatewayReport>;
  } = {};

  constructor(
    private readonly kube: Pick<Kube, "watch" | "get" | "request">,
    private readonly clock: Clock,
  ) {
    this.nodeCache = kube.watch(NODES);
    this.configMaps = kube.watch(CONFIG_MAPS, { namespace: SYSTEM });
    this.tokens = kube.watch(SECRETS, { namespace: SYSTEM, labelSelector: TOKEN_LABEL });
    this.proxies = kube.watch(PODS, { namespace: SYSTEM, labelSelector: "k8s-app=kube-proxy" });
    this.apiSlices = kube.watch(ENDPOINT_SLICES, { namespace: "default", fieldSelector: "metadata.name=kubernetes" });
    this.dnsServices = kube.watch(SERVICES, { namespace: SYSTEM, fieldSelector: "metadata.name=kube-dns" });
    this.registryHosting = kube.watch(CONFIG_MAPS, REGISTRY_HOSTING_WATCH);
    this.onChange(paced(() => this.changes.emit("recheck")));
  }

  async start(): Promise<void> {
    const { known } = this;
    const sources: Cache<KubeObject>[] = [this.configMaps, this.apiSlices, this.dnsServices, this.registryHosting];
    for (const cache of sources) {
      cache.onChange((next, previous) => {
        if ((next ?? previous)?.metadata.name === GATEWAYS_CONFIG_MAP) known.reports = undefined;
        else known.facts = known.podRanges = undefined;
      });
    }
    this.nodeCache.onChange((next, previous) => {
      known.nodes = undefined;
      if (next?.spec?.podCIDR !== previous?.spec?.podCIDR) known.podRanges = undefined;
    });
    this.proxies.onChange(() => (known.proxies = undefined));
    const caches: Cache<KubeObject>[] = [this.nodeCache, this.tokens, this.proxies, ...sources];
    for (const cache of caches) cache.onChange(() => this.changes.emit("change"));
    await Promise.all(caches.map((cache) => cache.synced));
    this.id = (await this.kube.get(NAMESPACES, { name: SYSTEM }))?.metadata.uid?.slice(0, 8) ?? "";
  }

  onChange(listener: () => void): void {
    this.changes.on("change", listener);
  }

  node(name: string): Node | undefined {
    return this.nodeCache.get({ name });
  }

  nodes(): readonly Node[] {
    return (this.known.nodes ??= this.nodeCache.list());
  }

  hasToken(nodeName: string): boolean {
    return !!this.tokens.get(tokenKey(nodeName));
  }

  /** The kube-proxy pod of a node. */
  proxyOn(nodeName: string): Pod | undefined {
    return (this.known.proxies ??= new Map(this.proxies.list().map((pod) => [pod.spec?.nodeName, pod]))).get(nodeName);
  }

  facts(): ClusterFacts {
    return (this.lastFacts = this.known.facts ??=
      readClusterFacts({
        configMapValue: (name, key) => this.configMaps.get({ namespace: SYSTEM, name })?.data?.[key],
        apiSlice: this.apiSlices.list()[0],
        dnsService: this.dnsServices.list()[0],
        registryHosting: this.registryHosting.list()[0],
        resolvConf: this.resolvConf,
        previous: this.lastFacts,
      }));
  }

  podRanges(): readonly string[] {
    return (this.known.podRanges ??= podRangesOf(this.facts().podRange, this.nodes()));
  }

  /** The ConfigMap in which each gateway reports, under its home node's name. */
  gatewayConfigMap(): ConfigMap | undefined {
    return this.configMaps.get({ namespace: GATEWAY_NAMESPACE, name: GATEWAYS_CONFIG_MAP });
  }

  gatewayReports(): ReadonlyMap<string, GatewayReport> {
    return (this.known.reports ??= new Map(
      Object.entries(this.gatewayConfigMap()?.data ?? {}).flatMap(([node, text]) => {
        const report = readJson(reportSchema, text);
        return report ? [[node, report] as const] : [];
      }),
    ));
  }

  /** The server's version, as the latest pass of any node found it. */
  get lastVersion(): string | undefined {
    return this.knownVersion?.value;
  }

  async version(): Promise<string> {
    if (!this.knownVersion || this.clock.now() - this.knownVersion.at > VERSION_FRESH_MS) {
      const { gitVersion } = (await this.kube.request("GET", "/version")) as { gitVersion: string };
      const before = this.lastVersion;
      this.knownVersion = { value: gitVersion, at: this.clock.now() };
      if (gitVersion !== before) this.changes.emit("change");
    }
    return this.knownVersion.value;
  }

  /** Says whether `holds` came true within that much time awake. It is checked whenever the cluster changes. */
  async until(holds: () => boolean, timeoutMs: number, signal: AbortSignal): Promise<boolean> {
    const wakeOn = (wake: () => void): (() => void) => {
      this.changes.on("recheck", wake);
      return () => this.changes.off("recheck", wake);
    };
    const intervalMs = Math.min(TICK_MS, timeoutMs);
    return !!(await waitFor(holds, { intervalMs, timeoutMs, signal, clock: this.clock, wakeOn }));
  }
}
