import { expect, test } from 'vitest';
import { CELL_SIZE, describeKinds } from '../support/fixture.js';

const outOfRange = expect.objectContaining({ code: 'OUT_OF_RANGE' });

describeKinds(({ setUp, xColumns }) => {
  test.each([1, -1])('a short step past the last cell is refused like a long one, on side %d', (side) => {
    const { world, table, query, add } = setUp();
    const edge = side * 2 ** 31 * CELL_SIZE;
    const id = add(edge - side, 0);
    const updateTo = (x: number) => () =>
      table.update(xColumns, (batch) => {
        for (const name of xColumns) batch[name][0] = x;
      });
    const beyond = edge + side / 4;
    expect(() => world.move(id, beyond, 0)).toThrow(outOfRange);
    expect(updateTo(beyond)).toThrow(outOfRange);
    updateTo(edge)();
    world.tick();
    world.validate();
    expect(query.circle(edge, 0, 0).toArray()).toEqual([id]);
  });
});
