import { World } from 'hinterland';
import { expect, test } from 'vitest';
import { times } from '../support/lists.js';
import { Random } from '../support/random.js';

function setUp(maxBytes?: number) {
  const world = new World({ maxBytes });
  const table = world.table('chest', { shape: 'circle', fields: { loot: 'bytes' } });
  const fill = (id: number, length: number) => table.set(id, 'loot', new Uint8Array(length).fill(id));
  return { world, table, fill, ids: times(200, () => table.spawn({ x: 0, y: 0 })) };
}

test('rewriting large values of mixed sizes keeps the memory flat', () => {
  const { world, table, fill, ids } = setUp();
  const random = new Random(1);
  for (let round = 0; round < 50; round++) for (const id of ids) fill(id, random.integer(8000, 40_000));
  world.validate();
  for (const id of ids) expect(new Set(table.get(id, 'loot'))).toEqual(new Set([id]));
  expect(world.stats().reservedBytes).toBeLessThan(1.5 * world.stats().usedBytes);
});

test('a full world finds the one hole that fits behind many that do not', () => {
  const { world, table, fill, ids } = setUp(2 ** 20);
  const [first, ...others] = ids;
  fill(first, 9000);
  expect(() => {
    for (const id of others) fill(id, 8200);
  }).toThrow(/maxBytes/);
  fill(first, 0);
  for (let index = 1; index < 60; index += 2) fill(others[index], 0);
  fill(first, 9000);
  expect(table.get(first, 'loot')).toHaveLength(9000);
  world.validate();
});
