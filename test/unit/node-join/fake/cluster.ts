// Stand-ins for a cluster's own controllers, its gateway and the hosts' kubelets, on the in-memory API server.
import type { GatewayDocument } from "../../../../src/host/gateway-document.ts";
import { JOINED_LABEL, UNPROVEN_TAINT } from "../../../../src/api/labels.ts";
import { KubeError } from "../../../../src/kube/client.ts";
import {
  ENDPOINT_SLICES,
  CONFIG_MAPS,
  DAEMON_SETS,
  LEASES,
  NAMESPACES,
  NODES,
  PODS,
  SECRETS,
} from "../../../../src/kube/resources.ts";
import { isReady, secretText } from "../../../../src/kube/resources.ts";
import { GATEWAYS_CONFIG_MAP, PEERS_KEY, PEERS_SECRET } from "../../../../src/mesh/plan.ts";
import { SIGNING_REQUESTS } from "../../../../src/provider/node-join/cluster/certificate.ts";
import { KINDNET } from "../../support/cni.ts";
import { MemoryKube } from "../../support/memory-kube.ts";
import type { FakeAgent, FakeHost } from "./host.ts";

const SYSTEM = "kube-system";
const GATEWAY_KEY = Buffer.alloc(32, 1).toString("base64");
/** How long Kubernetes takes to notice a silent kubelet. */
const GRACE_MS = 50_000;

export class FakeCluster {
  readonly kube = new MemoryKube();
  version = "v1.34.0";
  gatewayRuns = true;
  /** Pods, by name, that a disruption budget protects. */
  readonly protectedPods = new Set<string>();
  private readonly kubelets = new Map<string, { start: number; heardAt: number }>();
  allocatesPodRanges = true;
  private podRanges = 0;

  constructor(private readonly hosts: () => FakeHost[]) {
    const { kube } = this;
    const inSystem = (name: string) => ({ name, namespace: SYSTEM });
    kube.put(NAMESPACES, { metadata: { name: SYSTEM, uid: "c1" } });
    kube.put(CONFIG_MAPS, { metadata: inSystem("kube-root-ca.crt"), data: { "ca.crt": "a certificate" } });
    kube.put(DAEMON_SETS, KINDNET);
    kube.put(ENDPOINT_SLICES, {
      metadata: { name: "kubernetes", namespace: "default" },
      endpoints: [{ addresses: ["172.18.0.2"] }],
      ports: [{ port: 6443 }],
    });
    kube.put(NODES, {
      metadata: { name: "home" },
      spec: { podCIDR: "10.244.0.0/24" },
      status: { addresses: [{ type: "InternalIP", address: "172.18.0.2" }], conditions: [ready("True")] },
    });
    kube.respond = async (_method, path) => {
      if (path === "/version") return { gitVersion: this.version };
      const [, namespace, name = ""] = /namespaces\/(.*)\/pods\/(.*)\/eviction/.exec(path)!;
      if (this.protectedPods.has(name)) throw new KubeError(429, "TooManyRequests", "the budget forbids it");
      return kube.delete(PODS, { namespace, name });
    };
  }

  /** What the gateways have been given. */
  get document() {
    const text = secretText(this.kube.peek(SECRETS, { namespace: SYSTEM, name: PEERS_SECRET }), PEERS_KEY);
    return text ? (JSON.parse(text) as GatewayDocument) : undefined;
  }

  /** The node's kube-proxy runs, or waits for that reason. */
  setProxy(nodeName: string, reason?: string) {
    const metadata = { name: `kube-proxy-${nodeName}`, namespace: SYSTEM, labels: { "k8s-app": "kube-proxy" } };
    const [state, lastState] = [
      reason ? { waiting: { reason } } : {},
      { terminated: { exitCode: 1, reason: "Error" } },
    ];
    const before = this.kube.peek(PODS, metadata);
    if (before && before.status?.containerStatuses?.[0]?.state?.waiting?.reason === reason) return;
    const status = { containerStatuses: [{ name: "kube-proxy", ready: !reason, restartCount: 3, state, lastState }] };
    if (before) this.kube.edit(PODS, metadata, { status });
    else this.kube.put(PODS, { metadata, spec: { nodeName }, status });
  }

  tick() {
    const connected = this.runGateway();
    for (const agent of connected) {
      if (agent.token && Date.now() >= agent.kubeletStart) agent.state.certified ||= this.accepts(agent.token);
      if (agent.kubeletRuns) this.runKubelet(agent);
    }
    for (const [name, { heardAt }] of this.kubelets) {
      if (Date.now() - heardAt < GRACE_MS || !isReady(this.kube.peek(NODES, { name }))) continue;
      this.kube.edit(NODES, { name }, { status: { conditions: [ready("Unknown")] } });
    }
    for (const { metadata } of this.kube.all(LEASES)) {
      const owner = metadata.ownerReferences?.[0];
      if (!owner || this.kube.peek(NODES, owner)?.metadata.uid === owner.uid) continue;
      this.kube.edit(LEASES, metadata, { metadata: { deletionTimestamp: new Date().toISOString() } });
    }
    for (const { metadata } of this.kube.all(SIGNING_REQUESTS)) {
      this.kube.edit(SIGNING_REQUESTS, metadata, { status: { certificate: btoa("CERTIFICATE") } });
    }
  }

  private accepts(token: string) {
    const [id, secret] = token.split(".");
    const stored = this.kube.peek(SECRETS, { namespace: SYSTEM, name: `bootstrap-token-${id}` });
    return !!stored && secretText(stored, "token-secret") === secret;
  }

  /** Reports the paths that work, and gives the agents at their ends. */
  private runGateway() {
    const { document } = this;
    if (!document || !this.gatewayRuns) return [];
    const paths: Record<string, object> = {};
    const connected: FakeAgent[] = [];
    for (const { name, publicKey, ranges, endpoint } of document.plan.peers) {
      paths[name] = { publicKey, ranges };
      for (const host of this.hosts()) {
        const agent = host.live.find(({ state, hasTunnel }) => hasTunnel && state.publicKey === publicKey);
        if (!agent?.config?.mesh.peers.some((peer) => peer.publicKey === GATEWAY_KEY)) continue;
        const byUdp = host.udp && !host.behind && endpoint?.address === host.address && endpoint.port === agent.port;
        if (!byUdp && !(host.ssh && document.carriers[name]?.login.credentials.privateKey)) continue;
        paths[name] = { publicKey, ranges, mtu: 1420, overSsh: !byUdp || undefined };
        connected.push(agent);
      }
    }
    const key = { namespace: SYSTEM, name: GATEWAYS_CONFIG_MAP };
    const home = JSON.stringify({ publicKey: GATEWAY_KEY, paths });
    if (this.kube.peek(CONFIG_MAPS, key)?.data?.home !== home) this.kube.edit(CONFIG_MAPS, key, { data: { home } });
    return connected;
  }

  private runKubelet({ config, kubeletStart, state }: FakeAgent) {
    const { name } = config!.node;
    const hasRestarted = this.kubelets.get(name)?.start !== kubeletStart;
    this.kubelets.set(name, { start: kubeletStart, heardAt: Date.now() });
    const node = this.kube.peek(NODES, { name });
    const status = {
      addresses: [{ type: "InternalIP", address: config!.mesh.address }],
      conditions: [{ ...ready("True"), lastHeartbeatTime: new Date().toISOString() }],
      nodeInfo: { kubeletVersion: state.version },
    };
    if (node && (hasRestarted || !isReady(node))) this.kube.edit(NODES, { name }, { status });
    if (node || !hasRestarted) return;
    this.kube.put(NODES, {
      metadata: { name, labels: { ...config!.node.labels, [JOINED_LABEL]: "true" } },
      spec: {
        podCIDR: this.allocatesPodRanges ? `10.244.${++this.podRanges}.0/24` : undefined,
        taints: [{ key: UNPROVEN_TAINT, effect: "NoSchedule" }],
      },
      status,
    });
  }
}

const ready = (status: string) => ({ type: "Ready", status });
