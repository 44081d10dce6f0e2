/** Builds the agent, and the function that may follow the engine, for an architecture that the installation lacks. */
import { RECONCILE_REQUESTED_AT } from "../../api/managed.ts";
import type { Connection } from "../../kube/connect.ts";
import { isHome, NODES } from "../../kube/resources.ts";
import { NODE_JOINS, unlessForbidden } from "../cluster/environments.ts";
import { FUNCTIONS, RUNTIME_CONFIGS } from "../cluster/kinds.ts";
import { isOurs, Writer } from "../installation/apply.ts";
import { fillRegistry, releaseFor } from "../installation/fill.ts";
import { objectName, repository, type Artifact } from "../installation/release.ts";
import { recall, rememberedObject, withFlags } from "../installation/settings.ts";
import { say } from "../output.ts";
import { requireDocker } from "../tools/tools.ts";

/** Does nothing if it cannot, and the node's fault then says what an administrator is to run. */
export async function provideAgent(
  kube: Connection,
  { joinName, architecture, timeoutMs }: { joinName: string; architecture: string; timeoutMs: number },
): Promise<void> {
  const read = await unlessForbidden(
    Promise.all([recall(kube), kube.list(NODES), kube.get(RUNTIME_CONFIGS, { name: objectName("provider") })]),
  );
  if (!read) return;
  const [remembered, nodes, provider] = read;
  const settings = withFlags(remembered, { agentPlatform: [architecture] });
  const release = await releaseFor(nodes.filter(isHome), settings);
  const writer = new Writer(kube, false, timeoutMs);
  const tagged = (artifact: Artifact): string => `/${repository(artifact)}:${release.tags[artifact]}"`;
  if (!provider || !isOurs(provider) || !JSON.stringify(provider).includes(tagged("agent"))) {
    return say("The cluster's agent was not installed by this version of the command, so it cannot be built here.");
  }

  await requireDocker();
  const installed = await kube.get(FUNCTIONS, { name: objectName("function") });
  const hasOurFunction = JSON.stringify(installed?.spec ?? {}).includes(tagged("function"));
  if (!hasOurFunction) say("The cluster's function is of another version. For an engine node, run `install` too.");
  await fillRegistry(kube, writer, {
    release,
    settings,
    artifacts: hasOurFunction ? ["function", "agent"] : ["agent"],
  });
  if (!writer.changed) return;
  await writer.apply([rememberedObject(settings)]);
  const annotations = { [RECONCILE_REQUESTED_AT]: new Date().toISOString() };
  await kube.patch(NODE_JOINS, { name: joinName }, { metadata: { annotations } });
}
