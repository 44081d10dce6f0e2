// A host that has Docker and the agent image, and answers our scripts from memory.
import { randomBytes } from "node:crypto";
import { configDigest, HOST_FORMAT, type AgentConfig, type AgentReport } from "../../../src/api/agent.ts";
import { JOINED_LABEL, UNPROVEN_TAINT } from "../../../src/api/labels.ts";
import type { ContainerFacts } from "../../../src/host/facts.ts";
import type { ScriptName } from "../../../src/host/shell.ts";
import type { Kube } from "../../../src/kube/client.ts";
import type { MeshPlan } from "../../../src/mesh/plan.ts";
import { createNode, createProxyPod } from "./stand-in-kubelet.ts";
import { AGENT_IMAGE } from "./stand-in-registry.ts";

const lines = (facts: string[]) => facts.map((fact) => `${fact}\n`).join("");

export class StandInHost {
  private container?: ContainerFacts;
  private config?: AgentConfig<MeshPlan>;
  private report: AgentReport = {
    format: HOST_FORMAT,
    publicKey: randomBytes(32).toString("base64"),
    // The rig has no controller manager to sign a request.
    certified: true,
    running: false,
    direct: [],
  };

  constructor(
    private readonly kube: Kube,
    private readonly podRange: string,
  ) {}

  /** How many joined nodes its agent has been told of. */
  get neighbours() {
    return this.report.direct.length;
  }

  async answer(script: ScriptName, args: string[], input: string): Promise<string> {
    if (script === "inspect") return this.inspect(args[1] === "survey");
    if (script === "call-agent") return this.callAgent(args[1], input);
    if (script === "start-agent") this.startAgent(args);
    else if (script === "remove-agent") this.container = undefined;
    else if (script !== "stop-agent" && script !== "remove-images")
      throw new Error(`A stand-in host cannot run ${script}`);
    return "";
  }

  private inspect(survey: boolean) {
    const { container, report } = this;
    return lines([
      ...["system Linux", "machine x86_64", "cpus 8", "memory-kib 16777216", "docker running", "docker-version 26.1.5"],
      `image ${AGENT_IMAGE.nameOnHosts} ${AGENT_IMAGE.id}`,
      ...(container ? [`container ${JSON.stringify(container)}`, `report ${JSON.stringify(report)}`] : []),
      ...(survey || !container
        ? ["kernel 6.12.0", `clock ${Date.now() / 1000}`, "cgroups memory", "module wireguard", "module nf_tables"]
        : []),
    ]);
  }

  private startAgent(args: string[]) {
    const labels = args.flatMap((arg) => [...arg.matchAll(/^--label=(.*?)=(.*)/g)]);
    this.container = {
      Id: randomBytes(32).toString("hex"),
      Name: `/${args[3]}`,
      Image: AGENT_IMAGE.id,
      State: { Status: "running" },
      Config: {
        Image: AGENT_IMAGE.nameOnHosts,
        Labels: Object.fromEntries(labels.map(([, key, value]) => [key!, value!])),
      },
      HostConfig: { NanoCpus: 0, Memory: 0, RestartPolicy: { Name: "unless-stopped" } },
      NetworkSettings: { Networks: { bridge: {} } },
    };
  }

  private async callAgent(command: string | undefined, input: string) {
    if (command === "configure") {
      const { node, mesh } = (this.config = JSON.parse(input) as AgentConfig<MeshPlan>);
      const direct = mesh.peers.filter((peer) => peer.optional).map((peer) => peer.name);
      this.report = { ...this.report, configDigest: configDigest(input), version: node.version, direct };
    } else if (command === "register" && !this.report.running) {
      const { node, mesh } = this.config!;
      this.report = { ...this.report, running: true };
      await createNode(this.kube, {
        name: node.name,
        address: mesh.address,
        podRange: this.podRange,
        labels: { [JOINED_LABEL]: "true" },
        taints: [{ key: UNPROVEN_TAINT, effect: "NoSchedule" }],
      });
      await createProxyPod(this.kube, node.name);
    }
    return JSON.stringify(this.report);
  }
}
