// How each tool makes a cluster without touching the user's kubeconfig, and takes it away.
import { KIND, KIND_NODE_IMAGE } from "../../src/cli/tools/pins.ts";
import { findTool, probe } from "../../src/cli/tools/tools.ts";
import { LabError } from "../lab/process.ts";

export interface ClusterTool {
  find(mirror?: string): Promise<string>;
  create(name: string): string[];
  printKubeconfig(name: string): string[];
  remove(name: string): string[];
  /** The Docker network of its nodes. */
  network(name: string): string;
  /** The container that has the control plane, and kubectl. */
  server(name: string): string;
}

export const clusterTools: Record<string, ClusterTool> = {
  kind: {
    find: (mirror) => findTool(KIND, mirror),
    create: (name) => ["create", "cluster", `--name=${name}`, `--image=${KIND_NODE_IMAGE}`, "--wait=5m"],
    printKubeconfig: (name) => ["get", "kubeconfig", `--name=${name}`],
    remove: (name) => ["delete", "cluster", `--name=${name}`],
    network: () => "kind",
    server: (name) => `${name}-control-plane`,
  },
  k3d: {
    async find() {
      if ((await probe(["k3d", "version"])) !== undefined) return "k3d";
      throw new LabError("k3d is not on PATH. To fix: install it (https://k3d.io/).");
    },
    create: (name) => [
      ...["cluster", "create", name, "--timeout=5m"],
      ...["--kubeconfig-update-default=false", "--kubeconfig-switch-context=false"],
    ],
    printKubeconfig: (name) => ["kubeconfig", "get", name],
    remove: (name) => ["cluster", "delete", name],
    network: (name) => `k3d-${name}`,
    server: (name) => `k3d-${name}-server-0`,
  },
};
