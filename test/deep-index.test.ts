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

test('a vast crowd in one cell stays sound under every kind of write', () => {
  const random = new Random(Number(process.env.SIM_SEED ?? 4));
  const world = new World({ cellSize: 1000 });
  const units = world.table('unit', { shape: 'circle' });
  const coordinate = () => random.fraction() * 1000;
  const coordinates = (length: number) => Float64Array.from({ length }, coordinate);
  const ids = [...units.spawnMany({ x: coordinates(60_000), y: coordinates(60_000) })];
  const anyRadius = () => (random.chance(0.01) ? random.fraction() * 300 : 0);
  const someIds = () => Array.from({ length: 2000 }, () => random.pick(ids)).filter((id) => world.has(id));
  const writes = [
    () => {
      for (const id of someIds()) world.move(id, coordinate(), coordinate());
    },
    () => {
      for (let n = 0; n < 2000; n++) ids.push(units.spawn({ x: coordinate(), y: coordinate(), radius: anyRadius() }));
    },
    () => {
      for (const id of someIds()) world.despawn(id);
    },
    () => {
      const moved = someIds();
      world.moveMany(moved, coordinates(moved.length), coordinates(moved.length));
    },
    () =>
      units.update(['x', 'radius', 'category'], ({ count, x, radius, category }) => {
        for (let row = 0; row < count; row += 7) {
          x[row] = Math.abs(x[row] - 3);
          radius[row] = anyRadius();
          if (random.chance(0.01)) category[row] = 2 ** random.integer(0, 31);
        }
      }),
    () => world.tick(),
  ];
  for (const write of [...writes, ...writes]) {
    write();
    world.validate();
  }
  expect(world.query().box(0, 0, 1000, 1000).count()).toBe(ids.filter((id) => world.has(id)).length);
});
