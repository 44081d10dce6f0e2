import { AGENT_PORT, HOST_FORMAT, isK3s, type AgentConfig } from "../../api/agent.ts";
import { Fault } from "../../api/fault.ts";
import { JOINED_LABEL } from "../../api/labels.ts";
import { withLocalRegistry } from "../../api/local-registry.ts";
import type { NodeJoinParameters } from "../../api/node-join.ts";
import { hostNames, type HostNames } from "../../host/container.ts";
import type { Node } from "../../kube/resources.ts";
import type { MeshPlan } from "../../mesh/plan.ts";
import { agentPlan, type JoinedNode } from "../../mesh/topology.ts";
import type { ProviderContext } from "../managed/controller.ts";
import type { AgentImages } from "./agent-image.ts";
import { internalAddress } from "./cluster-facts.ts";
import type { Cluster } from "./cluster.ts";
import { limitsOf, reservedOf } from "./limits.ts";
import type { Network } from "./network.ts";
import { judgePath, type PathVerdict } from "./path-verdict.ts";
import type { NodeRecord } from "./records.ts";
import type { RefusedPasswords } from "./refused-passwords.ts";
import type { Rollout } from "./rollout.ts";
import type { Shells } from "./shells.ts";
import type { JoinPass } from "./types.ts";
import type { Visit } from "./visit.ts";

/** What all nodes share. */
export interface Fleet extends ProviderContext {
  readonly cluster: Cluster;
  readonly network: Network;
  readonly shells: Shells;
  readonly passwords: RefusedPasswords;
  readonly images: AgentImages;
  readonly rollout: Rollout;
  readonly requeue: (name: string) => void;
}

/** One node, during one pass, as the cluster sees it. Every getter is live. */
export class Join {
  readonly name: string;
  readonly names: HostNames;
  readonly parameters: NodeJoinParameters;

  constructor(
    readonly fleet: Fleet,
    readonly pass: JoinPass,
  ) {
    this.name = pass.externalName;
    this.names = hostNames(this.name, fleet.cluster.id);
    this.parameters = pass.resource.spec.forProvider;
  }

  /** Never another NodeJoin's. */
  get record(): NodeRecord | undefined {
    const record = this.fleet.network.records.get(this.name);
    return (record?.owner ?? this.pass.resource.metadata.name) === this.pass.resource.metadata.name
      ? record
      : undefined;
  }

  /** Only a Node that this join made. */
  get node(): Node | undefined {
    const node = this.fleet.cluster.nodes.get({ name: this.name });
    const address = this.record?.place?.address;
    return address && (node?.metadata.labels?.[JOINED_LABEL] || internalAddress(node) === address) ? node : undefined;
  }

  get nameIsTaken(): boolean {
    const { cluster, network } = this.fleet;
    return this.node !== cluster.nodes.get({ name: this.name }) || this.record !== network.records.get(this.name);
  }

  get member(): JoinedNode | undefined {
    return this.fleet.network.topology().joined.find(({ name }) => name === this.name);
  }

  get path(): PathVerdict {
    return judgePath(this.member, this.fleet.network.topology().homes, this.fleet.cluster.gatewayReports());
  }

  async remember(changes: Partial<NodeRecord>): Promise<void> {
    const { record } = this;
    if (record) await this.fleet.network.records.save({ ...record, ...changes });
  }

  until(holds: () => boolean, timeoutMs: number): Promise<boolean> {
    return this.fleet.cluster.until(holds, timeoutMs, this.pass.signal);
  }

  /** The file that the agent should be running from. */
  agentConfig({ facts, version }: Visit): string {
    const { api, dns, localRegistry } = this.fleet.cluster.facts();
    const { member } = this;
    if (!api || !member) {
      throw new Fault({
        reason: "UnsupportedCluster",
        problem: "The cluster does not publish its API server's address",
        remedy: "check that `kubectl get endpointslice kubernetes` lists one",
      });
    }
    const { nodeBinarySource, k3sSource, pauseImage } = this.pass.settings;
    const gateways = this.fleet.network
      .topology()
      .homes.flatMap(({ address, publicKey }) => (publicKey ? [address] : []));
    const registryMirrors = withLocalRegistry(this.pass.settings.registryMirrors, localRegistry, gateways);
    const binarySource = (isK3s(version) ? k3sSource : nodeBinarySource).replace(/\/+$/, "");
    const reserved = reservedOf(limitsOf(this.parameters, facts), facts);
    return JSON.stringify({
      format: HOST_FORMAT,
      node: { name: this.name, version, binarySource, pauseImage, registryMirrors, api, dns, reserved },
      mesh: agentPlan(member, AGENT_PORT, this.fleet.network.topology()),
    } satisfies AgentConfig<MeshPlan>);
  }
}
