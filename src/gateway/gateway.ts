import { messageOf } from "../api/fault.ts";
import type { GatewayDocument } from "../host/gateway-document.ts";
import type { Kube } from "../kube/client.ts";
import { CONFIG_MAPS, SECRETS, secretText } from "../kube/resources.ts";
import { ownAddresses } from "../mesh/addresses.ts";
import { coalesce } from "../async/coalesce.ts";
import { ensureKey } from "../mesh/link.ts";
import { GATEWAY_NAMESPACE, GATEWAYS_CONFIG_MAP, PEERS_KEY, PEERS_SECRET, type GatewayReport } from "../mesh/plan.ts";
import { Tunnel } from "../mesh/tunnel.ts";
import { Carriers } from "./carriers.ts";
import { nodeAddress } from "./node-address.ts";
import { serveLocalRegistry } from "./registry-proxy.ts";

const RETRY_MS = 1000;
const ADDRESS_RETRY_MS = 5000;
// A restarted gateway has yet to hear from its peers. Saying so at once would make every node unready for a moment.
const SETTLE_MS = 8000;

export interface GatewaySettings {
  readonly nodeName: string;
  readonly address: string;
  readonly keyFile: string;
  readonly onHealth: (healthy: boolean) => void;
}

const log = (message: string): void => console.error(`gateway: ${message}`);

/** Follows the peers Secret on one home node, and reports which paths work. Gives a function that stops it. */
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
    // A deleted Secret takes no tunnel down: the provider writes it again.
    const text = secretText(secrets.list()[0], PEERS_KEY);
    if (!text) return;
    document = JSON.parse(text) as GatewayDocument;
    // The provider rewrites the Secret when it finds a report missing. No peer answers a key that it has not been told.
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
