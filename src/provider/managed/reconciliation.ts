import type { Logger } from "pino";
import { Fault } from "../../api/fault.ts";
import { RECONCILE_REQUESTED_AT } from "../../api/managed.ts";
import { hasCode } from "../../kube/client.ts";
import { conditionOf, isReady } from "../../kube/resources.ts";
import { REMINDER_MS, type Notice, type Recorder } from "../events.ts";
import { claimOf, USAGES } from "../resources.ts";
import type { Next } from "../scheduler.ts";
import { CREATE_FAILED, CREATE_PENDING, CREATE_SUCCEEDED, EXTERNAL_NAME, FINALIZER } from "./annotations.ts";
import { externalNameOf, isPaused, permissionsOf, timeIn } from "./annotations.ts";
import type { Permissions } from "./annotations.ts";
import type { Controller, External, Observation, Pass, ProviderContext } from "./controller.ts";
import { asFault, FAILURE_EVENTS, NOTHING_TO_OBSERVE, type Stage } from "./failure.ts";
import { recordDuration } from "./metrics.ts";
import type { ProviderConfigs } from "./provider-configs.ts";
import { health, notSynced, ready, SYNCED, timestamp, type ConditionUpdate, type ManagedRecord } from "./record.ts";

/** For this long after a create, "not found" means "not yet". */
const CREATION_GRACE_MS = 30_000;

export interface Services extends ProviderContext {
  readonly recorder: Recorder;
  readonly configs: ProviderConfigs;
  readonly managementPolicies: boolean;
}

/** What one pass over an object remembers for the next. It affects only events, metrics and how soon a fault clears. */
export interface History {
  /** The last pass failed before it tried to change anything. */
  failedEarly?: boolean;
  upToDateAt?: string;
  /** What has drifted since then. A repair may take several passes, and only the first sees the cause. */
  drifts?: readonly string[];
}

export interface PassInputs<Parameters, State> {
  readonly controller: Controller<Parameters, State>;
  readonly record: ManagedRecord<Parameters, State>;
  readonly history: History;
  readonly pollMs: number;
  readonly log: Logger;
  readonly signal: AbortSignal;
}

/** One pass over one managed resource, in the order that Crossplane's own reconciler keeps. */
export class Reconciliation<Parameters, State> {
  #stage: Stage = "policy";
  #changing = false;

  constructor(
    private readonly services: Services,
    private readonly inputs: PassInputs<Parameters, State>,
  ) {}

  async run(): Promise<Next> {
    const { record, controller } = this.inputs;
    const { metadata, spec, status } = record.object;
    if (metadata.deletionTimestamp && !metadata.finalizers?.includes(FINALIZER)) return "idle";
    if (!status?.conditions) recordDuration("firstPass", controller.resource, metadata.creationTimestamp);
    if (isPaused(record.object) || (this.services.managementPolicies && spec.managementPolicies?.length === 0)) {
      return this.#pause();
    }
    const request = metadata.annotations?.[RECONCILE_REQUESTED_AT];
    if (request && request !== status?.lastHandledReconcileAt) {
      this.#post({ type: "Normal", reason: "ReconcileRequestHandled", message: `Handling the request ${request}` });
    }
    const permissions = permissionsOf(spec, this.services.managementPolicies);
    return metadata.deletionTimestamp ? this.#remove(permissions) : this.#converge(permissions);
  }

  /** Reports why `run` failed, in the log, the conditions and an Event. */
  async fail(error: unknown): Promise<void> {
    const { record, history, log } = this.inputs;
    // Someone else wrote first. The next pass sees what they wrote.
    if (hasCode(error, 409)) return log.debug({ err: error }, "Write conflict");

    const fault = asFault(error);
    history.failedEarly = !this.#changing;
    log.warn({ stage: this.#stage, reason: fault.reason, err: fault.cause }, fault.message);
    if (record.object.metadata.deletionTimestamp) record.mark(ready("Deleting"));
    // An error that is not a Fault, such as a busy API server, says nothing about the external resource.
    else if (error instanceof Fault || !isReady(record.object)) record.mark(this.#notReady());
    this.#warn(fault, FAILURE_EVENTS[this.#stage]);
    await this.#conclude(notSynced("ReconcileError", `${this.#stage} failed: ${fault.message}`), health(fault));
  }

  async #pause(): Promise<Next> {
    const { record } = this.inputs;
    const message = "Paused by the crossplane.io/paused annotation or by empty spec.managementPolicies";
    if (conditionOf(record.object, "Synced")?.reason !== "ReconcilePaused") {
      this.#post({ type: "Normal", reason: "ReconciliationPaused", message });
    }
    record.mark(notSynced("ReconcilePaused", message));
    await record.flush();
    return "idle";
  }

  async #converge(may: Permissions): Promise<Next> {
    const { record, history, controller, pollMs } = this.inputs;
    const external = await this.#connect();
    let seen = await this.#observe(external);

    if (!seen.exists && !may.create) throw NOTHING_TO_OBSERVE;
    if (!seen.exists && Date.now() - timeIn(record.object, CREATE_SUCCEEDED) < CREATION_GRACE_MS) {
      const message = "Waiting for what was just created to appear";
      this.#post({ type: "Normal", reason: "PendingExternalResource", message, quietMs: CREATION_GRACE_MS });
    } else if (!seen.exists) {
      await this.#beforeChange(seen);
      await this.#create(external);
      seen = await this.#observe(external);
    }
    if (seen.exists && !seen.upToDate && may.update) {
      if (seen.drift) history.drifts = [...new Set([...(history.drifts ?? []), seen.drift])];
      await this.#beforeChange(seen);
      await this.#at("update", () => external.update());
      seen = await this.#observe(external);
      recordDuration("drift", controller.resource, history.upToDateAt);
      this.#announceUpdate(seen.upToDate || history.upToDateAt ? 0 : REMINDER_MS);
      history.upToDateAt = undefined;
    } else if (seen.upToDate && history.drifts) {
      // An update that seemed to fail has worked after all.
      this.#announceUpdate(0);
    }
    if (seen.upToDate) history.upToDateAt = timestamp();

    const available = seen.exists && seen.available;
    if (available && this.#notReady().reason === "Creating") {
      recordDuration("firstReady", controller.resource, record.object.metadata.creationTimestamp);
    }
    record.mark(available ? ready("Available") : this.#notReady());
    await this.#succeed(seen);
    const unsettled = !seen.exists || (!seen.upToDate && may.update) || seen.fault;
    return seen.recheckMs === undefined && unsettled ? "backoff" : Math.min(seen.recheckMs ?? pollMs, pollMs);
  }

  async #remove(may: Permissions): Promise<Next> {
    const { record, controller } = this.inputs;
    const { metadata } = record.object;
    if (may.delete) {
      record.mark(ready("Deleting"));
      await this.#at("record", () => record.flush());
      // Whoever holds another finalizer may still need what we would delete.
      if (metadata.finalizers?.some((finalizer) => finalizer !== FINALIZER)) return "idle";

      const external = await this.#connect();
      if ((await this.#observe(external)).exists) {
        await this.#at("delete", () => external.delete());
        const seen = await this.#observe(external);
        if (seen.exists) {
          await this.#succeed(seen);
          return seen.recheckMs ?? "backoff";
        }
        this.#post({ type: "Normal", reason: "DeletedExternalResource", message: "Deleted" });
      }
    }
    await this.#at("delete", async () => controller.release?.(record.object));
    await this.#at("record", async () => {
      // The garbage collector would do this, but not after `--cascade=orphan`.
      await this.services.kube.delete(USAGES, { name: metadata.uid ?? "" });
      const finalizers = record.object.metadata.finalizers?.filter((finalizer) => finalizer !== FINALIZER);
      await record.writeMetadata({ finalizers }, { ifUnchanged: true });
    });
    recordDuration("deletion", controller.resource, metadata.deletionTimestamp);
    return "idle";
  }

  async #connect(): Promise<External> {
    const { record, controller, log, signal } = this.inputs;
    this.#stage = "connect";
    const settings = this.services.configs.settingsFor(record.object);
    if (!record.object.metadata.deletionTimestamp) await this.#at("initialize", () => this.#initialize());

    const pass: Pass<Parameters, State> = {
      get resource() {
        return record.object;
      },
      externalName: externalNameOf(record.object),
      settings,
      log,
      signal,
      report: async (state) => {
        signal.throwIfAborted();
        record.set({ atProvider: { ...record.object.status?.atProvider, ...state } as State });
        await record.flush();
      },
      recovered: () => record.mark(SYNCED, health(undefined)),
      event: (type, reason, message) => {
        this.#post({ type, reason, message });
        this.#postOnClaim({ type, reason, message });
      },
    };
    return this.#at("connect", () => controller.connect(pass));
  }

  /** Adds the finalizer before connecting, because from then on a controller may store things that need cleaning up. */
  async #initialize(): Promise<void> {
    const { record } = this.inputs;
    const { finalizers = [], annotations } = record.object.metadata;
    if (!finalizers.includes(FINALIZER) || !annotations?.[EXTERNAL_NAME]) {
      const changes = {
        finalizers: [...new Set([...finalizers, FINALIZER])],
        annotations: { [EXTERNAL_NAME]: externalNameOf(record.object) },
      };
      await record.writeMetadata(changes, { ifUnchanged: true });
    }
    await this.services.configs.recordUsage(record.object);
  }

  #observe(external: External): Promise<Observation> {
    return this.#at("observe", () => external.observe());
  }

  /** Updates the conditions before a change, which may take minutes. Only the loss of Ready is written at once. */
  async #beforeChange(seen: Observation): Promise<void> {
    const { record, history } = this.inputs;
    // Clear a fault from connecting or observing now. One from the change itself stays, or every retry would flap.
    const recovered = history.failedEarly;
    this.#changing = true;
    const lost = isReady(record.object) && !seen.available;
    if (!seen.available) record.mark(this.#notReady());
    if (recovered) record.mark(SYNCED);
    if (recovered || seen.fault) record.mark(health(seen.fault));
    if (lost) await this.#at("record", () => record.flush());
  }

  /** Unlike Crossplane, repeats an interrupted create: external names are deterministic, so nothing can be leaked. */
  async #create(external: External): Promise<void> {
    const { record } = this.inputs;
    const stamp = (annotation: string, ifUnchanged = false): Promise<void> =>
      record.writeMetadata({ annotations: { [annotation]: timestamp() } }, { ifUnchanged });
    const time = (annotation: string): number => timeIn(record.object, annotation);

    if (time(CREATE_PENDING) <= time(CREATE_SUCCEEDED)) await this.#at("record", () => stamp(CREATE_PENDING, true));
    try {
      await this.#at("create", () => external.create());
    } catch (error) {
      if (!this.inputs.signal.aborted && time(CREATE_FAILED) < time(CREATE_PENDING)) await stamp(CREATE_FAILED);
      throw error;
    }
    await this.#at("record", () => stamp(CREATE_SUCCEEDED));
    this.#post({ type: "Normal", reason: "CreatedExternalResource", message: "Created" });
  }

  #announceUpdate(quietMs: number): void {
    const { history } = this.inputs;
    const message = history.drifts ? `Updated: ${history.drifts.join("; ")}` : "Updated";
    this.#post({ type: "Normal", reason: "UpdatedExternalResource", message, quietMs });
    history.drifts = undefined;
  }

  async #succeed({ fault }: Observation): Promise<void> {
    this.inputs.history.failedEarly = false;
    if (fault) this.#warn(fault, fault.reason);
    await this.#at("record", () => this.#conclude(SYNCED, health(fault)));
  }

  async #conclude(...updates: ConditionUpdate[]): Promise<void> {
    const { record } = this.inputs;
    const { generation, annotations } = record.object.metadata;
    const request = annotations?.[RECONCILE_REQUESTED_AT];
    record.mark(...updates);
    record.set({ observedGeneration: generation, ...(request && { lastHandledReconcileAt: request }) });
    await record.flush();
  }

  #notReady(): ConditionUpdate {
    const reason = conditionOf(this.inputs.record.object, "Ready")?.reason ?? "Creating";
    return ready(reason === "Creating" ? "Creating" : "Unavailable");
  }

  async #at<T>(stage: Stage, work: () => Promise<T>): Promise<T> {
    this.inputs.signal.throwIfAborted();
    this.#stage = stage;
    return work();
  }

  #warn({ reason, message }: Fault, eventReason: string): void {
    this.#post({ type: "Warning", reason: eventReason, message, quietMs: REMINDER_MS });
    // The composition function normally carries a fault to the Claim, but it is not called during deletion.
    if (this.inputs.record.object.metadata.deletionTimestamp) {
      this.#postOnClaim({ type: "Warning", reason, message, quietMs: REMINDER_MS });
    }
  }

  #post(notice: Notice): void {
    this.services.recorder.post(this.inputs.record.object, notice);
  }

  #postOnClaim(notice: Notice): void {
    const { object } = this.inputs.record;
    const claim = claimOf(object);
    const message = `${object.kind} ${object.metadata.name}: ${notice.message}`;
    if (claim) this.services.recorder.postOnClaim(claim, { ...notice, message });
  }
}
