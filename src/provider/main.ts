import { pino } from "pino";
import { collectDefaultMetrics } from "prom-client";
import { messageOf } from "../api/fault.ts";
import { AwakeClock } from "./awake-clock.ts";
import { connect } from "./connect.ts";
import { enginePlacementController } from "./engine/controller.ts";
import { registry, serveMetrics } from "./metrics.ts";
import { nodeJoinController } from "./node-join/controller.ts";
import { providerCommand, type ProviderOptions } from "./options.ts";
import { runProvider } from "./run.ts";

/** Less than the 30 s after which the kubelet kills a pod. */
const SHUTDOWN_MS = 20_000;

const options = providerCommand().parse().opts<ProviderOptions>();
const log = pino({
  level: options.debug ? "debug" : "info",
  base: undefined,
  timestamp: pino.stdTimeFunctions.isoTime,
  formatters: { level: (level) => ({ level }) },
  // The default prints every property of an error, and a library's may hold a key or a command's input.
  serializers: {
    err: (error: unknown) => (options.debug && error instanceof Error ? error.stack : error && messageOf(error)),
  },
});

const stop = new AbortController();
for (const signal of ["SIGTERM", "SIGINT"]) {
  process.once(signal, () => {
    log.info({ signal }, "Stopping");
    stop.abort();
    setTimeout(() => process.exit(0), SHUTDOWN_MS);
  });
}
// One object's stray promise must not stop the repair of all the others.
process.on("unhandledRejection", (err) => log.error({ err }, "Unhandled rejection"));

try {
  const { kube, namespace } = await connect({
    onWatchError: (err, { kind }) => log.warn({ err, kind }, "Watch failed; retrying"),
  });
  const context = { kube, log, namespace, clock: new AwakeClock(stop.signal) };
  // By default it wakes a hundred times a second, which is most of what a small cluster costs at rest.
  collectDefaultMetrics({ register: registry, eventLoopMonitoringPrecision: 100 });
  await serveMetrics(options.metricsBindAddress);

  const timing = { homeAfterMs: options.engineHomeAfter, returnAfterMs: options.engineReturnAfter };
  const controllers = [nodeJoinController(context), enginePlacementController(context, timing)];
  await runProvider(context, controllers, options, stop.signal);
  process.exit(0);
} catch (error) {
  log.fatal({ err: error }, "The provider cannot go on");
  process.exit(1);
}
