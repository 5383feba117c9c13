// What sharding costs. All shards run in this process on `memoryTransport`, so the figures are of CPU time, the threads
// that write checkpoints included, and leave out the NATS client and the network.
import { join } from 'node:path';
import { setTimeout } from 'node:timers/promises';
import { World } from 'hinterland';
import { openWorld, type PersistentWorld } from 'hinterland/lmdb';
import type { Shard } from 'hinterland/shards';
import type { Bench, Suite } from '../harness/suite.js';
import { CELL, Herd, joinAll, sideFor, TICK_MS } from '../workload/realms.js';
import { inTemporaryDirectory } from '../workload/saved-worlds.js';

const PLAYERS = 1000;
const TICKS_A_CHECKPOINT = 20;
const SMALL_PLOT = 2000;

/** Persistent worlds, which are closed afterwards. */
async function withHerds(count: number, work: (herds: Herd[]) => Promise<void>): Promise<void> {
  await inTemporaryDirectory(async (directory) => {
    const open = (at: number): Promise<PersistentWorld> =>
      openWorld(join(directory, String(at)), { cellSize: CELL, checkpointInterval: Infinity });
    const worlds = await Promise.all(Array.from({ length: count }, (_, at) => open(at)));
    await work(worlds.map((world) => new Herd(world)));
    for (const world of worlds) await world.close({ save: false });
  });
}

/** Ticks at 20 Hz at most, saving once a second, and returns the milliseconds of CPU for a tick of all the worlds. */
async function run(herds: readonly Herd[], ticks: number): Promise<number> {
  const before = process.cpuUsage();
  for (let tick = 1; tick <= ticks; tick++) {
    for (const herd of herds) herd.tick();
    const saves =
      tick % TICKS_A_CHECKPOINT === 0
        ? herds.map(({ world }) => 'checkpoint' in world && (world as PersistentWorld).checkpoint())
        : [];
    await Promise.all([setTimeout(TICK_MS), ...saves]);
  }
  const { user, system } = process.cpuUsage(before);
  return (user + system) / 1000 / ticks;
}

/** Two plots side by side, in one world or two. With `saveEvery`, the two are shards. */
async function costOf(size: number, worlds: number, saveEvery?: number): Promise<{ ms: number; details: string }> {
  const result = { ms: 0, details: '' };
  await withHerds(worlds, async (herds) => {
    const side = sideFor(size);
    const shards = saveEvery === undefined ? [] : await joinAll(herds, 2, side, { border: side / 20, saveEvery });
    for (const column of [0, 1]) herds[column % worlds].populate(column, 0, size, PLAYERS);
    await run(herds, 20);
    result.ms = (await run(herds, 40)) / worlds;
    const { ghosts = 0, departures = 0, bytesSent = 0 } = shards[0]?.stats() ?? {};
    result.details = `${ghosts} ghosts, ${Math.round(departures / 60)} hand-offs and ${Math.round(bytesSent / 60)} B a tick`;
  });
  return result;
}

async function measureCpu(bench: Bench): Promise<void> {
  const whole = await costOf(bench.size, 1);
  const half = await costOf(bench.size, 2);
  for (const saveEvery of [2, 20]) {
    const { ms, details } = await costOf(bench.size, 2, saveEvery);
    const variant = `saveEvery ${saveEvery}`;
    bench.report('shardSpeed', whole.ms / ms, variant, `${ms.toFixed(1)} ms, against ${whole.ms.toFixed(1)} ms`);
    bench.report('shardShare', 1 - half.ms / ms, variant, `${half.ms.toFixed(1)} ms unsharded; ${details}`);
  }
}

async function measureHandOffs(bench: Bench): Promise<void> {
  await withHerds(2, async (herds) => {
    const [west] = herds;
    const side = sideFor(SMALL_PLOT);
    const crossedAt = new Map<number, number>();
    const delays: number[] = [];
    const onArrive = (id: number): void => {
      if (crossedAt.has(id)) delays.push(west.world.ticks - (crossedAt.get(id) as number));
    };
    await joinAll(herds, 2, side, { border: 100, onArrive });
    for (const [column, herd] of herds.entries()) herd.populate(column, 0, SMALL_PLOT, 0);
    for (let tick = 0; tick < 200; tick++) {
      crossedAt.set(west.walkers.spawn({ x: side + 1, y: tick }), west.world.ticks + 1);
      await run(herds, 1);
    }
    delays.sort((a, b) => a - b);
    bench.report('handOff', delays[Math.floor(delays.length * 0.99)], '', `median ${delays[delays.length >> 1]}`);
  });
}

/** What the mean shard of a square realm sends and receives in 40 ticks. */
async function trafficOf(columns: number): Promise<{ frames: number; bytes: number }> {
  const herds = Array.from({ length: columns ** 2 }, () => new Herd(new World({ cellSize: CELL })));
  const shards = await joinAll(herds, columns, sideFor(SMALL_PLOT), { border: 24 });
  for (const [at, herd] of herds.entries()) herd.populate(at % columns, Math.floor(at / columns), SMALL_PLOT, 0);
  const mean = (of: (stats: ReturnType<Shard['stats']>) => number): number =>
    shards.reduce((sum, shard) => sum + of(shard.stats()), 0) / shards.length;
  const count = (): number[] => [
    mean((s) => s.framesSent + s.framesReceived),
    mean((s) => s.bytesSent + s.bytesReceived),
  ];
  await run(herds, 25);
  const before = count();
  await run(herds, 40);
  const [frames, bytes] = count().map((total, at) => total - before[at]);
  for (const { world } of herds) world.dispose();
  return { frames, bytes };
}

export const suite: Suite = {
  fixedSize: 100_000,
  async run(bench) {
    await measureCpu(bench);
    await measureHandOffs(bench);
    const [few, many] = [await trafficOf(2), await trafficOf(8)];
    for (const unit of ['frames', 'bytes'] as const) {
      const details = `${Math.round(many[unit] / 40)} a tick, against ${Math.round(few[unit] / 40)}`;
      bench.report('shardTraffic', many[unit] / few[unit], unit, details);
    }
  },
};
