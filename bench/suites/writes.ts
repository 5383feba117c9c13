// Single writes into a full world. Each run writes a different batch of entities, picked at random.
import type { World } from 'hinterland';
import RBush, { type BBox } from 'rbush';
import { fastest, type Side } from '../harness/race.js';
import type { Suite } from '../harness/suite.js';
import { idOf, type Tally } from '../harness/tally.js';
import type { Crowd } from '../workload/crowd.js';
import { spotChecks } from '../workload/probes.js';
import { boxFill, OURS } from '../workload/queries.js';
import { Walk } from '../workload/walk.js';
import { BOX } from '../workload/worlds.js';

const MAX_BATCH = 4000;
const NODE_SIZES = [9, 16];

/** An index that writes the entities at the given indices of its walk. A respawned entity gets a new id. */
interface Writer {
  name: string;
  walk: Walk;
  spawn(batch: Int32Array): void;
  move(batch: Int32Array): void;
  despawn(batch: Int32Array): void;
  betweenBatches?(): void;
  spotCheck(tally: Tally): void;
}

function worldWriter(world: World, start: Crowd): Writer {
  const walk = new Walk(start);
  const { x, y, radius } = walk.crowd;
  const boxes = world.table('box', BOX);
  const ids = x.map((_, i) => idOf(i));
  // A world may defer writes until the next read, so one read is timed with them.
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

function rbushWriter(start: Crowd, nodeSize: number): Writer {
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

/** `despawn` is last, because its final batch stays despawned. */
const WRITES = ['move', 'spawn', 'despawn'] as const;

function writeSide(writer: Writer, write: 'spawn' | 'move' | 'despawn', share: number): Side {
  let batch: Int32Array = new Int32Array(0);
  return {
    name: writer.name,
    prepare() {
      if (write === 'despawn') writer.spawn(batch);
      batch = writer.walk.stepSome(share);
      if (write === 'spawn') writer.despawn(batch);
      writer.betweenBatches?.();
    },
    run(tally) {
      writer[write](batch);
      if (tally) writer.spotCheck(tally);
    },
  };
}

export const suite: Suite = {
  anyState: true,
  async run(bench) {
    const crowd = bench.crowd();
    const batchSize = Math.min(Math.round(crowd.size / 10), MAX_BATCH);
    const writers = [
      worldWriter(await bench.loader.boxes(crowd), crowd),
      ...NODE_SIZES.map((nodeSize) => rbushWriter(crowd, nodeSize)),
    ];
    for (const write of WRITES) {
      const sides = writers.map((writer) => writeSide(writer, write, batchSize / crowd.size));
      const [ours, ...peers] = await bench.race(sides, batchSize);
      bench.compare(write, ours, fastest(peers));
    }
  },
};
