import type { ReasonTable } from "./entry.ts";

export const commandReasons = {
  ToolMissing: {
    meaning: "The command needs Docker with Buildx, Helm or the Crossplane CLI, and one is absent or does not work.",
    remedy: "Install the tool named and put it on `PATH`. If it is Docker, check that `docker info` answers.",
  },
  ToolFailed: {
    meaning: "Docker, Helm or the Crossplane CLI failed. The end of its output is shown.",
    remedy: "Fix what it reports and run the command again. Without a route to the internet, use the mirror flags.",
  },
  BuildMissing: {
    meaning: "A file that goes into an image or a package is not there.",
    remedy: "In a checkout, run `npm run build`. Otherwise install the npm package again.",
  },
  ClusterUnreachable: {
    meaning: "The API server does not answer, or does not accept the login.",
    remedy: "Check `kubectl get nodes`, or choose another cluster with `--kubeconfig` and `--context`.",
  },
  NotClusterAdmin: {
    meaning: "`install` and `uninstall` handle RBAC and privileged pods, which takes `cluster-admin`.",
    remedy: "Use an administrator's kubeconfig.",
  },
  ClaimsForbidden: {
    meaning: "This login may not read or write Claims. By default, `edit` and `view` do not include them.",
    remedy: "Ask an administrator to bind the ClusterRole `crossplane-devenv:edit` or `crossplane-devenv:view` to you.",
  },
  VersionTooOld: {
    meaning: "The cluster's Kubernetes or Crossplane is older than the oldest that is supported.",
    remedy: "Upgrade it to at least the version named.",
  },
  NoHomeNode: {
    meaning: "None of the cluster's own nodes is Ready, so there is nowhere to run the provider and the gateway.",
    remedy: "Bring a home node back, and check with `kubectl get nodes`.",
  },
  RegistryNeeded: {
    meaning:
      "The built-in registry cannot serve this cluster: its Service addresses are not private, or kube-proxy does not answer node ports on loopback.",
    remedy: "Pass `--registry` with one that you can push to and the cluster can pull from.",
  },
  InstallConflict: {
    meaning: "Something that `install` did not make has a name that it needs, or installs one of the same packages.",
    remedy: "Remove that object, or keep managing the installation by the means that made it.",
  },
  InstallTimedOut: {
    meaning: "`install` or `uninstall` timed out. The message says what it was waiting for.",
    remedy: "Fix the cause and run the command again, with a longer `--timeout` if need be. It resumes.",
  },
  StillInUse: {
    meaning: "`uninstall` found environments or NodeJoins. Without the provider, their hosts would never be cleaned.",
    remedy: "Delete them, wait until they are gone, and run `uninstall` again.",
  },
  GatewayCleanupFailed: {
    meaning: "The pod that removes the gateway's link, rules and key from a home node failed.",
    remedy: "Read that pod's log, fix the cause and run `uninstall` again.",
  },
} satisfies ReasonTable;
