import { World } from 'hinterland';
import { expect, test } from 'vitest';
import { Random } from '../support/random.js';

test('a large crowd that updates have scrambled within its cell is tidy again after a few dozen ticks', () => {
  const random = new Random(1);
  const world = new World({ cellSize: 1000 });
  const table = world.table('dot', { shape: 'circle' });
  const anywhere = () => random.between(0, 1000);
  table.spawnMany({ x: Array.from({ length: 100_000 }, anywhere), y: Array.from({ length: 100_000 }, anywhere) });
  for (let round = 0; round < 3; round++) {
    table.update(['x', 'y'], ({ count, x, y }) => {
      for (let row = 0; row < count; row++) [x[row], y[row]] = [anywhere(), anywhere()];
    });
  }
  for (let tick = 0; tick < 40; tick++) world.tick();

  const before = world.stats().candidates;
  expect(world.query().circle(500, 500, 10).count()).toBeGreaterThan(0);
  expect(world.stats().candidates - before).toBeLessThan(table.size / 20);
});
