import { randomLcg } from 'd3-random';
import type { ReadOptions } from '../read/options.js';
import {
  alignColumns,
  countOf,
  formatBytes,
  formatCount,
  formatMs,
  type OutputOptions,
  peakMemoryBytes,
  report,
} from '../terminal/output.js';
import { Game, VIEW_RADIUS } from './game.js';
import { generateSpawnPoints, readSpawnPoints } from './spawn-points.js';

export interface DemoOptions extends ReadOptions, OutputOptions {
  readonly entities: number;
  readonly players: number;
  readonly seconds: number;
}

const SEED = 1;

function percentile(values: readonly number[], share: number): number {
  return values.toSorted((a, b) => a - b)[Math.ceil(share * values.length) - 1];
}

/** Runs ticks back to back. A hit is one entity in one player's view at one tick. */
function play(game: Game, seconds: number): { moveMs: number[]; lookMs: number[]; hits: number } {
  const run = { moveMs: [] as number[], lookMs: [] as number[], hits: 0 };
  const end = performance.now() + seconds * 1000;
  do {
    const start = performance.now();
    game.move();
    const moved = performance.now();
    game.look();
    run.moveMs.push(moved - start);
    run.lookMs.push(performance.now() - moved);
    run.hits += game.inView;
  } while (performance.now() < end);
  return run;
}

export async function demo(file: string | undefined, options: DemoOptions): Promise<void> {
  const { players } = options;
  const random = randomLcg(SEED);
  const points =
    file === undefined ? generateSpawnPoints(options.entities, random) : await readSpawnPoints(file, options);
  const npcs = points.x.length;
  const movingNpcs = points.wander.filter((wander) => wander > 0).length;
  if (!options.json) {
    report(options, {}, [
      `${countOf(npcs, 'NPC')}, of which ${formatCount(movingNpcs)} move (${points.description}).`,
      `${countOf(players, 'player')} walk among them, and each observes everything within ${VIEW_RADIUS} m.`,
      '',
    ]);
  }

  const game = new Game(random);
  const loadMs = game.addNpcs(points);
  game.addPlayers(players, points);
  game.look();
  game.events = 0;
  const { moveMs, lookMs, hits } = play(game, options.seconds);

  const tickMs = moveMs.map((ms, tick) => ms + lookMs[tick]);
  const ticks = tickMs.length;
  const result = {
    npcs,
    movingNpcs,
    players,
    loadMs,
    ticks,
    tickMedianMs: percentile(tickMs, 0.5),
    tickP99Ms: percentile(tickMs, 0.99),
    inViewPerPlayer: hits / ticks / players,
    eventsPerTick: game.events / ticks,
    hitsPerSecond: hits / (lookMs.reduce((a, b) => a + b) / 1000),
    worldBytes: game.world.stats().usedBytes,
    peakProcessBytes: peakMemoryBytes(),
  };
  const parts = `${formatMs(percentile(moveMs, 0.5))} to move, ${formatMs(percentile(lookMs, 0.5))} to observe`;
  const seen = `${formatCount(result.inViewPerPlayer)} in each view, ${formatCount(result.eventsPerTick)} events a tick`;
  const perEntity = `${formatCount(result.worldBytes / game.world.size)} B an entity`;
  const lines = alignColumns([
    ['load time', formatMs(loadMs)],
    ['tick median', formatMs(result.tickMedianMs), parts],
    ['tick p99', formatMs(result.tickP99Ms), `of ${countOf(ticks, 'tick')}, on one thread`],
    ['hits per second', formatCount(result.hitsPerSecond), `while observing: ${seen}`],
    [
      'memory',
      formatBytes(result.worldBytes),
      `${perEntity}; the process peaked at ${formatBytes(result.peakProcessBytes)}`,
    ],
  ]);
  report(options, result, lines);
}
