// The interest tick: move, call `tick()`, then poll every observer and read every id that it reports.
import type { Side } from '../harness/race.js';
import type { Suite } from '../harness/suite.js';
import type { Tally } from '../harness/tally.js';
import { tunedGrid } from '../peers/grid-queries.js';
import { GridViews, SetViews, type Views } from '../peers/views.js';
import { asPoints } from '../workload/crowd.js';
import { hitsThatFit } from '../workload/probes.js';
import { OURS } from '../workload/queries.js';
import { makeScene, observeScene, type Scene, viewpoints } from '../workload/scene.js';
import { advanceAll, moveSome, updateAll, Walk } from '../workload/walk.js';
import type { WalkerWorld } from '../workload/worlds.js';

const IN_VIEW = [150, 600];
const FEW_MOVE = [
  { id: 'interestTenth', share: 0.1 },
  { id: 'interestHundredth', share: 0.01 },
] as const;

/** Makes the side for ticks in which this share of the entities moves. The sides that it makes share one world. */
type Ticks = (share: number) => Side;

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

export function worldTicks(game: WalkerWorld, scene: Scene, moveAll = updateAll): Ticks {
  const observers = observeScene(game, scene);
  const walk = new Walk(scene.crowd);
  for (const observer of observers) observer.poll(() => {});
  return (share) => ({
    name: OURS,
    // `walk` holds the positions for moving by id, so it must follow the ticks in which all move.
    prepare: () => share === 1 && walk.stepAll(),
    run(tally?: Tally) {
      if (share === 1) moveAll(game);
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

function peerTicks(views: Views): Ticks {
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

export const gridTicks = (scene: Scene): Ticks =>
  peerTicks(new GridViews(scene, tunedGrid(scene.crowd, viewpoints(scene), 'rebuilt')));

export const suite: Suite = {
  anyState: true,
  async run(bench) {
    const points = asPoints(bench.crowd());
    for (const inView of hitsThatFit(IN_VIEW, points.size)) {
      const scene = makeScene(points, inView);
      const variant = `${inView} in view`;
      const [world, grid] = [worldTicks(await bench.loader.walkers(scene.crowd), scene), gridTicks(scene)];
      const advanced = worldTicks(await bench.loader.walkers(scene.crowd), scene, advanceAll);
      const sides = [world(1), advanced(1), grid(1)];
      if (bench.wants('interestSets')) sides.push(peerTicks(new SetViews(scene))(1));
      const [byUpdate, byAdvance, onGrid, withSets] = await bench.race(sides);
      bench.compare('interest', byUpdate, onGrid, variant);
      bench.compare('interestAdvance', byAdvance, onGrid, variant);
      if (withSets) bench.compare('interestSets', byUpdate, withSets, variant);
      for (const { id, share } of FEW_MOVE) {
        const [ours, theirs] = await bench.race([world(share), grid(share)]);
        bench.compare(id, ours, theirs, variant);
      }
    }
  },
};
