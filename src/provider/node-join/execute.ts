/** Carries out plans. Every write to a host, the cluster or a node's record starts here. */
import { Fault } from "../../api/fault.ts";
import { JOIN_STEPS, type JoinStep } from "../../api/node-join.ts";
import type { Host } from "../../host/host.ts";
import type { Kube } from "../../kube/client.ts";
import type { Clock } from "../awake-clock.ts";
import type { External, Observation } from "../managed/controller.ts";
import { recreateVolume } from "../volumes/adoption.ts";
import type { KeptVolumes } from "../volumes/records.ts";
import type { Connections } from "./access/connections.ts";
import type { EnvironmentKeys } from "./access/environment-keys.ts";
import { FormerHost } from "./access/former-host.ts";
import type { Cluster } from "./cluster/cluster.ts";
import { drainFault, evict } from "./cluster/drain.ts";
import type { NodeRecord, Records } from "./fleet/records.ts";
import { afterFault, upgradeFault } from "./fleet/upgrade.ts";
import type { AgentImages } from "./agent-image.ts";
import { driftTotal, joinSeconds, stepSeconds } from "./metrics.ts";
import { plan, planRecord, statusOf } from "./plan.ts";
import { isReached, isUsable, keepsPodsOut, type Findings, type Reached, type Situation } from "./situation.ts";
import { syncNode } from "./steps/register-node.ts";
import type { ApplyTools, ClusterTools, Step, UndoTools } from "./steps/step.ts";
import { STEPS } from "./steps/steps.ts";
import { situationOf, survey, type Sources } from "./survey.ts";
import type { JoinPass } from "./types.ts";

/** What all nodes share. */
export interface Fleet extends Sources {
  readonly kube: Kube;
  readonly clock: Clock;
  readonly cluster: Cluster;
  readonly records: Records;
  readonly connections: Connections;
  readonly keys: EnvironmentKeys;
  readonly images: AgentImages;
  readonly kept: KeptVolumes;
}

/** One pass of the managed-resource loop over one NodeJoin. */
export class Execution implements External {
  private findings?: Findings;
  private drainFault?: Fault;
  /** Where the last pass ended. */
  private readonly lastStep: JoinStep;

  constructor(
    private readonly fleet: Fleet,
    private readonly pass: JoinPass,
  ) {
    this.lastStep = pass.resource.status?.atProvider?.step ?? "Ready";
  }

  /** Writes only what is the provider's own: the record and the status. */
  async observe(): Promise<Observation> {
    await this.surveyAndRecord();
    const { phase, next, status, fault, observation } = plan(this.now());
    this.pass.log.debug({ phase, next }, "Planned");
    if (status) await this.pass.report(status);
    if (fault) throw fault;
    return { ...observation, fault: observation.fault ?? this.drainFault };
  }

  async create(): Promise<void> {
    await this.converge();
    joinSeconds.observe((Date.now() - Date.parse(this.pass.resource.metadata.creationTimestamp ?? "")) / 1000);
  }

  async update(): Promise<void> {
    driftTotal.inc({ step: plan(this.now()).next?.step ?? "Node" });
    await this.converge();
  }

  delete(): Promise<void> {
    return this.leave(this.now().parameters.reclaimPolicy);
  }

  private now(): Situation {
    return situationOf(this.fleet, this.pass, this.findings ?? {});
  }

  private async surveyAndRecord(): Promise<void> {
    this.findings = await survey(this.fleet, this.pass, this.findings);
    // Nothing is awaited between planning and saving, so two nodes never take the upgrade turn at once.
    const { record, agentsRepair } = planRecord(this.now());
    if (record) await this.fleet.records.save(record);
    if (!agentsRepair) return;
    driftTotal.inc({ step: "RaiseTunnel" });
    this.pass.event("Normal", "UpdatedExternalResource", `Updated by the agent: ${agentsRepair}`);
  }

  private async converge(): Promise<void> {
    const tools = this.clusterTools();
    await syncNode(tools, keepsPodsOut);
    this.drainFault = drainFault(this.pass.externalName, await evict(tools.kube, this.findings?.undrained ?? []));
    const { phase } = plan(this.now());
    // The host that was surveyed is not the node's.
    if (phase === "HandingOver") return;
    if (phase === "Moving") {
      // reclaimPolicy applies only when the NodeJoin is deleted, so a move keeps the old host's data.
      await this.leave("Retain");
      this.findings = undefined;
      await this.observe();
    }
    for (const step of STEPS) {
      const situation = this.now();
      if (isReached(situation) && step.pending(situation)) await this.apply(step, situation);
    }
  }

  private async apply(step: Step, before: Reached): Promise<void> {
    const { pass } = this;
    // A step can take minutes, and an earlier step's fault must not stand for all that time.
    if (JOIN_STEPS.indexOf(step.name) > JOIN_STEPS.indexOf(this.lastStep)) pass.recovered();
    if (!isUsable(before)) await pass.report(statusOf(before, step.name));
    const stopTimer = stepSeconds.startTimer({ step: step.name });
    try {
      await step.apply(this.applyTools(this.fleet.connections.host({ ...before, signal: pass.signal })));
      stopTimer({ result: "done" });
    } catch (error) {
      stopTimer({ result: "failed" });
      const upgrade = error instanceof Fault && afterFault(this.now(), error);
      if (!upgrade) throw error;
      await this.remember({ upgrade });
      const failed = upgradeFault(this.now());
      if (failed) pass.event("Warning", failed.reason, failed.message);
      throw failed ?? error;
    }
  }

  /** Undoes a join from any point. Every wait has a deadline, and the cluster is clean before the host is waited for. */
  private async leave(reclaimPolicy: UndoTools["reclaimPolicy"]): Promise<void> {
    const { connections, records, clock } = this.fleet;
    const { pass } = this;
    const situation = this.now();
    const { record, name } = situation;
    const host = new FormerHost(connections, situation, pass, clock);
    const tools: UndoTools = { ...this.clusterTools(), reclaimPolicy, onHost: host.run.bind(host) };
    if (record?.place) await pass.report({ step: "Leaving" });
    // A node that has no place, or whose host has been cleaned, has only its login left to undo.
    const done = record?.place && !record.cleaned ? STEPS : STEPS.slice(0, 1);
    await this.remember({ upgrade: undefined });
    for (const step of done.toReversed()) await step.undo?.(tools);
    if (!record) return;
    connections.close(name);
    // The status goes first, or the record would be recovered from it.
    await pass.report({ address: undefined, hostKey: undefined, jumpHostKey: undefined });
    await records.remove(name);
  }

  private async remember(changes: Partial<NodeRecord>): Promise<void> {
    const { record } = this.now();
    if (record) await this.fleet.records.save({ ...record, ...changes });
  }

  private clusterTools(): ClusterTools {
    const { kube, clock, cluster, keys } = this.fleet;
    const { pass } = this;
    return {
      ...{ kube, clock, signal: pass.signal },
      now: () => this.now(),
      until: (holds, timeoutMs) => cluster.until(() => holds(this.now()), timeoutMs, pass.signal),
      remember: (changes) => this.remember(changes),
      event: (...event) => pass.event(...event),
      releaseKeys: (logins) => keys.release(pass, logins),
    };
  }

  private applyTools(host: Host): ApplyTools {
    const { pass } = this;
    return {
      // The cast holds because the host has been reached, and `learn` never removes the findings about it.
      ...(this.clusterTools() as ClusterTools<Reached>),
      host,
      learn: (facts) => {
        const before = this.findings?.host;
        this.findings = { ...this.findings, host: before && { ...before, facts } };
      },
      recreateVolume: (folder) => recreateVolume(this.fleet.kube, this.fleet.kept, folder),
      openImage: (architecture) => this.fleet.images.open(pass.settings, architecture, pass.signal),
    };
  }
}
