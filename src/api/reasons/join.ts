import type { ReasonTable } from "./entry.ts";

export const joinReasons = {
  SshSecretMissing: {
    meaning: "The SSH Secret does not exist, or holds neither a key nor a password.",
    remedy: "Create it in the Claim's namespace: `kubectl create secret generic NAME --from-file=ssh-privatekey=PATH`.",
  },
  SshKeyUnusable: {
    meaning:
      "`ssh-privatekey` is a public key, a PuTTY file, a hardware key, cut short, or locked by a passphrase that the Secret lacks.",
    remedy: "Store an OpenSSH, PEM or PKCS#8 private key, and its `passphrase` if it has one.",
  },
  HostFromUnavailable: {
    meaning: "The Secret or key that `hostFrom` names is missing, or holds no host name or address.",
    remedy: "Wait for whatever writes it, or correct the name and key.",
  },
  HostNotFound: {
    meaning: "The host's name does not resolve from inside the cluster.",
    remedy:
      "Correct it, or use an address. Aliases in `~/.ssh/config`, `/etc/hosts` and `.local` names are known only to your laptop.",
  },
  HostNotAllowed: {
    meaning:
      "The host's address is loopback, link-local or a cloud's metadata service, or lies outside `allowedHostRanges`.",
    remedy: "Use an address by which other machines reach the host, or list its range in the ProviderConfig.",
  },
  ConnectionRefused: {
    meaning: "The host is there, but nothing listens on the SSH port.",
    remedy: "Start the SSH server, or set `ssh.port`.",
  },
  HostUnreachable: {
    meaning: "No SSH server answered in time, there is no route to it, or it closed the connection before the login.",
    remedy:
      "Check that the host is on, and the address, port and firewall. From an IPv4 cluster, an IPv6 host needs `ssh.jump`. A joined node keeps working if only SSH is cut off.",
  },
  NoCommonAlgorithm: {
    meaning: "The SSH server and the provider share no key exchange, cipher or host key type.",
    remedy:
      "Let the server use `curve25519-sha256`, `aes256-gcm@openssh.com` and an ed25519, ECDSA or RSA (SHA-2) host key.",
  },
  HostKeyInvalid: {
    meaning: "An entry of `hostKeys` is neither a fingerprint nor a public key, or `known_hosts` is not UTF-8.",
    remedy: "Use a line that `ssh-keyscan HOST` or `ssh-keygen -l` prints, and save files as UTF-8.",
  },
  HostKeyMismatch: {
    meaning: "The host shows another key than the one listed or pinned. No credential was sent.",
    remedy:
      "If the host was reinstalled, check the new fingerprint at its console and list it in `hostKeys`. If not, someone may be in between.",
  },
  AuthenticationFailed: {
    meaning: "The host refuses the key or password.",
    remedy: "Check `ssh.user`, and add the public key to that user's `authorized_keys` or store the right credentials.",
  },
  SudoNeedsPassword: {
    meaning: "sudo asks for a password, and the Secret has none or a wrong one.",
    remedy: "Add `sudo-password` to the Secret, or give the user passwordless sudo.",
  },
  SudoUnavailable: {
    meaning: "The user is not root, and may not use sudo.",
    remedy: "Let the user run any command through sudo, without `requiretty`, or connect as root.",
  },
  ConnectionLost: {
    meaning: "The SSH connection broke off during a command.",
    remedy: "Nothing, if the host comes back: the work resumes where it stopped.",
  },
  HostCommandFailed: {
    meaning: "A command on the host failed, ran out of time or printed too much.",
    remedy: "The message quotes the host. Check that `docker ps` works there.",
  },
  HostUnsuitable: {
    meaning: "The host lacks something that a node needs. The message lists every finding.",
    remedy: "Fix each of them. See [hosts and networks](hosts.md).",
  },
  HostLimitLow: {
    meaning:
      'The host allows fewer than 512 inotify instances. It joins, but with many pods some fail with "too many open files".',
    remedy: "Run `sysctl fs.inotify.max_user_instances=512` on the host, and keep that in `/etc/sysctl.d`.",
  },
  LimitTooSmall: {
    meaning: "The node's `cpu` or `memory` is too small to run a kubelet.",
    remedy: "Give at least `100m` and `384Mi`. A bare number of memory is bytes.",
  },
  MountNotAllowed: {
    meaning: "A node's `mountPath` would hide a folder that the node runs from, such as `/usr`, `/etc` or `/var/lib`.",
    remedy: "Choose a path such as `/mnt/code` or `/data`.",
  },
  PackageManagerBusy: {
    meaning: "Another program holds the package manager's lock, as unattended upgrades do after a first boot.",
    remedy: "Wait. Docker is installed when the lock is free.",
  },
  DockerInstallFailed: {
    meaning: "Docker could not be installed or started.",
    remedy: "The message quotes the package manager. Fix that, or install Docker yourself.",
  },
  AgentImageUnavailable: {
    meaning: "The agent image cannot be read, is not built for the host's architecture, or cannot be loaded there.",
    remedy:
      "Run `kubectl devenv install` again, with `--agent-platform` for other architectures, and check the host's free disk.",
  },
  AgentFailed: {
    meaning: "The agent's container does not start or answer. A `mounts` path that the host lacks is the usual cause.",
    remedy: "The message quotes Docker. `docker logs` on the host says more.",
  },
  NewerFormat: {
    meaning: "The node's container, or the provider's record of it, was made by a newer release.",
    remedy: "Install that release again.",
  },
  UpgradeFailed: {
    meaning:
      "A new agent image or kubelet did not work on this node, which went back to what it ran before. No other node takes it.",
    remedy:
      "Install a release that works. To try the same one again, change the NodeJoin's annotation `crossplane.io/reconcile-requested-at`.",
  },
  NodeNameUnusable: {
    meaning: "The node's name is no host name, or a Node that this join did not make already has it.",
    remedy: "Rename the node or the Claim. The other Node is never touched.",
  },
  AddressClash: {
    meaning:
      "The tunnel range overlaps the cluster's or the host's addresses, or is used up; or the host's address is one of the cluster's.",
    remedy: "Set another `tunnelRange` in the ProviderConfig, or reach the host by another address.",
  },
  UnsupportedNetwork: {
    meaning:
      "The cluster is dual-stack, its CNI is neither kindnet nor flannel, or its flannel has the WireGuard backend.",
    remedy: "Use one of the [supported clusters](clusters.md).",
  },
  UnsupportedCluster: {
    meaning: "The cluster is k0s, RKE2, EKS or GKE, or it does not publish the address of its API server.",
    remedy:
      "Use one of the [supported clusters](clusters.md), and check that `kubectl get endpointslice kubernetes` lists an address and a port.",
  },
  GatewayUnavailable: {
    meaning: "The gateway on a home node is not running, or cannot make its link.",
    remedy: "See `kubectl -n kube-system logs daemonset/devenv-gateway`.",
  },
  TunnelDown: {
    meaning: "No packet crosses between a home node and the host, by UDP or inside SSH. The node takes no new pods.",
    remedy:
      "Open the UDP port that the message names, or set `tunnel.endpoint`, `tunnel.port` or a smaller `tunnel.mtu`.",
  },
  NodeBinaryUnavailable: {
    meaning:
      "The host cannot download the kubelet or k3s, or the download fails its checksum. A download that fails after it has begun is repeated after a pause that grows to ten minutes.",
    remedy:
      "Let the host reach the address in the message, or set `httpProxy` or `nodeBinarySource` in the ProviderConfig.",
  },
  CertificateRefused: {
    meaning: "The host asked for a certificate other than its own node's. Nothing was signed.",
    remedy: "Someone has changed the agent on that host. Remove the node, and find out who before you join it again.",
  },
  CertificateNotIssued: {
    meaning: "The cluster denied the request for the node's certificate, or did not sign it within a minute.",
    remedy: "See `kubectl describe csr devenv-NODE`. The controller manager must run `csrapproving` and `csrsigning`.",
  },
  NodeNotReady: {
    meaning:
      "The kubelet has not registered, or is not Ready. On a first join, the CNI's image may still be on its way.",
    remedy: "See `docker logs` of the agent on the host, and the node's pods in `kube-system`.",
  },
  KubeProxyFailing: {
    meaning: "kube-proxy does not run on the node, so its pods cannot reach Services.",
    remedy:
      "With kubeadm, set `conntrack.maxPerCore: 0` in the ConfigMap `kube-system/kube-proxy`. Otherwise see the pod's events and logs.",
  },
  DrainBlocked: {
    meaning:
      "A disruption budget keeps pods on a node that is to be drained. A leaving node stops them after 90 seconds.",
    remedy: "Relax the budget, or delete the pods.",
  },
  HostAbandoned: {
    meaning: "A leaving node's host could not be reached in time. The cluster is clean; the host is not.",
    remedy: "Run `kubectl devenv wipe HOST` when it is back.",
  },
} satisfies ReasonTable;
