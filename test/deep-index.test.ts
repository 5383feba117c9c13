import { World } from 'hinterland';
import { expect, test } from 'vitest';
import { Random } from './support/random.js';

// More than 32 × 32 clusters in one cell make its index three blocks deep.
test.each([1, 2, 3])('an update that swells a few bodies of a vast crowd loses none of them, seed %i', (seed) => {
  const random = new Random(seed);
  const world = new World({ cellSize: 1000 });
  const units = world.table('unit', { shape: 'circle' });
  const coordinates = () => Float64Array.from({ length: 80_000 }, () => random.fraction() * 1000);
  units.spawnMany({ x: coordinates(), y: coordinates() });
  const swollen = new Set<number>();
  units.update(['x', 'radius'], ({ count, id, x, radius }) => {
    for (let row = 0; row < count; row++) {
      x[row] *= 1 - 1e-9;
      if (!random.chance(0.001)) continue;
      radius[row] = 200;
      swollen.add(id[row]);
    }
  });
  const cursor = world.query();
  const isFound = (id: number, dx: number, dy: number) =>
    cursor
      .circle(Number(units.get(id, 'x')) + dx, Number(units.get(id, 'y')) + dy, 0)
      .toArray()
      .includes(id);
  const lost = [...swollen].filter((id) => ![199, -199].every((far) => isFound(id, far, 0) && isFound(id, 0, far)));
  expect(swollen.size).toBeGreaterThan(40);
  expect(lost).toEqual([]);
  world.validate();
});
