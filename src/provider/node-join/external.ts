import type { AgentReport } from "../../api/agent.ts";
import { Fault } from "../../api/fault.ts";
import { JOIN_STEPS, type JoinStep, type NodeJoinObservation } from "../../api/node-join.ts";
import { isReady } from "../../kube/resources.ts";
import { joinHostPort } from "../../mesh/ranges.ts";
import type { External, Observation } from "../managed/controller.ts";
import { evict, nameOf, podsToDrain } from "./drain.ts";
import { usesEnvironmentKey } from "./environment-keys.ts";
import type { Join } from "./join.ts";
import { leave } from "./leave.ts";
import { driftTotal, joinSeconds, stepSeconds } from "./metrics.ts";
import { isUnproven, nodePatch } from "./node-patch.ts";
import { explainUnreachable, inspect, installDocker } from "./steps/prepare-host.ts";
import { raiseTunnel } from "./steps/raise-tunnel.ts";
import {
  awaitNetwork,
  downloadFault,
  keepsPodsOut,
  provePath,
  proxyFault,
  register,
  syncNode,
} from "./steps/register-node.ts";
import { loadImage, startAgent } from "./steps/run-agent.ts";
import type { Step } from "./steps/step.ts";
import { visitHost, type Visit } from "./visit.ts";

const STEPS: readonly Step[] = [
  inspect,
  installDocker,
  loadImage,
  startAgent,
  raiseTunnel,
  register,
  awaitNetwork,
  provePath,
];

// A host that comes back, or ends a download, sends us no event.
const RECHECK_MS = 10_000;
const NODE_NAME = /^(?=.{1,63}$)[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$/;

/** A NodeJoin's part in the managed-resource loop, for one pass. */
export class JoinedHost implements External {
  /** A fault here stops the work on the host. The Node is still looked after. */
  private visit?: Visit | Fault;
  private drainFault?: Fault;
  private hasLeft = false;

  /** Where the last pass ended. */
  private readonly lastStep: JoinStep;

  constructor(private readonly join: Join) {
    this.lastStep = join.pass.resource.status?.atProvider?.step ?? "Ready";
  }

  async observe(): Promise<Observation> {
    const { join } = this;
    if (join.pass.resource.metadata.deletionTimestamp) {
      const exists = !!join.record?.place || (!this.hasLeft && (await usesEnvironmentKey(join)));
      return { exists, upToDate: true, available: false };
    }
    this.checkName();
    const visit = (this.visit ??= await this.reachHost());
    const onHost = visit instanceof Fault ? undefined : this.firstPending(visit);
    // The host first: what is wrong there is usually the cause of what is wrong with the Node.
    const drift = onHost?.what ?? (await this.nodeDrift());
    const available = this.isUsable();
    const report = visit instanceof Fault ? undefined : visit.facts.report;
    const outdated = !(visit instanceof Fault) && !!report?.version && report.version !== visit.version;
    const upgrading = outdated || join.fleet.rollout.awaitsKubelet(join.name, join.node);
    if (visit instanceof Fault || (available && !drift && !upgrading)) await join.fleet.rollout.finished(join.name);
    await this.announceOwnRepair(report?.repaired);
    // A step that is about to be applied reports itself.
    if (available || !onHost) await this.report(available ? "Ready" : visit instanceof Fault ? "Connect" : undefined);
    return {
      exists: !!join.record?.place,
      upToDate: !drift,
      drift,
      available,
      fault: visit instanceof Fault ? visit : (downloadFault(visit) ?? proxyFault(join) ?? this.drainFault),
      recheckMs: visit instanceof Fault || upgrading ? RECHECK_MS : undefined,
    };
  }

  async create(): Promise<void> {
    await this.converge();
    joinSeconds.observe((Date.now() - Date.parse(this.join.pass.resource.metadata.creationTimestamp ?? "")) / 1000);
  }

  async update(): Promise<void> {
    const { visit } = this;
    driftTotal.inc({ step: (visit && !(visit instanceof Fault) && this.firstPending(visit)?.name) || "Node" });
    await this.converge();
  }

  async delete(): Promise<void> {
    await leave(this.join, this.join.parameters.reclaimPolicy);
    this.hasLeft = true;
  }

  /** The agent mends its link and peers long before a poll could. */
  private async announceOwnRepair(repair: AgentReport["repaired"]): Promise<void> {
    const { join } = this;
    if (!repair || repair.at === join.record?.announcedRepairAt) return;
    driftTotal.inc({ step: "RaiseTunnel" });
    join.pass.event("Normal", "UpdatedExternalResource", `Updated by the agent: ${repair.what}`);
    await join.remember({ announcedRepairAt: repair.at });
  }

  private checkName(): void {
    const { name, nameIsTaken } = this.join;
    if (NODE_NAME.test(name) && !nameIsTaken) return;
    throw new Fault({
      reason: "NodeNameUnusable",
      problem: nameIsTaken
        ? `There is already a node named ${name}, which this join did not make`
        : `${name} cannot be a host name`,
      remedy: "choose another name, of at most 63 lower-case letters, digits, '-' and '.'",
    });
  }

  private async reachHost(): Promise<Visit | Fault> {
    try {
      return await visitHost(this.join);
    } catch (error) {
      if (!(error instanceof Fault)) throw error;
      if (this.join.record?.place) return error;
      await this.report("Connect");
      throw await explainUnreachable(this.join, error);
    }
  }

  private firstPending(visit: Visit): { name: JoinStep; what: string } | undefined {
    if (visit.moving) return { name: "Leaving", what: `the node was to move to ${visit.login.host}` };
    for (const step of STEPS) {
      const what = step.pending(this.join, visit);
      if (what) return { name: step.name, what };
    }
    return undefined;
  }

  private async nodeDrift(): Promise<string | undefined> {
    const { join } = this;
    const { node, parameters } = join;
    if (!node) return undefined;
    const change = nodePatch(node, { ...parameters, unproven: keepsPodsOut(join, node) });
    if (change) return join.path.proven || isUnproven(node) ? change.what : "the tunnel was down";
    const pods = parameters.drain ? await podsToDrain(join.fleet.kube, join.name) : [];
    return pods.some(({ metadata }) => !metadata.deletionTimestamp) ? "pods remained on a drained node" : undefined;
  }

  private isUsable(): boolean {
    const { join, visit } = this;
    // The cluster takes most of a minute to notice a stopped kubelet.
    const seenStopped = visit && !(visit instanceof Fault) && !visit.moving && !visit.facts.report?.running;
    return !!join.node && isReady(join.node) && !keepsPodsOut(join, join.node) && !proxyFault(join) && !seenStopped;
  }

  private async converge(): Promise<void> {
    const { join } = this;
    await this.lookAfterNode();
    if (this.visit instanceof Fault || !this.visit) return;
    if (this.visit.moving) {
      // The spec said nothing of deleting what is stored there.
      await leave(join, "Retain");
      this.visit = await visitHost(join);
    }
    for (const step of STEPS) {
      if (!step.pending(join, this.visit)) continue;
      // A step can take minutes, and an earlier step's fault must not stand for all that time.
      if (JOIN_STEPS.indexOf(step.name) > JOIN_STEPS.indexOf(this.lastStep)) join.pass.recovered();
      if (!this.isUsable()) await this.report(step.name);
      const stopTimer = stepSeconds.startTimer({ step: step.name });
      await step.apply(join, this.visit).then(
        () => stopTimer({ result: "done" }),
        (error: unknown) => {
          stopTimer({ result: "failed" });
          throw error;
        },
      );
    }
  }

  private async lookAfterNode(): Promise<void> {
    const { join } = this;
    await syncNode(join, keepsPodsOut);
    if (!join.node || !join.parameters.drain) return;
    const refused = await evict(join.fleet.kube, await podsToDrain(join.fleet.kube, join.name));
    if (refused.length === 0) return;
    this.drainFault = new Fault({
      reason: "DrainBlocked",
      problem: `${refused.map(nameOf).sort().join(", ")} may not be evicted from ${join.name}`,
      remedy: "relax the PodDisruptionBudget, or delete those pods",
    });
  }

  private report(step: JoinStep | undefined): Promise<void> {
    const { record, path, pass } = this.join;
    const facts = this.visit instanceof Fault ? undefined : this.visit?.facts;
    const state: NodeJoinObservation = {
      ...(step && { step }),
      ...(facts && { architecture: facts.architecture }),
      ...(facts?.report && { directPeers: facts.report.direct.length > 0 ? [...facts.report.direct] : undefined }),
      host: record?.login.host ?? this.join.parameters.host,
      hostKey: record?.login.pinnedKey,
      jumpHostKey: record?.login.jump?.pinnedKey,
      address: record?.place?.address,
      publicKey: record?.publicKey,
      endpoint: record?.endpoint && joinHostPort(record.endpoint.address, record.endpoint.port),
      path: path.crosses ? (path.overSsh ? "SSH" : "UDP") : undefined,
      mtu: path.mtu,
    };
    return pass.report(state);
  }
}
