import type { Logger } from "pino";
import * as z from "zod";
import { readJson } from "../../../api/json.ts";
import { coalesce } from "../../../async/coalesce.ts";
import { paced } from "../../../async/paced.ts";
import { hostNames } from "../../../host/container.ts";
import type { GatewayDocument } from "../../../host/gateway-document.ts";
import type { Kube } from "../../../kube/client.ts";
import { CONFIG_MAPS, isHome, isReady, secretData, SECRETS, secretText } from "../../../kube/resources.ts";
import { ownAddresses } from "../../../mesh/addresses.ts";
import { GATEWAY_NAMESPACE, GATEWAYS_CONFIG_MAP, PEERS_KEY, PEERS_SECRET } from "../../../mesh/plan.ts";
import { contains } from "../../../mesh/ranges.ts";
import { fromHome, gatewayPlan, type HomeNode, type JoinedNode, type Topology } from "../../../mesh/topology.ts";
import type { Cluster } from "../cluster/cluster.ts";
import { internalAddress } from "../cluster/facts.ts";
import { FIELD_MANAGER } from "../types.ts";
import type { Records } from "./records.ts";

const RETRY_MS = 2000;

const documentSchema = z.looseObject({
  format: z.literal(1),
  plan: z.looseObject({
    onLink: z.array(z.cidrv4()),
    peers: z.array(z.looseObject({ name: z.string(), probeAddress: z.ipv4() })),
  }),
  carriers: z.looseObject({}),
});

/** Works out the mesh from the records and the cluster, and keeps the gateways' Secret in step with it. */
export class Network {
  /** What the gateways' Secret held when this provider started. */
  private inherited?: GatewayDocument;
  private known?: Topology;
  private readonly listeners: (() => void)[] = [];
  private readonly announce = paced(() => this.listeners.forEach((listener) => listener()));

  constructor(
    private readonly kube: Kube,
    private readonly cluster: Cluster,
    private readonly records: Records,
    private readonly log: Logger,
  ) {}

  async start(signal: AbortSignal): Promise<void> {
    const fieldSelector = `metadata.name=${PEERS_SECRET}`;
    const secrets = this.kube.watch(SECRETS, { namespace: GATEWAY_NAMESPACE, fieldSelector });
    await secrets.synced;

    let written = secretText(secrets.list()[0], PEERS_KEY);
    if (readJson(documentSchema, written)) this.inherited = JSON.parse(written ?? "") as GatewayDocument;
    const publish = coalesce(async () => {
      if (signal.aborted) return;
      try {
        await this.pruneReports();
        const text = JSON.stringify(this.document());
        if (text === written) return;
        const metadata = { namespace: GATEWAY_NAMESPACE, name: PEERS_SECRET };
        const data = secretData({ [PEERS_KEY]: text });
        await this.kube.apply(SECRETS, { metadata, data }, { fieldManager: FIELD_MANAGER });
        written = text;
      } catch (error) {
        this.log.warn({ err: error }, "Cannot publish the gateways' peers; retrying");
        setTimeout(() => void publish(), RETRY_MS).unref();
      }
    });
    secrets.onChange((next) => {
      written = secretText(next, PEERS_KEY);
      void publish();
    });
    this.onChange(() => void publish());
    this.records.on("change", () => this.changed());
    this.cluster.onChange(() => this.changed());
    this.changed();
  }

  /** The listener is called soon after a change, and once for many. `topology` itself is never behind. */
  onChange(listener: () => void): void {
    this.listeners.push(listener);
  }

  topology(): Topology {
    return (this.known ??= this.computeTopology());
  }

  publishedRanges(): readonly string[] {
    return this.inherited?.plan.onLink ?? [];
  }

  private changed(): void {
    this.known = undefined;
    this.announce();
  }

  private computeTopology(): Topology {
    const { cluster } = this;
    const joined = this.records.list().flatMap((record): JoinedNode[] => {
      const { name, place, leaving, endpoint, environment, mtu, engine = false } = record;
      if (!place) return [];
      const podRange = cluster.node(name)?.spec?.podCIDR;
      const publicKey = leaving ? undefined : record.publicKey;
      return [{ name, ...place, podRange, publicKey, endpoint, environment, engine, mtu }];
    });
    const homes = cluster.nodes().flatMap((node): HomeNode[] => {
      const { name } = node.metadata;
      const address = internalAddress(node);
      if (!isHome(node) || !address || address === this.records.get(name)?.place?.address) return [];
      const publicKey = cluster.gatewayReports().get(name)?.publicKey;
      return [{ name, address, podRange: node.spec?.podCIDR, publicKey, ready: isReady(node) }];
    });
    const { serviceRange, apiAddresses } = cluster.facts();
    return { homes, joined, podRanges: cluster.podRanges(), serviceRange, apiAddresses };
  }

  private document(): GatewayDocument {
    const topology = this.topology();
    const carriers = this.records
      .list()
      .filter((record) => record.overSsh && !record.leaving)
      .sort((a, b) => (a.name < b.name ? -1 : 1))
      .map(({ name, login, endpoint }) => {
        const { container } = hostNames(name, this.cluster.id);
        return [name, { login, container, direct: fromHome(endpoint, topology) }] as const;
      });
    // A Node whose record is lost or unreadable keeps its tunnel, until its NodeJoin has rebuilt the record.
    const kept = (this.inherited?.plan.peers ?? []).filter(
      ({ name }) => this.cluster.node(name) && !this.records.get(name),
    );
    for (const { name } of kept) {
      const carrier = this.inherited?.carriers[name];
      if (carrier) carriers.push([name, { direct: undefined, ...carrier }]);
    }
    const keptRanges = this.publishedRanges().filter((range) =>
      kept.some((peer) => contains(range, peer.probeAddress)),
    );
    const own = gatewayPlan(topology);
    const ports = [...new Set(carriers.map(([, { login }]) => (login.jump ?? login).port))];
    const plan = {
      ...own,
      onLink: [...new Set([...own.onLink, ...keptRanges])],
      peers: [...own.peers, ...kept],
      ssh: { clients: ownAddresses(), ports },
    };
    const unheard = topology.homes.filter((home) => !home.publicKey).map((home) => home.name);
    return { format: 1, plan, carriers: Object.fromEntries(carriers), unheard: unheard.sort() };
  }

  /** Gateways may only patch their ConfigMap, so this creates it, and removes the reports of deleted home nodes. */
  private async pruneReports(): Promise<void> {
    const metadata = { namespace: GATEWAY_NAMESPACE, name: GATEWAYS_CONFIG_MAP };
    const reports = this.cluster.gatewayConfigMap();
    const gone = Object.keys(reports?.data ?? {}).filter((name) => !this.cluster.node(name));
    if (!reports) await this.kube.apply(CONFIG_MAPS, { metadata }, { fieldManager: FIELD_MANAGER });
    if (gone.length > 0) {
      await this.kube.patch(CONFIG_MAPS, metadata, { data: Object.fromEntries(gone.map((name) => [name, null])) });
    }
  }
}
