// How each tool makes a cluster without touching the user's kubeconfig, and takes it away.
export interface ClusterTool {
  readonly help: string;
  create(name: string): string[];
  printKubeconfig(name: string): string[];
  remove(name: string): string[];
  /** The Docker network of its nodes. */
  network(name: string): string;
}

export const clusterTools: Record<string, ClusterTool> = {
  kind: {
    help: "https://kind.sigs.k8s.io/docs/user/quick-start/",
    create: (name) => ["kind", "create", "cluster", `--name=${name}`, "--wait=5m"],
    printKubeconfig: (name) => ["kind", "get", "kubeconfig", `--name=${name}`],
    remove: (name) => ["kind", "delete", "cluster", `--name=${name}`],
    network: () => "kind",
  },
  k3d: {
    help: "https://k3d.io/",
    create: (name) => [
      ...["k3d", "cluster", "create", name, "--timeout=5m"],
      ...["--kubeconfig-update-default=false", "--kubeconfig-switch-context=false"],
    ],
    printKubeconfig: (name) => ["k3d", "kubeconfig", "get", name],
    remove: (name) => ["k3d", "cluster", "delete", name],
    network: (name) => `k3d-${name}`,
  },
};
