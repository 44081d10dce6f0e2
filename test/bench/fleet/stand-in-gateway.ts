// Follows the peers Secret as a gateway does, and reports at once that every path works.
import { randomBytes } from "node:crypto";
import type { GatewayDocument } from "../../../src/host/gateway-document.ts";
import type { Kube } from "../../../src/kube/client.ts";
import { CONFIG_MAPS, SECRETS, secretText } from "../../../src/kube/resources.ts";
import { coalesce } from "../../../src/async/coalesce.ts";
import { GATEWAY_NAMESPACE, GATEWAYS_CONFIG_MAP, LINK_MTU, PEERS_KEY, PEERS_SECRET } from "../../../src/mesh/plan.ts";
import type { GatewayReport } from "../../../src/mesh/plan.ts";

/** Resolves with its first report. */
export function startStandInGateway(kube: Kube, nodeName: string) {
  const publicKey = randomBytes(32).toString("base64");
  const secrets = kube.watch(SECRETS, { namespace: GATEWAY_NAMESPACE, fieldSelector: `metadata.name=${PEERS_SECRET}` });
  const report = coalesce(async () => {
    const { plan } = JSON.parse(secretText(secrets.list()[0], PEERS_KEY)!) as GatewayDocument;
    const paths = plan.peers.map(
      ({ name, publicKey, ranges }) => [name, { publicKey, ranges, mtu: LINK_MTU }] as const,
    );
    const text = JSON.stringify({ publicKey, paths: Object.fromEntries(paths) } satisfies GatewayReport);
    const key = { namespace: GATEWAY_NAMESPACE, name: GATEWAYS_CONFIG_MAP };
    await kube.patch(CONFIG_MAPS, key, { data: { [nodeName]: text } });
  });
  return new Promise<void>((resolve) => secrets.onChange(() => void report().then(resolve)));
}
