import { messageOf } from "../api/fault.ts";
import { coalesce } from "../async/coalesce.ts";
import type { GatewayDocument } from "../host/gateway-document.ts";
import type { Kube } from "../kube/client.ts";
import { CONFIG_MAPS, SECRETS, secretText } from "../kube/resources.ts";
import { ownAddresses } from "../mesh/addresses.ts";
import { ensureKey } from "../mesh/link.ts";
import { GATEWAY_NAMESPACE, GATEWAYS_CONFIG_MAP, PEERS_KEY, PEERS_SECRET, type GatewayReport } from "../mesh/plan.ts";
import { Tunnel } from "../mesh/tunnel.ts";
import { Carriers } from "./carrier.ts";
import { serveLocalRegistry } from "./registry-proxy.ts";

const RETRY_MS = 1000;
const ADDRESS_RETRY_MS = 5000;
// A restarted gateway waits this long for its peers before reporting, or every node would be unready for a moment.
const SETTLE_MS = 8000;

export interface GatewaySettings {
  readonly nodeName: string;
  readonly address: string;
  readonly keyFile: string;
  readonly onHealth: (healthy: boolean) => void;
}

const log = (message: string): void => console.error(`gateway: ${message}`);

/** Follows the peers Secret on one home node, and reports which paths work. Returns a function that stops it. */
export async function runGateway(kube: Kube, settings: GatewaySettings): Promise<() => void> {
  const { nodeName, keyFile, onHealth } = settings;
  const publicKey = await ensureKey(keyFile);
  let document: GatewayDocument | undefined;
  let followed: GatewayDocument | undefined;
  let address: string | undefined;
  let published: string | undefined;
  let settling = true;
  let retry: NodeJS.Timeout | undefined;

  const publish = coalesce(async () => {
    clearTimeout(retry);
    const working = Object.entries(tunnel.report()).filter(([, path]) => path.mtu);
    if (!document || (settling && working.length < document.plan.peers.length)) return;
    const paths = working.map(([name, path]) => [name, { ...path, overSsh: !!carriers.endpointOf(name) }] as const);
    const report: GatewayReport = { publicKey, paths: Object.fromEntries(paths), problem: tunnel.problem };
    const text = JSON.stringify(report);
    if (text === published) return;
    try {
      const key = { namespace: GATEWAY_NAMESPACE, name: GATEWAYS_CONFIG_MAP };
      await kube.patch(CONFIG_MAPS, key, { data: { [nodeName]: text } });
      published = text;
      settling = false;
      log(tunnel.problem ?? `${working.length} of ${document.plan.peers.length} joined nodes answer`);
    } catch (error) {
      log(`cannot report: ${messageOf(error)}`);
      retry = setTimeout(() => void publish(), RETRY_MS);
    }
  });

  const follow = coalesce(async () => {
    const next = document;
    if (!next) return;
    const inUse = address;
    const listed = next.plan.homeAddresses?.[nodeName];
    address = nodeAddress({ published: listed, atStart: settings.address, inUse, own: ownAddresses() });
    if (!address) {
      log(`waiting for the cluster to learn this node's address, which is not ${listed ?? settings.address}`);
      setTimeout(() => void follow(), ADDRESS_RETRY_MS);
      return;
    }
    const rerouted = await carriers.follow(next.carriers, (name) => !!tunnel.report()[name]?.mtu);
    if (rerouted || next !== followed || address !== inUse) {
      followed = next;
      const peers = next.plan.peers.map((peer) => ({
        ...peer,
        endpoint: carriers.endpointOf(peer.name) ?? peer.endpoint,
      }));
      await tunnel.follow({ ...next.plan, address, peers });
    }
    onHealth(!tunnel.problem);
    void publish();
  });
  const fixedMtuOf = (name: string): number | undefined => document?.plan.peers.find((peer) => peer.name === name)?.mtu;
  const carriers = new Carriers(fixedMtuOf, () => void follow());
  const tunnel = new Tunnel(keyFile, () => void follow());

  serveLocalRegistry(kube, (from) => !!document?.plan.peers.some(({ probeAddress }) => probeAddress === from));

  const secrets = kube.watch(SECRETS, { namespace: GATEWAY_NAMESPACE, fieldSelector: `metadata.name=${PEERS_SECRET}` });
  const read = (): void => {
    // If the Secret is deleted, the tunnels stay up: the provider writes it again.
    const text = secretText(secrets.list()[0], PEERS_KEY);
    if (!text) return;
    document = JSON.parse(text) as GatewayDocument;
    // The provider lacks our report, so send it now. Waiting is useless, as no peer answers until it has our key.
    if (document.unheard.includes(nodeName)) [published, settling] = [undefined, false];
    void follow();
  };
  await secrets.synced;
  secrets.onChange(read);
  read();
  // Until the provider has first run, there is nothing to follow.
  if (!document) onHealth(true);
  setTimeout(() => {
    settling = false;
    void publish();
  }, SETTLE_MS);
  return () => tunnel.close();
}

interface AddressSources {
  /** The Node's InternalIP, as the provider last saw it. */
  readonly published?: string;
  /** The address that the kubelet gave the pod when it started. */
  readonly atStart: string;
  readonly inUse?: string;
  /** The addresses on the node's interfaces now. */
  readonly own: readonly string[];
}

/**
 * The address to put on the link. After a node's address changes, the cluster shows the old one for a while. Another
 * node may have that one by now, and putting it on the link would cut this node off from the other.
 */
export const nodeAddress = ({ published, atStart, inUse, own }: AddressSources): string | undefined =>
  [published, inUse, atStart].find((address) => address && own.includes(address)) ?? inUse;
