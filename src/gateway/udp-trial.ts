const FIRST_PAUSE_MS = 10_000;
/** Where UDP passes only towards the host, its answers during a trial are lost. So trials grow rarer. */
const LONGEST_PAUSE_MS = 40_000;
/**
 * A host answers where its latest packet came from, and the next one inside SSH turns it back. So a trial covers a
 * whole exchange and a round of probes: the first few packets may be ones that need no answer.
 */
const LENGTH_MS = 1500;
const MOST_PACKETS = 64;
/** Crosses a path of 1280 bytes, with its outer headers. */
const SMALL_BYTES = 1200;

/** Pure: which of the packets that travel inside SSH are also sent by UDP. */
export class UdpTrial {
  private sent = MOST_PACKETS;
  private pauseMs = FIRST_PAUSE_MS;

  constructor(private startedAt: number) {}

  /** Packets that a narrow path lets through, unless the MTU is fixed and only full ones will do. */
  takes(bytes: number, fixedMtu: number | undefined, now: number): boolean {
    if (fixedMtu ? bytes < fixedMtu : bytes > SMALL_BYTES) return false;
    if (now - this.startedAt >= this.pauseMs) {
      [this.startedAt, this.sent] = [now, 0];
      this.pauseMs = Math.min(2 * this.pauseMs, LONGEST_PAUSE_MS);
    }
    return now - this.startedAt < LENGTH_MS && this.sent++ < MOST_PACKETS;
  }
}
