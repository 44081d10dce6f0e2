// Every kind of drift, and of outage, that a joined node must come back from.
import { readFile, rm } from "node:fs/promises";
import { expect } from "vitest";
import { isReady, secretText, type Node, type Secret } from "../../src/kube/resources.ts";
import { LINK } from "../../src/mesh/plan.ts";
import { get, kubectl, lab, list, sshSecret } from "../e2e/support/cluster.ts";
import { controlPlane, eventually } from "../lab/index.ts";
import { generateKey } from "../lab/machine/hosts.ts";
import { inLab } from "../lab/paths.ts";
import { cutSsh, killProvider, signalKubelet, signalProvider } from "./blows.ts";
import type { Recovery } from "./journey.ts";
import { answers, applySite, converged, DEADLINE_MS, NAMESPACE, polled, recordOf, sites } from "./world.ts";
import { docker, eventsOf, watched, type Site } from "./world.ts";

export interface Drift {
  kind: string;
  at: Site;
  strike: (at: Site) => Promise<unknown>;
  /** What the Event of its repair says. */
  says?: RegExp;
  /** For what `converged` does not look at. It throws until then. */
  mended?: (at: Site) => Promise<unknown>;
}

const inAgent = (at: Site, ...command: string[]) => docker(at, "exec", at.container, ...command);
const inspect = (at: Site, field: string) => docker(at, "inspect", `--format={{.${field}}}`, at.container);
const GIB = 1024 ** 3;

const memoryIsAsClaimed = async (at: Site) =>
  expect(await inspect(at, "HostConfig.Memory")).toBe(`${parseInt(at.memory) * GIB}`);

const edit = (kind: string, says: RegExp, args: (container: string) => string[], mended?: Drift["mended"]): Drift => ({
  kind: `container ${kind}`,
  at: polled,
  strike: (at) => docker(at, ...args(at.container)),
  says,
  mended,
});

const containerDrift: Drift[] = [
  // A poll that is under way sees it running, and then gets no answer.
  edit("stopped", /container was exited|agent did not answer/, (name) => ["stop", name]),
  edit("paused", /container was paused|agent did not answer/, (name) => ["pause", name]),
  edit("removed", /container was missing/, (name) => ["rm", "--force", name]),
  edit("renamed", /container was renamed/, (name) => ["rename", name, "renamed"]),
  edit("taken off its network", /off its network/, (name) => ["network", "disconnect", "bridge", name]),
  edit(
    "given another limit",
    /memory limit/,
    (name) => ["update", "--memory=4g", "--memory-swap=-1", name],
    memoryIsAsClaimed,
  ),
  edit(
    "given another restart policy",
    /restart policy/,
    (name) => ["update", "--restart=no", name],
    async (at) => expect(await inspect(at, "HostConfig.RestartPolicy.Name")).toBe("unless-stopped"),
  ),
];

const [GATEWAY, HOME] = [["exec", "--namespace=kube-system", "daemonset/devenv-gateway", "--"], controlPlane.name];

const tunnelDrift: Drift[] = [
  {
    kind: "link deleted on the host",
    at: polled,
    strike: (at) => inAgent(at, "ip", "link", "delete", LINK),
    says: /link was missing/,
  },
  {
    kind: "peer deleted on the host",
    at: polled,
    strike: async (at) =>
      inAgent(at, "wg", "set", LINK, "peer", await inAgent(at, "wg", "show", LINK, "peers"), "remove"),
    says: /peer .* was missing/,
  },
  { kind: "link deleted at home", at: watched, strike: () => lab.on(HOME, ["ip", "link", "delete", LINK]) },
  {
    kind: "peer deleted at home",
    at: watched,
    async strike({ node }) {
      const key = await kubectl("get", "nodejoins", node, "--output=jsonpath={.status.atProvider.publicKey}");
      await kubectl(...GATEWAY, "wg", "set", LINK, "peer", key, "remove");
    },
  },
  {
    kind: "agent's settings deleted",
    at: polled,
    strike: (at) => inAgent(at, "rm", "/var/lib/devenv/config.json"),
    says: /settings were out of date/,
  },
];

const clusterDrift: Drift[] = [
  {
    kind: "Node deleted",
    at: watched,
    strike: ({ node }) => kubectl("delete", "node", node),
    says: /Node was missing/,
    async mended(at) {
      await converged(at);
      const rejections = await list("events", "-n", NAMESPACE, "--field-selector=reason=NodeAffinity");
      expect(
        rejections.map(({ metadata }) => metadata.name),
        "the pods that its kubelet rejected",
      ).toEqual([]);
    },
  },
  {
    kind: "Node marked NotReady",
    at: watched,
    async strike({ node, host }) {
      // Or it might put its status right before anyone has looked.
      expect(signalKubelet(host, "SIGSTOP")).toBe(true);
      const patch = JSON.stringify({ status: { conditions: [{ type: "Ready", status: "Unknown" }] } });
      await kubectl("patch", "node", node, "--subresource=status", "--patch", patch);
      await kubectl("wait", "--for=condition=Ready=false", `nodejoins/${node}`, "--timeout=120s");
      signalKubelet(host, "SIGCONT");
    },
    says: /Node was not Ready/,
  },
  {
    kind: "label edited",
    at: watched,
    strike: ({ node }) => kubectl("label", "--overwrite", "node", node, "tier=lead"),
    says: /labels \(tier\)/,
  },
  {
    kind: "taint removed",
    at: watched,
    strike: ({ node }) => kubectl("taint", "node", node, "devenv.crossplane.io/environment-"),
    says: /taints/,
  },
  { kind: "record deleted", at: polled, strike: (at) => kubectl("delete", ...recordOf(at)) },
  {
    kind: "gateways' Secret deleted",
    at: watched,
    strike: () => kubectl("delete", "secret", "devenv-peers", "--namespace=kube-system"),
  },
];

let containerBefore = "";
let newestKey = "";

const wantedChanges: Drift[] = [
  {
    kind: "Claim's limit changed",
    at: watched,
    async strike(at) {
      containerBefore = await inspect(at, "Id");
      at.memory = at.memory === "2Gi" ? "3Gi" : "2Gi";
      await applySite(at);
    },
    says: /memory limit/,
    async mended(at) {
      await memoryIsAsClaimed(at);
      expect(await inspect(at, "Id")).toBe(containerBefore);
    },
  },
  {
    kind: "SSH key rotated",
    at: polled,
    async strike() {
      const file = inLab("chaos-key");
      await rm(file, { force: true });
      await generateKey(file);
      newestKey = await readFile(file, "utf8");
      for (const { host } of sites) {
        await lab.on(host, ["tee", "/root/.ssh/authorized_keys"], { input: await readFile(`${file}.pub`, "utf8") });
        cutSsh(host);
      }
      await lab.apply(sshSecret(NAMESPACE, { "ssh-privatekey": newestKey }));
    },
    async mended(at) {
      const record = secretText(await get<Secret>(...recordOf(at)), "record.json");
      expect(record?.includes(JSON.stringify(newestKey).slice(1, -3)), "the new key being in use").toBe(true);
    },
  },
];

const service = ({ host }: Site, action: string) => lab.on(host, ["service", "docker", action]);

const outages: Drift[] = [
  { kind: "Docker restarted", at: watched, strike: (at) => service(at, "restart") },
  { kind: "Docker stopped", at: polled, strike: (at) => service(at, "stop"), says: /Docker was stopped/ },
  { kind: "host rebooted", at: watched, strike: ({ host }) => lab.reboot(host) },
  { kind: "API server restarted", at: watched, strike: lab.restartApiServer, mended: isRepairing },
  { kind: "provider killed: at rest", at: watched, strike: killProvider, mended: isRepairing },
];

/** Shows that the provider is at work again, and sees changes. */
async function isRepairing({ node }: Site) {
  await kubectl("label", "node", node, "tier-");
  await kubectl("wait", "--for=jsonpath={.metadata.labels.tier}=gold", `node/${node}`, "--timeout=120s");
}

export const quickDrift = [...containerDrift, ...tunnelDrift, ...clusterDrift, ...wantedChanges, ...outages];

export const lostStateVolume: Drift = {
  kind: "container and its /var removed",
  at: polled,
  async strike(at) {
    await lab.on(at.host, [
      "sh",
      "-c",
      'docker rm --force "$0" && docker volume rm "$1"',
      at.container,
      at.stateVolume,
    ]);
  },
  says: /container was missing/,
};

export async function suffer({ kind, at, strike, says, mended }: Drift): Promise<Recovery[]> {
  await kubectl("delete", ...eventsOf(at), "--wait=false");
  await strike(at);
  const started = performance.now();
  const isAnnounced = async () => {
    const events = await list<{ reason: string; message: string }>(...eventsOf(at));
    const repairs = events.filter(({ reason }) => reason === "UpdatedExternalResource");
    expect(repairs.map(({ message }) => message).join("\n")).toMatch(says!);
  };
  if (says) await eventually(`an Event after: ${kind}`, isAnnounced, DEADLINE_MS);
  if (mended) await eventually(`the repair of: ${kind}`, () => mended(at), DEADLINE_MS);
  await converged(at);
  return [{ kind, seconds: (performance.now() - started) / 1000 }];
}

export const POWER_CUT = "power cut, provider stopped: boot to Ready";

/** The host stays off until the cluster has noticed, so that Ready can come only from the host. */
export async function powerCutWithoutProvider(): Promise<Recovery[]> {
  const { host, node } = watched;
  const nodeIs = (ready: boolean) =>
    eventually(`the Node's readiness being ${ready}`, async () => isReady(await get<Node>("node", node)) === ready);
  await signalProvider("SIGSTOP");
  try {
    await lab.powerOff(host);
    await nodeIs(false);
    // Docker starts as the host boots, so this is a little more than the time from Docker's start.
    const started = performance.now();
    await lab.powerOn(host);
    await nodeIs(true);
    const seconds = (performance.now() - started) / 1000;
    await eventually("its database answering", () => answers(watched), DEADLINE_MS);
    return [{ kind: POWER_CUT, seconds }];
  } finally {
    await signalProvider("SIGCONT");
    await converged(watched);
  }
}
