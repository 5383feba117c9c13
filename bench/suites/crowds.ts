// Two interest ticks that a server's owner asks about. They have no target: the time is the answer.
import { formatTiming } from '../harness/rows.js';
import type { Bench, Suite } from '../harness/suite.js';
import { asPoints, scatter } from '../workload/crowd.js';
import { makeScene, type Scene } from '../workload/scene.js';
import { VIEW_RADIUS } from '../workload/settings.js';
import { observing, onGrid } from './interest.js';

const IN_VIEW = 600;
const SQUARE = { players: 2000, width: 100 };

async function reportTick(bench: Bench, work: string, scene: Scene): Promise<void> {
  const [ours, grid] = await bench.race([observing(scene)(1), onGrid(scene)(1)]);
  const note = `${formatTiming(grid)} | ${bench.found('events')}`;
  bench.report({ section: 'speed', work, value: ours.ns, unit: 'ns', note });
}

export const suite: Suite = {
  only: { world: 'uniform', size: 1e6 },
  async run(bench) {
    const players = asPoints(scatter(SQUARE.players, SQUARE.width));
    const square = { crowd: players, followed: Int32Array.from(players.x.keys()), radius: VIEW_RADIUS };
    await reportTick(bench, 'Interest tick, only 2,000 players in one square', square);
    await reportTick(
      bench,
      'Interest tick, 20,000 observers, 600 in view',
      makeScene(asPoints(bench.crowd()), IN_VIEW),
    );
  },
};
