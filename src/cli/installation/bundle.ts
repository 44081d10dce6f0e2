/** Pure: the objects of an installation, and the pod that cleans a node afterwards. */
import { REGISTRY_FOLDER } from "../../api/local-registry.ts";
import type { Policy } from "../../api/policy.ts";
import type { ProviderSettings } from "../../api/provider-config.ts";
import type { Resource } from "../../kube/client.ts";
import { DAEMON_SETS, PODS } from "../../kube/resources.ts";
import { GATEWAY, GATEWAY_READY_FILE, GATEWAYS_CONFIG_MAP, PEERS_SECRET } from "../../mesh/plan.ts";
import {
  CONFIGURATIONS,
  FUNCTIONS,
  manifest,
  type Manifest,
  PROVIDER_CONFIGS,
  PROVIDERS,
  ROLE_BINDINGS,
  ROLES,
  RUNTIME_CONFIGS,
  SERVICE_ACCOUNTS,
} from "../cluster/kinds.ts";
import { APP_LABEL, CONFINED, enginePod, homePod, SYSTEM_NAMESPACE } from "../cluster/pods.ts";
import {
  admissionObjects,
  binding,
  claimRoles,
  PROVIDER_ACCOUNT,
  rbacObjects,
  registryHostingReader,
  rule,
} from "./access.ts";
import type { RegistryNames } from "./registry.ts";
import { type Artifact, objectName, reference, type Tags } from "./release.ts";

export const GATEWAY_CLEANUP = `${GATEWAY}-cleanup`;
const STATE_FOLDER = "/var/lib/crossplane-devenv";

const onTheNode = {
  hostNetwork: true,
  priorityClassName: "system-node-critical",
  tolerations: [{ operator: "Exists" }],
};
const stateVolume = { name: "state", hostPath: { path: STATE_FOLDER, type: "DirectoryOrCreate" } };

const registryVolume = { name: "registry", hostPath: { path: REGISTRY_FOLDER, type: "DirectoryOrCreate" } };

const container = (image: string, ...mounts: object[]): object => ({
  name: "gateway",
  image,
  env: Object.entries({ NODE_NAME: "spec.nodeName", HOST_IP: "status.hostIP" }).map(([name, fieldPath]) => ({
    name,
    valueFrom: { fieldRef: { apiVersion: "v1", fieldPath } },
  })),
  securityContext: { privileged: true },
  resources: { requests: { cpu: "10m", memory: "64Mi" } },
  terminationMessagePolicy: "FallbackToLogsOnError",
  volumeMounts: [{ name: stateVolume.name, mountPath: STATE_FOLDER }, ...mounts],
});

// The probe is a command, because a port on the host network could clash with one of the node's.
const isReady = { exec: { command: ["test", "-e", GATEWAY_READY_FILE] }, timeoutSeconds: 10 };
const probes = {
  startupProbe: { ...isReady, periodSeconds: 1, failureThreshold: 300 },
  readinessProbe: { ...isReady, periodSeconds: 30 },
};

function gatewayObjects(image: string): Manifest[] {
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
        // This keeps a pod that exits at once from counting as available.
        minReadySeconds: 3,
        template: homePod(GATEWAY, {
          ...onTheNode,
          serviceAccountName: GATEWAY,
          containers: [
            {
              ...container(image, { name: registryVolume.name, mountPath: REGISTRY_FOLDER, readOnly: true }),
              ...probes,
            },
          ],
          volumes: [stateVolume, registryVolume],
        }),
      },
    }),
  ];
}

/** Removes the gateway's link, rules and key from a home node, and then our folders. `image` need only have `rm` if there was no gateway. */
export function cleanupPod(node: string, index: number, image: string, hadGateway: boolean): Manifest {
  const labels = { [APP_LABEL]: GATEWAY_CLEANUP };
  const spec = {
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
  };
  return manifest(PODS, { name: `${GATEWAY_CLEANUP}-${index}`, namespace: SYSTEM_NAMESPACE, labels }, { spec });
}

const HEALTH = { path: "/healthz", port: 8080 };

export interface BundleInput {
  /** Crossplane's namespace, where it runs the provider and the function. */
  readonly namespace: string;
  readonly registry: RegistryNames;
  readonly tags: Tags;
  readonly settings: Partial<ProviderSettings>;
  readonly policy: Policy;
  /** Whether the function moves with the engine. Otherwise it stays at home. */
  readonly functionMoves?: boolean;
}

export interface Bundle {
  /** The objects that need only Crossplane's own CRDs, in the order to apply them. */
  readonly objects: Manifest[];
  /** This can be applied only once the provider has installed its CRD. */
  readonly providerConfig: Manifest;
}

/** Everything that makes up an installation, on top of Crossplane and a filled registry. */
export function installBundle({ namespace, registry, tags, settings, policy, functionMoves }: BundleInput): Bundle {
  function runtimeConfig(artifact: Artifact, pod: object, fields: object): Manifest {
    const name = objectName(artifact);
    const container = {
      name: "package-runtime",
      // The image is named only if nodes need another address for it. The default follows the package's revision.
      ...(registry.forNodes !== registry.forPods && { image: reference(registry.forNodes, artifact, tags) }),
      securityContext: { ...CONFINED, runAsNonRoot: true, runAsUser: 2000, runAsGroup: 2000 },
      resources: { requests: { cpu: "20m", memory: "96Mi" } },
      terminationMessagePolicy: "FallbackToLogsOnError",
      ...fields,
    };
    const podSpec = { ...pod, containers: [container] };
    const moves = artifact === "function" && functionMoves;
    const template = (moves ? enginePod : homePod)(name, podSpec);
    // minReadySeconds keeps a pod that exits at once from counting as a healthy package.
    const spec = { selector: {}, minReadySeconds: 3, template };
    return manifest(RUNTIME_CONFIGS, { name }, { spec: { deploymentTemplate: { spec } } });
  }

  function packageObject(kind: Resource, artifact: Artifact): Manifest {
    const name = objectName(artifact);
    const runtime = artifact !== "configuration" && { runtimeConfigRef: { name } };
    return manifest(kind, { name }, { spec: { package: reference(registry.forPods, artifact, tags), ...runtime } });
  }

  const gatewayImage = reference(registry.forNodes, "gateway", tags);
  return {
    objects: [
      ...admissionObjects(policy),
      ...claimRoles(policy.access),
      ...rbacObjects(namespace),
      ...registryHostingReader({ name: GATEWAY, namespace: SYSTEM_NAMESPACE }),
      ...gatewayObjects(gatewayImage),
      runtimeConfig(
        "function",
        { automountServiceAccountToken: false },
        { env: [{ name: "RELAY_IMAGE", value: gatewayImage }] },
      ),
      runtimeConfig(
        "provider",
        { serviceAccountName: PROVIDER_ACCOUNT },
        {
          env: [
            { name: "AGENT_IMAGE", value: reference(registry.forPods, "agent", tags) },
            // There is one replica, but two overlap during an upgrade.
            { name: "LEADER_ELECTION", value: "true" },
            { name: "POD_NAME", valueFrom: { fieldRef: { apiVersion: "v1", fieldPath: "metadata.name" } } },
          ],
          startupProbe: { httpGet: HEALTH, periodSeconds: 1, timeoutSeconds: 5, failureThreshold: 300 },
          readinessProbe: { httpGet: HEALTH, periodSeconds: 30, timeoutSeconds: 20 },
          // Three minutes of failures, so that a laptop that is busy or has just woken restarts no healthy provider.
          livenessProbe: { httpGet: HEALTH, periodSeconds: 30, timeoutSeconds: 20, failureThreshold: 6 },
        },
      ),
      packageObject(FUNCTIONS, "function"),
      packageObject(PROVIDERS, "provider"),
      packageObject(CONFIGURATIONS, "configuration"),
    ],
    providerConfig: manifest(PROVIDER_CONFIGS, { name: "default" }, { spec: settings }),
  };
}
