// A join and a leave, with blows landing inside their steps.
import { setTimeout as sleep } from "node:timers/promises";
import { expect } from "vitest";
import { JOIN_STEPS, type JoinStep, type NodeJoinObservation } from "../../src/api/node-join.ts";
import { secretText, type Node, type Pod, type Secret } from "../../src/kube/resources.ts";
import { get, kubectl, lab, list } from "../e2e/support/cluster.ts";
import { eventually } from "../lab/index.ts";
import { cutSsh, isRunningOn, killProvider } from "./blows.ts";
import { applySite, converged, DEADLINE_MS, NAMESPACE, traveller } from "./world.ts";

const { node, host, claim } = traveller;

interface Change {
  type: string;
  object: Node & Secret & { status?: { atProvider?: NodeJoinObservation } };
}

/** A point in the provider's work: something that it writes, or a command that it runs on the host. */
type Moment = ((change: Change) => boolean) | RegExp;

export interface Strike {
  kind: string;
  when: Moment;
  /** False if there was nothing to hit. */
  blow: () => unknown;
}

const stepOf = ({ object }: Change) =>
  object.kind === "NodeJoin" ? (object.status?.atProvider?.step ?? "Connect") : undefined;
const inStep = (step: JoinStep) => (change: Change) => stepOf(change) === step;
const deleted = (kind: string) => (change: Change) => change.type === "DELETED" && change.object.kind === kind;

export const joinSteps = JOIN_STEPS.slice(0, JOIN_STEPS.indexOf("Ready"));

const kills = (moments: [string, Moment][]) =>
  moments.map(([name, when]): Strike => ({ kind: `provider killed: ${name}`, when, blow: killProvider }));

const cuts = (commands: string[]) =>
  commands.map((command) => ({
    kind: `SSH cut: ${command.trim()}`,
    when: new RegExp(command),
    blow: () => cutSsh(host),
  }));

/** Docker is installed only once, and the cut of `apt-get install` needs a provider that is logged in. So it comes first. */
const UNPACKING = /dpkg .*--status-fd/;

export const joinKills = kills(joinSteps.map((step) => [step, step === "InstallDocker" ? UNPACKING : inStep(step)]));
export const joinCuts = cuts(["apt-get install", "docker load", "docker create", "devenv-ctl configure"]);
export const leaveKills = kills([
  ["draining", ({ object }) => object.kind === "Node" && !!object.spec?.unschedulable],
  ["removing the agent", /docker rm /],
  ["removing the peers", ({ object }) => !!secretText(object, "record.json")?.includes('"leaving":true')],
  ["deleting the Node", deleted("Node")],
  ["deleting the record", deleted("Secret")],
]);
export const leaveCuts = cuts(["docker rm ", "docker volume rm"]);

export const rebootIn = (step: JoinStep): Strike => ({
  kind: "host rebooted in mid-join",
  when: inStep(step),
  blow: () => lab.reboot(host),
});

export const apiRestartIn = (step: JoinStep): Strike => ({
  kind: `API server restarted in mid-${step === "Leaving" ? "leave" : "join"}`,
  when: inStep(step),
  blow: lab.restartApiServer,
});

const WATCHED = [
  ["/apis/nodejoin.crossplane.io/v1alpha1/nodejoins", node],
  ["/api/v1/nodes", node],
  ["/api/v1/namespaces/crossplane-system/secrets", `devenv-node-${node}`],
];

/** Calls back with every change to the traveller's objects, until the signal aborts. */
async function follow(onChange: (change: Change) => void, cancelSignal: AbortSignal) {
  const lines = function* (line: unknown) {
    // A dying API server may leave half a line.
    if (String(line).endsWith("}}")) onChange(JSON.parse(String(line)));
    yield "";
  };
  await Promise.all(
    WATCHED.map(async ([path, name]) => {
      const watch = ["get", `--raw=${path}?watch=1&resourceVersion=0&fieldSelector=metadata.name=${name}`];
      while (!cancelSignal.aborted) {
        await lab.kubectl(watch, { stdio: ["ignore", lines, "ignore"], cancelSignal, reject: false });
      }
    }),
  );
}

export interface Recovery {
  kind: string;
  seconds: number;
}

/** Lands each strike once, when its moment comes. One has been recovered from when a later step begins. */
async function under(strikes: Strike[], work: (reached: (step: JoinStep) => boolean) => Promise<void>) {
  const waiting = new Set(strikes);
  const blows: Promise<unknown>[] = [];
  const landed: { kind: string; at: number; until?: number }[] = [];
  const stop = new AbortController();
  let furthest = -1;

  const progress = () => landed.forEach((each) => (each.until ??= performance.now()));
  const strike = (isDue: (when: Moment) => boolean) => {
    const due = [...waiting].find(({ when }) => isDue(when));
    if (!due) return;
    const at = performance.now();
    const blow = due.blow();
    if (blow === false) return;
    waiting.delete(due);
    landed.push({ kind: due.kind, at });
    blows.push(Promise.resolve(blow));
  };
  const following = follow((change) => {
    const index = JOIN_STEPS.indexOf(stepOf(change)!);
    if (index > furthest) progress();
    furthest = Math.max(furthest, index);
    strike((when) => typeof when === "function" && when(change));
  }, stop.signal);
  const sampling = (async () => {
    for (; !stop.signal.aborted; await sleep(10)) {
      // The last blow's connection may not have closed yet, and cutting it again would be no fault.
      if (performance.now() - (landed.at(-1)?.at ?? 0) < 500) continue;
      strike((when) => when instanceof RegExp && isRunningOn(host, when));
    }
  })();

  try {
    await work((step) => furthest >= JOIN_STEPS.indexOf(step));
    progress();
  } finally {
    stop.abort();
    await Promise.all([following, sampling, ...blows]);
  }
  return landed.map(({ kind, at, until = at }): Recovery => ({ kind, seconds: (until - at) / 1000 }));
}

async function goes() {
  await eventually("deleting the Claim", () =>
    kubectl("delete", "devenvironment", claim, "-n", NAMESPACE, "--ignore-not-found", "--wait=false"),
  );
  await eventually("the Claim going", async () => !(await get("devenvironment", claim, "-n", NAMESPACE)), DEADLINE_MS);
  Object.assign(traveller, { joined: false, address: undefined });
}

async function leftNothing() {
  await converged(traveller);
  const noneIsLeft = async () => {
    const theirs = await list<Pod>("pods,certificatesigningrequests", "--all-namespaces");
    const left = theirs.filter((each) => JSON.stringify(each.spec).includes(`${node}"`));
    expect(left.map(({ kind, metadata, spec }) => `${kind} ${metadata.name} on ${spec?.nodeName}`).join()).toBe("");
  };
  await eventually("its pods and signing requests going", noneIsLeft, DEADLINE_MS);
}

export async function joinAndLeave(inJoin: Strike[], inLeave: Strike[]) {
  const joining = await under(inJoin, async (reached) => {
    await applySite(traveller);
    await eventually("the join ending", async () => reached("Ready"), 2 * DEADLINE_MS);
  });
  traveller.joined = true;
  await converged(traveller);
  const leaving = await under(inLeave, goes);
  await leftNothing();
  return [...joining, ...leaving];
}

export const MID_JOIN_LEAVE = "Claim deleted in mid-join";

export async function leaveInMidJoin(step: JoinStep): Promise<Recovery[]> {
  await under([], async (reached) => {
    await applySite(traveller);
    await eventually(`the join reaching ${step}`, async () => reached(step), DEADLINE_MS);
  });
  const started = performance.now();
  await goes();
  await leftNothing();
  return [{ kind: MID_JOIN_LEAVE, seconds: (performance.now() - started) / 1000 }];
}
