import type { Kube } from "../kube/client.ts";
import type { WatchOptions } from "../kube/http-kube.ts";
import { connectInCluster } from "../kube/in-cluster.ts";
import { kubeconfigFiles } from "../kube/kubeconfig-files.ts";

/** In the pod that Crossplane makes, the kubeconfig library is never loaded, which saves its memory. */
export async function connect(options: WatchOptions): Promise<{ kube: Kube; namespace: string }> {
  const { KUBERNETES_SERVICE_HOST: inPod, POD_NAMESPACE: namespace } = process.env;
  if (inPod && namespace && kubeconfigFiles().length === 0) return { kube: connectInCluster(options), namespace };
  const { connectKube } = await import("../kube/connect.ts");
  const kube = connectKube(options);
  return { kube, namespace: namespace ?? kube.namespace };
}
