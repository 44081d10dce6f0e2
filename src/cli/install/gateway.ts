import { DAEMON_SETS, PODS } from "../../kube/resources.ts";
import { GATEWAY_READY_FILE, GATEWAYS_CONFIG_MAP, PEERS_SECRET } from "../../mesh/plan.ts";
import { APP_LABEL, homePod, SYSTEM_NAMESPACE } from "./home-pod.ts";
import { type Manifest, manifest, ROLE_BINDINGS, ROLES, SERVICE_ACCOUNTS } from "./kinds.ts";
import { binding, rule } from "./rbac.ts";
import { REGISTRY_FOLDER } from "./registry.ts";

export const GATEWAY = "devenv-gateway";
export const GATEWAY_CLEANUP = `${GATEWAY}-cleanup`;
const STATE_FOLDER = "/var/lib/crossplane-devenv";

const onTheNode = {
  hostNetwork: true,
  priorityClassName: "system-node-critical",
  tolerations: [{ operator: "Exists" }],
};
const stateVolume = { name: "state", hostPath: { path: STATE_FOLDER, type: "DirectoryOrCreate" } };

const container = (image: string): object => ({
  name: "gateway",
  image,
  env: Object.entries({ NODE_NAME: "spec.nodeName", HOST_IP: "status.hostIP" }).map(([name, fieldPath]) => ({
    name,
    valueFrom: { fieldRef: { apiVersion: "v1", fieldPath } },
  })),
  securityContext: { privileged: true },
  resources: { requests: { cpu: "10m", memory: "64Mi" } },
  terminationMessagePolicy: "FallbackToLogsOnError",
  volumeMounts: [{ name: stateVolume.name, mountPath: STATE_FOLDER }],
});

// A command, because a port would be the node's own. It is asked often only at the start.
const isReady = { exec: { command: ["test", "-e", GATEWAY_READY_FILE] }, timeoutSeconds: 10 };
const probes = {
  startupProbe: { ...isReady, periodSeconds: 1, failureThreshold: 300 },
  readinessProbe: { ...isReady, periodSeconds: 30 },
};

export function gatewayObjects(image: string): Manifest[] {
  const metadata = { name: GATEWAY, namespace: SYSTEM_NAMESPACE };
  return [
    manifest(SERVICE_ACCOUNTS, metadata),
    manifest(ROLES, metadata, {
      rules: [
        { ...rule("", ["secrets"], ["get", "list", "watch"]), resourceNames: [PEERS_SECRET] },
        { ...rule("", ["configmaps"], ["get", "patch"]), resourceNames: [GATEWAYS_CONFIG_MAP] },
      ],
    }),
    manifest(ROLE_BINDINGS, metadata, binding(ROLES, GATEWAY, metadata)),
    manifest(DAEMON_SETS, metadata, {
      spec: {
        selector: { matchLabels: { [APP_LABEL]: GATEWAY } },
        // A pod that exits at once must not pass for a working one.
        minReadySeconds: 3,
        template: homePod(GATEWAY, {
          ...onTheNode,
          serviceAccountName: GATEWAY,
          containers: [{ ...container(image), ...probes }],
          volumes: [stateVolume],
        }),
      },
    }),
  ];
}

/** Removes the gateway's link, rules and key from a home node, and then our folders. `image` need only have `rm` if there was no gateway. */
export const cleanupPod = (node: string, index: number, image: string, hadGateway: boolean): Manifest =>
  manifest(
    PODS,
    { name: `${GATEWAY_CLEANUP}-${index}`, namespace: SYSTEM_NAMESPACE, labels: { [APP_LABEL]: GATEWAY_CLEANUP } },
    {
      spec: {
        ...onTheNode,
        nodeName: node,
        restartPolicy: "Never",
        automountServiceAccountToken: false,
        initContainers: hadGateway ? [{ ...container(image), args: ["cleanup"] }] : [],
        containers: [
          {
            name: "folders",
            image,
            command: ["rm", "-rf", `/host${STATE_FOLDER}`, `/host${REGISTRY_FOLDER}`],
            securityContext: { privileged: true },
            volumeMounts: [{ name: "lib", mountPath: "/host/var/lib" }],
          },
        ],
        volumes: [stateVolume, { name: "lib", hostPath: { path: "/var/lib" } }],
      },
    },
  );
