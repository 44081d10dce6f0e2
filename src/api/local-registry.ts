/** The registry that a cluster publishes as its own (KEP-1755), and how joined nodes pull from it. */
import type { NodeConfig } from "./agent.ts";
import { configFields } from "./config-yaml.ts";

export const REGISTRY_HOSTING = { namespace: "kube-public", name: "local-registry-hosting" };
export const REGISTRY_HOSTING_WATCH = {
  namespace: REGISTRY_HOSTING.namespace,
  fieldSelector: `metadata.name=${REGISTRY_HOSTING.name}`,
};

/** Where each gateway offers that registry to joined nodes. Below the ports that the kernel and node ports hand out. */
export const REGISTRY_PROXY_PORT = 15181;

/** The registry's container in kind's documented script, which publishes only `localhost:5001`. */
const KIND_REGISTRY = "kind-registry:5000";
const HOST_AND_PORT = /^[a-z0-9][\w.-]*(:\d{1,5})?$/i;

export interface LocalRegistry {
  /** The names by which images may refer to it. */
  readonly names: readonly string[];
  /** Where a home node may find it, the likeliest first. */
  readonly addresses: readonly string[];
}

type Mirrors = NodeConfig["registryMirrors"];

const distinct = (values: (string | undefined)[]): string[] => [
  ...new Set(values.filter((value) => value !== undefined)),
];

export function readLocalRegistry(configMap?: { data?: Record<string, string> }): LocalRegistry | undefined {
  const document = configFields(configMap?.data?.["localRegistryHosting.v1"]);
  const [host, fromRuntime, fromPods] = ["host", "hostFromContainerRuntime", "hostFromClusterNetwork"].map((field) => {
    const value = document?.[field];
    return typeof value === "string" && HOST_AND_PORT.test(value) && URL.canParse(`http://${value}`)
      ? value
      : undefined;
  });
  // k3d's nodes also know it by its container's name with the laptop's port.
  const laptopPort = host?.split(":")[1];
  const mixed = fromRuntime && laptopPort && `${fromRuntime.split(":")[0]}:${laptopPort}`;
  const names = distinct([host, fromRuntime, mixed, fromPods]);
  if (names.length === 0) return undefined;
  const published = distinct([fromPods, fromRuntime, host]);
  const onlyLoopback = published.every((address) => /^(localhost|127\.0\.0\.1)(:|$)/.test(address));
  return { names, addresses: onlyLoopback ? [...published, KIND_REGISTRY] : published };
}

/** The user's own mirrors, and after them the gateways for each of the local registry's names. */
export function withLocalRegistry(
  own: Mirrors,
  local: LocalRegistry | undefined,
  gateways: readonly string[],
): Mirrors {
  if (!local || gateways.length === 0) return own;
  const proxies = [...gateways].sort().map((address) => `http://${address}:${REGISTRY_PROXY_PORT}`);
  const ownEndpoints = (name: string): string[] =>
    own.filter(({ registry }) => registry === name).flatMap(({ endpoints }) => endpoints);
  return [
    ...own.filter(({ registry }) => !local.names.includes(registry)),
    ...local.names.map((registry) => ({ registry, endpoints: [...ownEndpoints(registry), ...proxies] })),
  ];
}

/** Where the built-in registry keeps its files, on its home node. */
export const REGISTRY_FOLDER = "/var/lib/crossplane-devenv-registry";
