import { isK3s } from "../../../api/agent.ts";
import { Fault } from "../../../api/fault.ts";
import { conditionOf, DAEMON_SETS, isReady, NODES, type Node } from "../../../kube/resources.ts";
import { hasCode } from "../../../kube/client.ts";
import { issueToken, revokeToken, tokenKey } from "../bootstrap-token.ts";
import { checkedRequest, signCertificate } from "../certificate.ts";
import { firstImages } from "../first-images.ts";
import type { Join } from "../join.ts";
import { isUnproven, nodePatch } from "../node-patch.ts";
import { FIELD_MANAGER } from "../records.ts";
import type { Visit } from "../visit.ts";
import { configure, isConfigured, pathFault } from "./raise-tunnel.ts";
import type { Step } from "./step.ts";

const REGISTER_MS = 5 * 60_000;
const READY_MS = 45_000;
const PROOF_MS = 15_000;
const LOOK_EVERY_MS = 1000;
const LOOK_RARELY_MS = 5000;
const PROMPT_ANSWER_MS = 500;
const MOST_SLOWNESS = 5;
const PATCH_ATTEMPTS = 10;

export function downloadFault({ facts, login }: Visit): Fault | undefined {
  if (!facts.report?.downloadProblem) return undefined;
  return new Fault({
    reason: "NodeBinaryUnavailable",
    problem: `${login.host} cannot download its node program: ${facts.report.downloadProblem}`,
    remedy:
      "let the host reach that address, or set nodeBinarySource (k3sSource for k3s) in the ProviderConfig to a mirror",
  });
}

/** The next good news will then come from the cluster, and the agent is asked only in case of bad. */
const awaitsOnlyTheCluster = ({ node }: Join, { facts: { report } }: Visit): boolean =>
  node ? !!report?.running && report.certified : !report?.downloadProblem;

/** Waits on the cluster, and meanwhile asks the agent whether it has run into something. */
async function untilAgent(join: Join, visit: Visit, holds: () => boolean, timeoutMs: number): Promise<boolean> {
  const { clock } = join.fleet;
  for (let waited = 0, askingMs = 0; waited < timeoutMs;) {
    const usualMs = awaitsOnlyTheCluster(join, visit) ? LOOK_RARELY_MS : LOOK_EVERY_MS;
    // A slow host needs its processor for what we are waiting on, and gets more time too.
    const slowness = Math.min(Math.max(askingMs / PROMPT_ANSWER_MS, 1), MOST_SLOWNESS);
    if (await join.until(holds, usualMs * slowness)) return true;
    waited += usualMs;
    const askedAt = clock.now();
    const report = await visit.host.report();
    askingMs = clock.now() - askedAt;
    visit.facts = { ...visit.facts, report };
    const fault = downloadFault(visit);
    if (fault && !report.version) throw fault;
    if (!join.path.crosses || (report.runtimeProblem && waited >= READY_MS / 3)) break;
  }
  return holds();
}

function notReadyFault(join: Join, visit: Visit): Fault {
  if (!join.path.crosses) return pathFault(join, visit);
  const said = visit.facts.report?.runtimeProblem ?? conditionOf(join.node, "Ready")?.message;
  return new Fault({
    reason: "NodeNotReady",
    problem: `The Node ${join.name} ${join.node ? "is not Ready" : "has not registered"}${said ? `: ${said}` : ""}`,
    remedy: `see \`docker logs ${join.names.container}\` on the host, and check that it can pull the images of kube-proxy and the CNI`,
  });
}

/** A node whose kube-proxy cannot run is Ready, but none of its pods reaches a Service. */
export function proxyFault({ fleet: { cluster }, name }: Join): Fault | undefined {
  const pod = cluster.proxies.list().find(({ spec }) => spec?.nodeName === name);
  const waiting = pod?.status?.containerStatuses?.[0]?.state?.waiting?.reason ?? "";
  if (!/BackOff|ErrImage/.test(waiting)) return undefined;
  const crashes = waiting === "CrashLoopBackOff";
  return new Fault({
    reason: "KubeProxyFailing",
    problem: `kube-proxy ${crashes ? "keeps ending" : "cannot pull its image"} on ${name}`,
    remedy: !crashes
      ? "let the host reach that registry, or add a mirror to the ProviderConfig's registryMirrors"
      : cluster.facts().proxySetsConntrack
        ? "set conntrack.maxPerCore to 0 in the ConfigMap kube-system/kube-proxy, because a container may not resize that table"
        : `see \`kubectl -n kube-system logs ${pod?.metadata.name}\``,
  });
}

/** Pods are let in only by the last step, but kept out as soon as the path breaks. */
export const keepsPodsOut = (join: Join, node: Node): boolean => isUnproven(node) || !join.path.proven;

export async function syncNode(join: Join, unproven: (join: Join, node: Node) => boolean): Promise<void> {
  for (let attempt = 1; attempt <= PATCH_ATTEMPTS; attempt++) {
    const { node } = join;
    const change = node && nodePatch(node, { ...join.parameters, unproven: unproven(join, node) });
    if (!change) return;
    await join.fleet.kube.patch(NODES, node.metadata, change.patch, { fieldManager: FIELD_MANAGER }).catch((error) => {
      if (!hasCode(error, 409, 404) || attempt === PATCH_ATTEMPTS) throw error;
    });
    await join.until(() => join.node !== node, LOOK_EVERY_MS);
  }
}

/** Only a head start, so never a reason to fail. */
const imagesToPrefetch = async ({ fleet, pass }: Join): Promise<string[]> =>
  firstImages(await fleet.kube.list(DAEMON_SETS).catch(() => []), pass.settings.pauseImage);

/** A kubelet whose Node was deleted needs nothing: its certificate still works. */
async function certificateFor({ fleet, name, pass }: Join, { host, facts, login }: Visit): Promise<string> {
  if (facts.report?.certified) return "";
  const request = checkedRequest(await host.requestCertificate(name), name, login.host);
  return signCertificate(fleet, name, request, pass.signal);
}

export const register: Step = {
  name: "Register",
  pending(join, { facts }) {
    if (!join.node) return "the Node was missing";
    if (!facts.report?.certified) return "the node had no valid certificate";
    return join.fleet.cluster.tokens.get(tokenKey(join.name)) ? "a used token remained" : undefined;
  },
  async apply(join, visit) {
    const { kube, cluster } = join.fleet;
    try {
      if (!join.node || !visit.facts.report?.certified) {
        const existed = !!join.node;
        // The server's version, because the one in `visit` may be what the host claims to run.
        const k3s = isK3s(await cluster.version());
        const [credential, images] = await Promise.all([
          k3s ? issueToken(kube, join.name) : certificateFor(join, visit),
          // k3s is its own kube-proxy and CNI.
          k3s || existed ? [] : imagesToPrefetch(join),
        ]);
        await visit.host.register(credential, images);
        // A Node can appear only by way of a certificate. One that was there already proves nothing.
        const done = (): boolean => !!join.node && (!existed || !!visit.facts.report?.certified);
        if (!(await untilAgent(join, visit, done, REGISTER_MS))) throw notReadyFault(join, visit);
      }
    } finally {
      await revokeToken(kube, join.name);
    }
    await join.until(() => !cluster.tokens.get(tokenKey(join.name)), PROOF_MS);
  },
};

export const awaitNetwork: Step = {
  name: "AwaitNetwork",
  pending: (join, visit) =>
    isReady(join.node) && visit.facts.report?.running && isConfigured(join, visit)
      ? undefined
      : "the Node was not Ready",
  async apply(join, visit) {
    await join.until(() => !!join.node?.spec?.podCIDR, PROOF_MS);
    await configure(join, visit);
    const done = (): boolean => isReady(join.node) && !!visit.facts.report?.running && !!visit.facts.report.certified;
    if (!(await untilAgent(join, visit, () => done() || !join.node, READY_MS))) {
      throw proxyFault(join) ?? notReadyFault(join, visit);
    }
  },
};

export const provePath: Step = {
  name: "ProvePath",
  pending: (join) => (join.node && keepsPodsOut(join, join.node) ? "the path was not proven" : undefined),
  async apply(join, visit) {
    // Neighbours that came meanwhile.
    await configure(join, visit);
    if (!(await join.until(() => join.path.proven, PROOF_MS))) throw pathFault(join, visit);
    await syncNode(join, () => false);
  },
};
