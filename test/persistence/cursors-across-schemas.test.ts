// A cursor outlives a change of schema, and from then on must see its tables as they have become.
import { expect, test } from 'vitest';
import { times } from '../support/lists.js';
import { open, temporaryDirectory } from './support.js';

const XS = times(50, (index) => index * 1000);

test('a cursor ignores z once its table has become 2D', async () => {
  const world = await open(temporaryDirectory());
  const units = world.table('unit', { shape: 'sphere' });
  const ids = [...units.spawnMany({ x: XS, y: 0, z: 0 })];
  const cursor = world.query({ tables: [units] });
  world.table('unit', { shape: 'circle' }, { migrate: (row) => row });
  expect(cursor.nearest3(0, 0, 1e6, 3, 5000).toArray()).toEqual(ids.slice(0, 3));
  expect(cursor.ray3(-5, 0, 1e6, 1, 0, 0).toArray()).toEqual(ids);
});

test('a cursor updates a field that its table has gained', async () => {
  const world = await open(temporaryDirectory());
  const before = world.table('unit', { shape: 'circle' });
  const id = before.spawn({ x: 0, y: 0 });
  const cursor = world.query({ tables: [before] });
  const units = world.table('unit', { shape: 'circle', fields: { hp: 'u8' } });
  cursor.circle(0, 0, 1).update(['hp' as 'x'], (batch) => void batch['hp' as 'x'].fill(7));
  expect(units.get(id, 'hp')).toBe(7);
});
