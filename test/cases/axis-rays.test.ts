import { World } from 'hinterland';
import { expect, test } from 'vitest';
import { times } from '../support/lists.js';

test.each([0, 1])(
  'a ray of radius %i along an axis reaches exactly maxDistance, however long its direction',
  (radius) => {
    const world = new World();
    const wall = world.table('wall', { shape: 'box' }).spawn({ minX: -5, minY: 28 + radius, maxX: 5, maxY: 30 });
    const cursor = world.query();
    for (const length of [...times(200, (index) => index + 1), 0.1, 0.7, 1e-200, 3e200]) {
      expect(cursor.ray(0, 0, 0, length, 28, radius).moveNext(), `length ${length}`).toBe(true);
      expect([cursor.current.id, cursor.current.distance]).toEqual([wall, 28]);
    }
  },
);
