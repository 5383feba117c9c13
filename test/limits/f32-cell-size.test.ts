import { World } from 'hinterland';
import { expect, test } from 'vitest';

const SCHEMA = { shape: 'circle', precision: 'f32' } as const;

test.each([1e-100, 1e-42, 1e39, 1e100])('an f32 table is refused in cells of %d, which it cannot hold', (cellSize) => {
  const world = new World({ cellSize });
  expect(() => world.table('unit', SCHEMA)).toThrow(expect.objectContaining({ code: 'INVALID_SCHEMA' }));
  expect(world.tables).toEqual([]);
});

test.each([1e-38, 1e37])('an f32 table keeps its precision in cells of %d', (cellSize) => {
  const units = new World({ cellSize }).table('unit', SCHEMA);
  const body = { x: 0.3 * cellSize, y: -0.9 * cellSize, radius: 5.9 * cellSize };
  const id = units.spawn(body);
  for (const name of ['x', 'y', 'radius'] as const) {
    expect(Math.abs((units.get(id, name) as number) - body[name])).toBeLessThanOrEqual(cellSize * 2 ** -21);
  }
});
