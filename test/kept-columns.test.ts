import { World } from 'hinterland';
import { expect, test } from 'vitest';

test.each(['spawn', 'move'])('writing to a column that update has taken back harms no later %s', (write) => {
  const world = new World();
  const table = world.table('unit', { shape: 'circle' });
  // A larger world lets more writes wait.
  table.spawnMany({ x: Array.from({ length: 300_000 }, (_, n) => n / 100), y: 0 });
  const kept: Float64Array[] = [];
  table.update(['x'], ({ id, x }) => void kept.push(id, x));

  const ids = Array.from({ length: 63 }, (_, n) => (write === 'spawn' ? table.spawn({ x: 5, y: 7 }) : n + 1));
  if (write === 'move') for (const id of ids) world.move(id, 5, 7);
  for (const column of kept) column.fill(0);

  expect(world.query().circle(5, 7, 1).toArray()).toEqual(ids);
  world.validate();
});

test('replacing a lent column throws, and the next update has the real one', () => {
  const table = new World().table('unit', { shape: 'circle' });
  const id = table.spawn({ x: 1, y: 0 });

  expect(() => table.update(['x'], (batch) => void Object.assign(batch, { x: batch.x.slice() }))).toThrow(TypeError);
  table.update(['x'], ({ x }) => void x.fill(5));

  expect(table.get(id, 'x')).toBe(5);
});
