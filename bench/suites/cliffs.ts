// Hard cases, each against the same queries on an easy one.
import { World } from 'hinterland';
import { fastest, type Side, type Timing, tune } from '../harness/race.js';
import { formatCount } from '../harness/rows.js';
import type { Bench, Suite } from '../harness/suite.js';
import { idOf } from '../harness/tally.js';
import { buildFlatbush } from '../peers/flatbush.js';
import { type Crowd, rangeOf, snap, snapCrowd } from '../workload/crowd.js';
import { inBoxes, type Probes, placeProbes, probesFor } from '../workload/probes.js';
import { boxFill } from '../workload/queries.js';
import { Random } from '../workload/random.js';
import { CELL_SIZE } from '../workload/settings.js';
import { updateAll } from '../workload/walk.js';
import { loadWalkers, WALKER, type WalkerWorld } from '../workload/worlds.js';
import { spawnManySide } from './load.js';
import { tickSide } from './ticks.js';

const HITS = 100;
const CELL_SIZES = [16, 64, 256, 1024, 4096, 16_384, 65_536];
/** Multiples of the best cell size. */
const TOO_SMALL = [1 / 16, 1 / 4];
const TOO_LARGE = [4, 16, 64];
const FAR = 1e10;
const GIANTS = { share: 0.01, width: { min: 10 * CELL_SIZE, max: 1000 * CELL_SIZE } };
const TABLES = 20;

const slowest = (timings: Timing[]): Timing => timings.reduce((worst, next) => (next.ns > worst.ns ? next : worst));

/** Finds the best cell size for the queries by a short trial, then times queries and ticks on the sizes around it. */
async function wrongCellSizes(bench: Bench, crowd: Crowd, probes: Probes): Promise<void> {
  const load = (cellSize: number): { cellSize: number; game: WalkerWorld } & Side => {
    const game = loadWalkers(crowd, cellSize);
    return { cellSize, game, ...boxFill(game.world.query(), probes, `cellSize ${cellSize}`) };
  };
  const tried = CELL_SIZES.map(load);
  const best = tune(tried).cellSize;
  const sizes = [...TOO_SMALL, 1, ...TOO_LARGE].map((factor) => best * factor);
  const queries = sizes.map((size) => tried.find(({ cellSize }) => cellSize === size) ?? load(size));
  const ticks = queries.map(({ game, name }) => tickSide(game, crowd, updateAll, name));
  for (const [variant, sides, operations] of [
    ['queries', queries, probes.count],
    ['ticks', ticks, 1],
  ] as const) {
    const timings = await bench.race(sides, operations);
    bench.compare('smallCells', slowest(timings.slice(0, TOO_SMALL.length)), fastest(timings), variant);
    bench.compare('largeCells', slowest(timings.slice(-TOO_LARGE.length)), fastest(timings), variant);
  }
}

function farAway(crowd: Crowd, probes: Probes): Side {
  const shift = (values: Float64Array): Float64Array => values.map((value) => value + FAR);
  const { world } = loadWalkers({ ...crowd, x: shift(crowd.x), y: shift(crowd.y) });
  return boxFill(world.query(), { ...probes, x: shift(probes.x), y: shift(probes.y) }, 'far');
}

/** The giants share the crowd's table, and lie along its east side, just out of every query's reach. */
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
  { id: 'far', side: farAway },
  { id: 'giants', side: besideGiants },
  { id: 'tables', side: inManyTables },
] as const;

async function tenTimes(bench: Bench, crowd: Crowd, { count, reach }: Probes): Promise<void> {
  const sides = [crowd, bench.crowd(Math.round(crowd.size / 10))].map((own) => {
    const game = loadWalkers(own);
    const name = formatCount(own.size);
    return {
      queries: boxFill(game.world.query(), placeProbes(own, count, reach), name),
      ticks: tickSide(game, own, updateAll, name),
      loads: spawnManySide(own, name),
    };
  });
  for (const work of ['queries', 'ticks', 'loads'] as const) {
    const [large, small] = await bench.time([sides[0][work], sides[1][work]], work === 'queries' ? count : 1);
    if (work === 'queries') bench.compare('tenTimesQueries', large, small);
    else bench.compare('tenTimesWrites', large, small, work);
  }
}

export const suite: Suite = {
  minSize: 10_000,
  async run(bench) {
    // Snapped, so that moving everything far away rounds nothing.
    const crowd = snapCrowd(bench.crowd());
    const loose = probesFor(crowd, HITS, inBoxes(buildFlatbush(crowd)));
    const probes = { ...loose, x: loose.x.map(snap), y: loose.y.map(snap), reach: snap(loose.reach) };

    const sides = HARD_CASES.map(({ side }) => side(crowd, probes));
    const plain = boxFill(loadWalkers(crowd).world.query(), probes, 'plain');
    const [easy, ...hard] = await bench.race([plain, ...sides], probes.count);
    for (const [i, { id }] of HARD_CASES.entries()) bench.compare(id, hard[i], easy);

    await wrongCellSizes(bench, crowd, probes);
    // In other worlds, a tenth of the entities may have a different density.
    if (bench.world === 'uniform') await tenTimes(bench, crowd, probes);
  },
};
