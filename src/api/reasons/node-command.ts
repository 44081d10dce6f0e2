import type { ReasonTable } from "./entry.ts";

export const nodeCommandReasons = {
  NotInstalled: {
    meaning: "The cluster does not know the kind `DevEnvironment`.",
    remedy: "Run `kubectl devenv install`, or choose another cluster with `--context`.",
  },
  EnvironmentNotFound: {
    meaning: "The namespace or file has no environment of that name, or has several and none was named.",
    remedy: "Name one of those that the message lists, or choose another namespace with `-n`.",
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
  OutputFailed: {
    meaning: "The command's output could not be written, as on a full disk. What was written is incomplete.",
    remedy: "Free some space or send the output elsewhere, and run the command again.",
  },
  LocalPortUnavailable: {
    meaning: "`forward` cannot listen on a `localPort`: something else has it, or it is reserved for root.",
    remedy: "Stop the other program, or choose another `localPort`.",
  },
} satisfies ReasonTable;
