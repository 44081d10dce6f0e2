import { Registry } from "prom-client";

/** Everything that /metrics shows. Controllers add their own metrics to it. */
export const registry = new Registry();
