import { coalesce } from "./coalesce.ts";

const TIME_SHARE = 0.05;
/** Work that is within this much of its share does not wait, so a small cluster never does. */
const BURST_MS = 400;
/** Work may also seem costly because the process stood still. */
const LONGEST_WAIT_MS = 500;

/**
 * For work that looks at every node, and that every node's changes ask for. It runs at once while it is cheap or rare,
 * and otherwise keeps to its share of the time by serving many calls with one run.
 */
export function paced(work: () => void): () => void {
  let paidUntil = 0;
  let asked = false;
  const run = coalesce(async () => {
    if (!asked) return;
    const waitMs = paidUntil - performance.now() - BURST_MS;
    if (waitMs > 0) await new Promise((resolve) => setTimeout(resolve, waitMs));
    asked = false;
    const startedAt = performance.now();
    work();
    const now = performance.now();
    const price = (now - startedAt) / TIME_SHARE;
    paidUntil = Math.min(Math.max(paidUntil, startedAt) + price, now + BURST_MS + LONGEST_WAIT_MS);
  });
  return () => {
    asked = true;
    void run();
  };
}
