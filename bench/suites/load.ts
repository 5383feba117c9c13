import { World } from 'hinterland';
import type { Side } from '../harness/race.js';
import type { Suite } from '../harness/suite.js';
import { buildFlatbush, flatbushSearch } from '../peers/flatbush.js';
import type { Crowd } from '../workload/crowd.js';
import { spotChecks } from '../workload/probes.js';
import { boxFill, OURS } from '../workload/queries.js';
import { BOX, boundsOf } from '../workload/worlds.js';

/** Each run fills a new world, so it pays for growing the memory. */
export function spawnManySide(crowd: Crowd, name = OURS): Side {
  const { minX, minY, maxX, maxY } = boundsOf(crowd);
  let world: World;
  return {
    name,
    prepare() {
      world = new World();
      world.table('box', BOX);
    },
    run(tally) {
      world.table('box', BOX).spawnMany({ minX, minY, maxX, maxY });
      if (tally) boxFill(world.query(), spotChecks(crowd)).run(tally);
    },
  };
}

export const suite: Suite = {
  async run(bench) {
    const crowd = bench.crowd();
    const peer: Side = {
      name: 'flatbush',
      run(tally) {
        const index = buildFlatbush(crowd);
        return tally ? flatbushSearch(index, spotChecks(crowd)).run(tally) : index;
      },
    };
    const [ours, theirs] = await bench.race([spawnManySide(crowd), peer]);
    bench.compare('load', ours, theirs);
  },
};
