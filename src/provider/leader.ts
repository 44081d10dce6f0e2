import { setTimeout as sleep } from "node:timers/promises";
import { LEASE_NAME } from "../api/managed.ts";
import { waitFor } from "../async/wait.ts";
import { hasCode, type Key, type Kube } from "../kube/client.ts";
import { LEASES, PODS, type Lease } from "../kube/resources.ts";
import type { ProviderContext } from "./managed/controller.ts";

const LEASE_SECONDS = 60;
/** A leader that could not renew for this long stops, well before another may take over. */
const RENEW_DEADLINE_MS = 50_000;

export interface ElectionOptions {
  /** `pod/` and the pod's name, so that a restarted container has its lease back at once. */
  readonly identity: string;
  readonly renewMs?: number;
  readonly retryMs?: number;
}

const microTime = (): string => new Date().toISOString().replace("Z", "000Z");

/** Clears the lease's holder. Fails with a conflict if the lease has changed since it was read. */
export const releaseLease = (kube: Kube, { metadata }: Lease): Promise<Lease> =>
  kube.patch(LEASES, metadata, {
    metadata: { resourceVersion: metadata.resourceVersion },
    spec: { holderIdentity: "" },
  });

/** Leader election on a Lease. Expiry is judged by our own awake time, never by another machine's clock. */
export class Election {
  readonly #key: Key;
  readonly #options: Required<ElectionOptions>;
  #seen: { version?: string; at: number } = { at: 0 };

  constructor(
    private readonly context: ProviderContext,
    options: ElectionOptions,
  ) {
    this.#key = { namespace: context.namespace, name: LEASE_NAME };
    this.#options = { renewMs: 10_000, retryMs: 1000, ...options };
  }

  /** Resolves once this replica is the leader. Rejects if aborted first. */
  async acquire(signal: AbortSignal): Promise<void> {
    await waitFor(async () => (await this.#claim()) === "held", { intervalMs: this.#options.retryMs, signal });
  }

  /** Renews until aborted. Rejects when the lease is lost. */
  async hold(signal: AbortSignal): Promise<void> {
    const { clock } = this.context;
    const { renewMs, retryMs } = this.#options;
    let renewedAt = clock.now();
    let outcome = "held";
    // The deadline has its own loop, because a renewal may hang past it.
    const overdue = waitFor(() => clock.now() - renewedAt >= RENEW_DEADLINE_MS, { intervalMs: renewMs / 2, signal });
    const taken = async (): Promise<void> => {
      while (outcome !== "taken") {
        await sleep(outcome === "held" ? renewMs : retryMs, undefined, { signal });
        const startedAt = clock.now();
        outcome = await this.#claim();
        if (outcome === "held") renewedAt = startedAt;
      }
    };
    await Promise.race([overdue, taken()]).catch(() => undefined);
    if (!signal.aborted) throw new Error("Lost the leader's lease");
  }

  /** Lets the next leader start now rather than in a minute. */
  async release(): Promise<void> {
    const { kube } = this.context;
    const lease = await kube.get(LEASES, this.#key);
    if (lease?.spec?.holderIdentity === this.#options.identity) await releaseLease(kube, lease);
  }

  async #claim(): Promise<"held" | "taken" | "unknown"> {
    const { kube, log } = this.context;
    const { identity } = this.#options;
    try {
      const lease = await kube.get(LEASES, this.#key);
      const ours = lease?.spec?.holderIdentity === identity;
      if (lease && !ours && !this.#isFree(lease) && !(await this.#holderIsGone(lease))) return "taken";
      const spec = {
        holderIdentity: identity,
        leaseDurationSeconds: LEASE_SECONDS,
        renewTime: microTime(),
        ...(!ours && { acquireTime: microTime(), leaseTransitions: (lease?.spec?.leaseTransitions ?? -1) + 1 }),
      };
      if (!lease) await kube.create(LEASES, { metadata: this.#key, spec });
      else await kube.patch(LEASES, this.#key, { metadata: { resourceVersion: lease.metadata.resourceVersion }, spec });
      return "held";
    } catch (error) {
      if (!hasCode(error, 409)) log.warn({ err: error }, "Cannot claim the leader's lease");
      return "unknown";
    }
  }

  /** Whether the holder's pod has been deleted. Its token died with it, so it cannot still be leading. */
  async #holderIsGone({ spec }: Lease): Promise<boolean> {
    const [, name] = /^pod\/(.+)/.exec(spec?.holderIdentity ?? "") ?? [];
    return name !== undefined && !(await this.context.kube.get(PODS, { namespace: this.context.namespace, name }));
  }

  #isFree({ metadata, spec }: Lease): boolean {
    const now = this.context.clock.now();
    if (this.#seen.version !== metadata.resourceVersion) this.#seen = { version: metadata.resourceVersion, at: now };
    return !spec?.holderIdentity || now - this.#seen.at >= (spec.leaseDurationSeconds ?? LEASE_SECONDS) * 1000;
  }
}
