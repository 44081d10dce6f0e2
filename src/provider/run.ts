import { once, setMaxListeners } from "node:events";
import { hostname } from "node:os";
import { fillCredentials } from "./credentials.ts";
import { Recorder } from "./events.ts";
import type { Health } from "./health.ts";
import { reportKeptResources } from "./kept-resources.ts";
import { Election } from "./leader.ts";
import type { Controller, ProviderContext } from "./managed/controller.ts";
import { ManagedLoop } from "./managed/loop.ts";
import { ProviderConfigs } from "./managed/provider-configs.ts";
import type { ProviderOptions } from "./options.ts";
import { reportRefusals } from "./refusals.ts";
import { expireRelays } from "./relays.ts";
import { keepVolumes } from "./volumes/keeper.ts";

const ABORT_GRACE_MS = 10_000;

/** Runs until `stop` aborts. Rejects if a controller cannot start or the lease is lost. */
export async function runProvider(
  context: ProviderContext & { readonly health: Health },
  controllers: readonly Controller<unknown, unknown>[],
  options: ProviderOptions,
  stop: AbortSignal,
): Promise<void> {
  const loopOptions = {
    pollMs: options.poll,
    syncMs: options.sync,
    stateMetricMs: options.pollStateMetric,
    passesPerSecond: options.maxReconcileRate,
    maxBackoffMs: options.maxBackoff,
    abortGraceMs: ABORT_GRACE_MS,
  };

  async function work(signal: AbortSignal): Promise<void> {
    // Every running pass adds a listener to this signal, and any number of passes may run at once.
    setMaxListeners(0, signal);
    const stopping = signal.aborted ? Promise.resolve() : once(signal, "abort");
    const recorder = new Recorder(context.kube, context.log);
    const configs = new ProviderConfigs(context, signal);
    const services = { ...context, recorder, configs, managementPolicies: options.enableManagementPolicies };
    const loops = controllers.map((controller) => new ManagedLoop(controller, services, loopOptions, signal));
    context.health.monitor(() => loops.flatMap((loop) => loop.problems()));
    fillCredentials(context, recorder, signal);
    reportRefusals(context, recorder, signal);
    reportKeptResources(context, recorder);
    keepVolumes(context, signal);
    expireRelays(context, signal);

    await Promise.race([Promise.all(loops.map((loop) => loop.start())), stopping]);
    await stopping;
    await Promise.all(loops.map((loop) => loop.stopped()));
    await recorder.flushed();
  }

  if (!options.leaderElection) return work(stop);
  const identity = process.env.POD_NAME ? `pod/${process.env.POD_NAME}` : hostname();
  const election = new Election(context, { identity });
  context.log.info("Waiting for the leader's lease");
  await election.acquire(stop).catch(() => undefined);
  const lost = new AbortController();
  const leading = AbortSignal.any([stop, lost.signal]);
  if (!stop.aborted) await Promise.all([election.hold(leading), work(leading)]).finally(() => lost.abort());
  await election.release();
}
