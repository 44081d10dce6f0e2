/** The kind cluster that `up` uses when no other is chosen. */
import { readFile, rm } from "node:fs/promises";
import { execa } from "execa";
import { waitFor } from "../../async/wait.ts";
import { kubeconfigPaths } from "../../kube/connect.ts";
import { withCluster } from "../cluster/environments.ts";
import { hasContext, stateFile, writeState } from "../cluster/project-folder.ts";
import { say } from "../output.ts";
import { KIND, KIND_NODE_IMAGE } from "../tools/pins.ts";
import { findTool, requireDocker, runTool } from "../tools/tools.ts";
import type { UpOptions } from "./commands.ts";

const NAME = "devenv";
const NODE = `${NAME}-control-plane`;
export const KIND_CONTEXT = `kind-${NAME}`;

const CONFIG = {
  apiVersion: "kind.x-k8s.io/v1alpha4",
  kind: "Cluster",
  // kind turns off the collection of images, and every edit leaves one.
  kubeadmConfigPatches: [JSON.stringify({ kind: "KubeletConfiguration", imageMaximumGCAge: "24h" })],
};

/** Makes the cluster, or starts it, and returns once it answers. */
export async function provideKind({ kubeconfig, toolSource, timeout }: UpOptions): Promise<void> {
  const isReady = (): Promise<unknown> =>
    withCluster({ kubeconfig, context: KIND_CONTEXT }, ({ kube }) => kube.request("GET", "/readyz")).catch(() => false);
  const unfinished = stateFile("making-cluster");
  if (hasContext(kubeconfig, KIND_CONTEXT)) await rm(unfinished, { force: true });
  if (await isReady()) return;
  await requireDocker();
  const program = await findTool(KIND, toolSource);
  const kind = (purpose: string, args: string[], input?: string): Promise<void> =>
    runTool([program, ...args, `--name=${NAME}`, ...(kubeconfig ? [`--kubeconfig=${kubeconfig}`] : [])], {
      ...{ purpose, input },
      env: { KIND_EXPERIMENTAL_PROVIDER: "docker" },
    });

  // kind writes the context last. So with that file still there, the cluster was never finished or used.
  const files = kubeconfig ?? kubeconfigPaths().join();
  if ((await readFile(unfinished, "utf8").catch(() => "")) === files) {
    await kind("remove the half-made cluster", ["delete", "cluster"]);
  }
  if ((await execa("docker", ["container", "inspect", NODE], { reject: false })).failed) {
    say(`Making the kind cluster ${NAME}, which becomes the current context`);
    await writeState(unfinished, files);
    const create = ["create", "cluster", `--image=${KIND_NODE_IMAGE}`, "--config=-"];
    await kind("make the cluster", create, JSON.stringify(CONFIG));
  } else {
    say(`Starting the kind cluster ${NAME}`);
    await runTool(["docker", "start", NODE], { purpose: "start the cluster" });
    if (!hasContext(kubeconfig, KIND_CONTEXT)) await kind("write the cluster's context", ["export", "kubeconfig"]);
  }
  await rm(unfinished, { force: true });
  await waitFor(isReady, { intervalMs: 1000, timeoutMs: timeout });
}
