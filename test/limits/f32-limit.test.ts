import { expect, test } from 'vitest';
import { describeKinds } from '../support/fixture.js';

describeKinds(({ setUp }) => {
  test.each([255.9, 100 / 3, 0.37])('the largest body that f32 allows can be moved, in cells of %d', (cellSize) => {
    const { world, table, query, add } = setUp({ cellSize });
    const id = add(0, 0, 6 * cellSize);
    world.move(id, 100 * cellSize, 0);
    table.set(id, table.get(id) ?? {});
    expect(query.circle(105 * cellSize, 0, 0).toArray()).toEqual([id]);
  });
});
