import { randomUUID } from "node:crypto";
import { get, kubectl } from "../../e2e/support/cluster.ts";
import { eventually } from "../../lab/index.ts";

/** Has the provider look at a node now, in place of waiting a minute for its next poll. */
export async function poll(node: string) {
  const request = randomUUID();
  await kubectl("annotate", "--overwrite", "nodejoins", node, `crossplane.io/reconcile-requested-at=${request}`);
  await eventually(`the provider looking at ${node}`, async () => {
    const join = await get<{ status?: { lastHandledReconcileAt?: string } }>("nodejoins", node);
    return join?.status?.lastHandledReconcileAt === request;
  });
}
