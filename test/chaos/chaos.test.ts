// npm run chaos. CHAOS_FAULTS is the least number of faults (100), and CHAOS_SEED chooses them (1).
import { afterAll, beforeAll, beforeEach, expect, onTestFailed, test } from "vitest";
import { ENVIRONMENT_LABEL } from "../../src/api/labels.ts";
import { kubectl, showProviderLogOnFailure, stopAtFirstFailure, useNamespaceAndHosts } from "../e2e/support/cluster.ts";
import { restartContainersAtOnce } from "./blows.ts";
import type { Recovery } from "./journey.ts";
import { planFrom, type Episode } from "./plan.ts";
import { setting } from "./settings.ts";
import { undoUpgrades } from "./upgrades.ts";
import { converged, createWorld, describeWorld, NAMESPACE, POLL_SECONDS, sites } from "./world.ts";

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
// Or a second run on this lab would wait for the data of hosts that are gone.
afterAll(() =>
  kubectl(
    "delete",
    "persistentvolumes",
    `--selector=${ENVIRONMENT_LABEL} in (${sites.map(({ claim }) => `${claim}.${NAMESPACE}`).join()})`,
    "--wait=false",
  ),
);
useNamespaceAndHosts(
  NAMESPACE,
  sites.map(({ host }) => host),
);
beforeAll(restartContainersAtOnce);
beforeAll(createWorld);

beforeEach(showProviderLogOnFailure);
beforeEach(() => onTestFailed(async () => console.log(await describeWorld())));
stopAtFirstFailure();

const plan = planFrom(seed);
const recoveries: Recovery[] = [];
afterAll(() => console.log(table(recoveries)));

async function play(episode: Episode) {
  for (const recovery of await episode()) {
    process.stdout.write(`${recoveries.push(recovery)}. ${recovery.kind}: ${recovery.seconds.toFixed(1)} s\n`);
  }
}

test("one fault of every kind converges unaided", { timeout: plan.kinds.length * 120_000 }, async () => {
  for (const episode of plan.oneOfEach) await play(episode);
  await converged(...sites);
  expect(recoveries.map(({ kind }) => kind).sort()).toEqual(plan.kinds.toSorted());
});

test(`so do further faults, to ${wanted} in all`, { tags: "long", timeout: (wanted + 20) * 120_000 }, async () => {
  while (recoveries.length < wanted) await play(plan.further.next().value);
  await converged(...sites);
});
