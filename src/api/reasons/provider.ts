import type { ReasonTable } from "./entry.ts";

export const providerReasons = {
  KubeconfigUnusable: {
    meaning: "There is no kubeconfig, it cannot be read, or it has no such context.",
    remedy: "Check that `kubectl get nodes` works, or pass `--kubeconfig` and `--context`.",
  },
  ProviderConfigMissing: {
    meaning: "A managed resource names a ProviderConfig that does not exist.",
    remedy: "Create it, with an empty spec for the defaults. `kubectl devenv install` makes the one named `default`.",
  },
  ProviderConfigInvalid: {
    meaning: "A ProviderConfig holds a value that the provider cannot use.",
    remedy: "Correct the field that the message names.",
  },
  ManagementPolicyInvalid: {
    meaning:
      "`spec.managementPolicies` is a combination that Crossplane does not support, or the feature is switched off.",
    remedy: 'Use `["*"]`, or `Observe` with other actions. Until then the resource is neither changed nor deleted.',
  },
  NothingToObserve: {
    meaning: "What the resource describes does not exist, and its management policies do not allow creating it.",
    remedy: "Add `Create` to `spec.managementPolicies`.",
  },
  PassTimedOut: {
    meaning: "One pass over a resource ran out of time. The next pass resumes where it stopped.",
    remedy: "If it repeats, look for a slow host or network.",
  },
  ProviderError: {
    meaning: "The provider met an error that has no reason of its own, often a busy or restarting API server.",
    remedy: "It tries again within 30 seconds. If it lasts, read the provider's log.",
  },
  CredentialsTemplateInvalid: {
    meaning: "A credential Secret's template is not a JSON map of Secret keys to text, so the Secret stays empty.",
    remedy: "Correct the preset in the policy.",
  },
  QuotaExceeded: {
    meaning:
      "A ResourceQuota made the API server refuse one of the environment's objects. Its other objects may not be applied either.",
    remedy: "Ask for less in the Claim, or raise the quota. `kubectl describe quota` shows what is used.",
  },
  ApplyRefused: {
    meaning:
      "The API server refused one of the environment's objects: it is invalid, a webhook denied it, or Crossplane lacks the permission.",
    remedy: "The Event on the Claim quotes the refusal. Change the Claim, or whatever refuses it.",
  },
  CompositionFailed: {
    meaning: "Crossplane could not run the composition, for instance because the function is not up.",
    remedy: "Check that every package in `kubectl get pkg` is healthy.",
  },
  EngineTaken: {
    meaning: "A cluster has one engine, and an older Claim has it. The message names that Claim.",
    remedy: "Remove the `engine` scope from one of the two. The engine then moves to the other Claim by itself.",
  },
  EngineAtHome: {
    meaning: "The engine node is not Ready, or not yet stable again, so the engine runs on a home node.",
    remedy: "Bring the host back. The engine returns once the node has been stable for five minutes.",
  },
  EngineStuck: {
    meaning: "A part of the engine cannot start where it should run: its pod is refused, does not fit, or fails there.",
    remedy: "Follow the message. `kubectl describe` on the Deployment and its pods says more.",
  },
  PlacementImpossible: {
    meaning: "`spec.placement` is set in Crossplane's own namespace, or the provider runs outside Crossplane.",
    remedy: "Put the environment in another namespace, or remove the rules.",
  },
} satisfies ReasonTable;
