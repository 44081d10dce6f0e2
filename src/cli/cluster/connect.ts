import { EDIT_ROLE, VIEW_ROLE } from "../../api/access.ts";
import { Fault, messageOf } from "../../api/fault.ts";
import { hasCode } from "../../kube/client.ts";
import { type Connection, connectKube } from "../../kube/connect.ts";
import type { ClusterOptions } from "../options.ts";

export interface Cluster {
  readonly kube: Connection;
  /** From `--namespace`, or else the context's. */
  readonly namespace: string;
  /** The API server's, such as v1.34.3. */
  readonly version: string;
}

/** Runs a command against the cluster that the flags choose, once it is known to answer. */
export async function withCluster<T>(options: ClusterOptions, command: (cluster: Cluster) => Promise<T>): Promise<T> {
  const kube = connectKube({ kubeconfig: options.kubeconfig, context: options.context });
  try {
    const { gitVersion } = (await kube.request("GET", "/version").catch((cause: unknown) => {
      throw new Fault({
        reason: "ClusterUnreachable",
        problem: `Cannot use the cluster of context ${kube.context} at ${kube.server} (${messageOf(cause)})`,
        remedy: "check `kubectl get nodes`, or choose another cluster with --context",
        cause,
      });
    })) as { gitVersion: string };
    return await command({ kube, namespace: options.namespace ?? kube.namespace, version: gitVersion });
  } catch (cause) {
    if (!hasCode(cause, 403) || !cause.message.includes('resource "devenvironments"')) throw cause;
    const remedy = `ask an administrator to bind the ClusterRole ${EDIT_ROLE} to you, or ${VIEW_ROLE} for reading`;
    throw new Fault({ reason: "ClaimsForbidden", problem: cause.message, remedy, cause });
  } finally {
    kube.close();
  }
}
