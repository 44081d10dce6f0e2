// Which faults come, and in which order. A seed always gives the same plan.
import fc from "fast-check";
import { lostStateVolume, powerCutWithoutProvider, quickDrift, suffer, type Drift } from "./drift.ts";
import { apiRestartIn, joinAndLeave, joinCuts, joinKills, joinSteps, leaveCuts } from "./journey.ts";
import { leaveInMidJoin, leaveKills, rebootIn, type Recovery } from "./journey.ts";
import { newAgentImage, newServerVersion } from "./upgrades.ts";

/** Makes one fault or several, and returns once all is well again. */
export type Episode = () => Promise<Recovery[]>;

const asEpisode = (drift: Drift) => () => suffer(drift);

export function* episodes(seed: number): Generator<Episode, never> {
  let draws = 0;
  const draw = <T>(from: fc.Arbitrary<T>) =>
    fc.sample(fc.noBias(from), { seed: seed * 1000 + draws++, numRuns: 1 })[0]!;
  const some = <T>(items: T[], count = items.length) =>
    draw(fc.shuffledSubarray(items, { minLength: count, maxLength: count }));
  // Docker is installed only once.
  const step = () => some(joinSteps.slice(joinSteps.indexOf("LoadImage")), 1)[0]!;

  // However short the run, it begins with a kill at every step.
  yield () => joinAndLeave([...joinKills, ...joinCuts], [...leaveKills, ...leaveCuts]);
  yield* some(quickDrift).map(asEpisode);
  yield* some([powerCutWithoutProvider, asEpisode(lostStateVolume), newAgentImage, newServerVersion]);
  for (;;) {
    const inJoin = [rebootIn(step()), apiRestartIn(step()), ...some([...joinKills, ...joinCuts], 7)];
    const inLeave = [apiRestartIn("Leaving"), ...some([...leaveKills, ...leaveCuts], 4)];
    const leaveAt = step();
    const journeys = [() => joinAndLeave(inJoin, inLeave), () => leaveInMidJoin(leaveAt)];
    yield* some([...journeys, ...some(quickDrift, 12).map(asEpisode)]);
  }
}
