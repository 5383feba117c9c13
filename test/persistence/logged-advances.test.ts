import { World } from 'hinterland';
import type { PersistentWorld } from 'hinterland/lmdb';
import { expect, onTestFinished, test, vi } from 'vitest';
import { CELL_SIZE } from '../support/fixture.js';
import { Random } from '../support/random.js';
import { open, temporaryDirectory } from './support.js';

const fields = { vx: 'f32', vy: 'f64', vz: 'i8', name: 'string' } as const;
const ROOMY = { memoryBudget: 2 ** 28 };

function declare(world: World) {
  world.space('cave');
  return [
    world.table('circle', { shape: 'circle', fields, unique: ['name'] }),
    world.table('smallCircle', { shape: 'circle', precision: 'f32', fields }),
    world.table('box', { shape: 'box3', fields }),
    world.table('smallBox', { shape: 'box3', precision: 'f32', fields }),
  ];
}

const contentsOf = (world: World) =>
  declare(world).map((table) =>
    [...table].sort((a, b) => a - b).map((id) => ({ ...table.get(id), space: world.spaceOf(id)?.name })),
  );

/** Awaits checkpoints until they go to the log, with a clock that stands still so that they go on doing so. */
async function startBurst(world: PersistentWorld): Promise<void> {
  const clock = vi.spyOn(performance, 'now').mockReturnValue(performance.now());
  onTestFinished(() => clock.mockRestore());
  for (let count = 0; count < 5; count++) await world.checkpoint();
}

const lastBytes = (world: PersistentWorld) => world.stats().lastCheckpoint?.bytes as number;

/** The same seed makes the same writes in any world. */
function createGame(world: World, seed: number) {
  const random = new Random(seed);
  const tables = declare(world);
  const ids: number[] = [];
  const coordinate = () => random.between(-8, 8) * CELL_SIZE;
  const velocities = () => ({ vx: random.between(-3, 3), vy: random.between(-3, 3), vz: random.integer(-2, 2) });
  const spawn = () => {
    const table = random.pick(tables);
    const [x, y, size] = [coordinate(), coordinate(), random.chance(0.02) ? CELL_SIZE * 2 : random.fraction()];
    const box = { minX: x, minY: y, minZ: 0, maxX: x + size, maxY: y + size, maxZ: 1 };
    const body = table.schema.shape === 'circle' ? { x, y, radius: size } : box;
    ids.push(table.spawn({ ...body, ...velocities(), name: `number ${ids.length}` } as never));
  };
  const advance = () => {
    const table = random.pick(tables);
    const z = table.schema.shape === 'box3' && random.chance(0.5) ? { z: 'vz' } : {};
    table.advance({ x: 'vx', y: random.pick(['vy', 'vx']), ...z } as never, random.pick([1, 0.05, -0.3, 40]));
  };
  const edit = () => {
    const id = random.pick(ids);
    if (!world.has(id)) return;
    if (world.spaceOf(id) === undefined) return world.unpark(id);
    random.pick([
      () => world.tableOf(id)?.set(id, velocities()),
      () => world.move(id, coordinate(), coordinate()),
      () => world.teleport(id, { space: world.space(random.pick(['main', 'cave'])), x: coordinate(), y: 0 }),
      () => world.park(id),
      () => world.despawn(id),
    ])();
  };
  const regret = () =>
    expect(() =>
      world.transaction(() => {
        for (const write of [edit, edit, ...(random.chance(0.1) ? [advance] : [])]) write();
        throw new Error('regret');
      }),
    ).toThrow('regret');
  for (let count = 0; count < 2000; count++) spawn();
  return () => {
    for (let count = 0; count < 12; count++)
      random.pick([advance, advance, advance, edit, edit, edit, spawn, regret, () => world.tick()])();
  };
}

test.each([1, 2, 3])('a log of advances among other writes replays exactly, with seed %i', async (seed) => {
  const path = temporaryDirectory();
  const [world, oracle] = [await open(path, ROOMY), new World({ cellSize: CELL_SIZE })];
  const games = [createGame(world, seed), createGame(oracle, seed)];
  await startBurst(world);
  const reader = await open(path, { readOnly: true });
  let logged = 0;
  for (let round = 1; round <= 20; round++) {
    for (const play of games) play();
    await world.checkpoint();
    if (lastBytes(world) < 10_000) logged++;
    if (round % 4 !== 0) continue;
    reader.refresh();
    expect(contentsOf(reader)).toEqual(contentsOf(oracle));
  }
  expect(logged).toBeGreaterThan(12);
  games[0]();
  await reader.close();
  await world.close({ save: false });
  const reopened = await open(path);
  expect(contentsOf(reopened)).toEqual(contentsOf(oracle));
  await reopened.checkpoint();
  reopened.validate();
});

test('an advance is not replayed on values that were replaced before it, nor if it failed', async () => {
  for (const isMended of [true, false]) {
    const path = temporaryDirectory();
    const world = await open(path, ROOMY);
    const [circles] = declare(world);
    for (let at = 0; at < 3000; at++) circles.spawn({ x: at, y: 0, vx: 1, name: `number ${at}` });
    const rocket = circles.spawn({ x: 3000, y: 0, vx: 1e30, name: 'rocket' });
    await startBurst(world);
    if (isMended) {
      circles.set(rocket, 'vx', 0);
      circles.advance({ x: 'vx' }, 1);
    } else expect(() => circles.advance({ x: 'vx' }, 1)).toThrow();
    await world.checkpoint();
    const expected = contentsOf(world);
    await world.close({ save: false });
    expect(contentsOf(await open(path))).toEqual(expected);
  }
});

test('a crowd that scatters is replayed within the memory that the game had', async () => {
  const [path, options, random] = [temporaryDirectory(), { ...ROOMY, cellSize: 16, maxBytes: 2 ** 22 }, new Random(1)];
  const world = await open(path, options);
  const sparksOf = (from: World) => from.table('spark', { shape: 'circle', fields: { vx: 'f32', vy: 'f32' } });
  const rowsOf = (from: World) => [...sparksOf(from)].map((id) => from.tableOf(id)?.get(id));
  const sparks = sparksOf(world);
  const [place, speed] = [() => random.between(0, 50), () => random.between(-10, 10)];
  for (let count = 0; count < 10_000; count++) sparks.spawn({ x: place(), y: place(), vx: speed(), vy: speed() });
  await startBurst(world);
  for (let tick = 0; tick < 60; tick++) {
    sparks.advance({ x: 'vx', y: 'vy' }, 1);
    world.tick();
  }
  await world.checkpoint();
  expect(lastBytes(world)).toBeLessThan(10_000);
  const expected = rowsOf(world);
  await world.close({ save: false });
  expect(rowsOf(await open(path, options))).toEqual(expected);
});

test('an advance whose velocities are inherited is replayed', async () => {
  const path = temporaryDirectory();
  const world = await open(path, ROOMY);
  const [circles] = declare(world);
  const id = circles.spawn({ x: 0, y: 0, vx: 1 });
  await startBurst(world);
  circles.advance(Object.create({ x: 'vx' }), 1);
  await world.checkpoint();
  await world.close({ save: false });
  expect(declare(await open(path))[0].get(id, 'x')).toBe(1);
});

test('advances of an empty table do not pile up in the log', async () => {
  const world = await open(temporaryDirectory(), ROOMY);
  const [circles] = declare(world);
  await startBurst(world);
  for (let count = 0; count < 300_000; count++) circles.advance({ x: 'vx' }, 1);
  circles.spawn({ x: 0, y: 0 });
  await world.checkpoint();
  expect(lastBytes(world)).toBeLessThan(10_000);
});

test('an advance of a dropped table is not logged', async () => {
  const path = temporaryDirectory();
  const world = await open(path, ROOMY);
  const [kept, dropped] = ['kept', 'dropped'].map((name) => world.table(name, { shape: 'circle', fields }));
  const id = kept.spawn({ x: 0, y: 0, vx: 1 });
  world.dropTable('dropped');
  await startBurst(world);
  for (const table of [dropped, kept]) table.advance({ x: 'vx' }, 1);
  await world.checkpoint();
  const reader = await open(path, { ...ROOMY, readOnly: true });
  expect(reader.tableOf(id)?.get(id, 'x')).toBe(1);
});
