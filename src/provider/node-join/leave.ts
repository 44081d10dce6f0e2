import { setTimeout as delay } from "node:timers/promises";
import { Fault } from "../../api/fault.ts";
import { Host } from "../../host/host.ts";
import type { Login } from "../../host/login.ts";
import { isReady, NODES } from "../../kube/resources.ts";
import { asFault } from "../managed/failure.ts";
import { removeNodePassword, removeSigningRequests, revokeToken } from "./bootstrap-token.ts";
import { evict, nameOf, podsToDrain, untilNone, volumesBeingDeleted } from "./drain.ts";
import { releaseKeys } from "./environment-keys.ts";
import type { Join } from "./join.ts";
import { readLogin, sameMachine } from "./login.ts";
import { removeOrphans } from "./orphans.ts";
import type { NodeRecord } from "./records.ts";

const DRAIN_MS = 90_000;
const VOLUMES_MS = 60_000;
const RETRY_MS = 3000;

async function drain(join: Join): Promise<void> {
  const { kube, clock } = join.fleet;
  const { name, pass } = join;
  if (!join.node) return;
  await kube.patch(NODES, { name }, { spec: { unschedulable: true } });
  // Nothing on a node that cannot be reached will ever be seen to end.
  const wait = { clock, signal: pass.signal, hopeless: () => !isReady(join.node) || !join.path.crosses };
  const stuck = await untilNone(
    async () => {
      const pods = await podsToDrain(kube, name);
      await evict(kube, pods);
      return pods;
    },
    { ...wait, timeoutMs: DRAIN_MS },
  );
  if (stuck.length > 0 && !wait.hopeless()) {
    pass.event("Warning", "DrainBlocked", `Stopping pods that would not drain: ${stuck.map(nameOf).join(", ")}`);
  }
  await untilNone(() => volumesBeingDeleted(kube, name), { ...wait, timeoutMs: VOLUMES_MS });
}

async function removeFromCluster(join: Join): Promise<void> {
  const { kube, clock } = join.fleet;
  await revokeToken(kube, join.name);
  if (join.nameIsTaken) return;
  await removeSigningRequests(kube, join.name);
  await kube.delete(NODES, { name: join.name });
  await removeNodePassword(kube, join.name);
  await removeOrphans(kube, join.name, clock, join.pass.signal);
}

/** The login as it is now, in case the key was changed, and then our own copy, in case the Secret is gone. */
async function loginsFor(join: Join, saved: Login): Promise<Login[]> {
  const current = await readLogin(join.fleet.kube, join.parameters, saved.allowedRanges, saved).catch((error) => {
    if (!(error instanceof Fault)) throw error;
  });
  return current && sameMachine(current, saved) && JSON.stringify(current) !== JSON.stringify(saved)
    ? [current, saved]
    : [saved];
}

async function removeAgent(join: Join, login: Login, policy: "Retain" | "Delete"): Promise<string[]> {
  const { shells } = join.fleet;
  const shell = shells.reuse(join.name, login) ?? (await shells.connect(join.name, login, {}));
  const host = new Host(shell, join.names, join.pass.signal);
  return host.removeAgent(policy).catch(async (error: unknown) => {
    const dockerFailed = error instanceof Fault && error.reason === "HostCommandFailed" && !shell.closed;
    if (!dockerFailed || (await host.inspect()).docker !== "stopped") throw error;
    await host.installDocker();
    return host.removeAgent(policy);
  });
}

/** Gives the fault that stood in the way, if any. */
async function cleanHost(join: Join, record: NodeRecord, policy: "Retain" | "Delete"): Promise<Fault | undefined> {
  const faults: Fault[] = [];
  for (const login of await loginsFor(join, record.login)) {
    try {
      const kept = await join.fleet.passwords.attempt(login, () => removeAgent(join, login, policy));
      for (const volume of kept) {
        join.pass.event("Normal", "DataRetained", `Stored data stays on ${login.host}, in the Docker volume ${volume}`);
      }
      return undefined;
    } catch (error) {
      join.pass.signal.throwIfAborted();
      // Whatever a host does, it must not keep the cluster from being cleaned.
      faults.push(asFault(error));
    }
  }
  return faults[0];
}

/** Every wait has a deadline, and the cluster is clean before the host is waited for. */
async function handBack(join: Join, record: NodeRecord, policy: "Retain" | "Delete"): Promise<void> {
  const { fleet, pass, name } = join;
  await pass.report({ step: "Leaving" });
  if (!record.leaving) await drain(join);

  const deadline = fleet.clock.now() + pass.settings.leaveTimeoutSeconds * 1000;
  let fault = await cleanHost(join, record, policy);
  await fleet.network.records.save({ ...record, leaving: true });
  await removeFromCluster(join);

  if (fault)
    pass.event(
      "Warning",
      fault.reason,
      `Trying to clean the host for up to ${pass.settings.leaveTimeoutSeconds} s. ${fault.message}`,
    );
  while (fault && fleet.clock.now() < deadline) {
    await delay(RETRY_MS, undefined, { signal: pass.signal });
    fault = await cleanHost(join, record, policy);
  }
  if (fault) {
    const { container, stateVolume, dataVolume } = join.names;
    const { message } = new Fault({
      reason: "HostAbandoned",
      problem: `Gave up on ${record.login.host}, where the container ${container}, the volumes ${stateVolume} and ${dataVolume} and the agent image remain`,
      remedy: `run \`kubectl devenv wipe ${record.login.host} --node ${name}\` when it is back`,
    });
    pass.event("Warning", "HostAbandoned", message);
  }
  // An agent that was still running may have registered again before its peer was removed.
  await removeFromCluster(join);
}

/** Undoes a join from any point. */
export async function leave(join: Join, policy: "Retain" | "Delete"): Promise<void> {
  const { fleet, name } = join;
  if (join.record) await fleet.rollout.finished(name);
  const { record } = join;
  if (record?.place && !record.cleaned) await handBack(join, record, policy);
  // Recorded first, since a leave that is resumed cannot log in once the key is gone.
  await join.remember({ cleaned: true });
  await releaseKeys(join);
  if (!record) return;
  fleet.shells.close(name);
  await fleet.network.records.remove(name);
}
