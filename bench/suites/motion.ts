// Ages one world by 1,000 ticks in which everything moves, then holds it to the query targets and to a fresh load.
import type { World } from 'hinterland';
import { elapsedMs, median } from '../harness/race.js';
import { formatValue } from '../harness/rows.js';
import type { Bench, Suite } from '../harness/suite.js';
import { flatbushVariants } from '../peers/flatbush.js';
import { asPoints, type Crowd } from '../workload/crowd.js';
import { inBoxes, inCircles, probesFor } from '../workload/probes.js';
import { boxFill, circleFill } from '../workload/queries.js';
import { AGEING_TICKS } from '../workload/settings.js';
import { updateAll, Walk } from '../workload/walk.js';
import { loadWalkers } from '../workload/worlds.js';
import { raceBoxes } from './boxes.js';
import { raceCircles } from './circles.js';
import { raceNearest } from './nearest.js';

const AGAINST_FRESH = [
  { work: 'Box fill, about 10', hits: 10, side: boxFill, counter: inBoxes },
  { work: 'Circle fill, about 150', hits: 150, side: circleFill, counter: inCircles },
];

function age(bench: Bench, start: Crowd): { world: World; points: Crowd } {
  const game = loadWalkers(start);
  const walk = new Walk(start);
  // Timed directly, because mitata drops the outliers that this looks for.
  const upkeepMs = Array.from({ length: AGEING_TICKS }, () => {
    walk.stepAll();
    updateAll(game);
    return elapsedMs(() => game.world.tick());
  });
  const [slowestMs, medianMs] = [Math.max(...upkeepMs), median(upkeepMs)];
  const [slowest, usual] = [slowestMs, medianMs].map((ms) => formatValue(ms * 1e6, 'ns'));
  bench.report({
    section: 'cliffs',
    work: 'Slowest upkeep, against 3 × median + 2 ms',
    value: slowestMs / (3 * medianMs + 2),
    unit: 'times',
    target: { atMost: 1 },
    note: `slowest ${slowest} (tick ${upkeepMs.indexOf(slowestMs) + 1}) | median ${usual}`,
  });
  return { world: game.world, points: walk.crowd };
}

export const suite: Suite = {
  async run(bench) {
    const { world, points } = age(bench, asPoints(bench.crowd()));
    const indexes = flatbushVariants(points);
    const fresh = loadWalkers(points).world;
    bench.label = ', after motion';
    for (const { work, hits, side, counter } of AGAINST_FRESH) {
      const probes = probesFor(points, hits, counter(indexes[0]));
      const sides = [side(world.query(), probes, 'moved'), side(fresh.query(), probes, 'fresh')];
      const [moved, loaded] = await bench.race(sides, probes.count);
      bench.slowDown(work, moved, loaded, 1.3);
    }
    await raceBoxes(bench, world, points, indexes, ['fill']);
    await raceCircles(bench, world, points);
    await raceNearest(bench, world, points, indexes);
  },
};
