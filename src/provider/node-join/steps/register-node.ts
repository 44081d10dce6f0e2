/** The steps that make a Node of the agent, and let pods onto it. */
import { isK3s } from "../../../api/agent.ts";
import { Fault } from "../../../api/fault.ts";
import { hasCode } from "../../../kube/client.ts";
import { conditionOf, DAEMON_SETS, isReady, NODES } from "../../../kube/resources.ts";
import { issueToken, revokeToken } from "../cluster/bootstrap-token.ts";
import { checkedRequest, signCertificate } from "../cluster/certificate.ts";
import { drain, removeNode } from "../cluster/drain.ts";
import { firstImages } from "../cluster/facts.ts";
import { nodePatch, type DesiredNode } from "../cluster/node-patch.ts";
import { breaksProxy } from "../fleet/upgrade.ts";
import { keepsPodsOut, proxyFault, type Reached, type Situation } from "../situation.ts";
import { FIELD_MANAGER } from "../types.ts";
import { configure, isConfigured, pathFault } from "./raise-tunnel.ts";
import type { ApplyTools, ClusterTools, Step } from "./step.ts";

const REGISTER_MS = 5 * 60_000;
const READY_MS = 45_000;
const PROOF_MS = 15_000;
const ASK_OFTEN_MS = 1000;
const ASK_RARELY_MS = 5000;
const PROMPT_ANSWER_MS = 500;
const MAX_SLOWDOWN = 5;
const PATCH_ATTEMPTS = 10;

export function downloadFault({ host, login }: Situation): Fault | undefined {
  const problem = host?.facts.report?.downloadProblem;
  if (!problem) return undefined;
  return new Fault({
    reason: "NodeBinaryUnavailable",
    problem: `${login?.host} cannot download its node program: ${problem}`,
    remedy:
      "let the host reach that address, or set httpProxy or a mirror as nodeBinarySource (k3sSource for k3s) in the ProviderConfig",
  });
}

const kubeletRuns = ({ host }: Reached): boolean => !!host.facts.report?.running && host.facts.report.certified;

/** Waits on the cluster, and meanwhile asks the agent for its report, to fail early on a problem. */
async function untilAgent(
  { now, until, host, learn, clock }: ApplyTools,
  holds: (situation: Reached) => boolean,
  timeoutMs: number,
): Promise<boolean> {
  for (let waited = 0, askingMs = 0; waited < timeoutMs;) {
    const before = now();
    // When the next progress will show in the cluster, the agent is asked only for its problems, and so less often.
    const awaitsCluster = before.node ? kubeletRuns(before) : !downloadFault(before);
    const usualMs = awaitsCluster ? ASK_RARELY_MS : ASK_OFTEN_MS;
    // A slow host needs its processor for what we are waiting on, and gets more time too.
    const slowdown = Math.min(Math.max(askingMs / PROMPT_ANSWER_MS, 1), MAX_SLOWDOWN);
    if (await until(holds, usualMs * slowdown)) return true;
    waited += usualMs;
    const askedAt = clock.now();
    const report = await host.report();
    askingMs = clock.now() - askedAt;
    learn({ ...before.host.facts, report });
    const fault = downloadFault(now());
    if (fault && !report.version) throw fault;
    if (!now().path.crosses || (report.runtimeProblem && waited >= READY_MS / 3)) break;
  }
  return holds(now());
}

function notReadyFault(situation: Reached): Fault {
  const { name, names, node, path, host } = situation;
  if (!path.crosses) return pathFault(situation);
  const said = host.facts.report?.runtimeProblem ?? conditionOf(node, "Ready")?.message;
  return new Fault({
    reason: "NodeNotReady",
    problem: `The Node ${name} ${node ? "is not Ready" : "has not registered"}${said ? `: ${said}` : ""}`,
    remedy: `see \`docker logs ${names.container}\` on the host, and check that it can pull the images of kube-proxy and the CNI`,
  });
}

/** Gives the Node its labels, taints and cordon. Others write its taints too, so a conflict is tried again. */
export async function syncNode(
  { now, until, kube }: Pick<ClusterTools, "now" | "until" | "kube">,
  unproven: (situation: Situation) => boolean,
  desired?: Partial<DesiredNode>,
): Promise<void> {
  for (let attempt = 1; attempt <= PATCH_ATTEMPTS; attempt++) {
    const situation = now();
    const { node, parameters } = situation;
    const change = node && nodePatch(node, { ...parameters, unproven: unproven(situation), ...desired });
    if (!change) return;
    await kube.patch(NODES, node.metadata, change.patch, { fieldManager: FIELD_MANAGER }).catch((error) => {
      if (!hasCode(error, 409, 404) || attempt === PATCH_ATTEMPTS) throw error;
    });
    await until((later) => later.node !== node, ASK_OFTEN_MS);
  }
}

/** A token for k3s, or a certificate for a kubelet that has none. */
async function credentialFor(tools: ApplyTools, k3s: boolean): Promise<string> {
  const { name, login, host } = tools.now();
  if (k3s) return issueToken(tools.kube, name);
  // A kubelet whose Node was deleted needs nothing, because its certificate still works.
  if (host.facts.report?.certified) return "";
  return signCertificate(tools, name, checkedRequest(await tools.host.requestCertificate(name), name, login.host));
}

export const register: Step = {
  name: "Register",
  pending({ node, host, hasToken }) {
    if (!node) return "the Node was missing";
    if (!host.facts.report?.certified) return "the node had no valid certificate";
    return hasToken ? "a used token remained" : undefined;
  },
  async apply(tools) {
    const { kube, now, until } = tools;
    const { name, node: existed, host, settings } = now();
    try {
      if (!existed || !host.facts.report?.certified) {
        // The server decides this, and not the host, which might claim to run k3s to get a token.
        const k3s = isK3s(host.serverVersion);
        // The agent pulls the first pods' images early. k3s has none, since it is its own kube-proxy and CNI.
        const daemonSets = k3s || existed ? undefined : kube.list(DAEMON_SETS).catch(() => []);
        const credential = await credentialFor(tools, k3s);
        await tools.host.register(credential, daemonSets ? firstImages(await daemonSets, settings.pauseImage) : []);
        // A new Node proves that the certificate works. One that was there already does not.
        const done = (later: Reached): boolean => !!later.node && (!existed || !!later.host.facts.report?.certified);
        if (!(await untilAgent(tools, done, REGISTER_MS))) throw notReadyFault(now());
      }
    } finally {
      await revokeToken(kube, name);
    }
    await until(({ hasToken }) => !hasToken, PROOF_MS);
  },
  async undo(tools) {
    const { name, record, foreignNode } = tools.now();
    // Pods that were not drained must have stopped before they are deleted with the Node.
    if (!record?.leaving) await tools.onHost("once", (host) => host.stopAgent());
    await revokeToken(tools.kube, name);
    if (!foreignNode) await removeNode(tools, name);
  },
};

export const awaitNetwork: Step = {
  name: "AwaitNetwork",
  pending(situation) {
    const { node, host } = situation;
    const works = isReady(node) && node?.spec?.podCIDR && host.facts.report?.running && !breaksProxy(situation);
    return works && isConfigured(situation) ? undefined : "the Node was not Ready";
  },
  async apply(tools) {
    const { now, until } = tools;
    if (!(await until(({ node }) => !node || !!node.spec?.podCIDR, PROOF_MS))) {
      throw new Fault({
        reason: "NodeNotReady",
        problem: `The cluster has not given the Node ${now().name} a pod range`,
        remedy: "check that kube-controller-manager runs, and that its --cluster-cidr has a range left",
      });
    }
    await configure(tools);
    // The labels go on well before pods are let in: a kubelet that has not seen them yet rejects a pod that selects them.
    await syncNode(tools, keepsPodsOut);
    const done = (situation: Reached): boolean =>
      !situation.node || (isReady(situation.node) && kubeletRuns(situation) && !breaksProxy(situation));
    if (!(await untilAgent(tools, done, READY_MS))) throw proxyFault(now()) ?? notReadyFault(now());
  },
};

export const provePath: Step = {
  name: "ProvePath",
  pending: (situation) => (keepsPodsOut(situation) ? "the path was not proven" : undefined),
  async apply(tools) {
    // Neighbours may have joined meanwhile.
    await configure(tools);
    if (!(await tools.until(({ path }) => path.proven, PROOF_MS))) throw pathFault(tools.now());
    await syncNode(tools, () => false);
  },
  async undo(tools) {
    const { name, node, record } = tools.now();
    if (!node || record?.leaving) return;
    // That patch holds the spec's labels and taints too. If the cluster refuses one, the cordon is sent alone.
    await syncNode(tools, keepsPodsOut, { drain: true }).catch(async (error: unknown) => {
      if (!hasCode(error, 400, 403, 422)) throw error;
      await tools.kube.patch(NODES, { name }, { spec: { unschedulable: true } });
    });
    // An unreachable kubelet never confirms that its pods have stopped, so it is not waited for.
    const isReachable = (): boolean => isReady(tools.now().node) && tools.now().path.crosses;
    const stuck = await drain(tools, name, isReachable);
    if (stuck) tools.event("Warning", "DrainBlocked", `Stopping pods that would not drain: ${stuck}`);
  },
};
