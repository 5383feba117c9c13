// Single writes into a full world. Each run writes a different batch of entities, picked at random.
import RBush, { type BBox } from 'rbush';
import { fastest, type Side } from '../harness/race.js';
import type { Suite } from '../harness/suite.js';
import { idOf, type Tally } from '../harness/tally.js';
import type { Crowd } from '../workload/crowd.js';
import { spotChecks } from '../workload/probes.js';
import { boxFill, OURS } from '../workload/queries.js';
import { Walk } from '../workload/walk.js';
import { BOX, boundsOf, loadBoxes } from '../workload/worlds.js';

const MAX_BATCH = 4000;
/** A small world's batches are so short that it takes this many writes for V8 to have compiled every side. */
const WARM_UP_WRITES = 40_000;
const NODE_SIZES = [9, 16];

/** An index that writes the entities at the given indices of its walk. A respawned entity gets a new id. */
interface Store {
  name: string;
  walk: Walk;
  spawn(batch: Int32Array): void;
  move(batch: Int32Array): void;
  despawn(batch: Int32Array): void;
  betweenBatches?(): void;
  spotCheck(tally: Tally): void;
}

function worldStore(start: Crowd): Store {
  const walk = new Walk(start);
  const { x, y, radius } = walk.crowd;
  const world = loadBoxes(boundsOf(start));
  const boxes = world.table('box', BOX);
  const ids = x.map((_, i) => idOf(i));
  // The last few spawns or moves are written by the next read, which therefore belongs in the timing.
  const finish = (): boolean => world.has(ids[0]);
  return {
    name: OURS,
    walk,
    spawn(batch) {
      for (let n = 0; n < batch.length; n++) {
        const i = batch[n];
        const half = radius[i];
        ids[i] = boxes.spawn({ minX: x[i] - half, minY: y[i] - half, maxX: x[i] + half, maxY: y[i] + half });
      }
      finish();
    },
    move(batch) {
      for (let n = 0; n < batch.length; n++) world.move(ids[batch[n]], x[batch[n]], y[batch[n]]);
      finish();
    },
    despawn(batch) {
      for (let n = 0; n < batch.length; n++) world.despawn(ids[batch[n]]);
    },
    betweenBatches: () => world.tick(),
    spotCheck: (tally) => boxFill(world.query(), spotChecks(start)).run(tally),
  };
}

type Item = BBox & { id: number };

function square(x: number, y: number, half: number, id = 0): Item {
  return { minX: x - half, minY: y - half, maxX: x + half, maxY: y + half, id };
}

function rbushStore(start: Crowd, nodeSize: number): Store {
  const walk = new Walk(start);
  const { x, y, radius } = walk.crowd;
  const items = Array.from(x, (_, i) => square(x[i], y[i], radius[i], idOf(i)));
  const tree = new RBush<Item>(nodeSize).load(items);
  let lastId = items.length;
  return {
    name: `rbush(${nodeSize})`,
    walk,
    spawn(batch) {
      for (const i of batch) {
        items[i] = square(x[i], y[i], radius[i], ++lastId);
        tree.insert(items[i]);
      }
    },
    move(batch) {
      for (const i of batch) {
        const item = items[i];
        tree.remove(item);
        item.minX = x[i] - radius[i];
        item.minY = y[i] - radius[i];
        item.maxX = x[i] + radius[i];
        item.maxY = y[i] + radius[i];
        tree.insert(item);
      }
    },
    despawn(batch) {
      for (const i of batch) tree.remove(items[i]);
    },
    spotCheck(tally) {
      const probes = spotChecks(start);
      for (let i = 0; i < probes.count; i++) {
        for (const { id } of tree.search(square(probes.x[i], probes.y[i], probes.reach))) tally.add(i, id);
      }
    },
  };
}

const WRITES = [
  { write: 'move', peer: 'rbush remove + insert', atLeast: 25 },
  { write: 'spawn', peer: 'rbush insert', atLeast: 8 },
  // Last, because its final batch stays despawned.
  { write: 'despawn', peer: 'rbush remove', atLeast: 10 },
] as const;

function writeSide(store: Store, write: 'spawn' | 'move' | 'despawn', share: number): Side {
  let batch: Int32Array = new Int32Array(0);
  return {
    name: store.name,
    prepare() {
      if (write === 'despawn') store.spawn(batch);
      batch = store.walk.stepSome(share);
      if (write === 'spawn') store.despawn(batch);
      store.betweenBatches?.();
    },
    run(tally) {
      store[write](batch);
      if (tally) store.spotCheck(tally);
    },
  };
}

export const suite: Suite = {
  async run(bench) {
    const crowd = bench.crowd();
    const batchSize = Math.min(Math.round(crowd.size / 10), MAX_BATCH);
    bench.pace.warmUpRuns = Math.max(bench.pace.warmUpRuns, Math.ceil(WARM_UP_WRITES / batchSize));
    const stores = [worldStore(crowd), ...NODE_SIZES.map((nodeSize) => rbushStore(crowd, nodeSize))];
    for (const { write, ...goal } of WRITES) {
      const sides = stores.map((store) => writeSide(store, write, batchSize / crowd.size));
      const [ours, ...peers] = await bench.race(sides, batchSize);
      bench.speedUp(`${write}, one by one`, ours, fastest(peers), goal);
    }
  },
};
