// The time of each public call, in a table with a column for each world, so that an unusually slow world stands out.
import { World } from 'hinterland';
import { openWorld } from 'hinterland/lmdb';
import { do_not_optimize } from 'mitata';
import { formatCount, formatValue } from '../harness/rows.js';
import type { Suite } from '../harness/suite.js';
import { Random } from '../workload/random.js';
import { inTemporaryDirectory } from '../workload/saved-worlds.js';
import {
  type Call,
  type Calls,
  FIELDS,
  type Game,
  NEIGHBOURS,
  RARE,
  reads,
  reads3,
  sweeps,
  writes,
} from './calls-forms.js';
import { GUILD_SIZE, KEYED, packets, past, places, records } from './calls-game.js';
import { type Bodies, makeBodies, SETTINGS } from './calls-worlds.js';

const SIZES = [1000, 1e6];
const MOST_PROBES = 4096;
/** Probes left at the end, for calls that use several in a row. */
const SPARE_PROBES = 16;
const SAMPLES = 7;
const SAMPLE_MS = 2;
/** The calls that are timed again on the other kinds of table and world. */
const REPEATED = /^(get\(id\)|circle fill|nearest 10|move|spawn and|update and)/;

/** The units of a `game` have look-ups and history. */
type Variant = 'plain' | 'f32' | '3D' | 'persistent' | 'game' | 'saved game';
type Note = (call: string, ns: number) => void;

/** The fastest of several samples, each long enough for the clock. The first calls only warm up. */
function nsEach(call: Call, probes: number): number {
  let next = 0;
  const msFor = (count: number): number => {
    const start = performance.now();
    for (let n = 0; n < count; n++) do_not_optimize(call(next++ % probes));
    return performance.now() - start;
  };
  let count = 1;
  while (msFor(count) < SAMPLE_MS || msFor(count) < SAMPLE_MS) count *= 2;
  const samples = Array.from({ length: SAMPLES }, () => msFor(count));
  return (Math.min(...samples) * 1e6) / count;
}

const isGame = (variant: Variant): boolean => variant.endsWith('game');

function nsOnce(work: () => unknown): number {
  const start = performance.now();
  do_not_optimize(work());
  return (performance.now() - start) * 1e6;
}

function startGame(world: World, variant: Variant, bodies: Bodies, stride: number, note: Note): Game {
  const size = bodies.x.length;
  const random = new Random(size);
  const { z, ...flat } = bodies;
  const values = {
    ...(variant === '3D' ? bodies : flat),
    radius: variant === 'f32' ? bodies.radius.map((radius) => Math.min(radius, world.cellSize)) : bodies.radius,
    category: z.map(() => (random.next() < 0.01 ? RARE : 1)),
    vx: z.map(() => (random.below(3) - 1) * stride),
    name: 'goblin',
    ...(isGame(variant) && { tag: z.map((_, i) => i + 1), guild: z.map((_, i) => i % Math.floor(size / GUILD_SIZE)) }),
  };
  const shape = variant === '3D' ? 'sphere' : 'circle';
  // A sphere table takes every call that is made of a circle table here, but for `spawn`.
  const units = world.table('unit', {
    shape,
    precision: variant === 'f32' ? 'f32' : 'f64',
    fields: FIELDS,
    ...(isGame(variant) && { ...KEYED, fields: { ...FIELDS, ...KEYED.fields } }),
  }) as unknown as Game['units'];
  let spawned: Float64Array = new Float64Array();
  note('spawnMany, each', nsOnce(() => (spawned = units.spawnMany(values))) / size);
  world.tick();

  const chosen = random.order(size).subarray(0, MOST_PROBES);
  const [ids, xs, ys, zs, radius] = [spawned, bodies.x, bodies.y, z, bodies.radius].map((column) =>
    Float64Array.from(chosen, (index) => column[index]),
  );
  const cursor = world.query({ match: 'center' });
  const reach = xs.map((x, i) => {
    let distance = 0;
    if (variant === '3D') cursor.nearest3(x, ys[i], zs[i], NEIGHBOURS);
    else cursor.nearest(x, ys[i], NEIGHBOURS);
    while (cursor.moveNext()) distance = cursor.current.distance;
    return distance;
  });
  return { world, units, ids, x: xs, y: ys, z: zs, radius, reach, stride };
}

function timeGameCalls(game: Game, note: Note): void {
  for (const makeCalls of [past, places, records, packets]) {
    for (const [name, call] of Object.entries(makeCalls(game)))
      note(name, nsEach(call, game.ids.length - SPARE_PROBES));
  }
  const { world, units } = game;
  const { size } = units;
  const advance = (): void => {
    units.advance({ x: 'vx' }, 1);
    world.tick();
  };
  note('advance and tick, each', (size > MOST_PROBES ? nsOnce(advance) : nsEach(advance, 1)) / size);
  note('clear, each', nsOnce(() => units.clear()) / size);
}

function timeCalls(game: Game, variant: Variant, note: Note): void {
  const chosen = (calls: Calls) => Object.entries(calls).filter(([name]) => variant === 'plain' || REPEATED.test(name));
  const single =
    variant === '3D'
      ? [...Object.entries(reads3(game)), ['move', writes(game).move] as const]
      : chosen({ ...reads(game), ...writes(game) });
  for (const [name, call] of single) note(name, nsEach(call, game.ids.length - SPARE_PROBES));
  const { size } = game.world;
  for (const [name, call] of chosen(sweeps(game))) {
    note(name, (size > MOST_PROBES ? nsOnce(() => call(0)) : nsEach(call, 1)) / size);
  }
}

async function measure(size: number, settings = Object.values(SETTINGS)): Promise<Map<string, number[]>> {
  const rows = new Map<string, number[]>();
  for (const setting of settings) {
    const bodies = makeBodies(setting, size);
    const play = (variant: Variant, world: World): void => {
      const note: Note = (call, ns) => {
        const name = variant === 'plain' ? call : `${variant}: ${call}`;
        rows.set(name, [...(rows.get(name) ?? []), ns]);
      };
      const game = startGame(world, variant, bodies, setting.stride, note);
      if (isGame(variant)) timeGameCalls(game, note);
      else timeCalls(game, variant, note);
    };
    for (const variant of ['plain', 'f32', '3D', 'game'] as const) play(variant, new World());
    for (const variant of ['persistent', 'saved game'] as const) {
      await inTemporaryDirectory(async (directory) => {
        const world = await openWorld(directory, { checkpointInterval: Infinity });
        play(variant, world);
        await world.close({ save: false });
      });
    }
  }
  return rows;
}

function printLine(name: string, cells: string[]): void {
  console.log(`  ${name}`.padEnd(46) + cells.map((cell) => cell.padStart(11)).join(''));
}

export const suite: Suite = {
  fixedSize: Math.max(...SIZES),
  async run() {
    // Thrown away, or the first world would pay for compiling each call.
    await measure(SIZES[0], [SETTINGS.space]);
    for (const size of SIZES) {
      printLine(`${formatCount(size)} entities, about ${NEIGHBOURS} in a circle`, [
        ...Object.keys(SETTINGS),
        'worst/best',
      ]);
      for (const [name, times] of await measure(size)) {
        const spread = formatValue(Math.max(...times) / Math.min(...times), 'times');
        printLine(name, [...times.map((ns) => formatValue(ns, 'ns')), spread]);
      }
    }
  },
};
