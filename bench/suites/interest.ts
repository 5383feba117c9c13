// The interest tick: move, do upkeep, then poll every observer and read every id that it reports.
import type { Side } from '../harness/race.js';
import type { Bench, Suite } from '../harness/suite.js';
import type { Tally } from '../harness/tally.js';
import { tunedGrid } from '../peers/grid-queries.js';
import { GridViews, SetViews, type Views } from '../peers/views.js';
import { asPoints } from '../workload/crowd.js';
import { hitsThatFit } from '../workload/probes.js';
import { OURS } from '../workload/queries.js';
import { makeScene, observeScene, type Scene, viewpoints } from '../workload/scene.js';
import { moveSome, updateAll, Walk } from '../workload/walk.js';
import { loadWalkers } from '../workload/worlds.js';

const IN_VIEW = [150, 600];
const FEW_MOVE = [
  { share: 0.1, atLeast: 2.5 },
  { share: 0.01, atLeast: 5 },
];

/** Makes the side for ticks in which this share of the entities moves. Its sides all advance one game. */
type Contender = (share: number) => Side;

/** The tally's key for one list of one observer. */
const keyOf = (observer: number, list: 'entered' | 'left' | 'changed'): number =>
  3 * observer + ['entered', 'left', 'changed'].indexOf(list);

// Two readers, so that each sees one type of array.
function readIds(ids: Float64Array): number {
  let bits = 0;
  for (let i = 0; i < ids.length; i++) bits ^= ids[i];
  return bits;
}

function readIndices(indices: Int32Array, count: number): number {
  let bits = 0;
  for (let i = 0; i < count; i++) bits ^= indices[i];
  return bits;
}

export function observing(scene: Scene): Contender {
  const game = loadWalkers(scene.crowd);
  const observers = observeScene(game, scene);
  const walk = new Walk(scene.crowd);
  for (const observer of observers) observer.poll(() => {});
  return (share) => ({
    name: OURS,
    // `walk` is what the game knows of the positions, which it needs only for moving by id.
    prepare: () => share === 1 && walk.stepAll(),
    run(tally?: Tally) {
      if (share === 1) updateAll(game);
      else moveSome(game, walk, share);
      game.world.tick();
      let bits = 0;
      let observer = 0;
      const read = ({ entered, left, changed }: Record<'entered' | 'left' | 'changed', Float64Array>): void => {
        bits ^= readIds(entered) ^ readIds(left) ^ readIds(changed);
        tally?.addIds(keyOf(observer, 'entered'), entered);
        tally?.addIds(keyOf(observer, 'left'), left);
        tally?.addIds(keyOf(observer, 'changed'), changed);
      };
      for (; observer < observers.length; observer++) observers[observer].poll(read);
      return bits;
    },
  });
}

function byHand(views: Views): Contender {
  views.tick(0, () => {});
  return (share) => ({
    name: views.name,
    run(tally) {
      let bits = 0;
      views.tick(share, (observer, { entered, enteredCount, left, leftCount, changed, changedCount }) => {
        bits ^= readIndices(entered, enteredCount) ^ readIndices(left, leftCount) ^ readIndices(changed, changedCount);
        tally?.addIndices(keyOf(observer, 'entered'), entered, enteredCount);
        tally?.addIndices(keyOf(observer, 'left'), left, leftCount);
        tally?.addIndices(keyOf(observer, 'changed'), changed, changedCount);
      });
      return bits;
    },
  });
}

export const onGrid = (scene: Scene): Contender =>
  byHand(new GridViews(scene, tunedGrid(scene.crowd, viewpoints(scene), 'rebuilt')));

async function raceInterest(bench: Bench, scene: Scene, work: string): Promise<void> {
  const [world, grid] = [observing(scene), onGrid(scene)];
  const gridGoal = { peer: 'flat grid', atLeast: 2, handWritten: true };
  const [ours, stamps, sets] = await bench.race([world(1), grid(1), byHand(new SetViews(scene))(1)]);
  bench.speedUp(work, ours, sets, { peer: sets.name, atLeast: 10 }, bench.found('events'));
  bench.speedUp(work, ours, stamps, gridGoal);
  for (const { share, atLeast } of FEW_MOVE) {
    const [few, theirs] = await bench.race([world(share), grid(share)]);
    bench.speedUp(`${work}, ${share * 100}% move`, few, theirs, { ...gridGoal, atLeast }, bench.found('events'));
  }
}

export const suite: Suite = {
  async run(bench) {
    const points = asPoints(bench.crowd());
    for (const inView of hitsThatFit(IN_VIEW, points.size)) {
      await raceInterest(bench, makeScene(points, inView), `Interest tick, ${inView} in view`);
    }
  },
};
