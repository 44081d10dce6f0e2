import type { ReasonTable } from "./entry.ts";

export const commandReasons = {
  ToolMissing: {
    meaning:
      "Docker is absent or does not answer. Or Helm, Buildx, Compose or kind is not installed, and cannot be fetched. Or kubectl, or the command given to `run`, is not on PATH.",
    remedy:
      "Check that `docker info` answers. Install any other tool that is named, or point `--tool-source` at a mirror.",
  },
  ToolFailed: {
    meaning: "Docker, Helm or kind failed. The end of its output is shown.",
    remedy: "Fix what it reports and run the command again. Without a route to the internet, use the mirror flags.",
  },
  PushFailed: {
    meaning: "The registry does not answer, or refuses an image or a package.",
    remedy:
      "Run `docker login` for it. If its certificate is from an authority of your own, name that file in `NODE_EXTRA_CA_CERTS`.",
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
    meaning:
      "`install` and `uninstall` handle RBAC and privileged pods, and `top` asks kubelets, which takes `cluster-admin`.",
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
      "The built-in registry cannot serve this cluster: its Service addresses are not private. Or `up` finds none that you may use.",
    remedy: "Pass `--registry`, or to `up` `--push-to`, with one that you can push to and the cluster can pull from.",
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
  NotInstalled: {
    meaning: "The cluster does not know the kind `DevEnvironment`.",
    remedy: "Run `kubectl devenv install`, or choose another cluster with `--context`.",
  },
  EnvironmentNotFound: {
    meaning: "The namespace or file has no environment of that name, or has several and none was named.",
    remedy: "Name one of those that the message lists, or choose another namespace with `-n`.",
  },
  EnvironmentTimedOut: {
    meaning: "`up` gave up waiting. The Claim has been applied, and the work goes on.",
    remedy: "Follow it with `kubectl devenv status --watch`, or run `up` again with a longer `--timeout`.",
  },
  EnvironmentDeleting: {
    meaning: "The environment is being deleted, so it takes no new node.",
    remedy: "Wait until `kubectl devenv status` no longer shows it, and run the command again.",
  },
  NodeNotFound: {
    meaning: "The environment or host has no node of that name, or the name fits several.",
    remedy: "Use one of the names that the message lists.",
  },
  NodeExists: {
    meaning: "`node add` was given the name of a node that is on another host.",
    remedy: "Choose another name, or run `node remove` first.",
  },
  NodeLeaving: {
    meaning: "A node of that name is still being drained and removed from its host.",
    remedy: "Wait for it with `node remove`, and add it again.",
  },
  NodeTimedOut: {
    meaning: "`node add` or `node remove` gave up waiting. The Claim has been changed, and the work goes on.",
    remedy: "Follow it with `kubectl devenv status --watch`, or run the command again with a longer `--timeout`.",
  },
  SshConfigUnusable: {
    meaning:
      "OpenSSH is missing or cannot read your SSH settings, or they use `ProxyCommand` or more than one jump host.",
    remedy: "Check `ssh -G HOST`. Use `ProxyJump` with one host, or pass other settings with `--ssh-config`.",
  },
  SshKeyMissing: {
    meaning: "The file given with `--identity` or `--jump-identity` cannot be read.",
    remedy: "Name a private key's file, or leave the flag out to log in with your own `ssh`.",
  },
  SshLoginFailed: {
    meaning: "Your own `ssh` cannot log in to the host or the jump host. Nothing was changed.",
    remedy: "Get `ssh HOST` to work, and run the command again.",
  },
  KeyNotInstalled: {
    meaning:
      "The environment's key cannot be added to `~/.ssh/authorized_keys`, or the SSH server does not read that file. Nothing was changed.",
    remedy:
      "Authorize a key made for this purpose, and pass it with `--identity`, or `--jump-identity` for a jump host.",
  },
  KeyLeftBehind: {
    meaning: "No node uses the environment's key on a host any more, but it could not be removed there.",
    remedy: "Delete the line marked `crossplane-devenv:` from that user's `~/.ssh/authorized_keys`, or run `wipe`.",
  },
  HostKeyUnknown: {
    meaning: "Nobody has confirmed the host's key. Without that no password is sent, and a command does not log in.",
    remedy:
      "Check the fingerprint on the host. List it in the node's `hostKeys`; for a command, log in once with `ssh` or pass `--host-key`.",
  },
  AnswerMissing: {
    meaning: "The command asked for a passphrase, a password or consent, and got none.",
    remedy: "Run it in a terminal, or give each answer as a line on standard input. `wipe` also takes `--yes`.",
  },
  FileNotEditable: {
    meaning:
      "The file cannot be written or is locked, or its nodes are shared through an anchor, so an edit would change more.",
    remedy: "Check its permissions, or make the change by hand. The file is as it was.",
  },
  FileExists: {
    meaning: "`import -o` or `export -o` would replace a file, and nobody has agreed to that. Nothing was written.",
    remedy: "Name another file, or pass `--yes`.",
  },
  OutputFailed: {
    meaning: "The command's output could not be written, as on a full disk. What was written is incomplete.",
    remedy: "Free some space or send the output elsewhere, and run the command again.",
  },
  LocalPortUnavailable: {
    meaning:
      "`forward` cannot listen on a `localPort`, or the process of `run` could not listen on its workload's port: something else has it, or it is reserved for root.",
    remedy: "Stop the other program, choose another `localPort`, or give `run` another with `--port PORT:LOCAL`.",
  },
  ArchiveInvalid: {
    meaning:
      "`data import` was given a file that is cut short, reaches outside its folder or is of another workload. Nothing was changed.",
    remedy:
      "Give a whole, uncompressed file from `data export`, and a workload with the same volumes, user and database.",
  },
  TransferFailed: {
    meaning:
      "The pod of `data export` or `data import` was refused, or broke off. The message says what state the data is in.",
    remedy: "Fix what it names, and run the command again. An import needs room for the old files and the new.",
  },
  DataNotDeleted: {
    meaning: "`data delete` was given data that is unknown, in use, or on a host that has left.",
    remedy: "See `kubectl devenv data list`. On a host that has left, use `wipe --delete-data`, and then `--forget`.",
  },
  WorkloadNotRunning: {
    meaning: "The workload has no pod to enter or restart: it has not started, is suspended, or is swapped by `run`.",
    remedy: "See `kubectl devenv status`.",
  },
  RunImpossible: {
    meaning:
      "`run` was given a workload with stored data, or a function that is missing or paused. Or it has no private folder.",
    remedy: "Act on the message. To reach a database, use `kubectl devenv run -- COMMAND`.",
  },
  AlreadyRun: {
    meaning: "Another `run` has that workload or function. The message says whose it is.",
    remedy: "Ask them to end it. If their command was killed or their machine sleeps, wait 30 s.",
  },
  RelayFailed: {
    meaning:
      "The [relay's pod](run.md#the-relay) is refused, or does not start on a home node. `forward` goes on without it.",
    remedy: "Ask for the namespace's `edit` role or for room in its quota, or fix what the message names.",
  },
  ImageUnusable: {
    meaning: "`load` was given an image that this machine's Docker does not have, or one with no name and tag.",
    remedy: "Build, pull or tag it first. With Buildx, pass `--load`.",
  },
  WrongArchitecture: {
    meaning: "The image is built for another platform than one of the scope's nodes. Nothing was sent.",
    remedy: "Build it with the `--platform` that the message gives.",
  },
  ScopeHasNoNodes: {
    meaning: "The environment has no node of its own in that scope: it is unknown, runs at home, or is borrowed.",
    remedy: "Choose another `--scope`. At home, use `up`, `kind load docker-image` or `k3d image import`.",
  },
  NodeUnreachable: {
    meaning: "A node of the scope is not ready, so it did not get the image. The others did.",
    remedy: "See `kubectl devenv status`, and run the command again once the node is ready.",
  },
  LoadNotAllowed: {
    meaning: "RBAC, Pod Security or a quota refuses the helper pod of `load`, which mounts the node's containerd.",
    remedy: "Push the image to a registry, or ask for the right to run such pods in the namespace.",
  },
  LoadFailed: {
    meaning: "The helper pod of `load` did not start, the transfer broke off, or containerd refused the image.",
    remedy: "Fix what the message names, such as a full disk, and run the command again.",
  },
} satisfies ReasonTable;
