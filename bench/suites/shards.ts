// What sharding costs. Speed, CPU and hand-offs are those of real processes with `nats-server` on loopback, so they need
// two free cores. Traffic is counted in this process, on `memoryTransport`.
import { setTimeout } from 'node:timers/promises';
import { World } from 'hinterland';
import type { Shard } from 'hinterland/shards';
import { median, p99 } from '../harness/race.js';
import { formatCount } from '../harness/rows.js';
import type { Bench, Suite } from '../harness/suite.js';
import { type Run, type Runner, withProcesses } from '../workload/realm-processes.js';
import { CELL, Herd, joinAll, sideFor, TICK_MS } from '../workload/realms.js';

const PLAYERS = 1000;
const SMALL_PLOT = 2000;
/** In one turn of a layout. */
const TICKS = 120;

/** Runs the layouts in turns, and returns the runs of each. */
async function takeTurns(bench: Bench, runners: readonly Runner[], isFlatOut: boolean): Promise<Run[][]> {
  const runs: Run[][] = runners.map(() => []);
  for (let turn = 0; turn < (bench.options.quick ? 2 : 5); turn++)
    for (const [at, runner] of runners.entries()) runs[at].push(await runner(TICKS, isFlatOut));
  return runs;
}

/** Of the mean process, for one tick. */
const perTick = ({ outcomes }: Run, key: 'cpuMs' | 'bytesSent' | 'checkpoints'): number =>
  outcomes.reduce((sum, outcome) => sum + outcome[key], 0) / outcomes.length / TICKS;

const bestOf = (runs: readonly Run[], costOf: (run: Run) => number): Run =>
  runs.reduce((best, run) => (costOf(run) < costOf(best) ? run : best));

function reportSpeed(bench: Bench, runs: readonly Run[][]): void {
  const [whole, shards] = runs.map((list) => bestOf(list, ({ wallMs }) => wallMs));
  const describe = (run: Run): string =>
    `${(run.wallMs / TICKS).toFixed(1)} ms a tick (CPU ${perTick(run, 'cpuMs').toFixed(1)}, ` +
    `a checkpoint in ${Math.round(1 / perTick(run, 'checkpoints'))} ticks)`;
  bench.report('shardSpeed', whole.wallMs / shards.wallMs, '', `${describe(shards)}, against ${describe(whole)}`);
}

function reportShare(bench: Bench, runs: readonly Run[][]): void {
  const [apart, shards] = runs.map((list) => bestOf(list, (run) => perTick(run, 'cpuMs')));
  const [alone, sharded] = [perTick(apart, 'cpuMs'), perTick(shards, 'cpuMs')];
  const traffic = `${shards.outcomes[0].ghosts} ghosts, ${Math.round(perTick(shards, 'bytesSent'))} B a tick`;
  bench.report(
    'shardShare',
    1 - alone / sharded,
    '',
    `${sharded.toFixed(1)} ms, against ${alone.toFixed(1)}; ${traffic}`,
  );
}

/** For each hand-off that began and ended in a run: the ticks before the entity left, and those until it arrived. */
function handOffsOf({ outcomes }: Run): { before: number; underWay: number }[] {
  const arrivals = new Map(outcomes.flatMap((outcome) => outcome.arrivals.map(({ id, at }) => [id, at])));
  return outcomes
    .flatMap(({ departures }) => departures.filter(({ id }) => arrivals.has(id)))
    .map(({ id, at, ticksOver }) => ({ before: ticksOver, underWay: ((arrivals.get(id) as number) - at) / TICK_MS }));
}

function reportTicks(bench: Bench, id: 'handOff' | 'crossing', variant: string, ticks: number[]): void {
  const whole = ticks.map(Math.ceil);
  bench.report(id, p99(whole), variant, `median ${median(whole)}, of ${whole.length}`);
}

function reportHandOffs(bench: Bench, walkers: number, runs: readonly Run[]): void {
  const handOffs = runs.flatMap(handOffsOf);
  const variant = `${formatCount(walkers)} movers`;
  reportTicks(
    bench,
    'handOff',
    variant,
    handOffs.map(({ underWay }) => underWay),
  );
  reportTicks(
    bench,
    'crossing',
    variant,
    handOffs.map(({ before, underWay }) => before + underWay),
  );
}

async function measureProcesses(bench: Bench): Promise<void> {
  await withProcesses(['whole', 'apart', 'shards'], { walkers: bench.size, players: PLAYERS }, async (runners) => {
    const [whole, apart, shards] = runners;
    for (const runner of runners) await runner(TICKS / 2, true);
    reportSpeed(bench, await takeTurns(bench, [whole, shards], true));
    const paced = await takeTurns(bench, [apart, shards], false);
    reportShare(bench, paced);
    reportHandOffs(bench, bench.size, paced[1]);
  });
  await withProcesses(['shards'], { walkers: SMALL_PLOT, players: 0 }, async (runners) => {
    reportHandOffs(bench, SMALL_PLOT, (await takeTurns(bench, runners, false))[0]);
  });
}

async function run(herds: readonly Herd[], ticks: number): Promise<void> {
  for (let tick = 0; tick < ticks; tick++) {
    const rest = setTimeout(TICK_MS);
    for (const herd of herds) herd.tick();
    await rest;
  }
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
    await measureProcesses(bench);
    const [few, many] = [await trafficOf(2), await trafficOf(8)];
    for (const unit of ['frames', 'bytes'] as const) {
      const details = `${Math.round(many[unit] / 40)} a tick, against ${Math.round(few[unit] / 40)}`;
      bench.report('shardTraffic', many[unit] / few[unit], unit, details);
    }
  },
};
