import { isDeepStrictEqual } from "node:util";
import { messageOf } from "../api/fault.ts";
import { coalesce } from "../async/coalesce.ts";
import { Link } from "./link.ts";
import { afterRound, fullSize, isResting, probeSizes, SMALLEST, UNKNOWN_PATH, type PathState } from "./path-state.ts";
import type { MeshPlan, PathReport, Peer } from "./plan.ts";
import { Prober } from "./prober.ts";

const ROUND_MS = 1000;
// Left alone, WireGuard takes up to two minutes to notice that a peer has rebooted.
const ROUNDS_TO_RESET = 3;
const ROUNDS_BETWEEN_REPAIRS = 30;
const ROUNDS_TO_DORMANT = 30;
const ROUNDS_BETWEEN_DORMANT_RESETS = 15;

interface Path {
  peer: Peer;
  state: PathState;
  echoed: number;
  /** No probe was sent in this round, so its silence says nothing. */
  resting?: boolean;
  /** The round in which the peer was last heard, or was changed. */
  activeAt: number;
  /** The round in which a dormant peer got the probe that WireGuard now holds for it. */
  queuedAt?: number;
}

const NEW_PATH = { state: UNKNOWN_PATH, echoed: 0, resting: false };

const isSilent = ({ state, echoed }: Path): boolean => state.silentRounds >= ROUNDS_TO_RESET && echoed === 0;

/**
 * Whether a peer that we dial has long been silent. It then gets one probe for each reset, because wireguard-go holds
 * each in 64 KiB. WireGuard repeats its handshake every five seconds, and delivers that probe as soon as one succeeds.
 */
const isDormant = ({ peer, activeAt }: Path, round: number): boolean =>
  peer.endpoint !== undefined && round - activeAt >= ROUNDS_TO_DORMANT;

const isDueForReset = (path: Path, round: number): boolean =>
  isSilent(path) && round - (path.queuedAt ?? -Infinity) >= ROUNDS_BETWEEN_DORMANT_RESETS;

/** One node's end of the mesh: applies a plan, probes every peer, and follows what the probes show. */
export class Tunnel {
  /** Why the plan could not be applied, if it could not. */
  problem?: string;
  private plan?: MeshPlan;
  private applied: Readonly<Record<string, PathReport>> = {};
  private paths = new Map<string, Path>();
  private round = 0;
  private readonly apply = coalesce(() => this.applyNow());
  private resetWanted = false;
  /** The round in which peers were last set or reset. Infinity while that is under way, which can take rounds. */
  private peersSetAt = 0;
  private peersSetFrom?: MeshPlan;
  private readonly link: Link;
  private readonly timer = setInterval(() => this.nextRound(), ROUND_MS);
  private readonly prober = new Prober(
    (address) => this.paths.has(address),
    (address, size) => this.heard(address, size),
  );

  constructor(
    keyFile: string,
    private readonly onChange: () => void,
  ) {
    this.link = new Link(keyFile);
  }

  get repaired(): Link["repaired"] {
    return this.link.repaired;
  }

  /** The paths as last applied to the link, which may lag behind the plan. */
  report(): Readonly<Record<string, PathReport>> {
    return this.applied;
  }

  async follow(plan: MeshPlan): Promise<void> {
    const previous = this.paths;
    this.plan = plan;
    this.paths = new Map(
      plan.peers.map((peer) => {
        const known = previous.get(peer.probeAddress);
        if (known && isDeepStrictEqual(known.peer, peer)) return [peer.probeAddress, known];
        const { state, echoed, resting } = known?.peer.publicKey === peer.publicKey ? known : NEW_PATH;
        return [peer.probeAddress, { peer, state, echoed, resting, activeAt: this.round }];
      }),
    );
    await this.apply();
    this.probeSilent();
  }

  close(): void {
    clearInterval(this.timer);
    this.link.close();
  }

  private heard(address: string, size: number): void {
    const path = this.paths.get(address);
    if (!path) return;
    const wasDormant = isDormant(path, this.round);
    Object.assign(path, { echoed: Math.max(path.echoed, size), activeAt: this.round, queuedAt: undefined });
    if (wasDormant) this.probe(path);
    // A full-size echo settles the MTU, so a join need not wait for the round to end.
    if (size === fullSize(path.peer) && path.state.mtu !== size) {
      path.state = afterRound(path.peer, path.state, size);
      void this.apply();
    }
  }

  private nextRound(): void {
    this.round++;
    let needsApplying = this.problem !== undefined || this.round % ROUNDS_BETWEEN_REPAIRS === 0;
    for (const path of this.paths.values()) {
      const before = path.state.mtu;
      if (!path.resting) path.state = afterRound(path.peer, path.state, path.echoed);
      path.echoed = 0;
      path.resting = isResting(path.peer, path.state, this.round);
      needsApplying ||= path.state.mtu !== before;
    }
    // Silent peers are reset together, to keep the cost down, and only after a handshake has had time to finish.
    if (this.round - this.peersSetAt >= ROUNDS_TO_RESET && this.dueForReset().length > 0) {
      this.peersSetAt = Infinity;
      needsApplying = this.resetWanted = true;
    }
    // Probe before applying. On a busy node applying is slow, and healthy peers would count as silent.
    for (const path of this.paths.values()) if (!path.resting) this.probe(path);
    if (needsApplying) void this.apply().then(() => this.probeSilent());
  }

  private probeSilent(): void {
    for (const path of this.paths.values()) if (!path.state.mtu || path.state.silentRounds > 0) this.probe(path);
  }

  private dueForReset(): Path[] {
    return [...this.paths.values()].filter((path) => isDueForReset(path, this.round));
  }

  private probe(path: Path): void {
    const { peer, state, queuedAt } = path;
    const from = peer.optional ? this.plan?.probeAddress : this.plan?.address;
    if (!from || queuedAt !== undefined) return;
    const dormant = isDormant(path, this.round);
    if (dormant) path.queuedAt = this.round;
    const sizes = dormant ? [peer.mtu ?? SMALLEST] : probeSizes(peer, state, this.round);
    for (const size of sizes) this.prober.send(from, peer.probeAddress, size);
  }

  private async applyNow(): Promise<void> {
    const { plan } = this;
    if (!plan) return;
    const measured = new Map([...this.paths.values()].map(({ peer, state }) => [peer.name, state.mtu]));
    const silent = this.resetWanted ? this.dueForReset() : [];
    const resets = silent.filter(({ peer }) => peer.endpoint).map(({ peer }) => peer.publicKey);
    const setsPeers = this.resetWanted || plan !== this.peersSetFrom;
    if (setsPeers) [this.resetWanted, this.peersSetAt, this.peersSetFrom] = [false, Infinity, plan];
    try {
      const isNew = await this.link.apply(plan, measured, resets);
      await this.prober.listenOn([plan.address, ...(plan.probeAddress ? [plan.probeAddress] : [])]);
      if (isNew) this.paths.forEach((path) => this.probe(path));
      this.applied = Object.fromEntries(
        plan.peers.map(({ name, publicKey, ranges }) => [name, { publicKey, ranges, mtu: measured.get(name) }]),
      );
      this.problem = undefined;
    } catch (error) {
      this.problem = messageOf(error).trim();
    }
    if (setsPeers) this.peersSetAt = this.round;
    for (const path of silent) path.queuedAt = undefined;
    this.onChange();
  }
}
