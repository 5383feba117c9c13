import type Flatbush from 'flatbush';
import type { World } from 'hinterland';
import { type Timing, tune } from '../harness/race.js';
import { formatCount } from '../harness/rows.js';
import type { Bench, Suite } from '../harness/suite.js';
import { flatbushSearch, flatbushVariants } from '../peers/flatbush.js';
import type { Crowd } from '../workload/crowd.js';
import { hitsThatFit, inBoxes, probesFor } from '../workload/probes.js';
import { boxCount, boxFill, boxMoveNext } from '../workload/queries.js';
import { boundsOf, loadBoxes } from '../workload/worlds.js';

const HITS = [1, 10, 100, 1000, 10_000];
const DRAINS = {
  fill: { side: boxFill, atLeast: 2 },
  count: { side: boxCount, atLeast: 3 },
  moveNext: { side: boxMoveNext, atLeast: 1.5 },
};
type Drain = keyof typeof DRAINS;

function geometricMean(name: string, timings: Timing[]): Timing {
  return { name, ns: timings.reduce((product, { ns }) => product * ns, 1) ** (1 / timings.length) };
}

/** `drains` begins with `fill`. */
export async function raceBoxes(
  bench: Bench,
  world: World,
  crowd: Crowd,
  indexes: Flatbush[],
  drains: Drain[],
): Promise<void> {
  const cursor = world.query();
  const fills: Timing[] = [];
  const searches: Timing[] = [];
  for (const hits of hitsThatFit(HITS, crowd.size)) {
    const probes = probesFor(crowd, hits, inBoxes(indexes[0]));
    const peer = tune(indexes.map((index) => flatbushSearch(index, probes)));
    const sides = drains.map((drain) => DRAINS[drain].side(cursor, probes));
    const [theirs, ...ours] = await bench.race([peer, ...sides], probes.count);
    for (const [i, drain] of drains.entries()) {
      const goal = { peer: 'flatbush', atLeast: DRAINS[drain].atLeast };
      bench.speedUp(`Box ${drain}, about ${formatCount(hits)}`, ours[i], theirs, goal, bench.found('hits'));
    }
    fills.push(ours[0]);
    searches.push(theirs);
  }
  const [ours, theirs] = [geometricMean(fills[0].name, fills), geometricMean('flatbush', searches)];
  bench.speedUp('Box fill, geometric mean', ours, theirs, { peer: 'flatbush', atLeast: 3 });
}

export const suite: Suite = {
  run(bench) {
    const crowd = bench.crowd();
    return raceBoxes(bench, loadBoxes(boundsOf(crowd)), crowd, flatbushVariants(crowd), ['fill', 'count', 'moveNext']);
  },
};
