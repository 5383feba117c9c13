// What default checkpoints do to a running game, and to its file.
import { performance } from 'node:perf_hooks';
import { setTimeout } from 'node:timers/promises';
import { elapsedMs, median, p99 } from '../harness/race.js';
import { formatCount, formatValue } from '../harness/rows.js';
import type { Bench, Suite } from '../harness/suite.js';
import { Random } from '../workload/random.js';
import { fileBytes, inTemporaryDirectory, openWalkers, spawnCrowd } from '../workload/saved-worlds.js';
import { TICK_SECONDS } from '../workload/settings.js';
import { updateAll } from '../workload/walk.js';
import { loadWalkers, type WalkerWorld } from '../workload/worlds.js';

const WARM_UP_TICKS = 30;
const TICKS = 120;
const CHURN_CHECKPOINTS = 200;

/** Ticks in real time, and returns how long the main thread was busy in each period, in nanoseconds. */
async function busyTimes(game: WalkerWorld): Promise<Float64Array> {
  const busy = new Float64Array(WARM_UP_TICKS + TICKS);
  for (let tick = 0; tick < busy.length; tick++) {
    const before = performance.eventLoopUtilization();
    const tickMs = elapsedMs(() => {
      updateAll(game);
      game.world.tick();
    });
    await setTimeout(Math.max(TICK_SECONDS * 1000 - tickMs, 0));
    busy[tick] = performance.eventLoopUtilization(before).active * 1e6;
  }
  return busy.slice(WARM_UP_TICKS);
}

async function slowestTicks(bench: Bench, size: number, directory: string): Promise<void> {
  const crowd = bench.crowd(size);
  const inMemory = await busyTimes(loadWalkers(crowd));
  const game = await openWalkers(directory);
  spawnCrowd(game, crowd);
  await game.world.checkpoint();
  const saved = await busyTimes(game);
  await game.world.close();
  for (const [id, times] of [
    ['savedTick', saved],
    ['unsavedTick', inMemory],
  ] as const) {
    bench.report(id, median(times), `${formatCount(size)} movers, median`);
    bench.report(id, p99(times), `${formatCount(size)} movers, p99`);
  }
  if (size === bench.size) bench.report('savedTickSpread', p99(saved) / median(saved));
}

/** Each checkpoint follows a tick in which everything moves, and a twentieth of the entities are replaced. */
async function churn(bench: Bench, directory: string): Promise<void> {
  const crowd = bench.crowd(50_000);
  const game = await openWalkers(directory, { checkpointInterval: Infinity });
  const { x, y, vx, vy } = crowd;
  const alive = game.walkers.spawnMany({ x, y, vx, vy });
  const random = new Random(1);
  const sizes: number[] = [];
  while (sizes.length < CHURN_CHECKPOINTS) {
    for (let count = 0; count < alive.length / 20; count++) {
      const i = random.below(alive.length);
      game.world.despawn(alive[i]);
      alive[i] = game.walkers.spawn({ x: x[i], y: y[i], vx: vx[i], vy: vy[i] });
    }
    updateAll(game);
    game.world.tick();
    await game.world.checkpoint();
    sizes.push(fileBytes(directory));
  }
  await game.world.close();
  const quarters = [1, 2, 3, 4].map((quarter) => sizes[(quarter * sizes.length) / 4 - 1]);
  const details = `by quarters: ${quarters.map((bytes) => formatValue(bytes, 'bytes')).join(', ')}`;
  bench.report('fileGrowth', quarters[3] / quarters[1], '', details);
}

export const suite: Suite = {
  fixedSize: 1e6,
  async run(bench) {
    for (const size of [1e5, 1e6]) await inTemporaryDirectory((directory) => slowestTicks(bench, size, directory));
    await inTemporaryDirectory((directory) => churn(bench, directory));
  },
};
