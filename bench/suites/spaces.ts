// What a dungeon instance costs, in a persistent world.
import { openWorld } from 'hinterland/lmdb';
import { heldBytes } from '../harness/heap.js';
import type { Suite } from '../harness/suite.js';
import { scatter } from '../workload/crowd.js';
import { OURS } from '../workload/queries.js';
import { inTemporaryDirectory } from '../workload/saved-worlds.js';
import { WALKER, walkerColumns } from '../workload/worlds.js';

const EMPTY_SPACES = 10_000;
const DUNGEON = { entities: 1000, width: 800 };

export const suite: Suite = {
  fixedSize: 100_000,
  run: (bench) =>
    inTemporaryDirectory(async (directory) => {
      const world = await openWorld(directory, { checkpointInterval: Infinity });
      const walkers = world.table('walker', WALKER);
      walkers.spawnMany(walkerColumns(bench.crowd()));
      await world.checkpoint();

      const dungeon = walkerColumns(scatter(DUNGEON.entities, DUNGEON.width));
      const run = (): void => {
        const space = world.space('dungeon');
        walkers.spawnMany(dungeon, { space });
        world.tick();
        space.drop();
      };
      const [timing] = await bench.time([{ name: OURS, run }]);
      bench.report('instance', timing.ns);

      const measure = async (): Promise<number> => {
        await world.checkpoint();
        return (await heldBytes()).js + world.stats().usedBytes;
      };
      const before = await measure();
      for (let n = 0; n < EMPTY_SPACES; n++) world.space(`instance ${n}`);
      bench.report('emptySpace', ((await measure()) - before) / EMPTY_SPACES);
      await world.close();
    }),
};
