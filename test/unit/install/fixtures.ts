import { installBundle } from "../../../src/cli/installation/bundle.ts";
import { effectivePolicy } from "../../../src/cli/installation/preflight.ts";

export const tags = { function: "v1-f", provider: "v1-p", configuration: "v1-c", gateway: "g", agent: "a" };

export const inputFor = (
  registry = { forPods: "10.96.0.9:5000", forNodes: "127.0.0.1:30500" },
  settings = {},
  policy = {},
) => ({ namespace: "engine-room", registry, tags, settings, policy: effectivePolicy(policy) });

export const bundleFor = (...given: Parameters<typeof inputFor>) => installBundle(inputFor(...given));
