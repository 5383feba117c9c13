// A world whose cells are far too small for its bodies, so that nearly all of them are oversized.
import { expect, test } from 'vitest';
import { runSimulation } from './simulation/run.js';
import type { Scene } from './simulation/scenes.js';
import { createFixture } from './support/fixture.js';
import { times } from './support/lists.js';

const LARGE_BODIES: Scene = {
  name: 'bodies larger than cells',
  cellSize: 1,
  origin: [-300, 1e6, 0],
  halfSpanCells: 200,
  bodyCells: 4,
  population: 2500,
  stacked: 0.05,
};

test.each([1, 2, 3])('answers stay exact: seed %i', async (seed) => {
  await runSimulation({ seed, steps: 400, scene: LARGE_BODIES });
});

test.each(['circle', 'box'] as const)('scattered ones of the shape %s share clusters until they shrink', (shape) => {
  const { world, table, add, at, random } = createFixture(shape, 'f64', { cellSize: 1 });
  const points = times(2000, () => [random.between(0, 1000), random.between(0, 1000)]);
  const ids = points.map(([x, y]) => add(x, y, 1.5));
  world.tick();
  expect(world.stats().oversizedClusters).toBeLessThan(ids.length / 16);

  for (const [index, [x, y]] of points.entries()) table.set(ids[index], at(x, y, 0.25));
  expect(world.stats().oversizedClusters).toBe(0);
  world.validate();
});
