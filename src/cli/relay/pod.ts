/** Pure: a relay's pod. It is admitted at Pod Security's strictest level, and under a quota. */
import { HOLDER_ANNOTATION, RELAY_LABEL, RELAY_PROGRAM } from "../../api/relay.ts";
import type { Draft } from "../../kube/client.ts";
import { type ContainerSpec, type Lease, type Pod, referenceTo } from "../../kube/resources.ts";
import { CONFINED, homePod } from "../cluster/pods.ts";

export interface RelaySpec {
  readonly image: string;
  /** Those of the pod that it stands in for, since a Service may name them. */
  readonly containerPorts?: ContainerSpec["ports"];
  /** The Secret with a function's certificate. */
  readonly tlsSecret?: string;
}

const CERTIFICATES = "/tls/server";

export function relayPod(lease: Lease, name: string, holder: string, spec: RelaySpec): Draft<Pod> {
  const { image, containerPorts, tlsSecret } = spec;
  const container = {
    name: "relay",
    image,
    command: ["node", "--max-semi-space-size=2", RELAY_PROGRAM],
    ports: containerPorts,
    securityContext: { ...CONFINED, runAsNonRoot: true, runAsUser: 2000, runAsGroup: 2000 },
    resources: { requests: { cpu: "10m", memory: "32Mi" }, limits: { cpu: "1", memory: "256Mi" } },
    terminationMessagePolicy: "FallbackToLogsOnError",
    ...(tlsSecret && {
      env: [{ name: "TLS_SERVER_CERTS_DIR", value: CERTIFICATES }],
      volumeMounts: [{ name: "tls", mountPath: CERTIFICATES, readOnly: true }],
    }),
  };
  const template = homePod("devenv-relay", {
    containers: [container],
    volumes: tlsSecret ? [{ name: "tls", secret: { secretName: tlsSecret } }] : undefined,
    securityContext: { sysctls: [{ name: "net.ipv4.ip_unprivileged_port_start", value: "0" }] },
    automountServiceAccountToken: false,
    enableServiceLinks: false,
    terminationGracePeriodSeconds: 0,
  }) as Draft<Pod>;
  const metadata = {
    name,
    namespace: lease.metadata.namespace,
    labels: { ...template.metadata.labels, [RELAY_LABEL]: "true" },
    annotations: { [HOLDER_ANNOTATION]: holder },
    // With a controller, no ReplicaSet adopts it.
    ownerReferences: [{ ...referenceTo(lease), controller: true }],
  };
  return { ...template, metadata };
}
