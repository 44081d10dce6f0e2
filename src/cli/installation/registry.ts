/** Pure: the registry that `install` runs in the cluster when it is given none. */
import { configFields } from "../../api/config-yaml.ts";
import { REGISTRY_FOLDER } from "../../api/local-registry.ts";
import { type ConfigMap, DAEMON_SETS, DEPLOYMENTS, type Service, SERVICES } from "../../kube/resources.ts";
import { manifest, type Manifest, PART_OF } from "../cluster/kinds.ts";
import { APP_LABEL, CONFINED, homePod, SYSTEM_NAMESPACE } from "../cluster/pods.ts";

export const REGISTRY = "devenv-registry";
export const REGISTRY_KEY = { name: REGISTRY, namespace: SYSTEM_NAMESPACE };
export const REGISTRY_NODE_ANNOTATION = "devenv.crossplane.io/node";
export const REGISTRY_WRITER = "writer";
export const READ_PORT = 5000;

/** One registry, as two kinds of client name it. */
export interface RegistryNames {
  /** For Crossplane and the provider. */
  readonly forPods: string;
  /** For the container runtime of home nodes. */
  readonly forNodes: string;
}

/** A placeholder for the built-in registry until its Service has an address. */
export const NO_ADDRESS_YET: RegistryNames = { forPods: `${REGISTRY}.invalid`, forNodes: "127.0.0.1" };

/** Crossplane speaks plain HTTP to private addresses and container runtimes to loopback, so no node needs setting up. */
export const builtInRegistryNames = ({ spec }: Service): RegistryNames => ({
  forPods: `${spec?.clusterIP}:${READ_PORT}`,
  forNodes: `127.0.0.1:${spec?.ports?.[0]?.nodePort}`,
});

const SMALL_SYSTEM_POD = {
  automountServiceAccountToken: false,
  enableServiceLinks: false,
  priorityClassName: "system-cluster-critical",
  terminationGracePeriodSeconds: 5,
};

const IDLE = "trap exit TERM; sleep 2147483647 & wait";

const server = (name: string, image: string, readOnly: boolean, env: Record<string, string>): object => ({
  name,
  image,
  env: Object.entries({
    REGISTRY_HTTP_DEBUG_ADDR: "",
    REGISTRY_LOG_LEVEL: "warn",
    OTEL_TRACES_EXPORTER: "none",
    // Go would size its heap and its threads for the machine.
    GOGC: "25",
    GOMAXPROCS: "2",
    ...env,
  }).map(([key, value]) => ({ name: key, value })),
  // The kubelet creates the folder as root. With all capabilities dropped, UID 0 gets only an owner's rights.
  securityContext: { ...CONFINED, runAsUser: 0 },
  resources: { requests: { cpu: "5m", memory: "16Mi" } },
  volumeMounts: [{ name: "data", mountPath: "/var/lib/registry", readOnly }],
});

/**
 * Hosts run these images as root, so the network gets a read-only registry. A command that pushes starts a server in the
 * other container, on the pod's loopback, which only a port-forward reaches. The volume is a folder of the node, as not
 * every cluster has a storage class.
 */
export function registryObjects(image: string, node: string): Manifest[] {
  const labels = { [APP_LABEL]: REGISTRY };
  const pod = {
    ...SMALL_SYSTEM_POD,
    containers: [
      { ...server(REGISTRY_WRITER, image, false, {}), command: ["sh", "-c", IDLE] },
      {
        ...server("reader", image, true, {
          REGISTRY_HTTP_ADDR: `:${READ_PORT}`,
          REGISTRY_STORAGE_MAINTENANCE: "{readonly: {enabled: true}, uploadpurging: {enabled: false}}",
        }),
        readinessProbe: { tcpSocket: { port: READ_PORT }, periodSeconds: 30 },
        startupProbe: { tcpSocket: { port: READ_PORT }, periodSeconds: 1, failureThreshold: 300 },
      },
    ],
    volumes: [{ name: "data", hostPath: { path: REGISTRY_FOLDER, type: "DirectoryOrCreate" } }],
  };
  const spec = {
    selector: { matchLabels: labels },
    strategy: { type: "Recreate" },
    template: homePod(REGISTRY, pod, node),
  };
  return [
    manifest(SERVICES, REGISTRY_KEY, {
      spec: { type: "NodePort", selector: labels, ports: [{ name: "http", port: READ_PORT }] },
    }),
    manifest(DEPLOYMENTS, { ...REGISTRY_KEY, annotations: { [REGISTRY_NODE_ANNOTATION]: node } }, { spec }),
  ];
}

export const MIRROR_KEY = { name: `${REGISTRY}-mirror`, namespace: SYSTEM_NAMESPACE };

/** Whether node ports answer on loopback, going by kube-proxy's ConfigMap. k3s has none, and uses iptables mode. */
export function hasLoopbackNodePorts(kubeProxy: ConfigMap | undefined): boolean {
  const { mode, iptables, nodePortAddresses } = (configFields(kubeProxy?.data?.["config.conf"]) ?? {}) as {
    mode?: string;
    iptables?: { localhostNodePorts?: boolean | null };
    nodePortAddresses?: string[] | null;
  };
  const listsLoopback = !nodePortAddresses?.length || nodePortAddresses.some((range) => /^(127|0)\./.test(range));
  return (mode || "iptables") === "iptables" && iptables?.localhostNodePorts !== false && listsLoopback;
}

/** Where node ports do not answer on loopback, this does so on every node, and passes pulls on to the registry. */
export function loopbackMirror(image: string, { forPods, forNodes }: RegistryNames): Manifest {
  const { name } = MIRROR_KEY;
  const env = { REGISTRY_HTTP_ADDR: forNodes, REGISTRY_PROXY_REMOTEURL: `http://${forPods}` };
  const pod = {
    ...SMALL_SYSTEM_POD,
    hostNetwork: true,
    tolerations: [{ operator: "Exists" }],
    containers: [server("mirror", image, false, env)],
    volumes: [{ name: "data", emptyDir: {} }],
  };
  const labels = { [APP_LABEL]: name };
  const spec = {
    selector: { matchLabels: labels },
    template: { metadata: { labels: { ...PART_OF, ...labels } }, spec: pod },
  };
  return manifest(DAEMON_SETS, MIRROR_KEY, { spec });
}
