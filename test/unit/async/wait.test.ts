import { expect, test } from "vitest";
import { waitFor } from "../../../src/async/wait.ts";

test("gives the first truthy result", async () => {
  const results = [undefined, false, "found", "later"] as const;
  let calls = 0;
  expect(await waitFor(() => results[calls++], { intervalMs: 1 })).toBe("found");
});

test("checks once more at the deadline, by the given clock", async () => {
  let ms = 0;
  const check = () => void (ms += 400);
  expect(await waitFor(check, { intervalMs: 1, timeoutMs: 1000, clock: { now: () => ms } })).toBeUndefined();
  expect(ms).toBe(1200);
});

test("throws when aborted", async () => {
  await expect(waitFor(() => false, { intervalMs: 60_000, signal: AbortSignal.abort() })).rejects.toThrow("aborted");
});
