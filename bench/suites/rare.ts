// `nearest` and rays on a table or category that has few entities or none, against the same on a common one.
import assert from 'node:assert/strict';
import { type Cursor, World } from 'hinterland';
import { openWorld } from 'hinterland/lmdb';
import type { Side } from '../harness/race.js';
import type { Bench, Suite } from '../harness/suite.js';
import { idOf, Tally } from '../harness/tally.js';
import type { Crowd } from '../workload/crowd.js';
import { type Probes, placeProbes } from '../workload/probes.js';
import { hitBuffer } from '../workload/queries.js';
import { Random } from '../workload/random.js';
import { inTemporaryDirectory } from '../workload/saved-worlds.js';

const QUERIES = 64;
const K = 10;
/** Fewer than `K`, so that `nearest` cannot stop early. */
const RARE_ENTITIES = 8;
const CATEGORY = { common: 1, rare: 2, absent: 4 };
const BODY = { shape: 'circle' } as const;

/** Spawns the rare entities of the table and then those of the category, and returns their ids. */
function spawnRare(world: World, crowd: Crowd): number[] {
  const { x, y } = placeProbes(crowd, RARE_ENTITIES);
  const id = x.map((_, i) => idOf(crowd.size + i));
  world.table('rare', BODY).spawnMany({ id, x, y, radius: 1, category: CATEGORY.common });
  const nextIds = id.map((own) => own + RARE_ENTITIES);
  world.table('common', BODY).spawnMany({ id: nextIds, x, y, radius: 1, category: CATEGORY.rare });
  return [...id, ...nextIds];
}

function spawnAll(world: World, crowd: Crowd): number[] {
  const { x, y, radius } = crowd;
  world.table('common', BODY).spawnMany({ x, y, radius, category: CATEGORY.common });
  const rareIds = spawnRare(world, crowd);
  world.tick();
  return rareIds;
}

const KINDS: Record<string, (world: World) => Cursor> = {
  'rare table': (world) => world.query({ tables: [world.table('rare', BODY)] }),
  'absent table': (world) => world.query({ tables: [world.table('absent', BODY)] }),
  'rare category': (world) => world.query({ any: CATEGORY.rare }),
  'absent category': (world) => world.query({ any: CATEGORY.absent }),
};

type MakeSide = (name: string, cursor: Cursor) => Side;

const nearestSide =
  ({ count, x, y }: Probes): MakeSide =>
  (name, cursor) => ({
    name,
    run(tally) {
      for (let i = 0; i < count; i++) {
        const hits = cursor.nearest(x[i], y[i], K).fill(hitBuffer);
        tally?.addIds(i, hitBuffer, hits);
      }
    },
  });

/** The first hit of rays with no limit on their length. Every other one is aimed at a rare entity. */
function raySide({ count, x, y }: Probes, targets: Probes): MakeSide {
  const random = new Random(count);
  const headings = x.map((_, i) => {
    const target = random.below(targets.count);
    return i % 2 === 0 ? Math.atan2(targets.y[target] - y[i], targets.x[target] - x[i]) : random.angle();
  });
  const [dx, dy] = [headings.map(Math.cos), headings.map(Math.sin)];
  return (name, cursor) => ({
    name,
    run(tally) {
      for (let i = 0; i < count; i++)
        if (cursor.ray(x[i], y[i], dx[i], dy[i]).moveNext()) tally?.add(i, cursor.current.id);
    },
  });
}

function answerOf(side: Side): Tally {
  const tally = new Tally();
  side.run(tally);
  return tally;
}

/** Reopens a saved world, loads the regions of the rare entities, and counts what the queries load besides. */
async function countLoads(bench: Bench, crowd: Crowd, queries: MakeSide[], directory: string): Promise<void> {
  const saved = await openWorld(directory);
  const rareIds = spawnAll(saved, crowd);
  await saved.close();
  for (const [kind, cursorOf] of Object.entries(KINDS)) {
    const world = await openWorld(directory, { memoryBudget: Infinity });
    for (const id of rareIds) world.table(id <= crowd.size + RARE_ENTITIES ? 'rare' : 'common', BODY).get(id);
    const before = world.stats().coldCells;
    for (const makeSide of queries) makeSide(kind, cursorOf(world)).run();
    bench.report('rareLoads', before - world.stats().coldCells, kind);
    await world.close({ save: false });
  }
}

export const suite: Suite = {
  minSize: 10_000,
  async run(bench) {
    const crowd = bench.crowd();
    const [world, onlyRare] = [new World(), new World()];
    spawnAll(world, crowd);
    spawnRare(onlyRare, crowd);
    const probes = placeProbes(crowd, QUERIES);
    const [nearest, ray] = [nearestSide(probes), raySide(probes, placeProbes(crowd, RARE_ENTITIES))];

    for (const [id, makeSide] of [
      ['rareNearest', nearest],
      ['rareRay', ray],
    ] as const) {
      const sides = Object.entries(KINDS).map(([kind, cursorOf]) => {
        const side = makeSide(kind, cursorOf(world));
        assert.deepEqual(answerOf(side), answerOf(makeSide(kind, cursorOf(onlyRare))), `Wrong answer on the ${kind}`);
        return side;
      });
      const commonSide = makeSide('common', world.query({ any: CATEGORY.common }));
      const [common, ...timings] = await bench.time([commonSide, ...sides], QUERIES);
      for (const timing of timings) bench.compare(id, timing, common, timing.name);
    }
    await inTemporaryDirectory((directory) => countLoads(bench, crowd, [nearest, ray], directory));
  },
};
