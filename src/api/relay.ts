/** What commands, the relay, the function and the provider agree on. docs/architecture.md says how they work together. */

/** "true" on a relay's Lease and pod. */
export const RELAY_LABEL = "devenv.crossplane.io/relay";

/** On a relay that stands in for a workload, with the environment's id. "true" on a FunctionRevision that has one. */
export const SWAP_LABEL = "devenv.crossplane.io/swap";

/** On a relay's pod: whose command it serves, as `user@machine`. */
export const HOLDER_ANNOTATION = "devenv.crossplane.io/holder";

export const PAUSED_ANNOTATION = "crossplane.io/paused";

/** The provider deletes a relay's Lease that has not been renewed for this long. The pod goes with it. */
export const RELAY_LEASE_SECONDS = 30;

export const functionLeaseName = (name: string): string => `devenv-function-${name}`;

/** On the pod's loopback, so that only a port-forward reaches it. */
export const RELAY_PORT = 29_443;
export const RELAY_PROGRAM = "/opt/devenv/relay.mjs";

/** The relay's answer to a CONNECT that gets no answer, as under a NetworkPolicy. A refusal gives 502. */
export const NO_ANSWER = 504;

/** Each connection buffers at most one window. The session's limits are high, so that a stalled one blocks no other. */
export const SESSION_OPTIONS = { settings: { initialWindowSize: 2 ** 19 }, maxSessionMemory: 1024 };
export const SESSION_WINDOW = 2 ** 28;
