import { expect, test } from 'vitest';
import { createFixture } from './support/fixture.js';
import { expectRefusal, untyped } from './support/refusals.js';

test('ids count up from firstId across tables', () => {
  const { world, add } = createFixture('circle', 'f64', { firstId: 2 ** 32 - 1 });
  const other = world.table('other', { shape: 'circle' });
  const ids = [add(0, 0), other.spawn({ x: 0, y: 0 }), ...other.spawnMany({ x: [0, 1], y: 0 })];
  expect(ids).toEqual([2 ** 32 - 1, 2 ** 32, 2 ** 32 + 1, 2 ** 32 + 2]);
});

test('an id is not issued again after a despawn or a clear', () => {
  const { world, add } = createFixture();
  world.despawn(add(0, 0));
  expect(add(0, 0)).toBe(2);
  world.clear();
  expect(add(0, 0)).toBe(3);
});

test("a caller's id raises the counter past it, and never lowers it", () => {
  const { table, add } = createFixture();
  expect([add(0, 0, 0, { id: 500 }), add(0, 0), add(0, 0, 0, { id: 7 }), add(0, 0)]).toEqual([500, 501, 7, 502]);
  expect([...table.spawnMany({ id: [900, 3], x: 0, y: 0 }), add(0, 0)]).toEqual([900, 3, 901]);
  expect([...table]).toEqual([3, 7, 500, 501, 502, 900, 901]);
});

test('ids that differ only in their high bits are different entities', () => {
  const { table, query, add } = createFixture();
  const ids = [5, 2 ** 31 + 5, 2 ** 32 + 5, 2 ** 51 + 5, 2 ** 52];
  for (const [hp, id] of ids.entries()) add(0, 0, 0, { id, hp });
  expect(ids.map((id) => table.get(id, 'hp'))).toEqual([0, 1, 2, 3, 4]);
  expect(query.circle(0, 0, 1).toArray()).toEqual(ids);
  expect(query.nearest(0, 0, 9).except(ids[2]).toArray()).toEqual(ids.toSpliced(2, 1));
});

test('the counter goes on past the highest id that a caller may bring', () => {
  const { query, add } = createFixture();
  add(0, 0, 0, { id: 2 ** 52 });
  expect(add(0, 0)).toBe(2 ** 52 + 1);
  expect(query.circle(0, 0, 0).toArray()).toEqual([2 ** 52, 2 ** 52 + 1]);
});

test.each([0, -1, 1.5, NaN, 2 ** 52 + 1, '7'])('the id %o is refused', (id) => {
  const { world, table, add } = createFixture();
  expectRefusal(world, () => add(0, 0, 0, { id }), 'INVALID_ID', id);
  expectRefusal(world, () => table.spawnMany({ id: untyped([90, id]), x: 0, y: 0 }), 'INVALID_ID', id);
  expect(add(0, 0)).toBe(1);
});

test('a live duplicate is refused, in any table and within one spawnMany', () => {
  const { world, table, add } = createFixture();
  const id = world.table('other', { shape: 'circle' }).spawn({ id: 41, x: 0, y: 0 });
  expectRefusal(world, () => add(0, 0, 0, { id }), 'DUPLICATE_ID', id);
  expectRefusal(world, () => world.commands.spawn(table, { id, x: 0, y: 0 }), 'DUPLICATE_ID', id);
  expectRefusal(world, () => table.spawnMany({ id: [77, id], x: 0, y: 0 }), 'DUPLICATE_ID', id);
  expectRefusal(world, () => table.spawnMany({ id: [77, 78, 77], x: 0, y: 0 }), 'DUPLICATE_ID', 77);
  expect(add(0, 0)).toBe(42);
});
