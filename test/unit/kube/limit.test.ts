import { afterEach, beforeEach, expect, it, vi } from "vitest";
import { callLimit } from "../../../src/kube/transport.ts";

beforeEach(() => void vi.useFakeTimers());
afterEach(() => void vi.useRealTimers());

/** When each call started, with two slots that are held for at most 100 ms. */
async function startTimes(durations: number[], fails = false) {
  const limit = callLimit(2, 100);
  const zero = Date.now();
  const started: number[] = [];
  const call = (ms: number) => {
    started.push(Date.now() - zero);
    return new Promise((resolve, reject) => setTimeout(fails ? reject : resolve, ms));
  };
  const all = Promise.allSettled(durations.map((ms) => limit(() => call(ms))));
  await vi.runAllTimersAsync();
  await all;
  return started;
}

it("lets only so many calls run at once", async () => {
  expect(await startTimes([10, 30, 10, 20, 10])).toEqual([0, 0, 10, 20, 30]);
});

it("frees the slot of a call that fails", async () => {
  expect(await startTimes([10, 10, 10], true)).toEqual([0, 0, 10]);
});

it("does not wait for calls that hang, nor free their slots twice", async () => {
  expect(await startTimes([150, 150, 80, 80, 10])).toEqual([0, 0, 100, 100, 180]);
});
