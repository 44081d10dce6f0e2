import { setMaxListeners } from "node:events";
import { pino } from "pino";
import { onTestFinished, vi } from "vitest";
import { EVENTS } from "../../../src/kube/resources.ts";
import { Recorder } from "../../../src/provider/events.ts";
import type { Controller } from "../../../src/provider/managed/controller.ts";
import { ManagedLoop, type LoopOptions } from "../../../src/provider/managed/loop.ts";
import { ProviderConfigs } from "../../../src/provider/managed/provider-configs.ts";
import { CLAIMS, PROVIDER_CONFIGS } from "../../../src/provider/resources.ts";
import { MemoryKube } from "../support/memory-kube.ts";

export const CLAIM = { namespace: "alice", name: "shop" };
export const CLAIM_LABELS = { "crossplane.io/claim-name": "shop", "crossplane.io/claim-namespace": "alice" };

/** A stand-in for the awake clock, moved by hand. */
export class ManualClock {
  ms = 0;
  readonly #listeners = new Set<() => void>();
  now = () => this.ms;
  wake = () => this.#listeners.forEach((listener) => listener());
  onWake(listener: () => void) {
    this.#listeners.add(listener);
    return () => void this.#listeners.delete(listener);
  }
}

/** What the provider gives its parts, on an in-memory cluster with one Claim. It stops with the test. */
export function testContext(kube = new MemoryKube()) {
  kube.unshareWatches();
  const stop = new AbortController();
  setMaxListeners(0, stop.signal);
  onTestFinished(() => stop.abort());
  const log = pino({ level: "silent" });
  kube.put(CLAIMS, { metadata: CLAIM });
  kube.put(PROVIDER_CONFIGS, { metadata: { name: "default" }, spec: {} });
  const recorder = new Recorder(kube, log);
  return { kube, log, namespace: "crossplane-system", clock: new ManualClock(), recorder, stop, signal: stop.signal };
}

export type TestContext = ReturnType<typeof testContext>;

export async function runLoop<P, S>(
  context: TestContext,
  controller: Controller<P, S>,
  options?: Partial<LoopOptions>,
) {
  const services = { ...context, configs: new ProviderConfigs(context, context.signal), managementPolicies: true };
  const defaults = { pollMs: 60_000, syncMs: 3_600_000, stateMetricMs: 5000, passesPerSecond: 1000, abortGraceMs: 50 };
  const loop = new ManagedLoop(controller, services, { ...defaults, ...options }, context.signal);
  await loop.start();
  return loop;
}

export const eventually = <T>(check: () => T) => vi.waitFor(check, { timeout: 20_000, interval: 5 });

export const eventsOn = (kube: MemoryKube, kind: string) =>
  kube.all(EVENTS).filter(({ involvedObject }) => involvedObject.kind === kind);

export const reasonsOn = (kube: MemoryKube, kind: string) => eventsOn(kube, kind).map(({ reason }) => reason);
