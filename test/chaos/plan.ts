// Which faults come, and in which order. A seed always gives the same plan.
import fc from "fast-check";
import { lostStateVolume, POWER_CUT, powerCutWithoutProvider, quickDrift, suffer, type Drift } from "./drift.ts";
import { apiRestartIn, joinAndLeave, joinCuts, joinKills, joinSteps, leaveCuts } from "./journey.ts";
import { leaveInMidJoin, leaveKills, MID_JOIN_LEAVE, rebootIn, type Recovery, type Strike } from "./journey.ts";
import { NEW_IMAGE, NEW_VERSION, newAgentImage, newServerVersion } from "./upgrades.ts";

/** Makes one fault or several, and returns once all is well again. */
export type Episode = () => Promise<Recovery[]>;

/** A short command can end before a strike lands in it, and is then aimed at in another join. */
const JOURNEYS = 4;

const asEpisode = (drift: Drift) => () => suffer(drift);

export function planFrom(seed: number) {
  let draws = 0;
  const draw = <T>(from: fc.Arbitrary<T>) =>
    fc.sample(fc.noBias(from), { seed: seed * 1000 + draws++, numRuns: 1 })[0]!;
  const some = <T>(items: T[], count = items.length) =>
    draw(fc.shuffledSubarray(items, { minLength: count, maxLength: count }));
  // Docker is installed only once.
  const step = () => some(joinSteps.slice(joinSteps.indexOf("LoadImage")), 1)[0]!;

  const inJoin = [...joinKills, ...joinCuts, rebootIn(step()), apiRestartIn(step())];
  const inLeave = [...leaveKills, ...leaveCuts, apiRestartIn("Leaving")];
  const kinds = [...inJoin, ...inLeave, ...quickDrift, lostStateVolume].map(({ kind }) => kind);

  async function everyStrike() {
    const landed: Recovery[] = [];
    const isMissing = ({ kind }: Strike) => !landed.some((each) => each.kind === kind);
    for (let count = 0; count < JOURNEYS && [...inJoin, ...inLeave].some(isMissing); count++) {
      landed.push(...(await joinAndLeave(inJoin.filter(isMissing), inLeave.filter(isMissing))));
    }
    return landed;
  }

  const leaveAt = (at: ReturnType<typeof step>) => () => leaveInMidJoin(at);

  function* further(): Generator<Episode, never> {
    for (;;) {
      const joining = [rebootIn(step()), apiRestartIn(step()), ...some([...joinKills, ...joinCuts], 7)];
      const leaving = [apiRestartIn("Leaving"), ...some([...leaveKills, ...leaveCuts], 4)];
      const journeys = [() => joinAndLeave(joining, leaving), leaveAt(step())];
      yield* some([...journeys, ...some(quickDrift, 12).map(asEpisode)]);
    }
  }

  return {
    kinds: [...kinds, MID_JOIN_LEAVE, POWER_CUT, NEW_IMAGE, NEW_VERSION],
    oneOfEach: [
      everyStrike,
      leaveAt(step()),
      ...some(quickDrift).map(asEpisode),
      ...some([powerCutWithoutProvider, asEpisode(lostStateVolume), newAgentImage, newServerVersion]),
    ],
    further: further(),
  };
}
