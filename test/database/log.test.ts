import { copyFileSync, mkdirSync } from 'node:fs';
import type { OpenOptions, PersistentWorld } from 'hinterland/lmdb';
import { expect, onTestFinished, test, vi } from 'vitest';
import { listKeys } from '../persistence/crash/kill.js';
import { FAR, fileOf, flip, open, savedRow, temporaryDirectory, UNIT } from '../persistence/support.js';
import { times } from '../support/lists.js';
import { contentsOf } from '../support/refusals.js';
import { expectRejection } from '../workers/support.js';
import { undone } from './support.js';

const NAMED_UNIT = { ...UNIT, unique: ['name'] } as const;

/** A world whose next checkpoint may go to the log. */
async function inBurst(options: OpenOptions = {}) {
  const clock = vi.spyOn(performance, 'now').mockReturnValue(0);
  onTestFinished(() => clock.mockRestore());
  const path = await savedRow();
  const world = await open(path, { memoryBudget: 2 ** 24, ...options });
  const units = world.table('unit', NAMED_UNIT);
  for (let count = 0; count < 10; count++) await world.checkpoint();
  return { path, world, units };
}

/** Saves, and checks that what a crash would leave is the world as it is. Returns whether that has a log. */
async function saveAndCompare(world: PersistentWorld, path: string): Promise<boolean> {
  await world.checkpoint();
  const copy = temporaryDirectory();
  mkdirSync(copy);
  copyFileSync(fileOf(path), fileOf(copy));
  const hasLog = (await listKeys(copy, 'log')).length > 0;
  const recovered = await open(copy);
  recovered.validate();
  expect([contentsOf(recovered), recovered.hash()]).toEqual([contentsOf(world), world.hash()]);
  expect(recovered.spaces.map(({ name }) => name)).toEqual(world.spaces.map(({ name }) => name));
  return hasLog;
}

test('the log holds every kind of change to entities and meta, and closing absorbs it', async () => {
  const { path, world, units } = await inBurst();
  const writes = [
    () => [units.set(1, 'name', 'spare'), units.set(2, 'name', 'unit 0;'), units.set(1, 'name', 'unit 1;')],
    () => [world.move(3, -FAR, 5), world.meta.set('moved', 3)],
    () => units.spawn({ x: 9 * FAR, y: 9 * FAR, radius: 500, name: 'giant' }),
    () => world.despawn(units.spawn({ x: 0, y: 0 })),
    () => [world.despawn(4), undone(world, () => world.despawn(5))],
    () => units.spawn({ id: 4, x: 0, y: 0, name: 'again' }),
    () => world.meta.delete('moved'),
  ];
  for (const write of writes) {
    write();
    expect(await saveAndCompare(world, path)).toBe(true);
  }
  await world.close();
  expect(await listKeys(path, 'log')).toEqual([]);
});

test('new tables and spaces, clearing and many rows each take an ordinary checkpoint', async () => {
  const { path, world, units } = await inBurst();
  const writes = [
    () => world.table('other', UNIT),
    () => world.space('cave'),
    () => world.table('unit', NAMED_UNIT, { version: 1 }),
    () => units.spawnMany({ x: 0, y: new Float64Array(100) }),
    () => world.clear(),
  ];
  for (const write of writes) {
    units.set(1, 'hp', Number(units.get(1, 'hp')) + 1);
    expect(await saveAndCompare(world, path)).toBe(true);
    write();
    expect(await saveAndCompare(world, path)).toBe(false);
  }
});

test('the log never keeps much of a small budget in memory', async () => {
  const { path, world, units } = await inBurst({ memoryBudget: 0 });
  units.set(1, 'hp', 9);
  expect(await saveAndCompare(world, path)).toBe(false);
});

test('other regions make room for those of the log, once these take a quarter of the budget', async () => {
  const memoryBudget = 2 ** 22;
  const { path, world } = await inBurst({ memoryBudget });
  const crates = world.table('crate', { shape: 'circle', fields: { load: 'bytes', seals: 'u8' } });
  const ids = times(60, (n) => crates.spawn({ x: n * FAR, y: FAR, load: new Uint8Array(memoryBudget / 50) }));
  await world.checkpoint();
  for (const id of ids.slice(0, 30)) crates.set(id, 'seals', 1);
  await world.checkpoint();
  for (const id of ids) expect(world.has(id)).toBe(true);
  expect(world.stats().residentBytes).toBeLessThan(memoryBudget);
  expect(await saveAndCompare(world, path)).toBe(true);
});

test('small checkpoints share a record of the log', async () => {
  const { path, world, units } = await inBurst();
  for (let hp = 1; hp <= 100; hp++) {
    units.set(1 + (hp % 20), 'hp', hp);
    await world.checkpoint();
  }
  expect(await saveAndCompare(world, path)).toBe(true);
  await world.close({ save: false });
  expect((await listKeys(path, 'log')).length).toBeLessThan(10);
});

test('a reader replays the log, and its observers see a logged entity change and stay', async () => {
  const { path, world, units } = await inBurst();
  const reader = await open(path, { readOnly: true });
  const observer = reader.observe({ x: 0, y: 0, radius: 1 });
  observer.poll();
  for (const name of ['first', 'second']) {
    units.set(1, 'name', name);
    await world.checkpoint();
    reader.refresh();
    expect(observer.poll()).toEqual({ entered: [], left: [], changed: [1] });
    expect(reader.table('unit', NAMED_UNIT).find('name', name)).toBe(1);
  }
});

test('an ordinary checkpoint absorbs the log once the interval is over', async () => {
  const { path, world, units } = await inBurst({ checkpointInterval: 50 });
  const { checkpoints } = world.stats();
  units.set(1, 'hp', 9);
  await world.checkpoint();
  await vi.waitUntil(() => world.stats().checkpoints === checkpoints + 2, { timeout: 30_000 });
  await world.close({ save: false });
  expect(await listKeys(path, 'log')).toEqual([]);
  expect((await open(path)).table('unit', NAMED_UNIT).get(1, 'hp')).toBe(9);
});

test('a damaged log is reported', async () => {
  const { path, world, units } = await inBurst();
  units.set(1, 'name', 'only in the log');
  await world.checkpoint();
  await world.close({ save: false });
  flip(path, Buffer.from('only in the log', 'utf16le'));
  await expectRejection(open(path), 'CORRUPT', 'the log');
});
