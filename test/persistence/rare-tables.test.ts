import type { Cursor } from 'hinterland';
import { expect, test } from 'vitest';
import { CELL_SIZE, EVERYWHERE } from '../support/fixture.js';
import { times } from '../support/lists.js';
import { FAR, open, savedRow, temporaryDirectory, UNIT } from './support.js';

const ELITE = 0b10;
const SIDE = 20;

const AIMS: Record<string, (cursor: Cursor) => Cursor> = {
  nearest: (cursor) => cursor.nearest(-FAR * 10, 0, 5),
  ray: (cursor) => cursor.ray(-FAR * 10, 0, 1, 0),
  box: (cursor) => cursor.box(...EVERYWHERE),
  circle: (cursor) => cursor.circle(FAR * 15, 0, FAR * 3),
};

test.each(Object.keys(AIMS))('%s loads no region that lacks its table or category', async (name) => {
  const path = temporaryDirectory();
  const writer = await open(path);
  const units = writer.table('unit', UNIT);
  writer.table('ghost', UNIT);
  for (let n = 0; n < SIDE ** 2; n++) units.spawn({ x: (n % SIDE) * FAR, y: Math.floor(n / SIDE) * FAR });
  const boss = writer.table('boss', UNIT).spawn({ x: FAR * 15, y: 0 });
  const elite = units.spawn({ x: FAR * 17, y: 0, category: ELITE });
  await writer.close();

  const world = await open(path, { memoryBudget: 2 ** 26 });
  const find = (options: Parameters<typeof world.query>[0]) => {
    const ids = AIMS[name](world.query(options)).toArray();
    return { ids, loadedCells: SIDE ** 2 - world.stats().coldCells };
  };
  expect(find({ tables: [world.table('ghost', UNIT)] })).toEqual({ ids: [], loadedCells: 0 });
  expect(find({ any: 0b100 })).toEqual({ ids: [], loadedCells: 0 });
  expect(find({ tables: [world.table('boss', UNIT)] })).toEqual({ ids: [boss], loadedCells: 1 });
  expect(find({ all: ELITE })).toEqual({ ids: [elite], loadedCells: 2 });
});

test('a table with one entity in each of many large regions is cleared within maxBytes', async () => {
  const path = temporaryDirectory();
  const writer = await open(path);
  const [trees, bosses] = [writer.table('tree', { shape: 'circle' }), writer.table('boss', { shape: 'circle' })];
  const y = times(10_000, (n) => (Math.floor(n / 100) * CELL_SIZE) / 25);
  for (let region = 0; region < 60; region++) {
    trees.spawnMany({ x: times(10_000, (n) => region * FAR + ((n % 100) * CELL_SIZE) / 25), y });
    bosses.spawn({ x: region * FAR, y: 0 });
  }
  await writer.close();

  const world = await open(path, { maxBytes: 16 * 2 ** 20, memoryBudget: undefined });
  world.table('boss', { shape: 'circle' }).clear();
  await world.close();
  const reopened = await open(path);
  reopened.validate();
  expect(reopened.tables.map(({ size }) => size)).toEqual([600_000, 0]);
});

test('pairs that are too many to list load no region that lacks their category', async () => {
  const path = temporaryDirectory();
  const writer = await open(path);
  const units = writer.table('unit', UNIT);
  for (let n = 1; n <= SIDE; n++) units.spawn({ x: n * FAR, y: 0 });
  units.spawnMany({ x: new Float64Array(1700), y: 0, category: ELITE });
  await writer.close();

  const world = await open(path, { memoryBudget: 2 ** 26 });
  let pairs = 0;
  world.query({ all: ELITE }).pairs(() => pairs++);
  expect([pairs, world.stats().coldCells]).toEqual([(1700 * 1699) / 2, SIDE]);
});

test('pairs between two tables load only the land around the smaller one, and keep their order', async () => {
  const path = await savedRow(SIDE);
  const world = await open(path, { memoryBudget: 2 ** 26 });
  const shots = world.table('shot', UNIT);
  const shot = shots.spawn({ x: FAR * 3, y: 0, radius: 1 });
  // Neither of these lies in the main space, so they must not count.
  world.table('item', { shape: 'none', fields: { kind: 'u8' } }).spawnMany({ kind: new Uint8Array(SIDE * 2) });
  for (const id of shots.spawnMany({ x: times(SIDE * 2, () => FAR * 3), y: 0 })) world.park(id);
  const pairs: number[][] = [];
  world
    .query({ tables: [world.table('unit', UNIT)] })
    .pairs((...pair) => pairs.push(pair), world.query({ tables: [shots] }));
  expect([pairs, world.stats().coldCells]).toEqual([[[4, shot]], SIDE - 1]);
});

test('pairs from a rare category of a large table load only the land around it', async () => {
  const path = await savedRow(SIDE);
  const writer = await open(path);
  writer.tables[0].set(4, 'category', ELITE);
  const trees = writer.table('tree', UNIT).spawnMany({ x: times(SIDE - 1, (n) => n * FAR), y: 0 });
  await writer.close();
  const world = await open(path, { memoryBudget: 2 ** 26 });
  const [elites, forest] = [{ any: ELITE }, {}].map((masks, at) =>
    world.query({ tables: [world.tables[at]], ...masks }),
  );
  const pairs: number[][] = [];
  elites.pairs((...pair) => pairs.push(pair), forest);
  expect([pairs, world.stats().coldCells]).toEqual([[[4, trees[3]]], SIDE - 1]);
});
