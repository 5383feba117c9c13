// A world past 2 GiB, where addresses no longer fit a signed 32-bit integer. It is built from copies of one district.
import { World } from 'hinterland';
import { elapsedMs } from '../harness/race.js';
import { formatCount, formatValue } from '../harness/rows.js';
import type { Suite } from '../harness/suite.js';
import { rangeOf } from '../workload/crowd.js';
import { placeProbes } from '../workload/probes.js';
import { circleFill } from '../workload/queries.js';
import { CELL_SIZE, VIEW_RADIUS } from '../workload/settings.js';
import { updateAll } from '../workload/walk.js';
import { WALKER } from '../workload/worlds.js';

const WORLD_BYTES = 2.25 * 2 ** 30;

export const suite: Suite = {
  fixedSize: 1e6,
  async run(bench) {
    const district = bench.crowd();
    const { size, y, radius, vx, vy } = district;
    const spacing = (Math.ceil(rangeOf(district.x).max / CELL_SIZE) + 4) * CELL_SIZE;
    const world = new World({ maxBytes: 2 ** 32 });
    const walkers = world.table('walker', WALKER);
    let lastX = district.x;
    let loadMs = 0;
    let districts = 0;
    for (; world.stats().usedBytes < WORLD_BYTES; districts++) {
      lastX = district.x.map((x) => x + districts * spacing);
      loadMs += elapsedMs(() => walkers.spawnMany({ x: lastX, y, radius, vx, vy }));
    }
    const note = `${formatCount(world.size)} entities in ${formatValue(world.stats().usedBytes, 'bytes')}`;
    bench.report('huge', loadMs * 1e6, 'loading', note);

    // The last district lies at the highest addresses, and must answer as it does in a world of its own.
    const alone = new World({ firstId: (districts - 1) * size + 1 });
    alone.table('walker', WALKER).spawnMany({ x: lastX, y, radius, vx, vy });
    const probes = placeProbes({ ...district, x: lastX }, 4096, VIEW_RADIUS);
    const sides = [circleFill(world.query(), probes, 'past 2 GiB'), circleFill(alone.query(), probes, 'alone')];
    const [high, low] = await bench.race(sides, probes.count);
    bench.compare('hugeQueries', high, low);

    const tickMs = elapsedMs(() => {
      updateAll({ world, walkers });
      world.tick();
    });
    world.validate();
    bench.report('huge', tickMs * 1e6, 'a tick in which all move', note);
  },
};
