/** Keeps a relay for as long as a command runs: its Lease, its pod and the link to it. Whichever is lost is made again. */
import { randomBytes } from "node:crypto";
import { setMaxListeners } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import { Fault, messageOf } from "../../api/fault.ts";
import { RELAY_PORT } from "../../api/relay.ts";
import { Link } from "../../async/link.ts";
import { waitFor } from "../../async/wait.ts";
import { hasCode, type Key } from "../../kube/client.ts";
import type { Connection } from "../../kube/connect.ts";
import { hasEnded, type Lease, LEASES, type Pod, PODS } from "../../kube/resources.ts";
import type { Environment } from "../cluster/environments.ts";
import { podTrouble } from "../cluster/pods.ts";
import { dialPod } from "../cluster/streams.ts";
import { HOLDER, RENEW_MS, renewLease, takeLease } from "./hold.ts";
import { relayPod, type RelaySpec } from "./pod.ts";

const POLL_MS = 100;
const RETRY_MS = 1000;
/** After a refusal, which only a person can put right. */
const SLOW_RETRY_MS = 60_000;
const START_TIMEOUT_MS = 60_000;
/** How long a command that is ending waits for the cluster. The Lease expires anyway. */
const RELEASE_MS = 5000;

export const uniqueName = (prefix: string): string => `${prefix}-${randomBytes(3).toString("hex")}`;

export const relayImageOf = (environments: readonly Environment[]): string | undefined =>
  environments.map(({ status }) => status?.relayImage).find(Boolean);

export interface RelayOptions extends RelaySpec {
  readonly lease: Key;
  /** What only one command may run at a time. */
  readonly title: string;
  /** Hears of each new problem, and with none that it has passed. */
  readonly onProblem?: (problem?: Error) => void;
}

const cannotStart = (why: string, remedy: string, cause?: unknown): Fault =>
  new Fault({ reason: "RelayFailed", problem: `The relay's pod cannot start: ${why}`, remedy, cause });

export class Relay {
  readonly #stop = new AbortController();
  readonly #kept: Promise<void>;
  #lease?: Lease;
  #pod?: Pod;
  #link?: Link;
  #problem?: Error;
  #setUp?: (link: Link, pod: Pod) => Promise<void>;

  constructor(
    private readonly kube: Connection,
    private readonly options: RelayOptions,
  ) {
    // Each connection that waits for the link listens to it.
    setMaxListeners(0, this.#stop.signal);
    const renewing = setInterval(() => void this.#renew().catch(() => undefined), RENEW_MS).unref();
    this.#kept = this.#keep().finally(() => clearInterval(renewing));
  }

  /** The link, once the attempt that is under way has made one. Throws while attempts fail. */
  async link(): Promise<Link> {
    const found = await waitFor(() => this.#link ?? this.#problem, { intervalMs: 20, signal: this.#stop.signal });
    if (found instanceof Link) return found;
    throw found as Error;
  }

  /** Runs `setUp` now, and again for each later link. */
  async onEachLink(setUp: (link: Link, pod: Pod) => Promise<void>): Promise<void> {
    const link = await this.link();
    this.#setUp = setUp;
    await setUp(link, this.#pod as Pod);
  }

  async close(): Promise<void> {
    this.#stop.abort();
    this.#link?.close();
    const release = async (): Promise<void> => {
      await this.#kept;
      // The garbage collector would delete the pod too, but later.
      if (this.#pod) await this.kube.delete(PODS, this.#pod.metadata);
      if (this.#lease) await this.kube.delete(LEASES, this.#lease.metadata, { uid: this.#lease.metadata.uid });
    };
    await Promise.race([release().catch(() => undefined), sleep(RELEASE_MS, undefined, { ref: false })]);
  }

  async #renew(): Promise<void> {
    const lease = this.#lease;
    if (!lease || (await renewLease(this.kube, lease)) || this.#lease !== lease) return;
    // Its pod is being collected.
    this.#lease = this.#pod = undefined;
    this.#link?.close("its Lease has expired");
  }

  async #keep(): Promise<void> {
    const { signal } = this.#stop;
    while (!signal.aborted) {
      try {
        const link = await this.#connect();
        if (signal.aborted) return link.close();
        this.#link = link;
        this.#report(undefined);
        await link.closed;
        this.#link = undefined;
      } catch (error) {
        if (!signal.aborted) this.#report(error as Error);
        const isRefused = error instanceof Fault && hasCode(error.cause, 403);
        await sleep(isRefused ? SLOW_RETRY_MS : RETRY_MS, undefined, { signal }).catch(() => undefined);
      }
    }
  }

  #report(problem: Error | undefined): void {
    // A refused pod has another name on each try.
    const kindOf = (error?: Error): string | undefined => (error instanceof Fault ? error.reason : error && "other");
    if (kindOf(problem) !== kindOf(this.#problem)) this.options.onProblem?.(problem);
    this.#problem = problem;
  }

  async #provide(): Promise<Pod> {
    const { kube, options } = this;
    await this.#renew();
    const lease = (this.#lease ??= await takeLease(kube, options.lease, options.title));
    const pod = this.#pod && (await kube.get(PODS, this.#pod.metadata));
    if (pod && !pod.metadata.deletionTimestamp && !hasEnded(pod)) return pod;
    if (pod) await kube.delete(PODS, pod.metadata);
    return (this.#pod = await kube.create(PODS, relayPod(lease, uniqueName(lease.metadata.name), HOLDER, options)));
  }

  async #connect(): Promise<Link> {
    const { metadata } = await this.#provide().catch((cause: unknown) => {
      if (!hasCode(cause, 403)) throw cause;
      const remedy = "ask for the namespace's edit role, or for room in its quota";
      throw cannotStart(cause.message, remedy, cause);
    });
    let failure: unknown = "it is still pending";
    const attempt = async (): Promise<Link | undefined> => {
      const pod = await this.kube.get(PODS, metadata);
      if (!pod || hasEnded(pod)) throw new Error("the relay's pod has gone");
      const trouble = podTrouble(pod);
      if (trouble) throw cannotStart(trouble, `see \`kubectl describe pod -n ${metadata.namespace} ${metadata.name}\``);
      if (pod.status?.phase !== "Running") return undefined;
      const link = new Link(await dialPod(this.kube.config, metadata, RELAY_PORT), { isInitiator: true });
      // The program may not listen yet.
      const cause = await Promise.race([link.heard, link.closed]);
      return cause ? void (failure = cause) : link;
    };
    // Tries are counted and not timed, so that the laptop's sleep is no failure.
    let tries = 0;
    const clock = { now: (): number => tries++ * POLL_MS };
    const link = await waitFor(attempt, {
      intervalMs: POLL_MS,
      timeoutMs: START_TIMEOUT_MS,
      clock,
      signal: this.#stop.signal,
    });
    if (!link) throw cannotStart(messageOf(failure), "check the cluster's own nodes with `kubectl devenv doctor`");
    await this.#setUp?.(link, this.#pod as Pod).catch((error: unknown) => {
      link.close();
      throw error;
    });
    return link;
  }
}
