import fc from 'fast-check';
import { expect, test } from 'vitest';
import { describeKinds } from './support/fixture.js';
import { times } from './support/lists.js';

const cellSizes = fc.constantFrom(16, 256, 0.37, 100 / 3, 1e6);
const fraction = fc.integer({ min: 0, max: 1e9 }).map((n) => n / (1e9 + 7));
const cells = fc
  .tuple(fc.oneof(fc.integer({ min: -3, max: 3 }), fc.integer({ min: -(2 ** 31) + 9, max: 2 ** 31 - 9 })), fraction)
  .map(([whole, part]) => whole + part);
const settings = { seed: 1, numRuns: 60 };

describeKinds(({ setUp, precision, columns, xColumns }) => {
  const bound = precision === 'f32' ? 2 ** -21 : 0;

  test(`geometry is stored within ${bound} cells of what was written, anywhere, and is then exact`, () => {
    const property = fc.property(cellSizes, cells, cells, fraction, (cellSize, cellX, cellY, size) => {
      const { table, query, at } = setUp({ cellSize });
      const written = at(cellX * cellSize, cellY * cellSize, size * 5 * cellSize);
      const id = table.spawn(written);
      const stored = table.get(id) as Record<string, number>;
      for (const name of columns) expect(Math.abs(stored[name] - written[name])).toBeLessThanOrEqual(cellSize * bound);
      expect(query.circle(stored.x ?? stored.maxX, stored.y ?? stored.minY, 0).toArray()).toEqual([id]);
      table.set(id, Object.fromEntries(columns.map((name) => [name, stored[name]])));
      expect(table.get(id)).toEqual(stored);
    });
    fc.assert(property, settings);
  });

  test('changing cell along y never changes a value along x', () => {
    const property = fc.property(cellSizes, cells, fraction, (cellSize, cellX, size) => {
      const { world, table, at, add } = setUp({ cellSize });
      const id = add(cellX * cellSize, 0, size * cellSize);
      const before = xColumns.map((name) => table.get(id, name));
      for (const cellY of [1.5, -1e9, 0]) {
        const moved = Object.entries(at(0, cellY * cellSize, size * cellSize));
        table.set(id, Object.fromEntries(moved.filter(([name]) => /y$/i.test(name))));
        world.tick();
      }
      expect(xColumns.map((name) => table.get(id, name))).toEqual(before);
    });
    fc.assert(property, settings);
  });

  test('a position is stored the same from either side of a border, and by every call', () => {
    const property = fc.property(cellSizes, cells, fraction, (cellSize, cell, part) => {
      const { world, table, at, add } = setUp({ cellSize });
      const x = (Math.round(cell) + (part - 0.5) / 50) * cellSize;
      const [fromLeft, fromRight, bySet, byUpdate] = [-0.5, 0.5, 3, -3].map((away) => add(x + away * cellSize, 0));
      world.move(fromLeft, x, 0);
      world.moveMany([fromRight], [x], [0]);
      table.set(bySet, at(x, 0));
      table.update(xColumns, (batch) => {
        const index = batch.id.subarray(0, batch.count).indexOf(byUpdate);
        if (index >= 0) for (const name of xColumns) batch[name][index] = x;
      });
      table.spawnMany({ ...at(x, 0), hp: [0] });
      const expected = table.get(add(x, 0), xColumns[0]);
      expect([...table].map((id) => table.get(id, xColumns[0]))).toEqual(times(6, () => expected));
    });
    fc.assert(property, settings);
  });

  test('a query tells apart the two doubles on either side of an edge', () => {
    const { table, query, add } = setUp();
    const id = add(1000.1, 0);
    const x = table.get(id, xColumns[0]) as number;
    const step = 2 ** -43;
    const counts = [
      [x, x],
      [x + step, 2000],
      [0, x - step],
    ].map(([min, max]) => query.box(min, -1, max, 1).count());
    expect(counts).toEqual([1, 0, 0]);
  });
});
