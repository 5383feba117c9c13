// What default checkpoints cost in a large world that is mostly still.

import { readFileSync } from 'node:fs';
import { monitorEventLoopDelay } from 'node:perf_hooks';
import { setTimeout } from 'node:timers/promises';
import type { OpenOptions } from 'hinterland/lmdb';
import { elapsedMs, median } from '../harness/race.js';
import { formatCount, formatValue } from '../harness/rows.js';
import type { Bench, Suite } from '../harness/suite.js';
import { idOf } from '../harness/tally.js';
import { Random } from '../workload/random.js';
import { inTemporaryDirectory, openWalkers, type SavedWalkers, spawnCrowd } from '../workload/saved-worlds.js';
import { TICK_SECONDS } from '../workload/settings.js';

const ENTITIES_PER_MOVER = 2000;
const TICKS_PER_CHECKPOINT = 20;
/** Long enough for movers to cross several clusters, so that journals grow and are folded. */
const CHECKPOINTS = 400;
const WARM_UP_TICKS = 60;
const REAL_TIME_TICKS = 400;
const QUERIES = 2000;

/** What the process has handed to the system, with lmdb's own pages. Only Linux tells. */
function bytesWritten(): number {
  return Number(/wchar: (\d+)/.exec(readFileSync('/proc/self/io', 'utf8'))?.[1]);
}

/** Returns a tick in which some entities move. `turnover` is the share of them that are others after each second. */
function makeTick(bench: Bench, { world }: SavedWalkers, turnover: number): () => void {
  const { size, x, y, vx, vy } = bench.crowd();
  const random = new Random(1);
  const movers = Array.from({ length: Math.ceil(size / ENTITIES_PER_MOVER) }, () => random.below(size));
  return () => {
    if (world.ticks % TICKS_PER_CHECKPOINT === 0)
      for (let n = 0; n < movers.length * turnover; n++) movers[n] = random.below(size);
    for (const i of movers) {
      x[i] += vx[i] * TICK_SECONDS;
      y[i] += vy[i] * TICK_SECONDS;
      world.move(idOf(i), x[i], y[i]);
    }
    world.tick();
  };
}

async function measureBytes(bench: Bench, game: SavedWalkers, turnover: number): Promise<void> {
  const { world } = game;
  const tick = makeTick(bench, game, turnover);
  const count = bench.options.quick || turnover > 0 ? CHECKPOINTS / 4 : CHECKPOINTS;
  const before = bytesWritten();
  for (let checkpoint = 0; checkpoint < count; checkpoint++) {
    for (let n = 0; n < TICKS_PER_CHECKPOINT; n++) tick();
    await world.checkpoint();
  }
  const details = `the last of ${count} had ${formatValue(world.stats().lastCheckpoint?.bytes ?? 0, 'bytes')} of records`;
  bench.report(turnover === 0 ? 'stillBytes' : 'turnoverBytes', (bytesWritten() - before) / count, '', details);
}

/** The longest that the event loop is held, by a tick or by anything between ticks. */
async function measureStall(bench: Bench, game: SavedWalkers): Promise<void> {
  const tick = makeTick(bench, game, 0);
  const delays = monitorEventLoopDelay({ resolution: 1 });
  const ticks: number[] = [];
  for (let n = -WARM_UP_TICKS; n < REAL_TIME_TICKS; n++) {
    if (n === 0) delays.enable();
    ticks.push(elapsedMs(tick));
    await setTimeout(Math.max(TICK_SECONDS * 1000 - ticks[ticks.length - 1], 0));
  }
  delays.disable();
  bench.report('stillStall', delays.max, '', `the median tick takes ${formatValue(median(ticks) * 1e6, 'ns')}`);
}

/** Queries all over a world that is several times the budget, so that most of them load and evict. */
function measureQueries(bench: Bench, { world }: SavedWalkers): void {
  const { size, x, y } = bench.crowd();
  const random = new Random(2);
  const cursor = world.query();
  const times = Array.from({ length: QUERIES * 2 }, () => {
    const i = random.below(size);
    return elapsedMs(() => cursor.circle(x[i], y[i], 100).count()) * 1e6;
  }).slice(QUERIES);
  const details = `the median of ${formatCount(QUERIES)} takes ${formatValue(median(times), 'ns')}`;
  bench.report('evictionStall', Math.max(...times), '', details);
}

export const suite: Suite = {
  fixedSize: 4e6,
  run: (bench) =>
    inTemporaryDirectory(async (directory) => {
      const inGame = async (options: OpenOptions, work: (game: SavedWalkers) => unknown): Promise<void> => {
        const game = await openWalkers(directory, options);
        await work(game);
        await game.world.close();
      };
      const onRequest = { checkpointInterval: Infinity };
      await inGame(onRequest, (game) => spawnCrowd(game, bench.crowd()));
      await inGame(onRequest, (game) => measureBytes(bench, game, 0));
      await inGame({}, (game) => measureStall(bench, game));
      await inGame({ memoryBudget: bench.size * 32 }, (game) => measureQueries(bench, game));
      await inGame(onRequest, (game) => measureBytes(bench, game, 1));
    }),
};
