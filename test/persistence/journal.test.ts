import { readFileSync } from 'node:fs';
import { type Schema, World } from 'hinterland';
import { compactWorld, type PersistentWorld } from 'hinterland/lmdb';
import { expect, test } from 'vitest';
import { geometryAround, KINDS } from '../support/bodies.js';
import { CELL_SIZE } from '../support/fixture.js';
import { times } from '../support/lists.js';
import { Random } from '../support/random.js';
import { contentsOf, expectError } from '../support/refusals.js';
import { readRecords, removeRecord } from './edit-head.js';
import { fileOf, flip, open, temporaryDirectory, UNIT } from './support.js';

const REGION = CELL_SIZE * 4;
const EACH = 1000;

const lastBytes = (world: PersistentWorld) => world.stats().lastCheckpoint?.bytes as number;
const journalsOf = async (path: string) =>
  [...(await readRecords(path)).keys()].filter((key) => key.startsWith('journal/'));

/** A saved row of crowded regions, and its twin in memory. The ids of region n start at n * EACH + 1. */
async function crowded(regions: number) {
  const path = temporaryDirectory();
  const [world, twin] = [await open(path), new World({ cellSize: CELL_SIZE })];
  const random = new Random(regions);
  const x = times(regions * EACH, (n) => (Math.floor(n / EACH) + random.between(0.05, 0.95)) * REGION);
  const y = x.map(() => random.between(0.05, 0.95) * REGION);
  const both = (write: (each: World) => unknown) => [world, twin].forEach(write);
  both((each) => each.table('unit', UNIT).spawnMany({ x, y }));
  await world.checkpoint();
  return { path, world, twin, both };
}

async function expectSaved(path: string, twin: World): Promise<void> {
  const reader = await open(path, { readOnly: true });
  reader.validate();
  expect(contentsOf(reader)).toEqual(contentsOf(twin));
  await reader.close();
}

test('a checkpoint writes the rows that changed, and no more when the same ones change again', async () => {
  const { path, world, twin, both } = await crowded(4);
  expect(lastBytes(world)).toBeGreaterThan(150_000);
  for (let round = 1; round <= 30; round++) {
    both((each) => times(4, (n) => each.tables[0].set(n * EACH + 1, 'hp', round)));
    await world.checkpoint();
    expect(lastBytes(world)).toBeLessThan(2000);
  }
  await expectSaved(path, twin);
});

test('journals that keep growing are folded, a few at each checkpoint', async () => {
  const { path, world, twin, both } = await crowded(24);
  const whole = lastBytes(world);
  const sizes: number[] = [];
  for (let round = 1; round <= 45; round++) {
    both((each) => times(24, (n) => each.tables[0].set(n * EACH + round, 'hp', round)));
    await world.checkpoint();
    sizes.push(lastBytes(world));
  }
  expect(Math.max(...sizes)).toBeLessThan(whole / 2);
  expect(Math.min(...sizes.slice(20))).toBeLessThan(sizes[15]);
  await expectSaved(path, twin);
});

test.each([
  ['changes', (world: World) => times(EACH - 1, (n) => world.tables[0].set(n + 1, 'hp', 9))],
  ['dies', (world: World) => times(EACH - 20, (n) => world.despawn(n + 1))],
  ['is cleared', (world: World) => world.clear()],
])('a journal is gone once most of its region %s', async (_, write) => {
  const { path, world, twin, both } = await crowded(1);
  both((each) => each.despawn(EACH) && each.tables[0].set(1, 'name', 'first'));
  await world.close();
  expect(await journalsOf(path)).toEqual(['journal/0,0']);
  const reopened = await open(path);
  [reopened, twin].forEach(write);
  await reopened.close();
  expect(await journalsOf(path)).toEqual([]);
  await expectSaved(path, twin);
});

test.each(KINDS)('a few writes at a time are all saved: $shape, $precision', async ({ shape, precision }) => {
  const path = temporaryDirectory();
  const [world, twin] = [await open(path), new World({ cellSize: CELL_SIZE })];
  const schema: Schema = { shape, precision, fields: { a: 'u8', b: 'string', c: 'f64', d: 'bytes', e: 'i16' } };
  const random = new Random(shape.length);
  const row = () => {
    const half = random.chance(0.2) ? CELL_SIZE : 1;
    const centre = times(3, () => random.integer(0, REGION * 1.5));
    const a = random.integer(0, 9);
    return { ...geometryAround(shape, centre, [half, half, half]), a, b: 'b'.repeat(a), d: new Uint8Array(9 - a) };
  };
  for (let round = 0; round < 30; round++) {
    for (let count = round === 0 ? 700 : 6; count > 0; count--) {
      const [id, values, dies] = [random.integer(1, 600), row(), random.chance(0.2)];
      for (const each of [world, twin]) {
        const table = each.table('thing', schema);
        if (dies) each.despawn(id);
        else if (each.has(id)) table.set(id, values);
        else table.spawn({ id, ...values });
      }
    }
    world.tick();
    await world.checkpoint();
    if (round % 10 === 9) await expectSaved(path, twin);
  }
  await world.close();
  expect((await journalsOf(path)).length).toBeGreaterThan(2);
});

test('backups, compaction and readers have what is in a journal, and a reader changes nothing', async () => {
  const { path, world, twin, both } = await crowded(2);
  const reader = await open(path, { readOnly: true });
  both((each) => each.despawn(2) && each.move(1, REGION + 5, 5));
  const backup = temporaryDirectory();
  await world.backup(backup);
  reader.refresh();
  expect(contentsOf(reader)).toEqual(contentsOf(twin));
  await Promise.all([reader.close(), world.close()]);
  await compactWorld(path);
  for (const copy of [path, backup]) {
    expect(await journalsOf(copy)).toHaveLength(2);
    const before = readFileSync(fileOf(copy));
    await expectSaved(copy, twin);
    expect(readFileSync(fileOf(copy)).equals(before)).toBe(true);
  }
});

test('an upgrade converts the rows in a journal, resident or not', async () => {
  const { path, world } = await crowded(2);
  for (const id of [1, EACH + 1]) world.tables[0].set(id, 'hp', 7);
  await world.checkpoint();
  world.has(1);
  const wider = { shape: 'circle', fields: { gold: 'u8', hp: 'f64', name: 'string' } } as const;
  for (const id of [2, EACH + 2]) world.table('unit', wider).set(id, { gold: 3, hp: 0.5 });
  await world.close();
  const reopened = await open(path);
  reopened.validate();
  const rows = [1, 2, EACH + 1, EACH + 2].map((id) => reopened.table('unit', wider).get(id));
  expect(rows.flatMap(({ gold, hp }) => [gold, hp])).toEqual([0, 7, 3, 0.5, 0, 7, 3, 0.5]);
});

test('a damaged journal is refused, and validate notices one that is missing', async () => {
  const { path, world } = await crowded(1);
  world.tables[0].set(1, 'name', 'only in the journal');
  await world.close();
  flip(path, Buffer.from('only in the journal', 'utf16le'));
  const damaged = await open(path);
  expectError(() => damaged.has(2), 'CORRUPT', 'journal');
  await damaged.close();
  await removeRecord(path, 'journal/0,0');
  const lacking = await open(path);
  expectError(() => lacking.validate(), 'CORRUPT', 'journals');
});
