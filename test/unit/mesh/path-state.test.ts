import { expect, test } from "vitest";
import { afterRound, probeSizes, UNKNOWN_PATH } from "../../../src/mesh/path-state.ts";
import type { Peer } from "../../../src/mesh/plan.ts";

const times = <T>(count: number, value: T): T[] => Array<T>(count).fill(value);

/** The MTU after each round, given the largest packet that the path lets through in it. */
function measure(limits: number[], changes: Partial<Peer> = {}) {
  const peer = { name: "nuc", publicKey: "key", probeAddress: "10.222.0.1", ranges: [], ...changes };
  let state = UNKNOWN_PATH;
  return limits.map((limit, index) => {
    const crossing = probeSizes(peer, state, index + 1).filter((size) => size <= limit);
    state = afterRound(peer, state, Math.max(0, ...crossing));
    return state.mtu;
  });
}

test("a clear path is up after one round, and a narrow one after three", () => {
  expect(measure([1500])).toEqual([1420]);
  expect(measure(times(3, 1220))).toEqual([undefined, undefined, 1200]);
});

test("lost probes lower nothing", () => {
  expect(measure([1420, 0, 1420, 0, 576, 1420, 0, 0, 1420])).toEqual(times(9, 1420));
});

test("a path that narrows is followed without going down", () => {
  expect(measure([1420, ...times(4, 1300)])).toEqual([1420, 1420, 1420, 1280, 1280]);
});

test("a path that widens is found again", () => {
  expect(measure([...times(3, 1300), ...times(30, 1420)]).at(-1)).toBe(1420);
});

test("a home path is down after ten silent rounds, a direct one after three, and each is back at once", () => {
  expect(measure([1420, ...times(10, 0), 1420]).slice(-3)).toEqual([1420, undefined, 1420]);
  expect(measure([1420, 0, 0, 0, 1420], { optional: true })).toEqual([1420, 1420, 1420, undefined, 1420]);
});

test("a silent peer is sent two probes a round, and a narrow path to it is still measured when it answers", () => {
  const peer = { name: "nuc", publicKey: "key", probeAddress: "10.222.0.1", ranges: [] };
  expect(probeSizes(peer, { ...UNKNOWN_PATH, silentRounds: 10 }, 11)).toEqual([1420, 576]);
  expect(measure([...times(10, 0), ...times(3, 1220)]).at(-1)).toBe(1200);
});

test("an override is used if it crosses, and is never lowered", () => {
  expect(measure([1420], { mtu: 1250 })).toEqual([1250]);
  expect(measure(times(5, 1200), { mtu: 1250 })).toEqual(times(5, undefined));
});
