// Queries on cells that a persistent world has loaded from disk, against a world in memory.
import { LARGE_WORLD } from '../harness/rows.js';
import type { Suite } from '../harness/suite.js';
import { placeProbes } from '../workload/probes.js';
import { circleFill } from '../workload/queries.js';
import { inTemporaryDirectory, openWalkers, spawnCrowd } from '../workload/saved-worlds.js';
import { CELL_SIZE, VIEW_RADIUS } from '../workload/settings.js';
import { loadWalkers } from '../workload/worlds.js';

const QUERIES = 2000;
/** One entity there stays cold, so that queries must check whether each cell is loaded. */
const FAR_POINT = { x: -100 * CELL_SIZE, y: -100 * CELL_SIZE };

export const suite: Suite = {
  minSize: LARGE_WORLD,
  run: (bench) =>
    inTemporaryDirectory(async (directory) => {
      const crowd = bench.crowd();
      const inMemory = loadWalkers(crowd);
      const saved = await openWalkers(directory);
      spawnCrowd(saved, crowd);
      for (const { walkers } of [saved, inMemory]) walkers.spawn(FAR_POINT);
      await saved.world.close();

      const { world } = await openWalkers(directory, { memoryBudget: Infinity });
      for (const [where, from] of [
        ['some cells cold', FAR_POINT.x / 2],
        ['none cold', -Infinity],
      ] as const) {
        world.query().box(from, from, Infinity, Infinity).count();
        for (const radius of [VIEW_RADIUS / 4, VIEW_RADIUS * 2]) {
          const probes = placeProbes(crowd, QUERIES, radius);
          const sides = [
            circleFill(world.query(), probes, 'persistent'),
            circleFill(inMemory.world.query(), probes, 'in memory'),
          ];
          const [ours, theirs] = await bench.race(sides, QUERIES);
          bench.compare('resident', ours, theirs, `radius ${radius}, ${where}`);
        }
      }
      await world.close();
    }),
};
