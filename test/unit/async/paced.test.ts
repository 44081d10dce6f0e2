import { afterEach, beforeEach, expect, it, vi } from "vitest";
import { paced } from "../../../src/async/paced.ts";

beforeEach(() => void vi.useFakeTimers());
afterEach(() => void vi.useRealTimers());

/** Asks every 10 ms, a thousand times, for work of that cost. Gives how many asks each run had seen. */
async function runs(costMs: number) {
  let [asks, spentMs] = [0, 0];
  const seen: number[] = [];
  vi.spyOn(performance, "now").mockImplementation(() => Date.now() + spentMs);
  const ask = paced(() => {
    spentMs += costMs;
    seen.push(asks);
  });
  while (asks < 1000) {
    asks++;
    ask();
    await vi.advanceTimersByTimeAsync(10);
  }
  await vi.advanceTimersByTimeAsync(500);
  return seen;
}

it("runs cheap work for every ask", async () => {
  expect(await runs(0.25)).toHaveLength(1000);
});

it("keeps costly work to its share, and still serves the last ask", async () => {
  const seen = await runs(10);
  expect(seen.length).toBeLessThan(60);
  expect(seen.at(-1)).toBe(1000);
});

it("never waits long, whatever the work seemed to cost", async () => {
  expect((await runs(60_000)).at(-1)).toBe(1000);
});
