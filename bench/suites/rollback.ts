// What rollback netcode does in a frame, against the index that it would otherwise rebuild.
import type { Side } from '../harness/race.js';
import type { Suite } from '../harness/suite.js';
import { buildFlatbush, flatbushSearch } from '../peers/flatbush.js';
import { asPoints } from '../workload/crowd.js';
import { spotChecks } from '../workload/probes.js';
import { boxFill, OURS } from '../workload/queries.js';
import { AGING } from '../workload/settings.js';
import { updateAll, Walk } from '../workload/walk.js';
import { loadWalkers, type WalkerWorld } from '../workload/worlds.js';

/** Snapshots go round a ring this long, as a game's do, so that the one being written is not in the nearest cache. */
const RING = 10;

function tick(game: WalkerWorld): void {
  updateAll(game);
  game.world.tick();
}

export const suite: Suite = {
  fixedSize: 10_000,
  async run(bench) {
    const start = asPoints(bench.crowd());
    const [game, walk] = [loadWalkers(start), new Walk(start)];
    const { world } = game;
    const probes = spotChecks(start);
    const ring = Array.from({ length: RING }, () => world.snapshot());
    let turn = 0;
    const rollBack: Side = {
      name: OURS,
      run(tally) {
        const snapshot = world.snapshot(ring[turn++ % RING]);
        if (tally) tick(game);
        world.restore(snapshot);
        if (tally) boxFill(world.query(), probes).run(tally);
      },
    };
    const rebuild: Side = {
      name: 'flatbush',
      run(tally) {
        const index = buildFlatbush(walk.crowd);
        return tally ? flatbushSearch(index, probes).run(tally) : index;
      },
    };

    for (const [variant, ticks] of [
      ['fresh', 0],
      ['after motion', AGING.ticks],
    ] as const) {
      for (let done = 0; done < ticks; done++) {
        walk.stepAll();
        tick(game);
      }
      const [ours, theirs] = await bench.race([rollBack, rebuild]);
      bench.compare('rollback', ours, theirs, variant);
      bench.report('snapshotBytes', ring[0].byteLength / bench.size, variant);
    }

    const [hashing] = await bench.time([{ name: OURS, run: () => world.hash() }]);
    bench.report('hash', hashing.ns);
  },
};
