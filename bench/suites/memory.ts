import { getHeapStatistics } from 'node:v8';
import { World } from 'hinterland';
import { heldBytes } from '../harness/heap.js';
import { median, type Side, verify } from '../harness/race.js';
import { formatCount, formatValue } from '../harness/rows.js';
import type { Bench, Suite } from '../harness/suite.js';
import { asPoints } from '../workload/crowd.js';
import { placeProbes } from '../workload/probes.js';
import { boxCount, boxFill, boxMoveNext, circleFill } from '../workload/queries.js';
import { Random } from '../workload/random.js';
import { makeScene, observeScene } from '../workload/scene.js';
import { CELL_SIZE, VIEW_RADIUS } from '../workload/settings.js';
import { moveSome, updateAll, Walk } from '../workload/walk.js';
import { loadWalkers } from '../workload/worlds.js';

const ROOMS = 1000;
const SMALL_WORLD = 10_000;

async function emptyWorlds(bench: Bench): Promise<void> {
  const before = await heldBytes();
  const rooms = Array.from({ length: ROOMS }, () => new World());
  const after = await heldBytes();
  bench.report('worldBytes', (after.resident - before.resident) / rooms.length);
}

async function bytesPerObserver(bench: Bench): Promise<void> {
  const scene = makeScene(asPoints(bench.crowd(100_000)), 600);
  const game = loadWalkers(scene.crowd);
  const bytesAfterTicks = async (pollAll: () => void): Promise<number> => {
    for (let tick = 0; tick < 20; tick++) {
      updateAll(game);
      game.world.tick();
      pollAll();
    }
    return (await heldBytes()).js + game.world.stats().usedBytes;
  };
  const before = await bytesAfterTicks(() => {});
  const observers = observeScene(game, scene);
  const after = await bytesAfterTicks(() => {
    for (const observer of observers) observer.poll(() => {});
  });
  bench.report('observerBytes', (after - before) / observers.length);
}

async function steadyTicks(bench: Bench): Promise<void> {
  const crowd = bench.crowd(SMALL_WORLD);
  const game = loadWalkers(crowd);
  const walk = new Walk(crowd);
  const queries = circleFill(game.world.query(), placeProbes(crowd, 200, VIEW_RADIUS));
  const ticks = 1000;
  const bytesAfterTicks = async (): Promise<number> => {
    for (let tick = 0; tick < ticks; tick++) {
      walk.stepAll();
      updateAll(game);
      moveSome(game, walk, 0.01);
      game.world.tick();
      queries.run();
    }
    return (await heldBytes()).js;
  };
  const before = await bytesAfterTicks();
  const growth = Math.max((await bytesAfterTicks()) - before, 0);
  bench.report('heapGrowth', growth / ticks);
}

/** The median ignores the runs before V8 has compiled the side, and those in which it collects. */
function allocatedBytes(side: Side): number {
  const samples = Array.from({ length: 101 }, () => {
    const before = getHeapStatistics().used_heap_size;
    side.run();
    return getHeapStatistics().used_heap_size - before;
  });
  return median(samples.filter((bytes) => bytes >= 0));
}

function allocationPerHit(bench: Bench): void {
  const crowd = bench.crowd(SMALL_WORLD);
  const cursor = loadWalkers(crowd).world.query();
  const queries = 50;
  for (const [method, makeSide] of Object.entries({ fill: boxFill, count: boxCount, moveNext: boxMoveNext })) {
    // The difference between wide and narrow queries leaves out what a query allocates however much it finds.
    const [wide, narrow] = [2 * CELL_SIZE, VIEW_RADIUS].map((reach) => {
      const side = makeSide(cursor, placeProbes(crowd, queries, reach));
      return { hits: verify([side]).results, bytes: allocatedBytes(side) };
    });
    const bytesPerHit = Math.max(wide.bytes - narrow.bytes, 0) / (wide.hits - narrow.hits);
    const note = `${formatValue(narrow.bytes / queries, 'bytes')} a query`;
    bench.report('hitBytes', bytesPerHit, method, note);
  }
}

async function churn(bench: Bench): Promise<void> {
  const spawns = bench.options.quick ? 2e6 : 1e8;
  const { x, y } = bench.crowd(10 * SMALL_WORLD);
  const world = new World();
  const bodies = world.table('body', { shape: 'circle' });
  const alive = bodies.spawnMany({ x: x.subarray(0, SMALL_WORLD), y: y.subarray(0, SMALL_WORLD) });
  const random = new Random(spawns);
  const replace = (count: number): void => {
    for (let n = 0; n < count; n++) {
      const slot = random.below(alive.length);
      const place = random.below(x.length);
      world.despawn(alive[slot]);
      alive[slot] = bodies.spawn({ x: x[place], y: y[place] });
      if (n % SMALL_WORLD === 0) world.tick();
    }
  };
  const bytesAfter = async (count: number): Promise<number> => {
    replace(count);
    return (await heldBytes()).js + world.stats().usedBytes;
  };
  const early = await bytesAfter(0.1 * spawns);
  const late = await bytesAfter(0.9 * spawns);
  const details = `${formatValue(late, 'bytes')} of world and JS heap after ${formatCount(spawns)} spawns`;
  bench.report('churnGrowth', late / early, '', details);
}

export const suite: Suite = {
  fixedSize: SMALL_WORLD,
  async run(bench) {
    await emptyWorlds(bench);
    await steadyTicks(bench);
    allocationPerHit(bench);
    await churn(bench);
    await bytesPerObserver(bench);
  },
};
