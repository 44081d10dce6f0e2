import { releaseOf } from "../../api/agent.ts";
import { Fault } from "../../api/fault.ts";
import { scopeLabel } from "../../api/labels.ts";
import { resolveHost, withoutBrackets } from "../../host/address-guard.ts";
import type { HostFacts } from "../../host/facts.ts";
import { Host } from "../../host/host.ts";
import type { Login } from "../../host/login.ts";
import type { SshShell } from "../../host/shell.ts";
import { isReady } from "../../kube/resources.ts";
import type { AgentImage } from "./agent-image.ts";
import { releaseReplacedKeys } from "./environment-keys.ts";
import type { Join } from "./join.ts";
import { readLogin, sameMachine, withPins, type SeenKeys } from "./login.ts";

/** A host that has been reached in this pass, and what it should run. */
export interface Visit {
  readonly host: Host;
  readonly login: Login;
  /** Where to send WireGuard. Absent for a name that only the jump host can resolve. */
  readonly tunnelAddress?: string;
  /** The node is on another machine, which it must leave first. */
  readonly moving: boolean;
  /** Steps keep these up to date. */
  facts: HostFacts;
  /** A fault here matters only once the image is needed, so that an unsuitable host is reported as that. */
  readonly image: AgentImage | Fault;
  readonly version: string;
}

const orFault = <T>(work: Promise<T>): Promise<T | Fault> =>
  work.catch((error: unknown) => {
    if (error instanceof Fault) return error;
    throw error;
  });

async function inspect(join: Join, login: Login, seen: SeenKeys): Promise<{ shell: SshShell; facts: HostFacts }> {
  const { shells } = join.fleet;
  const look = async (shell: SshShell): Promise<{ shell: SshShell; facts: HostFacts }> => ({
    shell,
    facts: await new Host(shell, join.names, join.pass.signal).inspect(),
  });
  const kept = shells.reuse(join.name, login);
  const result = kept && (await orFault(look(kept)));
  if (result instanceof Fault && result.reason !== "ConnectionLost") throw result;
  // A kept connection may have died unnoticed, with a reboot or while the laptop slept.
  return result && !(result instanceof Fault) ? result : look(await shells.connect(join.name, login, seen));
}

async function tunnelAddressOf(join: Join, login: Login, shell: SshShell): Promise<string | undefined> {
  const asked = join.parameters.tunnel?.endpoint;
  if (asked) return (await resolveHost(withoutBrackets(asked), login.allowedRanges))[0];
  if (shell.address) return shell.address;
  const found = await orFault(resolveHost(login.host, login.allowedRanges));
  return found instanceof Fault ? undefined : found[0];
}

/** A working node keeps what it runs until its turn to upgrade, and while the registry is away. */
async function softwareFor(join: Join, facts: HostFacts): Promise<Pick<Visit, "image" | "version">> {
  const { images, cluster, rollout, requeue } = join.fleet;
  const found = await orFault(images.find(join.pass.settings, facts.architecture));
  const version = releaseOf(await cluster.version());
  const name = facts.container?.Config.Image;
  if (!name || !facts.images[name]) return { image: found, version };

  const running = { image: { name, source: () => name }, version: facts.report?.version ?? version };
  const wanted = { image: found instanceof Fault ? running.image : found, version };
  const upgrades = wanted.image.name !== name || version !== running.version;
  const retry = (): void => requeue(join.pass.resource.metadata.name);
  return upgrades && isReady(join.node) && !(await rollout.mayUpgrade(join.name, retry, join.node)) ? running : wanted;
}

/** Keeps the login that worked and the parameters that other nodes' tunnels depend on. */
export async function recordVisit(join: Join, login: Login): Promise<void> {
  const { environment, labels, tunnel } = join.parameters;
  await join.fleet.network.records.save({
    ...join.record,
    format: 1,
    name: join.name,
    owner: join.pass.resource.metadata.name,
    login,
    environment,
    engine: labels?.[scopeLabel("engine")] === "true",
    mtu: tunnel?.mtu,
  });
}

/** Logs in and looks, changing nothing on the host. */
export async function visitHost(join: Join): Promise<Visit> {
  const { record, pass } = join;
  const asked = await readLogin(join.fleet.kube, join.parameters, pass.settings.allowedHostRanges, record?.login);
  const seen: SeenKeys = {};
  const { shell, facts } = await join.fleet.passwords
    .attempt(asked, () => inspect(join, asked, seen))
    .catch(async (error: unknown) => {
      // The first key seen is pinned, even if the login then fails.
      if (!record?.place && (seen.host ?? seen.jump)) await recordVisit(join, withPins(asked, seen));
      throw error;
    });
  const login = withPins(asked, seen);
  // A new name for the same machine shows the same agent.
  const sameAgent = facts.container && (facts.report?.publicKey ?? record?.publicKey) === record?.publicKey;
  const moving = !!record?.place && (!!record.leaving || (!sameMachine(login, record.login) && !sameAgent));
  if (!moving) {
    await recordVisit(join, login);
    await releaseReplacedKeys(join, record?.login, login);
  }
  return {
    host: new Host(shell, join.names, pass.signal),
    login,
    tunnelAddress: await tunnelAddressOf(join, login, shell),
    moving,
    facts,
    ...(await softwareFor(join, facts)),
  };
}
