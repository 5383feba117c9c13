// What the options of a real game add to the interest tick with packets.
import { World } from 'hinterland';
import type { Side } from '../harness/race.js';
import type { Suite } from '../harness/suite.js';
import { idOf } from '../harness/tally.js';
import { asPoints } from '../workload/crowd.js';
import { hitsThatFit } from '../workload/probes.js';
import { makeScene, observeScene, type Scene } from '../workload/scene.js';
import { CELL_SIZE, VIEW_RADIUS } from '../workload/settings.js';
import { updateAll } from '../workload/walk.js';
import { loadWalkers, WALKER, type WalkerWorld, walkerColumns } from '../workload/worlds.js';
import { IN_VIEW, playTick } from './packets.js';

const PARTY_SIZE = 5;
/** Far entities are due together, so a run is as many ticks as it takes for that to repeat. */
const TICKS_A_RUN = 10;

const FIGHTER = { ...WALKER, fields: { ...WALKER.fields, hp: 'u16', mana: 'u16', gold: 'u32' } } as const;

/** The same tick in a table with replicated fields, with or without everything that a real game would turn on. */
function fighting({ crowd, followed, radius }: Scene, isPaced: boolean): Side {
  const world = new World({ cellSize: CELL_SIZE });
  const replicate = isPaced ? ({ hp: 'all', mana: 'group', gold: 'owner' } as const) : ({ hp: 'all' } as const);
  const fighters = world.table('walker', { ...FIGHTER, replicate });
  fighters.spawnMany(walkerColumns(crowd));
  const scale = radius / VIEW_RADIUS;
  const rates = [
    { beyond: 30 * scale, every: 2 },
    { beyond: 60 * scale, every: 5 },
  ];
  const ids = Array.from(followed, idOf);
  const observers = ids.map((follow, at) => {
    const first = at - (at % PARTY_SIZE);
    const pacing = { owns: [follow], group: ids.slice(first, first + PARTY_SIZE), rates, maxBytes: 1200 };
    return world.observe({ follow, radius, ...(isPaced && pacing) });
  });
  const game = { world, walkers: fighters as unknown as WalkerWorld['walkers'] };
  return {
    name: isPaced ? 'with' : 'without',
    run: () => Array.from({ length: TICKS_A_RUN }, () => playTick(game, observers).length),
  };
}

/** Each observer's own entity gets a write, either just before its packet or before all packets. */
function writing(scene: Scene, isBetween: boolean): Side {
  const game = loadWalkers(scene.crowd);
  const observers = observeScene(game, scene);
  let nudge = 0;
  return {
    name: isBetween ? 'between' : 'before',
    run() {
      updateAll(game);
      game.world.tick();
      nudge = 1 - nudge;
      const write = (at: number): void => game.walkers.set(idOf(scene.followed[at]), 'radius', nudge / 10);
      let bytes = 0;
      for (let at = 0; at < observers.length && !isBetween; at++) write(at);
      for (let at = 0; at < observers.length; at++) {
        if (isBetween) write(at);
        bytes += observers[at].encode().length;
      }
      return bytes;
    },
  };
}

export const suite: Suite = {
  async run(bench) {
    const points = asPoints(bench.crowd());
    for (const count of hitsThatFit(IN_VIEW, points.size)) {
      const scene = makeScene(points, count);
      const [paced, plain] = await bench.time([fighting(scene, true), fighting(scene, false)], TICKS_A_RUN);
      bench.compare('pacedPackets', paced, plain, `${count} in view`);
      const [between, before] = await bench.time([writing(scene, true), writing(scene, false)]);
      bench.compare('writeBetweenPackets', between, before, `${count} in view`);
    }
  },
};
