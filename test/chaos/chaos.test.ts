// npm run chaos. CHAOS_FAULTS is the least number of faults (100), and CHAOS_SEED chooses them (1).
import { afterAll, beforeAll, expect, test } from "vitest";
import { showProviderLogOnFailure, useNamespaceAndHosts } from "../e2e/support/cluster.ts";
import { restartContainersAtOnce } from "./blows.ts";
import { joinKills, leaveKills, type Recovery } from "./journey.ts";
import { episodes } from "./plan.ts";
import { undoUpgrades } from "./upgrades.ts";
import { converged, createWorld, NAMESPACE, POLL_SECONDS, sites } from "./world.ts";

function setting(name: string, fallback: number) {
  const text = process.env[name] || `${fallback}`;
  if (!/^[1-9]\d{0,3}$/.test(text)) throw new Error(`${name} is "${text}". Give a whole number from 1 to 9999.`);
  return Number(text);
}
const [wanted, seed] = [setting("CHAOS_FAULTS", 100), setting("CHAOS_SEED", 1)];

function table(recoveries: Recovery[]) {
  const row = (kind: string, ...cells: unknown[]) =>
    kind.padEnd(46) + cells.map((cell) => `${cell}`.padStart(10)).join("");
  const rows = [...new Set(recoveries.map(({ kind }) => kind))].sort().map((kind) => {
    const times = recoveries.flatMap((each) => (each.kind === kind ? [each.seconds] : [])).sort((a, b) => a - b);
    return row(kind, times.length, times[(times.length - 1) >> 1]!.toFixed(1), times.at(-1)!.toFixed(1));
  });
  const title = `${recoveries.length} faults from seed ${seed}, with a poll of ${POLL_SECONDS} s`;
  return [title, row("Fault", "Count", "Median s", "Worst s"), ...rows].join("\n");
}

afterAll(undoUpgrades);
useNamespaceAndHosts(
  NAMESPACE,
  sites.map(({ host }) => host),
);
beforeAll(restartContainersAtOnce);
beforeAll(createWorld);

test(`${wanted} faults from seed ${seed} converge unaided`, { timeout: (wanted + 20) * 120_000 }, async () => {
  showProviderLogOnFailure();
  const recoveries: Recovery[] = [];
  const plan = episodes(seed);
  while (recoveries.length < wanted) {
    for (const recovery of await plan.next().value()) {
      process.stdout.write(`${recoveries.push(recovery)}. ${recovery.kind}: ${recovery.seconds.toFixed(1)} s\n`);
    }
  }
  await converged(...sites);
  console.log(table(recoveries));
  const everyStep = [...joinKills, ...leaveKills].map(({ kind }) => kind);
  expect(recoveries.map(({ kind }) => kind)).toEqual(expect.arrayContaining(everyStep));
});
