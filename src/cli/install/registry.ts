/** Pure: the registry that `install` runs in the cluster when it is given none. */
import { DEPLOYMENTS, type Service, SERVICES } from "../../kube/resources.ts";
import { manifest, type Manifest } from "../cluster/kinds.ts";
import { APP_LABEL, CONFINED, homePod, SYSTEM_NAMESPACE } from "../cluster/pods.ts";

export const REGISTRY = "devenv-registry";
export const REGISTRY_KEY = { name: REGISTRY, namespace: SYSTEM_NAMESPACE };
export const REGISTRY_FOLDER = "/var/lib/crossplane-devenv-registry";
export const REGISTRY_NODE_ANNOTATION = "devenv.crossplane.io/node";
export const REGISTRY_WRITE_PORT = 5002;
const READ_PORT = 5000;

/** One registry, as two kinds of client name it. */
export interface RegistryNames {
  /** For Crossplane and the provider. */
  readonly forPods: string;
  /** For the container runtime of home nodes. */
  readonly forNodes: string;
}

/** Crossplane speaks plain HTTP to private addresses and container runtimes to loopback, so no node needs setting up. */
export const builtInRegistryNames = ({ spec }: Service): RegistryNames => ({
  forPods: `${spec?.clusterIP}:${READ_PORT}`,
  forNodes: `127.0.0.1:${spec?.ports?.[0]?.nodePort}`,
});

const server = (name: string, image: string, readOnly: boolean, env: Record<string, string>): object => ({
  name,
  image,
  env: Object.entries({
    REGISTRY_HTTP_DEBUG_ADDR: "",
    REGISTRY_LOG_LEVEL: "warn",
    OTEL_TRACES_EXPORTER: "none",
    ...env,
  }).map(([key, value]) => ({ name: key, value })),
  // The kubelet creates the folder as root. With all capabilities dropped, UID 0 gets only an owner's rights.
  securityContext: { ...CONFINED, runAsUser: 0 },
  resources: { requests: { cpu: "5m", memory: "16Mi" } },
  volumeMounts: [{ name: "data", mountPath: "/var/lib/registry", readOnly }],
});

/**
 * Hosts run these images as root, so the network gets a read-only registry. A second server takes pushes on the pod's
 * loopback, which only a port-forward reaches. The volume is a folder of the node, as not every cluster has a storage class.
 */
export function registryObjects(image: string, node: string): Manifest[] {
  const labels = { [APP_LABEL]: REGISTRY };
  const pod = {
    automountServiceAccountToken: false,
    enableServiceLinks: false,
    priorityClassName: "system-cluster-critical",
    terminationGracePeriodSeconds: 5,
    containers: [
      server("writer", image, false, { REGISTRY_HTTP_ADDR: `127.0.0.1:${REGISTRY_WRITE_PORT}` }),
      {
        ...server("reader", image, true, {
          REGISTRY_HTTP_ADDR: `:${READ_PORT}`,
          REGISTRY_STORAGE_MAINTENANCE: "{readonly: {enabled: true}, uploadpurging: {enabled: false}}",
        }),
        readinessProbe: { tcpSocket: { port: READ_PORT }, periodSeconds: 3 },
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
