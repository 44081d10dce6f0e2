import { Fault } from "../../api/fault.ts";
import { LEASE_NAME, PROVIDER_API_VERSION } from "../../api/managed.ts";
import type { Kube, KubeObject, Resource } from "../../kube/client.ts";
import { CONFIG_MAPS, DAEMON_SETS, LEASES, NODES, PODS, resource, SECRETS } from "../../kube/resources.ts";
import { GATEWAYS_CONFIG_MAP, PEERS_SECRET } from "../../mesh/plan.ts";
import { withCluster } from "../cluster.ts";
import { NODE_JOINS } from "../node/follow.ts";
import { say, waitUntilNone } from "../progress.ts";
import { CLAIMS, COMPOSITES } from "../status/environments.ts";
import { requireTools } from "../tools.ts";
import { OURS_SELECTOR, Writer } from "./apply.ts";
import { findCrossplane } from "./crossplane.ts";
import { cleanupPod, GATEWAY, GATEWAY_CLEANUP } from "./gateway.ts";
import { podTrouble } from "./health.ts";
import { APP_LABEL, SYSTEM_NAMESPACE } from "./home-pod.ts";
import {
  DEPLOYMENTS,
  listIfServed,
  type Manifest,
  nameOf,
  PACKAGE_KINDS,
  PROVIDER_CONFIGS,
  PROVIDERS,
  SUPPORT_KINDS,
  type Workload,
} from "./kinds.ts";
import type { UninstallOptions } from "./options.ts";
import { isHome, requireAdmin } from "./preflight.ts";
import { REGISTRY, REGISTRY_NODE_ANNOTATION } from "./registry.ts";
import { otherUsesOfCrossplane, removeCrossplane } from "./remove-crossplane.ts";
import { type Removal, removeAll, removeNamed } from "./removal.ts";

const NO_NODE = { "devenv.crossplane.io/uninstalling": "true" };

const USER_KINDS = [
  CLAIMS,
  COMPOSITES,
  NODE_JOINS,
  resource(PROVIDER_API_VERSION, "EnginePlacement", "engineplacements"),
];

const ours = <T extends KubeObject>(kube: Kube, kind: Resource<T>): Promise<T[]> =>
  listIfServed(kube, kind, { labelSelector: OURS_SELECTOR });

async function requireUnused(kube: Kube): Promise<void> {
  // The first kind found is what the user made; the later ones follow from it.
  for (const kind of USER_KINDS) {
    const names = (await listIfServed(kube, kind)).map(({ metadata }) =>
      [metadata.namespace, metadata.name].filter(Boolean).join("/"),
    );
    if (names.length === 0) continue;
    throw new Fault({
      reason: "StillInUse",
      problem: `The cluster still has ${kind.kind} ${names.join(", ")}`,
      remedy: "delete them first, so that their hosts are cleaned",
    });
  }
}

async function cleanNode(removal: Removal, node: string, cleaner: Manifest): Promise<void> {
  const { kube, writer, timeoutMs } = removal;
  writer.report(`Cleaning node ${node}`);
  if (writer.dryRun) return;
  const { metadata } = await kube.create(PODS, cleaner);
  await waitUntilNone(async () => {
    const pod = await kube.get(PODS, metadata);
    if (pod?.status?.phase === "Succeeded") return [];
    if (pod && pod.status?.phase !== "Failed")
      return [[`pod/${metadata.name}`, podTrouble(pod)].filter(Boolean).join(": ")];
    throw new Fault({
      reason: "GatewayCleanupFailed",
      problem: `Cannot clean node ${node}`,
      remedy: `see \`kubectl -n ${SYSTEM_NAMESPACE} logs ${metadata.name} --all-containers\`, and run uninstall again`,
    });
  }, timeoutMs);
}

/** The DaemonSet is only parked, so that a second run after a failure still finds its image. */
async function cleanHomeNodes(removal: Removal, gateway: Workload | undefined): Promise<void> {
  const { kube, writer, timeoutMs } = removal;
  const registry = (await ours(kube, DEPLOYMENTS)).find(({ metadata }) => metadata.name === REGISTRY);
  const image = (gateway ?? registry)?.spec?.template?.spec?.containers?.[0]?.image;
  if (!image) return;
  const podsOf = (app: string): Promise<KubeObject[]> =>
    kube.list(PODS, { namespace: SYSTEM_NAMESPACE, labelSelector: `${APP_LABEL}=${app}` });
  if (gateway && !writer.dryRun) {
    await kube.patch(DAEMON_SETS, gateway.metadata, { spec: { template: { spec: { nodeSelector: NO_NODE } } } });
    await waitUntilNone(async () => (await podsOf(GATEWAY)).map((pod) => `${nameOf(pod)} to stop`), timeoutMs);
  }
  await removeAll(removal, PODS, await podsOf(GATEWAY_CLEANUP));
  // The registry's node goes last, as the others may still have to pull the image from it.
  const last = registry?.metadata.annotations?.[REGISTRY_NODE_ANNOTATION];
  const nodes = (await kube.list(NODES)).filter(isHome).map(({ metadata }) => metadata.name);
  const ordered = [...(gateway ? nodes.filter((node) => node !== last) : []), ...nodes.filter((node) => node === last)];
  for (const [index, node] of ordered.entries())
    await cleanNode(removal, node, cleanupPod(node, index, image, !!gateway));
  await removeAll(removal, PODS, await podsOf(GATEWAY_CLEANUP));
}

export async function takeBack(kube: Kube, context: string, options: UninstallOptions): Promise<void> {
  await requireAdmin(kube);
  await requireUnused(kube);
  const crossplane = await findCrossplane(kube);
  const otherUses = crossplane?.installedByUs ? await otherUsesOfCrossplane(kube) : [];
  const crossplaneGoes = crossplane?.installedByUs && otherUses.length === 0;
  if (crossplaneGoes) await requireTools(["helm"]);

  const writer = new Writer(kube, options.dryRun);
  const removal = { kube, writer, timeoutMs: options.timeout };

  // Every ProviderConfig would go with its kind, and only a running provider releases one.
  if ((await ours(kube, PROVIDERS)).length > 0)
    await removeAll(removal, PROVIDER_CONFIGS, await listIfServed(kube, PROVIDER_CONFIGS));
  for (const kind of PACKAGE_KINDS) await removeAll(removal, kind, await ours(kube, kind));

  const [gateway] = await ours(kube, DAEMON_SETS);
  await cleanHomeNodes(removal, gateway);
  if (gateway) {
    // What the provider made for itself.
    await removeNamed(removal, SECRETS, { name: PEERS_SECRET, namespace: SYSTEM_NAMESPACE });
    await removeNamed(removal, CONFIG_MAPS, { name: GATEWAYS_CONFIG_MAP, namespace: SYSTEM_NAMESPACE });
    if (crossplane) await removeNamed(removal, LEASES, { name: LEASE_NAME, namespace: crossplane.namespace });
  }
  for (const kind of SUPPORT_KINDS) await removeAll(removal, kind, await ours(kube, kind));

  if (crossplaneGoes) await removeCrossplane(removal, options, crossplane.namespace);
  else if (otherUses.length > 0) say(`Crossplane stays, for ${otherUses.join(", ")}.`);

  if (!writer.changed) say(`Found nothing that install made in ${context}.`);
  else if (!writer.dryRun) say(`crossplane-devenv is uninstalled from ${context}.`);
}

export const uninstall = (options: UninstallOptions): Promise<void> =>
  withCluster(options, ({ kube }) => takeBack(kube, kube.context, options));
