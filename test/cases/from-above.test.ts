import { World } from 'hinterland';
import { expect, test } from 'vitest';

test('from far above, nearest3 and ray3 reach bodies that overhang the top cell, and 2D bodies at any height', () => {
  const world = new World({ cellSize: 16 });
  const birds = world.table('bird', { shape: 'sphere' });
  const high = birds.spawn({ x: 500, y: 0, z: 15, radius: 8 });
  world.move(high, 500, 0, 16.25);
  const low = birds.spawn({ x: 0, y: 0, z: 0 });
  const query = world.query();
  expect(query.nearest3(0, 0, 1e5, 2).toArray()).toEqual([high, low]);
  expect(query.ray3(0, 0, 24.25, 1, 0, 0).toArray()).toEqual([high]);

  const tree = world.table('tree', { shape: 'circle' }).spawn({ x: 900, y: 0 });
  expect(query.nearest3(0, 0, 1e5, 1, 1000).toArray()).toEqual([tree]);
  expect(query.ray3(0, 0, 1e5, 1, 0, 0).toArray()).toEqual([tree]);
});
