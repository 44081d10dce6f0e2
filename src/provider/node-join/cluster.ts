import { EventEmitter } from "node:events";
import { readFile } from "node:fs/promises";
import { REGISTRY_HOSTING_WATCH } from "../../api/local-registry.ts";
import type { Cache, Kube, KubeObject } from "../../kube/client.ts";
import { CONFIG_MAPS, NAMESPACES, NODES, PODS, resource, SECRETS, SERVICES } from "../../kube/resources.ts";
import type { ConfigMap, Node, Pod, Secret, Service } from "../../kube/resources.ts";
import { GATEWAY_NAMESPACE, GATEWAYS_CONFIG_MAP, type GatewayReport } from "../../mesh/plan.ts";
import type { Clock } from "../awake-clock.ts";
import { TOKEN_LABEL } from "./bootstrap-token.ts";
import { podRangesOf, readClusterFacts, type ClusterFacts, type EndpointSlice } from "./cluster-facts.ts";
import { paced } from "../../async/paced.ts";

const ENDPOINT_SLICES = resource<EndpointSlice>("discovery.k8s.io/v1", "EndpointSlice", "endpointslices");
const SYSTEM = "kube-system";
const VERSION_FRESH_MS = 30_000;
const TICK_MS = 1000;

/** One that was edited by hand counts as missing, and its gateway is asked for it again. */
function readReport(text: string): GatewayReport[] {
  try {
    const report = JSON.parse(text) as GatewayReport;
    return report.publicKey && report.paths ? [report] : [];
  } catch {
    return [];
  }
}

/** A live view of the cluster that nodes join. Reading it costs no API call. */
export class Cluster {
  readonly nodes: Cache<Node>;
  readonly configMaps: Cache<ConfigMap>;
  readonly tokens: Cache<Secret>;
  readonly proxies: Cache<Pod>;
  /** Tells this cluster's containers from another's on a shared host. */
  id = "";
  private readonly apiSlices: Cache<EndpointSlice>;
  private readonly dnsServices: Cache<Service>;
  private readonly registryHosting: Cache<ConfigMap>;
  private readonly changes = new EventEmitter<{ change: []; recheck: [] }>().setMaxListeners(0);
  private resolvConf?: string;
  private knownFacts?: ClusterFacts;
  private lastFacts?: ClusterFacts;
  private knownPodRanges?: readonly string[];
  private knownReports?: ReadonlyMap<string, GatewayReport>;
  private knownVersion?: { value: string; at: number };

  constructor(
    private readonly kube: Kube,
    private readonly clock: Clock,
  ) {
    this.nodes = kube.watch(NODES);
    this.configMaps = kube.watch(CONFIG_MAPS, { namespace: SYSTEM });
    this.tokens = kube.watch(SECRETS, { namespace: SYSTEM, labelSelector: TOKEN_LABEL });
    this.proxies = kube.watch(PODS, { namespace: SYSTEM, labelSelector: "k8s-app=kube-proxy" });
    this.apiSlices = kube.watch(ENDPOINT_SLICES, { namespace: "default", fieldSelector: "metadata.name=kubernetes" });
    this.dnsServices = kube.watch(SERVICES, { namespace: SYSTEM, fieldSelector: "metadata.name=kube-dns" });
    this.registryHosting = kube.watch(CONFIG_MAPS, REGISTRY_HOSTING_WATCH);
    this.onChange(paced(() => this.changes.emit("recheck")));
  }

  async start(signal: AbortSignal): Promise<void> {
    const caches: Cache<KubeObject>[] = [this.nodes, this.tokens, this.proxies];
    const sources: Cache<KubeObject>[] = [this.configMaps, this.apiSlices, this.dnsServices, this.registryHosting];
    for (const cache of sources) {
      cache.onChange((next, previous) => {
        if ((next ?? previous)?.metadata.name === GATEWAYS_CONFIG_MAP) this.knownReports = undefined;
        else this.knownFacts = this.knownPodRanges = undefined;
      });
    }
    this.nodes.onChange((next, previous) => {
      if (next?.spec?.podCIDR !== previous?.spec?.podCIDR) this.knownPodRanges = undefined;
    });
    for (const cache of [...caches, ...sources]) {
      cache.onChange(() => this.changes.emit("change"));
      signal.addEventListener("abort", () => cache.stop());
    }
    await Promise.all([...caches, ...sources].map((cache) => cache.synced));
    this.resolvConf = await readFile("/etc/resolv.conf", "utf8");
    this.id = (await this.kube.get(NAMESPACES, { name: SYSTEM }))?.metadata.uid?.slice(0, 8) ?? "";
  }

  onChange(listener: () => void): void {
    this.changes.on("change", listener);
  }

  facts(): ClusterFacts {
    return (this.lastFacts = this.knownFacts ??=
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
    return (this.knownPodRanges ??= podRangesOf(this.facts().podRange, this.nodes.list()));
  }

  gatewayReports(): ReadonlyMap<string, GatewayReport> {
    const data = this.configMaps.get({ namespace: GATEWAY_NAMESPACE, name: GATEWAYS_CONFIG_MAP })?.data ?? {};
    return (this.knownReports ??= new Map(
      Object.entries(data).flatMap(([node, text]) => readReport(text).map((report) => [node, report] as const)),
    ));
  }

  /** As the latest pass of any node found it. */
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

  /** Says whether `holds` came true within that much time awake. */
  until(holds: () => boolean, timeoutMs: number, signal: AbortSignal): Promise<boolean> {
    const deadline = this.clock.now() + timeoutMs;
    let stop = (): void => undefined;
    return new Promise<boolean>((resolve, reject) => {
      const check = (): void => {
        try {
          signal.throwIfAborted();
          if (holds()) resolve(true);
          else if (this.clock.now() >= deadline) resolve(false);
        } catch (error) {
          reject(error instanceof Error ? error : new Error(String(error)));
        }
      };
      const ticker = setInterval(check, Math.min(TICK_MS, timeoutMs));
      this.changes.on("recheck", check);
      signal.addEventListener("abort", check);
      stop = () => {
        clearInterval(ticker);
        this.changes.off("recheck", check);
        signal.removeEventListener("abort", check);
      };
      check();
    }).finally(() => stop());
  }
}
