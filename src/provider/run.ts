import { once, setMaxListeners } from "node:events";
import { hostname } from "node:os";
import { fillCredentials } from "./credentials/filler.ts";
import { Recorder } from "./events.ts";
import type { Health } from "./health.ts";
import { reportKeptResources } from "./kept-resources.ts";
import { Election } from "./leader.ts";
import type { Controller, ProviderContext } from "./managed/controller.ts";
import { ManagedLoop } from "./managed/loop.ts";
import { ProviderConfigs } from "./managed/provider-configs.ts";
import type { ProviderOptions } from "./options.ts";
import { reportRefusals } from "./refusals/reporter.ts";
import { COMPOSITES } from "./resources.ts";
import { protectVolumes } from "./volumes/protector.ts";

const ABORT_GRACE_MS = 10_000;

type AnyController = Controller<unknown, unknown>;
type ProcessContext = ProviderContext & { readonly health: Health };

/** Runs until `stop` aborts. Rejects if a controller cannot start or the lease is lost. */
export async function runProvider(
  context: ProcessContext,
  controllers: readonly AnyController[],
  options: ProviderOptions,
  stop: AbortSignal,
): Promise<void> {
  if (!options.leaderElection) return work(context, controllers, options, stop);

  const election = new Election(context, {
    identity: process.env.POD_NAME ? `pod/${process.env.POD_NAME}` : hostname(),
  });
  context.log.info("Waiting for the leader's lease");
  await election.acquire(stop).catch(() => undefined);
  const lost = new AbortController();
  const leading = AbortSignal.any([stop, lost.signal]);
  try {
    if (!stop.aborted) await Promise.all([election.hold(leading), work(context, controllers, options, leading)]);
  } finally {
    lost.abort();
  }
  await election.release();
}

async function work(
  context: ProcessContext,
  controllers: readonly AnyController[],
  options: ProviderOptions,
  signal: AbortSignal,
): Promise<void> {
  // Every running pass adds a listener to this signal, and any number of passes may run at once.
  setMaxListeners(0, signal);
  const stopping = signal.aborted ? Promise.resolve() : once(signal, "abort");
  const recorder = new Recorder(context.kube, context.log);
  const configs = new ProviderConfigs(context, signal);
  const services = { ...context, recorder, configs, managementPolicies: options.enableManagementPolicies };
  const loopOptions = {
    pollMs: options.poll,
    syncMs: options.sync,
    stateMetricMs: options.pollStateMetric,
    passesPerSecond: options.maxReconcileRate,
    maxBackoffMs: options.maxBackoff,
    abortGraceMs: ABORT_GRACE_MS,
  };
  const loops = controllers.map((controller) => new ManagedLoop(controller, services, loopOptions, signal));
  context.health.monitor(() => loops.flatMap((loop) => loop.problems()));
  fillCredentials(context, recorder, signal);
  const composites = context.kube.watch(COMPOSITES);
  reportRefusals(context, composites, recorder, signal);
  reportKeptResources(composites, recorder);
  protectVolumes(context, signal);

  await Promise.race([Promise.all(loops.map((loop) => loop.start())), stopping]);
  await stopping;
  await Promise.all(loops.map((loop) => loop.stopped()));
  await recorder.flushed();
}
