import { World } from 'hinterland';
import { expect, test } from 'vitest';

function createRow() {
  const world = new World();
  const units = world.table('unit', { shape: 'circle', fields: { hp: 'u8' } });
  const ids = [...units.spawnMany({ x: Array.from({ length: 50 }, (_, n) => n * n), y: 0 })];
  return { world, units, ids };
}

test('except comes before k is counted, even after a write', () => {
  const { world, units, ids } = createRow();
  const cursor = world.query().nearest(0, 0, 2);
  units.set(ids[49], 'hp', 1);
  expect(cursor.except(ids[0]).except(ids[0]).except(ids[2]).except(ids[9]).toArray()).toEqual([ids[1], ids[3]]);
});

test('except comes before k is counted, however many cursors were aimed since', () => {
  const { world, ids } = createRow();
  const cursors = ids.slice(1).map((_, n) => world.query().nearest((n + 1) ** 2, 0));
  expect(cursors.flatMap((cursor, n) => cursor.except(ids[n + 1]).toArray())).toEqual(ids.slice(0, -1));
});

test('in the middle of a walk, except makes up for an entity that is still to come, and for no other', () => {
  const { world, ids } = createRow();
  const cursor = world.query().nearest(0, 0, 3);
  cursor.moveNext();
  expect(cursor.except(ids[0]).except(ids[1]).toArray()).toEqual([ids[2], ids[3]]);
});
