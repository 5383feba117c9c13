// The interest tick in two extreme worlds, reported as times.
import { formatTiming, type Suite } from '../harness/suite.js';
import { asPoints, scatter } from '../workload/crowd.js';
import { makeScene } from '../workload/scene.js';
import { VIEW_RADIUS } from '../workload/settings.js';
import { advanceAll, updateAll } from '../workload/walk.js';
import { loadWalkers } from '../workload/worlds.js';
import { gridTicks, worldTicks } from './interest.js';

const LARGE = { entities: 1_070_000, observers: 20_480, inView: 600 };
const SQUARE = { players: 2000, width: 100 };

export const suite: Suite = {
  fixedSize: LARGE.entities,
  async run(bench) {
    const players = asPoints(scatter(SQUARE.players, SQUARE.width));
    for (const [id, scene] of [
      ['square', { crowd: players, followed: Int32Array.from(players.x.keys()), radius: VIEW_RADIUS }],
      ['crowd', makeScene(asPoints(bench.crowd()), LARGE.inView, LARGE.observers)],
    ] as const) {
      const sides = [updateAll, advanceAll].map((move) => worldTicks(loadWalkers(scene.crowd), scene, move)(1));
      const [byUpdate, byAdvance, grid] = await bench.race([...sides, gridTicks(scene)(1)]);
      bench.report(id, byUpdate.ns, 'by `update`', formatTiming(grid));
      bench.report(id, byAdvance.ns, 'by `advance`', formatTiming(grid));
    }
  },
};
