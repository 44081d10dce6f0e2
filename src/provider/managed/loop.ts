import { once } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import { isDeepStrictEqual } from "node:util";
import { Fault } from "../../api/fault.ts";
import type { Cache } from "../../kube/client.ts";
import { durationMs } from "../../api/duration.ts";
import type { Problem } from "../health.ts";
import { Scheduler, type Next } from "../scheduler.ts";
import { inputsOf, isSuperseded, isPaused, POLL_INTERVAL } from "./annotations.ts";
import type { Controller, Managed } from "./controller.ts";
import { timedOut } from "./failure.ts";
import { recordStates } from "./metrics.ts";
import { Reconciliation, type History, type Services } from "./reconciliation.ts";
import { ManagedRecord } from "./record.ts";

const SHORTEST_POLL_MS = 1000;

export interface LoopOptions {
  readonly pollMs: number;
  readonly syncMs: number;
  readonly stateMetricMs: number;
  readonly passesPerSecond: number;
  readonly maxBackoffMs?: number;
  /** How long an aborted pass gets to end by itself before the loop goes on without it. */
  readonly abortGraceMs: number;
}

/** Decides when each object of one kind gets a pass, and when a pass must stop. */
export class ManagedLoop<Parameters, State> {
  readonly #objects: Cache<Managed<Parameters, State>>;
  readonly #histories = new Map<string, History>();
  /** When each running pass began, by the awake clock. */
  readonly #running = new Map<string, number>();
  readonly #scheduler: Scheduler;
  #started = false;

  constructor(
    private readonly controller: Controller<Parameters, State>,
    private readonly services: Services,
    private readonly options: LoopOptions,
    private readonly signal: AbortSignal,
  ) {
    const { kind } = controller.resource;
    this.#objects = services.kube.watch(controller.resource);
    const pass = (name: string): Promise<Next> => {
      this.#running.set(name, services.clock.now());
      return this.#pass(name).finally(() => this.#running.delete(name));
    };
    this.#scheduler = new Scheduler(pass, {
      signal,
      maxBackoffMs: options.maxBackoffMs,
      startsPerSecond: options.passesPerSecond,
      onError: (err, name) => services.log.warn({ err, kind, name }, "Cannot reconcile"),
    });
    services.configs.serve(this.#objects, (name) => this.#request(name));
    this.#objects.onChange((next, previous) => {
      if (!next && previous) this.#histories.delete(previous.metadata.name);
      if (next && !(previous && isDeepStrictEqual(inputsOf(next), inputsOf(previous))))
        this.#request(next.metadata.name);
    });
  }

  async start(): Promise<void> {
    const { controller, services, options, signal } = this;
    await Promise.all([services.configs.synced(), controller.start((name) => this.#request(name), signal)]);
    this.#started = true;
    this.#every(options.syncMs, () => this.#objects.list().forEach(({ metadata }) => this.#request(metadata.name)));
    this.#every(options.stateMetricMs, () => recordStates(controller.resource, this.#objects.list()));
    services.log.info({ kind: controller.resource.kind }, "Reconciling");
  }

  /** Once the signal has aborted, resolves when the last pass has ended. */
  stopped(): Promise<void> {
    return this.#scheduler.settled();
  }

  /** For the health check. The loop is stuck if a pass still runs after its timeout should have ended it. */
  problems(): Problem[] {
    const { resource, passTimeoutMs } = this.controller;
    if (!this.#started) return [{ what: `The ${resource.kind} loop has not started` }];
    const overdue = [...this.#running].filter(([, since]) => this.services.clock.now() - since > passTimeoutMs);
    return overdue.map(([name]) => ({ what: `The ${resource.kind} loop is stuck on ${name}` }));
  }

  #request(name: string): void {
    if (this.#started) this.#scheduler.request(name);
  }

  #every(intervalMs: number, work: () => void): void {
    if (this.signal.aborted) return;
    const timer = setInterval(work, intervalMs);
    this.signal.addEventListener("abort", () => clearInterval(timer));
    work();
  }

  async #pass(name: string): Promise<Next> {
    const { controller, services, options } = this;
    // The cache may not have seen the last pass's writes yet.
    const object = await services.kube.get(controller.resource, { name });
    if (!object) return "idle";

    const interval = durationMs(object.metadata.annotations?.[POLL_INTERVAL]);
    const history = this.#histories.get(name) ?? {};
    this.#histories.set(name, history);
    const { signal, dispose } = this.#supervise(object);
    const reconciliation = new Reconciliation(services, {
      controller,
      record: new ManagedRecord(services.kube, controller.resource, object),
      history,
      pollMs: interval ? Math.max(interval, SHORTEST_POLL_MS) : options.pollMs,
      log: services.log.child({ kind: object.kind, name }),
      signal,
    });
    const abandoned = async (): Promise<never> => {
      if (!signal.aborted) await once(signal, "abort");
      await sleep(options.abortGraceMs, undefined, { ref: false });
      throw signal.reason;
    };
    try {
      return await Promise.race([reconciliation.run(), abandoned()]);
    } catch (error) {
      // An interruption is not a failure, so start the next pass without backoff.
      if (signal.aborted && !(signal.reason instanceof Fault)) return 0;
      await reconciliation.fail(signal.aborted ? signal.reason : error);
      return "backoff";
    } finally {
      dispose();
    }
  }

  /** A signal that aborts when this pass should no longer go on. */
  #supervise(object: Managed<Parameters, State>): { signal: AbortSignal; dispose: () => void } {
    const pass = new AbortController();
    const interrupt = (): void => pass.abort();
    const { passTimeoutMs } = this.controller;
    const { clock } = this.services;
    const deadline = setTimeout(() => {
      // If the laptop slept, reading the clock fires onWake, which interrupts the pass before it can time out.
      clock.now();
      pass.abort(timedOut(passTimeoutMs));
    }, passTimeoutMs);
    const unsubscribeWake = clock.onWake(interrupt);
    const unsubscribe = this.#objects.onChange((next, previous) => {
      if (previous?.metadata.uid !== object.metadata.uid) return;
      if (!next || isSuperseded(object, next) || (isPaused(next) && !isPaused(object))) interrupt();
    });
    this.signal.addEventListener("abort", interrupt);

    const cached = this.#objects.get(object.metadata);
    if (this.signal.aborted || (cached && isSuperseded(object, cached))) interrupt();
    const dispose = (): void => {
      clearTimeout(deadline);
      unsubscribe();
      unsubscribeWake();
      this.signal.removeEventListener("abort", interrupt);
    };
    return { signal: pass.signal, dispose };
  }
}
