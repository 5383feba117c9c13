import { getHeapStatistics } from 'node:v8';
import { World } from 'hinterland';
import { heldBytes } from '../harness/heap.js';
import { median, type Side, verify } from '../harness/race.js';
import { formatCount, formatValue } from '../harness/rows.js';
import type { Bench, Suite } from '../harness/suite.js';
import { asPoints, type Crowd } from '../workload/crowd.js';
import { placeProbes } from '../workload/probes.js';
import { boxCount, boxFill, boxMoveNext, circleFill } from '../workload/queries.js';
import { Random } from '../workload/random.js';
import { makeScene, observeScene } from '../workload/scene.js';
import { CELL_SIZE, VIEW_RADIUS } from '../workload/settings.js';
import { moveSome, updateAll, Walk } from '../workload/walk.js';
import { loadWalkers } from '../workload/worlds.js';

const KIB = 1024;
const ROOMS = 1000;
const SMALL_WORLD = 10_000;
// What counts as none, or flat, given that V8 keeps compiling and a heap reading is itself an allocation.
const NO_GROWTH_BYTES_A_TICK = 64;
const NO_BYTES_A_HIT = 0.1;
const FLAT = 1.05;

function reportBytes(bench: Bench, work: string, value: number, atMost: number, note?: string): void {
  bench.report({ section: 'memory', work, value, unit: 'bytes', target: { atMost }, note });
}

async function emptyWorlds(bench: Bench): Promise<void> {
  const before = await heldBytes();
  const rooms = Array.from({ length: ROOMS }, () => new World());
  const after = await heldBytes();
  reportBytes(bench, 'An empty world, resident', (after.resident - before.resident) / rooms.length, 256 * KIB);
}

/** The larger of what the process gained and what the world says that it uses, so that neither can flatter. */
async function bytesAnEntity(bench: Bench, work: string, { size, x, y, radius }: Crowd, atMost: number): Promise<void> {
  const before = await heldBytes();
  const world = new World();
  world.table('body', { shape: 'circle' }).spawnMany({ x, y, radius });
  world.tick();
  const after = await heldBytes();
  const { usedBytes, reservedBytes } = world.stats();
  const bytes = { used: usedBytes + after.js - before.js, resident: after.resident - before.resident };
  const parts = Object.entries({ ...bytes, reserved: reservedBytes });
  const note = parts.map(([name, total]) => `${name} ${formatValue(total / size, 'bytes')}`).join(' | ');
  reportBytes(bench, work, Math.max(bytes.used, bytes.resident) / size, atMost, note);
}

function oneACell(crowd: Crowd): Crowd {
  const cellsARow = Math.ceil(Math.sqrt(crowd.size));
  const x = crowd.x.map((_, i) => ((i % cellsARow) + 0.5) * CELL_SIZE);
  const y = crowd.y.map((_, i) => (Math.floor(i / cellsARow) + 0.5) * CELL_SIZE);
  return { ...crowd, x, y };
}

async function bytesAnObserver(bench: Bench): Promise<void> {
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
  reportBytes(bench, 'An observer with 600 in view', (after - before) / observers.length, 8 * KIB);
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
  reportBytes(bench, 'JS heap growth in a steady tick', growth / ticks, NO_GROWTH_BYTES_A_TICK);
}

/** The median passes over the runs before V8 has compiled the side, and those in which it collects. */
function allocatedBytes(side: Side): number {
  const samples = Array.from({ length: 101 }, () => {
    const before = getHeapStatistics().used_heap_size;
    side.run();
    return getHeapStatistics().used_heap_size - before;
  });
  return median(samples.filter((bytes) => bytes >= 0));
}

function allocationAHit(bench: Bench): void {
  const crowd = bench.crowd(SMALL_WORLD);
  const cursor = loadWalkers(crowd).world.query();
  const queries = 50;
  for (const [drain, makeSide] of Object.entries({ fill: boxFill, count: boxCount, moveNext: boxMoveNext })) {
    // The difference between wide and narrow queries leaves out what a query allocates however much it finds.
    const [wide, narrow] = [2 * CELL_SIZE, VIEW_RADIUS].map((reach) => {
      const side = makeSide(cursor, placeProbes(crowd, queries, reach));
      return { hits: verify([side]).results, bytes: allocatedBytes(side) };
    });
    const bytesAHit = Math.max(wide.bytes - narrow.bytes, 0) / (wide.hits - narrow.hits);
    const note = `${formatValue(narrow.bytes / queries, 'bytes')} a query`;
    reportBytes(bench, `Allocation for each hit of ${drain}`, bytesAHit, NO_BYTES_A_HIT, note);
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
      const victim = random.below(alive.length);
      const place = random.below(x.length);
      world.despawn(alive[victim]);
      alive[victim] = bodies.spawn({ x: x[place], y: y[place] });
      if (n % SMALL_WORLD === 0) world.tick();
    }
  };
  const bytesAfter = async (count: number): Promise<number> => {
    replace(count);
    return (await heldBytes()).js + world.stats().usedBytes;
  };
  const early = await bytesAfter(0.1 * spawns);
  const late = await bytesAfter(0.9 * spawns);
  bench.report({
    section: 'memory',
    work: `${formatCount(spawns)} spawns and despawns: the end against a tenth in`,
    value: late / early,
    unit: 'times',
    target: { atMost: FLAT },
    note: `${formatValue(early, 'bytes')}, then ${formatValue(late, 'bytes')}, of world and JS heap`,
  });
}

export const suite: Suite = {
  only: { world: 'uniform', size: 1e6 },
  async run(bench) {
    await bytesAnEntity(bench, 'A 2D circle, about 100 a cell', bench.crowd(), 100);
    await bytesAnEntity(bench, 'A 2D circle, one a cell', oneACell(bench.crowd()), 400);
    await emptyWorlds(bench);
    await steadyTicks(bench);
    allocationAHit(bench);
    await churn(bench);
    await bytesAnObserver(bench);
  },
};
