/** Pure: which nodes get an image, and what the pods there will make of it. */
import { LOCAL_SCOPE } from "../../api/environment.ts";
import { Fault } from "../../api/fault.ts";
import { fullImageName } from "../../api/image-names.ts";
import { isReady, type NodeStatus } from "../../api/status.ts";
import type { Pod } from "../../kube/resources.ts";
import type { Environment } from "../status/environments.ts";

/** Only its own. An image can stand in for any other on a node, so a borrower must not put one on a lender's. */
export function nodesOf({ metadata, status }: Environment, scope: string, images: readonly string[]): NodeStatus[] {
  const nodes = status?.nodes?.filter(({ scopes }) => scopes?.includes(scope)) ?? [];
  if (nodes.length > 0) return nodes;

  const known = status?.scopes?.find(({ name }) => name === scope);
  const own = [...new Set(status?.nodes?.flatMap(({ scopes = [] }) => scopes))].sort();
  const choose = own.length > 0 ? `pass --scope ${own.join(" or ")}` : "add a node with `kubectl devenv node add`";
  const refusal = (problem: string, remedy: string): Fault => new Fault({ reason: "ScopeHasNoNodes", problem, remedy });
  if (scope === LOCAL_SCOPE || known?.location === "Home") {
    throw refusal(
      `The scope ${scope} of ${metadata.name} runs at home`,
      `use \`kind load docker-image ${images.join(" ")}\` or \`k3d image import ${images.join(" ")}\`, or ${choose}`,
    );
  }
  if (!known) throw refusal(`${metadata.name} has no scope ${scope}`, choose);
  throw refusal(
    `The scope ${scope} of ${metadata.name} runs on nodes borrowed from ${known.environments?.join(", ")}`,
    "push the image to a registry, or have their owner load it",
  );
}

export function requireReady(node: NodeStatus | undefined, name: string): void {
  if (node && isReady(node)) return;
  throw new Fault({
    reason: "NodeUnreachable",
    problem: `The node ${name} is not ready (${node ? (node.reason ?? node.step ?? node.state) : "it has left"})`,
    remedy: "see `kubectl devenv status`, and run the command again once it is",
  });
}

/** What will keep an image that has just been loaded from being run. `image` is a full name. */
export function caveats(image: string, pods: readonly Pod[]): string[] {
  const users = pods.flatMap(({ metadata, spec, status }) =>
    [...(spec?.initContainers ?? []), ...(spec?.containers ?? [])]
      .filter((container) => !metadata.deletionTimestamp && fullImageName(container.image ?? "") === image)
      .map(({ imagePullPolicy }) => ({ ...metadata, pulls: imagePullPolicy === "Always", phase: status?.phase })),
  );
  const names = (some: typeof users): string => [...new Set(some.map(({ name }) => name))].sort().join(" ");
  const pulling = names(users.filter(({ pulls }) => pulls));
  const running = names(users.filter(({ pulls, phase }) => !pulls && phase === "Running"));
  const remedy = "Set imagePullPolicy: IfNotPresent.";
  return [
    pulling && `With imagePullPolicy Always, these pods ask a registry for ${image} instead: ${pulling}. ${remedy}`,
    users.length === 0 && image.endsWith(":latest") && `By default, pods ask a registry for :latest instead. ${remedy}`,
    running &&
      `Running pods keep the image they have. To replace them: kubectl -n ${users[0]?.namespace} delete pod ${running}`,
  ].filter((line): line is string => !!line);
}
