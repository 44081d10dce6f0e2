import { CARRIER_ADDRESS, LINK_MTU, type Peer } from "./plan.ts";

/** What probes have shown of one peer. Time is counted in rounds, so that a sleeping laptop expires nothing. */
export interface PathState {
  /** Absent while the path is down. */
  readonly mtu?: number;
  /** Rounds in a row in which no probe of that size came back. */
  readonly shortRounds: number;
  /** The largest probe that did come back in those rounds. */
  readonly bestShort: number;
  /** Rounds in a row in which nothing came back. */
  readonly silentRounds: number;
}

export const UNKNOWN_PATH: PathState = { shortRounds: 0, bestShort: 0, silentRounds: 0 };

export const SMALLEST = 576;
const SIZES = [LINK_MTU, 1392, 1340, 1280, 1200, 1000, SMALLEST];
const ROUNDS_TO_SPARE = 3;
const ROUNDS_TO_LOWER = 3;
const ROUNDS_BETWEEN_RAISES = 30;
// A direct path is given up quickly, as the hub takes over. Losing any other makes the node unusable, so wait longer.
const roundsToDown = (peer: Peer): number => (peer.optional ? 3 : 10);

const ROUNDS_BETWEEN_CHECKS = 5;

/**
 * Whether a working path is left alone in this round, to spare the laptop. Direct paths never are, as both ends must
 * switch together. Nor is one inside SSH, whose probes also show whether UDP works again.
 */
export const isResting = (peer: Peer, state: PathState, round: number): boolean =>
  state.mtu !== undefined &&
  state.shortRounds === 0 &&
  !peer.optional &&
  peer.endpoint?.address !== CARRIER_ADDRESS &&
  round % ROUNDS_BETWEEN_CHECKS !== 0;

export const fullSize = (peer: Peer): number => peer.mtu ?? LINK_MTU;

export function probeSizes(peer: Peer, state: PathState, round: number): number[] {
  if (peer.mtu) return [peer.mtu];
  // A silent peer gets only two sizes, since WireGuard would just queue more. Its first answer restores them all.
  if (state.silentRounds >= ROUNDS_TO_SPARE) return [state.mtu ?? LINK_MTU, SMALLEST];
  return state.mtu && state.shortRounds === 0 && round % ROUNDS_BETWEEN_RAISES !== 0 ? [state.mtu] : SIZES;
}

/** `echoed` is the largest probe that came back in the round, or 0. */
export function afterRound(peer: Peer, state: PathState, echoed: number): PathState {
  if (echoed >= Math.min(state.mtu ?? LINK_MTU, fullSize(peer))) return { ...UNKNOWN_PATH, mtu: echoed };
  if (echoed === 0) {
    const silentRounds = state.silentRounds + 1;
    return silentRounds >= roundsToDown(peer)
      ? { ...UNKNOWN_PATH, silentRounds }
      : { ...state, shortRounds: Math.max(state.shortRounds, 1), silentRounds };
  }
  const shortRounds = state.shortRounds + 1;
  const bestShort = Math.max(state.bestShort, echoed);
  return shortRounds >= ROUNDS_TO_LOWER
    ? { ...UNKNOWN_PATH, mtu: bestShort }
    : { mtu: state.mtu, shortRounds, bestShort, silentRounds: 0 };
}
