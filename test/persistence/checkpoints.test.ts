import { readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { contentsOf, expectError } from '../support/refusals.js';
import { everything, expectRejection, FAR, open, runScript, savedRow, temporaryDirectory, UNIT } from './support.js';

test('a checkpoint starts by itself, and holds all of a run of synchronous calls', async () => {
  const path = await savedRow();
  const writer = await open(path, { checkpointInterval: 1 });
  const reader = await open(path, { readOnly: true });
  writer.despawn(1);
  await expect.poll(() => [reader.refresh(), reader.size], { timeout: 30_000 }).toEqual([undefined, 19]);
  writer.despawn(2);
  const checkpoint = writer.checkpoint();
  writer.despawn(3);
  await checkpoint;
  reader.refresh();
  expect(reader.size).toBe(17);
});

test('a checkpoint that is asked for during another holds the writes between them', async () => {
  const path = await savedRow();
  const world = await open(path);
  const checkpoints = [];
  for (let id = 1; id <= 10; id++) {
    world.despawn(id);
    world.meta.set('last', id);
    checkpoints.push(world.checkpoint());
    await Promise.resolve();
  }
  await checkpoints.at(-1);
  const reader = await open(path, { readOnly: true });
  expect([reader.size, reader.meta.get('last')]).toEqual([10, 10]);
});

test('reads, ticks and a checkpoint with nothing to save leave the file as it is', async () => {
  const path = await savedRow();
  const before = readFileSync(join(path, 'world.mdb'));
  const world = await open(path);
  contentsOf(world);
  world.tick();
  await world.close();
  expect(readFileSync(join(path, 'world.mdb')).equals(before)).toBe(true);
});

test('a checkpoint writes only what is dirty, and the file stops growing', async () => {
  const path = await savedRow(3000);
  const size = () => statSync(join(path, 'world.mdb')).size;
  const before = size();
  const first = await open(path);
  first.move(1, 0, 1);
  await first.close();
  expect(size()).toBeLessThan(before * 1.1);
  const world = await open(path);
  const sizes = [size()];
  for (let round = 0; round < 60; round++) {
    world.move(1, (round % 4) * FAR, 1);
    await world.checkpoint();
    sizes.push(size());
  }
  expect(sizes[60]).toBe(sizes[30]);
});

test('close({ save: false }) discards what came after the last checkpoint', async () => {
  const path = await savedRow();
  const world = await open(path);
  world.clear();
  world.meta.set('a', 1);
  await world.close({ save: false });
  const reopened = await open(path);
  expect([everything(reopened).length, reopened.meta.entries()]).toEqual([20, []]);
});

test('a queued command that fails at close is reported after the rest is saved', async () => {
  const path = await savedRow();
  const world = await open(path);
  const units = world.table('unit', UNIT);
  world.commands.spawn(units, { id: 50, x: 0, y: 0 });
  world.commands.despawn(1);
  units.spawn({ id: 50, x: 1, y: 1 });
  await expectRejection(world.close(), 'DUPLICATE_ID');
  const reopened = await open(path);
  expect([reopened.has(1), reopened.has(50)]).toEqual([false, true]);
});

test('clear removes cold entities too, and keeps meta and the counter', async () => {
  const path = await savedRow();
  const world = await open(path, { memoryBudget: Infinity });
  world.meta.set('kept', true);
  world.query().circle(FAR, 0, 1).moveNextClusterUnopened();
  world.clear();
  expect([world.size, world.has(5), everything(world)]).toEqual([0, false, []]);
  expect(world.table('unit', UNIT).spawn({ x: 3 * FAR, y: 0 })).toBe(21);
  await world.close();
  const reopened = await open(path);
  reopened.validate();
  expect([everything(reopened), reopened.meta.get('kept')]).toEqual([[21], true]);
});

test('meta comes back exactly, under any key', async () => {
  const path = temporaryDirectory();
  const values = [
    null,
    -0,
    NaN,
    -Infinity,
    2n ** 70n,
    '\ud800',
    Uint8Array.of(0, 255),
    ['bytes', 'AA=='],
    { a: undefined, b: [[]] },
  ];
  const keys = ['', '\0', '\ud800', '\ud801', '竜', 'k'.repeat(200), `${'k'.repeat(5000)}a`, `${'k'.repeat(5000)}b`];
  const world = await open(path);
  for (const key of keys) world.meta.set(key, [key, JSON.parse('{"__proto__":1}'), ...values]);
  const entries = keys.toSorted().map((key) => [key, [key, JSON.parse('{"__proto__":1}'), ...values]]);
  await world.close();
  const { meta } = await open(path);
  expect(meta.entries()).toStrictEqual(entries);
  expect(meta.entries('k'.repeat(300)).map(([key]) => key)).toEqual(keys.slice(-2));
  expect([meta.delete('竜'), meta.delete('竜'), meta.get('竜')]).toEqual([true, false, undefined]);
});

test('a reader sees one checkpoint until refresh, while another process rewrites the world', async () => {
  const path = await savedRow();
  const reader = await open(path, { readOnly: true });
  const units = reader.table('unit', UNIT);
  const observer = reader.observe({ x: 0, y: 0, radius: FAR * 2 });
  observer.poll();
  const body = `const world = await openWorld(path); world.despawn(1);
    const units = world.table('unit', { ...UNIT, fields: { ...UNIT.fields, gold: 'u32' } });
    world.table('chest', { shape: 'circle' }).spawn({ x: 5, y: 5, radius: 500 });
    for (let round = 0; round < 20; round++) {
      for (const id of units) units.set(id, { hp: 500, name: 'x'.repeat(round * 999) });
      await world.checkpoint();
    }`;
  expect(runScript(path, body).status).toBe(0);
  expect([reader.size, units.get(9, 'hp'), reader.tables.length]).toEqual([20, 8, 1]);
  reader.validate();
  const cursor = reader.query().circle(0, 0, 1);
  reader.refresh();
  expectError(() => cursor.count(), 'STALE_CURSOR');
  expect(units.get(9)).toMatchObject({ hp: 500, gold: 0 });
  expect(observer.poll()).toMatchObject({ entered: [21], left: [1] });
  reader.validate();
});

test('a read-only world refuses every write', async () => {
  const path = await savedRow();
  const world = await open(path, { readOnly: true });
  const units = world.table('unit', UNIT);
  const writes = [
    () => units.spawn({ x: 0, y: 0 }),
    () => world.commands.spawn(units, { x: 0, y: 0 }),
    () => world.meta.set('a', 1),
    () => world.table('other', UNIT),
    () => world.table('unit', { ...UNIT, fields: { ...UNIT.fields, gold: 'u8' } }),
    () => world.dropTable('unit'),
    () => world.clear(),
  ];
  for (const write of writes) expectError(write, 'READ_ONLY');
  await expectRejection(world.checkpoint(), 'READ_ONLY');
});

test.each([false, true])(
  'a backup is a whole, writable world, even if close follows at once (readOnly: %s)',
  async (readOnly) => {
    const [path, copy] = [await savedRow(500), temporaryDirectory()];
    const world = await open(path, { readOnly });
    if (!readOnly) world.despawn(1);
    await Promise.all([world.backup(copy), world.close()]);
    const restored = await open(copy);
    expect(everything(restored)).toHaveLength(readOnly ? 500 : 499);
    restored.despawn(2);
    await restored.checkpoint();
    restored.validate();
    await expectRejection(restored.backup(path), 'INVALID_OPTION', 'already holds a world');
  },
);

test('snapshots are for worlds in memory', async () => {
  const world = await open(temporaryDirectory());
  expectError(() => world.snapshot(), 'UNSUPPORTED');
});
