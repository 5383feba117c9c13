// Hard cases, each against the same queries on an easy one.
import { World } from 'hinterland';
import { fastest, type Side, type Timing } from '../harness/race.js';
import { formatCount } from '../harness/rows.js';
import { type Bench, LARGE_WORLD, type Suite } from '../harness/suite.js';
import { idOf } from '../harness/tally.js';
import { buildFlatbush } from '../peers/flatbush.js';
import { type Crowd, rangeOf, snap, snapCrowd } from '../workload/crowd.js';
import { inBoxes, type Probes, placeProbes, probesFor } from '../workload/probes.js';
import { boxFill } from '../workload/queries.js';
import { Random } from '../workload/random.js';
import { CELL_SIZE } from '../workload/settings.js';
import { updateAll } from '../workload/walk.js';
import { loadWalkers, WALKER } from '../workload/worlds.js';
import { spawnManySide } from './load.js';
import { tickSide } from './ticks.js';

const HITS = 100;
const CELL_SIZES = [16, 64, 256, 1024, 4096, 16_384, 65_536];
const FAR = 1e10;
const GIANTS = { share: 0.01, width: { min: 10 * CELL_SIZE, max: 1000 * CELL_SIZE } };
const TABLES = 20;

function reportCellSizes(bench: Bench, work: string, timings: Timing[]): void {
  const best = fastest(timings);
  const bestSize = CELL_SIZES[timings.indexOf(best)];
  const inRange = timings.filter((_, i) => CELL_SIZES[i] >= bestSize / 4 && CELL_SIZES[i] <= bestSize * 64);
  const worst = inRange.reduce((slowest, timing) => (timing.ns > slowest.ns ? timing : slowest));
  bench.slowDown(`${work}, cellSize from ¼ to 64 × the best`, worst, best, 2.5);
}

async function wrongCellSizes(bench: Bench, crowd: Crowd, probes: Probes): Promise<void> {
  const games = CELL_SIZES.map((cellSize) => ({ name: `cellSize ${cellSize}`, ...loadWalkers(crowd, cellSize) }));
  const queries = games.map(({ world, name }) => boxFill(world.query(), probes, name));
  reportCellSizes(bench, 'Queries', await bench.race(queries, probes.count));
  reportCellSizes(bench, 'Ticks', await bench.race(games.map((game) => tickSide(game, crowd, updateAll, game.name))));
}

function farAway(crowd: Crowd, probes: Probes): Side {
  const shift = (values: Float64Array): Float64Array => values.map((value) => value + FAR);
  const { world } = loadWalkers({ ...crowd, x: shift(crowd.x), y: shift(crowd.y) });
  return boxFill(world.query(), { ...probes, x: shift(probes.x), y: shift(probes.y) }, 'far');
}

/** The giants share the crowd's table, and stand along its east side, just out of every query's reach. */
function besideGiants(crowd: Crowd, probes: Probes): Side {
  const { world, walkers } = loadWalkers(crowd);
  const random = new Random(crowd.size);
  const edge = rangeOf(probes.x).max + probes.reach + CELL_SIZE;
  const side = rangeOf(crowd.y);
  const radius = new Float64Array(Math.round(crowd.size * GIANTS.share)).map(() => random.logWithin(GIANTS.width) / 2);
  walkers.spawnMany({ x: radius.map((reach) => edge + reach), y: radius.map(() => random.within(side)), radius });
  return boxFill(world.query(), probes, 'with giants');
}

function inManyTables({ size, x, y, radius }: Crowd, probes: Probes): Side {
  const world = new World();
  for (let table = 0; table < TABLES; table++) {
    const members = new Float64Array(Math.ceil((size - table) / TABLES)).map((_, n) => table + n * TABLES);
    const pick = (values: Float64Array): Float64Array => members.map((i) => values[i]);
    world
      .table(`kind ${table}`, WALKER)
      .spawnMany({ id: members.map(idOf), x: pick(x), y: pick(y), radius: pick(radius) });
  }
  return boxFill(world.query(), probes, `${TABLES} tables`);
}

const HARD_CASES = [
  { work: 'Queries, 1e10 from the origin', side: farAway, atMost: 1.1 },
  { work: 'Queries, 1% giant bodies elsewhere', side: besideGiants, atMost: 1.5 },
  { work: `Queries, ${TABLES} tables`, side: inManyTables, atMost: 3 },
];

async function tenTimes(bench: Bench, crowd: Crowd, { count, reach }: Probes): Promise<void> {
  const sides = [crowd, bench.crowd(Math.round(crowd.size / 10))].map((own) => {
    const game = loadWalkers(own);
    const name = formatCount(own.size);
    return {
      Queries: boxFill(game.world.query(), placeProbes(own, count, reach), name),
      Ticks: tickSide(game, own, updateAll, name),
      Loads: spawnManySide(own, name),
    };
  });
  for (const work of ['Queries', 'Ticks', 'Loads'] as const) {
    const [large, small] = await bench.time([sides[0][work], sides[1][work]], work === 'Queries' ? count : 1);
    bench.slowDown(`${work}, ten times the entities`, large, small, work === 'Queries' ? 2 : 15);
  }
}

export const suite: Suite = {
  minSize: LARGE_WORLD,
  async run(bench) {
    // Snapped, so that moving everything far away rounds nothing.
    const crowd = snapCrowd(bench.crowd());
    const loose = probesFor(crowd, HITS, inBoxes(buildFlatbush(crowd)));
    const probes = { ...loose, x: loose.x.map(snap), y: loose.y.map(snap), reach: snap(loose.reach) };

    const sides = HARD_CASES.map(({ side }) => side(crowd, probes));
    const plain = boxFill(loadWalkers(crowd).world.query(), probes, 'plain');
    const [easy, ...hard] = await bench.race([plain, ...sides], probes.count);
    for (const [i, { work, atMost }] of HARD_CASES.entries()) bench.slowDown(work, hard[i], easy, atMost);

    await wrongCellSizes(bench, crowd, probes);
    // Only there is a tenth of the entities sure to have the same density.
    if (bench.world === 'uniform') await tenTimes(bench, crowd, probes);
  },
};
