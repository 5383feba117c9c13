import { CLUSTER_STRIDE } from 'hinterland';
import { expect, test } from 'vitest';
import { EVERYWHERE } from '../support/fixture.js';
import { ascending, times } from '../support/lists.js';
import { Random } from '../support/random.js';
import { expectError } from '../support/refusals.js';
import { everything, FAR, open, savedRow, temporaryDirectory, UNIT } from './support.js';

const BUDGET = 2 ** 19;
const FIELD_SIZE = 40_000;

/** Several times the budget, with ids in no spatial order. */
async function savedField(): Promise<string> {
  const path = temporaryDirectory();
  const world = await open(path);
  const random = new Random(1);
  const coordinates = () => times(FIELD_SIZE, () => random.fraction() * 1000);
  world.table('unit', UNIT).spawnMany({ x: coordinates(), y: coordinates() });
  await world.close();
  return path;
}

test('observers and queries beyond the edge of a world with cold land see nothing', async () => {
  const world = await open(await savedRow());
  const observer = world.observe({ x: 0, y: 0, radius: 1 });
  const cursor = world.query();
  for (let far = 1e9; far < 1e300; far *= far < 1e18 ? 3 : 1e40) {
    for (const [x, y] of [
      [far, 0],
      [0, far],
      [-far, far],
      [far, -far],
    ]) {
      observer.moveTo(0, 0);
      expect(observer.poll().entered).toEqual([1]);
      observer.moveTo(x, y);
      expect([observer.poll().left, cursor.circle(x, y, 1).toArray()]).toEqual([[1], []]);
    }
  }
});

test('opening loads nothing, and a resident query keeps to what is loaded', async () => {
  const world = await open(await savedRow(), { memoryBudget: Infinity });
  const resident = world.query({ resident: true });
  expect(world.stats()).toMatchObject({ entities: 20, coldCells: 20, residentBytes: 0 });
  expect(resident.box(...EVERYWHERE).toArray()).toEqual([]);
  world.has(3);
  expect(resident.box(...EVERYWHERE).toArray()).toEqual([3]);
  expect(resident.nearest(0, 0).toArray()).toEqual([3]);
  expect(world.stats().coldCells).toBe(19);
});

test('an unopened walk finds every cold cluster after a write', async () => {
  const world = await open(await savedRow(100), { memoryBudget: 0 });
  const cursor = world.query().box(...EVERYWHERE);
  const [note] = world.table('note', { shape: 'none', persist: false, fields: { text: 'string' } }).spawnMany({
    text: times(2000, (at) => `freed memory that is not zero ${at}`),
  });
  world.tableOf(note)?.clear();
  let count = 0;
  while (cursor.moveNextClusterUnopened()) count += cursor.cluster.count;
  expect(count).toBe(100);
});

test('an unopened walk leaves cells cold, and its cluster ids outlast eviction', async () => {
  const path = await savedRow(100);
  for (const memoryBudget of [Infinity, 0]) {
    const world = await open(path, { memoryBudget });
    const cursor = world.query().box(...EVERYWHERE);
    const buffer = new Float64Array(100 * CLUSTER_STRIDE);
    expect(cursor.fillClusters(buffer)).toBe(100);
    expect(world.stats().coldCells).toBe(100);
    expect(
      world
        .query({ resident: true })
        .box(...EVERYWHERE)
        .count(),
    ).toBe(0);
    expect(ascending(times(100, (n) => cursor.openCluster(buffer[n * CLUSTER_STRIDE]).columns.hp.values[0]))).toEqual(
      times(100, (n) => n),
    );
    expectError(() => cursor.openCluster(1000), 'STALE_CLUSTER');
    await world.close();
  }
});

test('every way of reading the whole world stays within the budget', async () => {
  // The arena refuses to grow past maxBytes, so a read that kept its cells would throw.
  const world = await open(await savedField(), { memoryBudget: BUDGET, maxBytes: 4 * BUDGET, readOnly: true });
  const units = world.table('unit', UNIT);
  expect(
    world
      .query()
      .box(...EVERYWHERE)
      .count(),
  ).toBe(FIELD_SIZE);
  expect(
    world
      .query({ order: 'id' })
      .box(...EVERYWHERE)
      .fill(new Float64Array(500)),
  ).toBe(500);
  expect([...units]).toHaveLength(FIELD_SIZE);
  expect(world.query({ any: 2 }).nearest(0, 0).toArray()).toEqual([]);
  world.query().pairs(() => expect.unreachable());
  world.validate();
  const { residentBytes, pinnedBytes } = world.stats();
  expect(residentBytes - pinnedBytes).toBeLessThanOrEqual(BUDGET);
});

test('a load that does not fit in maxBytes is refused, and leaves the world sound', async () => {
  const world = await open(await savedField(), { memoryBudget: Infinity, maxBytes: BUDGET });
  // One moveMany pins all that it reaches.
  const ids = times(FIELD_SIZE, (n) => n + 1);
  expectError(() => world.moveMany(ids, ids, ids), 'OUT_OF_MEMORY');
  world.validate();
  expect(world.size).toBe(FIELD_SIZE);
});

test('unsaved cells are pinned until their checkpoint', async () => {
  const world = await open(temporaryDirectory());
  world.table('unit', UNIT).spawnMany({ x: times(50, (n) => n * FAR), y: 0 });
  const { residentBytes, pinnedBytes, coldCells } = world.stats();
  expect([pinnedBytes, coldCells]).toEqual([residentBytes, 0]);
  await world.checkpoint();
  expect(world.stats()).toMatchObject({ residentBytes: 0, pinnedBytes: 0, coldCells: 50 });
});

test('a body that overhangs its cold cell, and a giant, are found from outside it', async () => {
  const path = temporaryDirectory();
  const world = await open(path);
  const ids = [...world.table('unit', UNIT).spawnMany({ x: [63, 1e6], y: 8, radius: [7, 1e6 - 69] })];
  await world.close();
  const reopened = await open(path);
  expect(reopened.query().circle(69.5, 8, 0).toArray()).toEqual(ids);
  reopened.despawn(ids[0]);
  await reopened.checkpoint();
  expect(reopened.stats().reachCells).toBe(0);
});

test('a table with persist: false is never saved, and does not pin its neighbours', async () => {
  const path = await savedRow();
  const world = await open(path);
  const sparks = [
    ...world.table('spark', { shape: 'circle', persist: false }).spawnMany({ x: times(20, (n) => n * FAR), y: 0 }),
  ];
  expect(everything(world)).toHaveLength(40);
  expect(world.stats().coldCells).toBe(20);
  expect(
    world
      .query({ resident: true })
      .box(...EVERYWHERE)
      .toArray(),
  ).toEqual(sparks);
  await world.close();
  const reopened = await open(path);
  expect([reopened.tables.map(({ name }) => name), reopened.size]).toEqual([['unit'], 20]);
  expect(reopened.table('unit', UNIT).spawn({ x: 0, y: 0 })).toBe(41);
});

test('walks stay exact while entities move ahead of them and are saved, evicted and loaded again', async () => {
  const world = await open(await savedRow(300));
  const units = world.table('unit', UNIT);
  // So many that the oldest have to let go of their clusters.
  const walks = times(100, () => ({ cursor: world.query().box(...EVERYWHERE), seen: [] as number[] }));
  for (const { cursor, seen } of walks) if (cursor.moveNext()) seen.push(cursor.current.id);
  const [moved] = walks[0].seen;
  world.move(moved, 200 * FAR, 1);
  world.despawn(150);
  units.spawn({ id: 150, x: 149 * FAR, y: 0 });
  units.spawn({ x: 250 * FAR, y: 1 });
  await world.checkpoint();
  expect(world.stats().coldCells).toBeGreaterThan(200);
  const expected = times(300, (n) => n + 1).filter((id) => id !== 150);
  for (const { cursor, seen } of walks) expect(ascending([...seen, ...cursor])).toEqual(expected);
});

test('an observer pins what it sees, and an entity that it follows through eviction has only changed', async () => {
  const world = await open(await savedRow());
  const observer = world.observe({ follow: 1, radius: 5 });
  expect(observer.poll().entered).toEqual([1]);
  everything(world);
  expect(world.stats().coldCells).toBe(19);
  world.move(1, 10 * FAR, 1);
  await world.checkpoint();
  expect(world.stats().coldCells).toBe(19);
  expect(observer.poll()).toEqual({ entered: [11], left: [], changed: [1] });
  observer.dispose();
  expect(world.stats().residentBytes).toBe(0);
});

test('an observer loads ahead of its motion', async () => {
  const world = await open(await savedRow(), { memoryBudget: Infinity });
  const observer = world.observe({ x: FAR - 40, y: 8, radius: 5 });
  const resident = world.query({ resident: true });
  observer.poll();
  expect(resident.circle(FAR, 0, 1).count()).toBe(0);
  observer.moveTo(FAR - 37, 8);
  observer.poll();
  expect(resident.circle(FAR, 0, 1).count()).toBe(1);
});
