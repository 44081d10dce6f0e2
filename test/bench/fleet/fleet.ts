// The built provider on a real API server, and the stand-in hosts that it joins.
import { randomBytes } from "node:crypto";
import { ENVIRONMENT_LABEL, scopeLabel } from "../../../src/api/labels.ts";
import type { Cache, Kube } from "../../../src/kube/client.ts";
import { isReady, secretData, SECRETS } from "../../../src/kube/resources.ts";
import { NODE_JOINS, type NodeJoin } from "../../../src/provider/node-join/types.ts";
import { PROVIDER_CONFIGS } from "../../../src/provider/resources.ts";
import { ed25519Key, openSsh } from "../../unit/host/fixtures.ts";
import { IN_CLUSTER, startControlPlane } from "./control-plane.ts";
import { HOME_ADDRESS, hostAddress, NAMESPACE, podRange } from "./layout.ts";
import { lastLines, startBuilt, until } from "./programs.ts";
import { startStandInGateway } from "./stand-in-gateway.ts";
import { StandInHost } from "./stand-in-host.ts";
import { createNode } from "./stand-in-kubelet.ts";
import { AGENT_IMAGE, startStandInRegistry } from "./stand-in-registry.ts";
import { StandInSsh, type Hang } from "./stand-in-ssh.ts";

const NODES_PER_ENVIRONMENT = 5;
/** As many as Crossplane has workers for its composites. */
const CREATORS = 10;
const SSH_SECRET = { namespace: "default", name: "ssh" };

const environmentOf = (index: number) => `env${Math.floor(index / NODES_PER_ENVIRONMENT)}.team`;
const nameOf = (index: number) => `stand-in-${index}.${environmentOf(index)}`;

/** As the composition makes it. Host 0 is the engine, which neighbours all the others. */
function nodeJoin(index: number): Pick<NodeJoin, "metadata" | "spec"> {
  const environment = environmentOf(index);
  const forProvider = {
    host: hostAddress(index),
    ssh: { user: "root", port: 22, secretRef: SSH_SECRET },
    environment,
    labels: { [scopeLabel(index === 0 ? "engine" : "services")]: "true", [ENVIRONMENT_LABEL]: environment },
    drain: false,
    reclaimPolicy: "Retain" as const,
  };
  return { metadata: { name: nameOf(index) }, spec: { forProvider, providerConfigRef: { name: "default" } } };
}

/** Hosts are known by number. */
export class Fleet {
  private readonly joins: Cache<NodeJoin>;

  private constructor(
    readonly kube: Kube,
    readonly providerPid: number,
    private readonly ssh: StandInSsh,
  ) {
    this.joins = kube.watch(NODE_JOINS);
  }

  static async start() {
    const kube = await startControlPlane();
    const ssh = new StandInSsh();
    const privateKey = openSsh(ed25519Key(randomBytes(32)));
    await Promise.all([
      ssh.listen(),
      startStandInRegistry(),
      createNode(kube, { name: "home", address: HOME_ADDRESS, podRange: podRange(0) }),
      kube.create(PROVIDER_CONFIGS, { metadata: { name: "default" }, spec: {} }),
      kube.create(SECRETS, { metadata: SSH_SECRET, data: secretData({ "ssh-privatekey": privateKey }) }),
    ]);
    const pid = startBuilt("provider", {
      ...IN_CLUSTER,
      AGENT_IMAGE: AGENT_IMAGE.reference,
      LEADER_ELECTION: "true",
      POD_NAME: "provider",
      POD_NAMESPACE: NAMESPACE,
    });
    await startStandInGateway(kube, "home");
    return new Fleet(kube, pid, ssh);
  }

  addHost(index: number, hang?: Hang) {
    this.ssh.add(hostAddress(index), new StandInHost(this.kube, podRange(index + 2)), hang);
  }

  async create(indexes: number[]) {
    const queue = indexes.values();
    const creator = async () => {
      for (const index of queue) await this.kube.create(NODE_JOINS, nodeJoin(index));
    };
    await Promise.all(Array.from({ length: CREATORS }, creator));
  }

  ready(indexes: number[]) {
    const isJoined = (index: number) => isReady(this.joins.get({ name: nameOf(index) }));
    return this.until("the joins", () => indexes.every(isJoined));
  }

  /** The passes that tell nodes of their later neighbours come after the last is Ready. */
  quiet() {
    return this.until("the provider to fall quiet", () => performance.now() - this.ssh.lastCommandAt > 1000);
  }

  async remove(index: number) {
    const key = { name: nameOf(index) };
    await this.kube.delete(NODE_JOINS, key);
    await this.until(`${key.name} to leave`, () => !this.joins.get(key));
    this.ssh.remove(hostAddress(index));
  }

  private until(what: string, holds: () => boolean) {
    return until(what, holds, 600).catch((cause: unknown) => {
      throw new Error(`The provider's log ends:\n${lastLines("provider")}`, { cause });
    });
  }
}
