import type { Logger } from "pino";
import type { Fault } from "../../api/fault.ts";
import type { Condition } from "../../api/managed.ts";
import type { ProviderSettings } from "../../api/provider-config.ts";
import type { Kube, KubeObject, Resource } from "../../kube/client.ts";
import type { Clock } from "../awake-clock.ts";

export interface Managed<Parameters, State> extends KubeObject {
  spec: {
    forProvider: Parameters;
    providerConfigRef?: { name: string };
    deletionPolicy?: "Delete" | "Orphan";
    managementPolicies?: string[];
  };
  status?: {
    atProvider?: State;
    conditions?: Condition[];
    observedGeneration?: number;
    lastHandledReconcileAt?: string;
  };
}

export interface Observation {
  /** While deleting, the finalizer stays until this is false. */
  readonly exists: boolean;
  readonly upToDate: boolean;
  /** Sets the Ready condition. */
  readonly available: boolean;
  /** What differs, for the event that follows an update. */
  readonly drift?: string;
  /** Sets Healthy to false though the pass goes on. A thrown Fault does so too, and ends the pass. */
  readonly fault?: Fault;
  /** Asks for the next pass sooner than the poll. */
  readonly recheckMs?: number;
}

/** What one pass of the loop gives a controller. */
export interface Pass<Parameters, State> {
  readonly resource: Managed<Parameters, State>;
  readonly externalName: string;
  readonly settings: ProviderSettings;
  readonly log: Logger;
  /** Aborted on a change of spec, a deletion or a timeout, and when the laptop wakes or the provider stops. */
  readonly signal: AbortSignal;
  /** Merges into `status.atProvider` at once, writing only on a change. An undefined value removes its field. */
  report(state: Partial<State>): Promise<void>;
  /** Call once the step that failed in the last pass has succeeded. The next report then clears that fault. */
  recovered(): void;
  /** Posted on the resource, and on its Claim if it has one. */
  event(type: "Normal" | "Warning", reason: string, message: string): void;
}

/** One pass's access to the external resource. Every call is safe to repeat. The loop observes again after a change. */
export interface External {
  observe(): Promise<Observation>;
  create(): Promise<void>;
  update(): Promise<void>;
  /** May return with work left: the loop observes again until nothing exists. */
  delete(): Promise<void>;
}

export interface Controller<Parameters, State> {
  readonly resource: Resource<Managed<Parameters, State>>;
  readonly passTimeoutMs: number;
  /** Called once, as leader, before any pass. `requeue` asks for a pass now, whatever the backoff. */
  start(requeue: (name: string) => void, signal: AbortSignal): Promise<void>;
  connect(pass: Pass<Parameters, State>): Promise<External>;
  /** Called before the finalizer is removed, also when orphaning, to delete what is stored for this object. */
  release?(resource: Managed<Parameters, State>): Promise<void>;
}

/** What the provider's process gives each controller when making it. */
export interface ProviderContext {
  readonly kube: Kube;
  readonly log: Logger;
  /** The provider's own namespace. */
  readonly namespace: string;
  readonly clock: Clock;
}
