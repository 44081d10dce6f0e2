import { Fault, messageOf } from "../../api/fault.ts";

/** The stages of a pass, each with the reason of the event that Crossplane posts when it fails. */
export const FAILURE_EVENTS = {
  policy: "CannotUseInvalidManagementPolicy",
  initialize: "CannotInitializeManagedResource",
  connect: "CannotConnectToProvider",
  observe: "CannotObserveExternalResource",
  create: "CannotCreateExternalResource",
  update: "CannotUpdateExternalResource",
  delete: "CannotDeleteExternalResource",
  record: "CannotUpdateManagedResource",
} as const;

export type Stage = keyof typeof FAILURE_EVENTS;

/** Wraps an unexpected error in a Fault, so that every failure reaches the user with a reason. */
export const asFault = (error: unknown): Fault =>
  error instanceof Fault
    ? error
    : new Fault({
        reason: "ProviderError",
        problem: messageOf(error).replace(/\.$/, ""),
        remedy: "wait, as the provider tries again, and read its log if this lasts",
        cause: error,
      });

export const timedOut = (timeoutMs: number): Fault =>
  new Fault({
    reason: "PassTimedOut",
    problem: `The work did not finish within ${Math.round(timeoutMs / 1000)} s`,
    remedy: "wait, as the provider goes on from where it stopped, and check the host and the network if this repeats",
  });

export const NOTHING_TO_OBSERVE = new Fault({
  reason: "NothingToObserve",
  problem: "What this resource describes does not exist, and spec.managementPolicies does not allow creating it",
  remedy: "add Create to spec.managementPolicies",
});
