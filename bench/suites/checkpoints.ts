// A checkpoint in which every entity is dirty, against lmdb with a record for each entity.

import assert from 'node:assert/strict';
import { join } from 'node:path';
import { performance } from 'node:perf_hooks';
import { open, type RootDatabase } from 'lmdb';
import { collectGarbage } from '../harness/heap.js';
import { median, type Timing } from '../harness/race.js';
import type { Bench, Suite } from '../harness/suite.js';
import { idOf } from '../harness/tally.js';
import type { Crowd } from '../workload/crowd.js';
import { OURS } from '../workload/queries.js';
import { inTemporaryDirectory, openWalkers, spawnCrowd } from '../workload/saved-worlds.js';
import { updateAll, Walk } from '../workload/walk.js';

const ROUNDS = 5;
/** A second at the usual rate, which is the default interval. */
const TICKS_PER_ROUND = 20;
/** In bytes: what hinterland saves of a walker. */
const RECORD = { x: 0, y: 8, radius: 16, vx: 24, vy: 28, category: 32, bytes: 36 };

interface Cost {
  total: number;
  mainThread: number;
}

async function costOf(save: () => Promise<unknown>): Promise<Cost> {
  await collectGarbage();
  const before = performance.eventLoopUtilization();
  await save();
  const { active, idle } = performance.eventLoopUtilization(before);
  return { total: (active + idle) * 1e6, mainThread: active * 1e6 };
}

/** One batch of binary values from one buffer, in the order of their keys, and with no checksum. */
function saveRecords(database: RootDatabase, { size, x, y, radius, vx, vy }: Crowd, buffer: Buffer): Promise<unknown> {
  const view = new DataView(buffer.buffer);
  return database.batch(() => {
    for (let i = 0, at = 0; i < size; i++, at += RECORD.bytes) {
      view.setFloat64(at + RECORD.x, x[i], true);
      view.setFloat64(at + RECORD.y, y[i], true);
      view.setFloat64(at + RECORD.radius, radius[i], true);
      view.setFloat32(at + RECORD.vx, vx[i], true);
      view.setFloat32(at + RECORD.vy, vy[i], true);
      view.setUint32(at + RECORD.category, 1, true);
      database.put(idOf(i), new Uint8Array(buffer.buffer, at, RECORD.bytes));
    }
  });
}

function report(bench: Bench, id: 'checkpoint' | 'firstCheckpoint', ours: Cost[], theirs: Cost[]): void {
  for (const [part, variant] of [
    ['total', 'in total'],
    ['mainThread', 'on the main thread'],
  ] as const) {
    const timing = (name: string, costs: Cost[]): Timing => ({ name, ns: median(costs.map((cost) => cost[part])) });
    bench.compare(id, timing(OURS, ours), timing('lmdb', theirs), variant);
  }
}

export const suite: Suite = {
  fixedSize: 1e6,
  run: (bench) =>
    inTemporaryDirectory(async (directory) => {
      const walk = new Walk(bench.crowd());
      const path = join(directory, 'world');
      const game = await openWalkers(path, { checkpointInterval: Infinity });
      const options = {
        encoding: 'binary',
        keyEncoding: 'uint32',
        overlappingSync: false,
        eventTurnBatching: false,
      } as const;
      const database = open({ path: join(directory, 'peer.mdb'), ...options });
      const buffer = Buffer.alloc(bench.size * RECORD.bytes);
      spawnCrowd(game, walk.crowd);
      const [ours, theirs]: Cost[][] = [[], []];
      for (let round = 0; round <= ROUNDS; round++) {
        for (let tick = 0; tick < TICKS_PER_ROUND && round > 0; tick++) {
          walk.stepAll();
          updateAll(game);
          game.world.tick();
        }
        ours.push(await costOf(() => game.world.checkpoint()));
        theirs.push(await costOf(() => saveRecords(database, walk.crowd, buffer)));
      }
      await game.world.close({ save: false });

      const { world, walkers } = await openWalkers(path, { readOnly: true });
      assert.equal(world.size, database.getKeysCount());
      for (let id = 1; id <= world.size; id += 97)
        assert.equal(walkers.get(id, 'x'), database.get(id).readDoubleLE(RECORD.x));
      await Promise.all([world.close(), database.close()]);
      report(bench, 'checkpoint', ours.slice(1), theirs.slice(1));
      report(bench, 'firstCheckpoint', ours.slice(0, 1), theirs.slice(0, 1));
    }),
};
