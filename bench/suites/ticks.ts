import type { Side } from '../harness/race.js';
import type { Suite } from '../harness/suite.js';
import { buildFlatbush } from '../peers/flatbush.js';
import type { Crowd } from '../workload/crowd.js';
import { spotChecks } from '../workload/probes.js';
import { boxFill, OURS } from '../workload/queries.js';
import { advanceAll, moveSome, updateAll, Walk } from '../workload/walk.js';
import type { WalkerWorld } from '../workload/worlds.js';

const FEW = 0.01;

/** Calls `move` and then `tick()`. It is checked by querying the entities' centres. */
export function tickSide(game: WalkerWorld, start: Crowd, move: (game: WalkerWorld) => void, name = OURS): Side {
  return {
    name,
    run(tally) {
      move(game);
      game.world.tick();
      if (tally) boxFill(game.world.query({ match: 'center' }), spotChecks(start)).run(tally);
    },
  };
}

function rebuildSide(start: Crowd, move: (walk: Walk) => void): Side {
  const walk = new Walk(start);
  const { x, y } = walk.crowd;
  return {
    name: 'flatbush',
    run(tally) {
      move(walk);
      const index = buildFlatbush(walk.crowd);
      if (!tally) return index;
      const { count, x: probeX, y: probeY, reach } = spotChecks(start);
      for (let i = 0; i < count; i++) {
        const [minX, minY, maxX, maxY] = [probeX[i] - reach, probeY[i] - reach, probeX[i] + reach, probeY[i] + reach];
        const holdsCentre = (hit: number): boolean =>
          x[hit] >= minX && x[hit] <= maxX && y[hit] >= minY && y[hit] <= maxY;
        tally.addIndices(i, index.search(minX, minY, maxX, maxY, holdsCentre));
      }
    },
  };
}

export const suite: Suite = {
  anyState: true,
  async run(bench) {
    const crowd = bench.crowd();
    const [byUpdate, byAdvance, allRebuilt] = await bench.race([
      tickSide(await bench.loader.walkers(crowd), crowd, updateAll),
      tickSide(await bench.loader.walkers(crowd), crowd, advanceAll),
      rebuildSide(crowd, (walk) => walk.stepAll()),
    ]);
    bench.compare('tick', byUpdate, allRebuilt);
    bench.compare('tickAdvance', byAdvance, allRebuilt);
    if (!bench.wants('tickHundredth')) return;

    const ourWalk = new Walk(crowd);
    const [few, fewRebuilt] = await bench.race([
      tickSide(await bench.loader.walkers(crowd), crowd, (game) => moveSome(game, ourWalk, FEW)),
      rebuildSide(crowd, (walk) => walk.stepSome(FEW)),
    ]);
    bench.compare('tickHundredth', few, fewRebuilt);
  },
};
