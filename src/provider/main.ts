import { once } from "node:events";
import { collectDefaultMetrics } from "prom-client";
import { connectInCluster } from "../kube/in-cluster.ts";
import { createLogger, metricsServer } from "../telemetry/telemetry.ts";
import { AwakeClock } from "./awake-clock.ts";
import { enginePlacementController } from "./engine/controller.ts";
import { Health } from "./health.ts";
import { registry } from "./metrics.ts";
import { volumeMoveController } from "./moves/controller.ts";
import { nodeJoinController } from "./node-join/controller.ts";
import { providerCommand, type ProviderOptions } from "./options.ts";
import { podPlacementController } from "./placement/controller.ts";
import { servePlacement } from "./placement/webhook.ts";
import { runProvider } from "./run.ts";

/** Less than the 30 s after which the kubelet kills a pod. */
const SHUTDOWN_MS = 20_000;

const options = providerCommand().parse().opts<ProviderOptions>();
const log = createLogger({ debug: options.debug, stacks: options.debug });

const stop = new AbortController();
for (const signal of ["SIGTERM", "SIGINT"]) {
  process.once(signal, () => {
    log.info({ signal }, "Stopping");
    stop.abort();
    setTimeout(() => process.exit(0), SHUTDOWN_MS);
  });
}
// An unhandled rejection in the work on one object must not stop the provider for all the others.
process.on("unhandledRejection", (err) => log.error({ err }, "Unhandled rejection"));

try {
  const namespace = process.env.POD_NAMESPACE;
  if (!namespace) throw new Error("POD_NAMESPACE is not set: this program runs only in the pod that Crossplane makes");
  const kube = connectInCluster({ onWatchError: (err, { kind }) => log.warn({ err, kind }, "Watch failed; retrying") });
  const health = new Health(kube, stop.signal);
  health.monitor(() => kube.staleWatches());
  const context = { kube, log, namespace, health, clock: new AwakeClock(stop.signal) };
  // By default the event loop is sampled 100 times a second, which would be most of an idle provider's CPU use.
  collectDefaultMetrics({ register: registry, eventLoopMonitoringPrecision: 1000 });
  await once(metricsServer(registry, () => health.failures()).listen(options.metricsBindAddress), "listening");

  const timing = { homeAfterMs: options.engineHomeAfter, returnAfterMs: options.engineReturnAfter };
  const controllers = [
    nodeJoinController(context),
    enginePlacementController(context, timing),
    volumeMoveController(context),
    podPlacementController(context, await servePlacement(context)),
  ];
  await runProvider(context, controllers, options, stop.signal);
  process.exit(0);
} catch (error) {
  log.fatal({ err: error }, "The provider cannot go on");
  process.exit(1);
}
