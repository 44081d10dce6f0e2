import { existsSync } from "node:fs";
import { mkdir, readFile, rename, writeFile } from "node:fs/promises";
import { dirname } from "node:path";
import { firewall, NFT_TABLE } from "./firewall.ts";
import { missingSince, peerRemovals, routeChanges, wireGuardChanges, withoutPeers } from "./link-changes.ts";
import { ROUTE_PROTOCOL, RULES, TUNNEL_TABLE, type LinkState, type Measured } from "./link-changes.ts";
import { LINK, type MeshPlan } from "./plan.ts";
import { run, succeeds } from "./run.ts";
import { Userspace } from "./userspace.ts";

/** Unchanged routes and firewall rules are not set again for this long, because changes of peers come in bursts. */
const TRUSTED_MS = 5000;

/** Makes the private key if there is none, and returns the public one. */
export async function ensureKey(keyFile: string): Promise<string> {
  if (!existsSync(keyFile)) {
    await mkdir(dirname(keyFile), { recursive: true, mode: 0o700 });
    await writeFile(`${keyFile}.new`, await run("wg", ["genkey"]), { mode: 0o600, flush: true });
    await rename(`${keyFile}.new`, keyFile);
  }
  return (await run("wg", ["pubkey"], await readFile(keyFile, "utf8"))).trim();
}

const dump = (): Promise<string | undefined> => run("wg", ["show", LINK, "dump"]).catch(() => undefined);

type Listings = [{ addr_info: { local: string }[] }[], LinkState["routes"], { priority: number; protocol?: string }[]];

async function readState(): Promise<LinkState & { rulePriorities: number[] }> {
  // One process for all three: starting it costs more than its work.
  const questions = [`address show dev ${LINK}`, `route show table all proto ${ROUTE_PROTOCOL}`, "rule"];
  const answers = (await run("ip", ["-json", "-details", "-4", "-batch", "-"], questions.join("\n")))
    .trim()
    .split("\n");
  const [links, routes, rules] = answers.map((line): unknown => JSON.parse(line)) as Listings;
  return {
    addresses: links.flatMap((link) => link.addr_info.map(({ local }) => local)),
    routes,
    rulePriorities: rules.filter((rule) => rule.protocol === `${ROUTE_PROTOCOL}`).map((rule) => rule.priority),
  };
}

async function setRoutes(plan: MeshPlan, measured: Measured): Promise<void> {
  const state = await readState();
  const rules = RULES.filter((rule) => !state.rulePriorities.some((pref) => rule.startsWith(`pref ${pref} `)));
  const batch = [...routeChanges(plan, measured, state), ...rules.map((rule) => `rule add ${rule}`)];
  await run("ip", ["-batch", "-"], batch.join("\n"));
}

/** The WireGuard link of this network namespace, with its routes and firewall table. */
export class Link {
  /** The latest thing that was found missing and put back. */
  repaired?: { what: string; at: number };
  private applied?: MeshPlan;
  private readonly lastSet = new Map<string, { wanted: string; at: number }>();
  private readonly userspace = new Userspace();

  constructor(private readonly keyFile: string) {}

  /**
   * Reads the link and changes what differs, so it also repairs. Peers in `reset` start over with a new handshake.
   * Returns true if all of them must.
   */
  async apply(plan: MeshPlan, measured: Measured, reset: readonly string[]): Promise<boolean> {
    const found = await dump();
    const missing = missingSince(this.applied, found);
    if (missing) this.repaired = { what: missing, at: Date.now() };
    // Only a gateway, which dials every peer, has its paths back after one round trip, and only if applying works.
    const mayRestart = plan.forwards && this.applied !== undefined;
    // Cleared until we succeed, so that what a failure below leaves undone is not reported as drift.
    this.applied = undefined;
    const kept = found && mayRestart && (await this.userspace.isWorthRestarting(found)) ? undefined : found;
    const device = kept ?? (await this.create());
    const routes = routeChanges(plan, measured, { addresses: [], routes: [] }).join();
    const rules = firewall(plan);
    await Promise.all([
      this.unlessJustSet("routes", routes, () => setRoutes(plan, measured)),
      this.unlessJustSet("firewall", rules, () => run("nft", ["-f", "-"], rules)),
    ]);
    // Peers are reset last, so that on a busy node they are removed only briefly.
    if (reset.length > 0) await run("wg", ["set", LINK, ...peerRemovals(reset)]);
    const changes = wireGuardChanges(plan, measured, withoutPeers(device, reset), this.keyFile);
    if (changes.length > 0) await run("wg", ["set", LINK, ...changes]);
    this.applied = plan;
    return kept === undefined;
  }

  /** Leaves the link and its routes in place, because the CNI fails without them. */
  close(): void {
    this.userspace.stop();
  }

  private async unlessJustSet(part: string, wanted: string, set: () => Promise<unknown>): Promise<void> {
    const last = this.lastSet.get(part);
    if (last?.wanted === wanted && performance.now() - last.at < TRUSTED_MS) return;
    this.lastSet.delete(part);
    await set();
    this.lastSet.set(part, { wanted, at: performance.now() });
  }

  private async create(): Promise<string> {
    this.lastSet.clear();
    const inKernel = await succeeds(run("ip", ["link", "add", LINK, "type", "wireguard"]));
    if (!inKernel) {
      // A persistent device, so that its routes outlive wireguard-go.
      if (!(await succeeds(run("ip", ["link", "show", LINK])))) await run("ip", ["tuntap", "add", LINK, "mode", "tun"]);
      await this.userspace.restart();
    }
    // The hub sends packets back out of the link that they came in by.
    await writeFile(`/proc/sys/net/ipv4/conf/${LINK}/send_redirects`, "0");
    const device = await dump();
    if (!device) throw new Error("the kernel has no WireGuard, and wireguard-go did not start");
    return device;
  }
}

/** Removes the link, routes, rules and firewall table. Any of them may be gone already. */
export async function removeLink(): Promise<void> {
  await succeeds(run("ip", ["link", "del", LINK]));
  await succeeds(run("ip", ["route", "flush", "table", `${TUNNEL_TABLE}`, "proto", `${ROUTE_PROTOCOL}`]));
  for (const rule of RULES) await succeeds(run("ip", ["rule", "del", ...rule.split(" ")]));
  await succeeds(run("nft", ["delete", "table", "ip", NFT_TABLE]));
}
