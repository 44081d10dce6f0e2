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

/** With the ports after it, asks the relay to pass on their callers. */
export const LISTEN = "listen";

/** The relay's error for an address that neither accepts nor refuses, as under a NetworkPolicy. */
export const NO_ANSWER = "no answer";
