import { expect, test, vi } from "vitest";
import { coalesce } from "../../../src/async/coalesce.ts";

test("calls made during a run share one more run, even if the first fails", async () => {
  let fail!: (error: Error) => void;
  const work = vi.fn(() => Promise.resolve()).mockReturnValueOnce(new Promise((_, reject) => (fail = reject)));
  const run = coalesce(work);
  const first = run();
  await vi.waitFor(() => expect(work).toHaveBeenCalled(), { interval: 1 });
  const later = [run(), run(), run()];
  fail(new Error("failed"));
  await expect(first).rejects.toThrow("failed");
  await Promise.all(later);
  expect(work).toHaveBeenCalledTimes(2);
});
