import { messageOf } from "../api/fault.ts";
import { coalesce } from "../async/coalesce.ts";
import { Link } from "./link.ts";
import { afterRound, fullSize, probeSizes, UNKNOWN_PATH, type PathState } from "./path-state.ts";
import type { MeshPlan, PathReport, Peer } from "./plan.ts";
import { Prober } from "./prober.ts";

const ROUND_MS = 1000;
// Left alone, WireGuard takes up to two minutes to notice that a peer has rebooted.
const ROUNDS_TO_RESET = 3;
const ROUNDS_BETWEEN_REPAIRS = 30;

interface Path {
  peer: Peer;
  state: PathState;
  echoed: number;
}

const isSilent = ({ state, echoed }: Path): boolean => state.silentRounds >= ROUNDS_TO_RESET && echoed === 0;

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
        const same = known?.peer.publicKey === peer.publicKey;
        return [peer.probeAddress, same ? { ...known, peer } : { peer, state: UNKNOWN_PATH, echoed: 0 }];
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
    path.echoed = Math.max(path.echoed, size);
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
      path.state = afterRound(path.peer, path.state, path.echoed);
      path.echoed = 0;
      needsApplying ||= path.state.mtu !== before;
    }
    // Silent peers are reset together, to keep the cost down, and only after a handshake has had time to finish.
    if (this.round - this.peersSetAt >= ROUNDS_TO_RESET && [...this.paths.values()].some(isSilent)) {
      this.peersSetAt = Infinity;
      needsApplying = this.resetWanted = true;
    }
    // Probe before applying. On a busy node applying is slow, and healthy peers would count as silent.
    this.paths.forEach((path) => this.probe(path));
    if (needsApplying) void this.apply().then(() => this.probeSilent());
  }

  private probeSilent(): void {
    for (const path of this.paths.values()) if (!path.state.mtu || path.state.silentRounds > 0) this.probe(path);
  }

  private probe({ peer, state }: Path): void {
    const from = peer.optional ? this.plan?.probeAddress : this.plan?.address;
    if (from) for (const size of probeSizes(peer, state, this.round)) this.prober.send(from, peer.probeAddress, size);
  }

  private async applyNow(): Promise<void> {
    const { plan } = this;
    if (!plan) return;
    const measured = new Map([...this.paths.values()].map(({ peer, state }) => [peer.name, state.mtu]));
    const silent = this.resetWanted ? [...this.paths.values()].filter(isSilent) : [];
    const resets = silent.filter(({ peer }) => peer.endpoint).map(({ peer }) => peer.publicKey);
    const setsPeers = this.resetWanted || plan !== this.peersSetFrom;
    if (setsPeers) [this.resetWanted, this.peersSetAt, this.peersSetFrom] = [false, Infinity, plan];
    try {
      await this.link.apply(plan, measured, resets);
      await this.prober.listenOn([plan.address, ...(plan.probeAddress ? [plan.probeAddress] : [])]);
      this.applied = Object.fromEntries(
        plan.peers.map(({ name, publicKey, ranges }) => [name, { publicKey, ranges, mtu: measured.get(name) }]),
      );
      this.problem = undefined;
    } catch (error) {
      this.problem = messageOf(error).trim();
    }
    if (setsPeers) this.peersSetAt = this.round;
    this.onChange();
  }
}
