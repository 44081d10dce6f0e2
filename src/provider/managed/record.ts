import { isDeepStrictEqual } from "node:util";
import pLimit from "p-limit";
import type { Fault } from "../../api/fault.ts";
import { HEALTHY_CONDITION, type Condition } from "../../api/managed.ts";
import type { Kube, ObjectMeta, Resource } from "../../kube/client.ts";
import type { Managed } from "./controller.ts";

export type ConditionUpdate = Pick<Condition, "type" | "status" | "reason" | "message">;

export const ready = (reason: "Available" | "Unavailable" | "Creating" | "Deleting"): ConditionUpdate => ({
  type: "Ready",
  status: reason === "Available" ? "True" : "False",
  reason,
});

export const SYNCED: ConditionUpdate = { type: "Synced", status: "True", reason: "ReconcileSuccess" };

export const notSynced = (reason: "ReconcileError" | "ReconcilePaused", message: string): ConditionUpdate => ({
  type: "Synced",
  status: "False",
  reason,
  message,
});

export const health = (fault?: Fault): ConditionUpdate =>
  fault
    ? { type: HEALTHY_CONDITION, status: "False", reason: fault.reason, message: fault.message }
    : { type: HEALTHY_CONDITION, status: "True", reason: "NoFault" };

/** A condition that says the same as before keeps its time, so that an unchanged state causes no write. */
function withUpdate(conditions: readonly Condition[], update: ConditionUpdate, observedGeneration = 0): Condition[] {
  const previous = conditions.find(({ type }) => type === update.type);
  const unchanged = previous?.status === update.status && previous.reason === update.reason;
  const lastTransitionTime = unchanged ? previous.lastTransitionTime : timestamp();
  const next = { ...update, lastTransitionTime, observedGeneration };
  return previous ? conditions.map((condition) => (condition === previous ? next : condition)) : [...conditions, next];
}

/** RFC 3339 in whole seconds, as Kubernetes writes times. */
export const timestamp = (): string => new Date().toISOString().replace(/\.\d+/, "");

type Status<State> = NonNullable<Managed<unknown, State>["status"]>;

/**
 * One pass's copy of a managed resource. Changes to its status gather here and go out together, because Crossplane's
 * circuit breaker counts every write.
 */
export class ManagedRecord<Parameters, State> {
  #stored: Managed<Parameters, State>;
  #status: Status<State>;
  readonly #oneAtATime = pLimit(1);

  constructor(
    private readonly kube: Kube,
    private readonly resource: Resource<Managed<Parameters, State>>,
    private readonly initial: Managed<Parameters, State>,
  ) {
    this.#stored = initial;
    this.#status = initial.status ?? {};
  }

  /** The spec that the pass began with, and the status so far. */
  get object(): Managed<Parameters, State> {
    const { annotations, finalizers } = this.#stored.metadata;
    return { ...this.initial, metadata: { ...this.initial.metadata, annotations, finalizers }, status: this.#status };
  }

  set(status: Status<State>): void {
    // Through JSON, so that an undefined value removes its field.
    this.#status = JSON.parse(JSON.stringify({ ...this.#status, ...status })) as Status<State>;
  }

  mark(...updates: ConditionUpdate[]): void {
    const { generation } = this.initial.metadata;
    const before = this.#status.conditions ?? [];
    this.set({ conditions: updates.reduce((all, update) => withUpdate(all, update, generation), before) });
  }

  /** Writes the status, if it differs from the stored one. */
  async flush(): Promise<void> {
    await this.#oneAtATime(async () => {
      const [stored, wanted] = [this.#stored.status ?? {}, this.#status];
      if (isDeepStrictEqual(stored, wanted)) return;
      const removed = Object.fromEntries(Object.keys(stored.atProvider ?? {}).map((key) => [key, null]));
      const status = { ...wanted, atProvider: wanted.atProvider && { ...removed, ...wanted.atProvider } };
      const { uid } = this.initial.metadata;
      await this.#patch({ metadata: { uid }, status }, "status");
    });
  }

  /** With `ifUnchanged`, fails with a conflict if someone else wrote since we last did. */
  async writeMetadata(changes: Partial<ObjectMeta>, { ifUnchanged }: { ifUnchanged: boolean }): Promise<void> {
    await this.#oneAtATime(() => {
      const { uid, resourceVersion } = this.#stored.metadata;
      return this.#patch({ metadata: { ...changes, uid, ...(ifUnchanged && { resourceVersion }) } });
    });
  }

  async #patch(patch: object, subresource?: "status"): Promise<void> {
    const options = { fieldManager: "provider-nodejoin", subresource };
    this.#stored = await this.kube.patch(this.resource, this.initial.metadata, patch, options);
  }
}
