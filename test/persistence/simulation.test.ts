import assert from 'node:assert/strict';
import type { PersistentWorld } from 'hinterland/lmdb';
import { test } from 'vitest';
import { randomQuery } from '../simulation/operations/drains.js';
import { Meddler } from '../simulation/operations/walks.js';
import { persistentRun } from '../simulation/persistent.js';
import { plannedRuns, runSimulation, sceneOf } from '../simulation/run.js';
import type { Simulation } from '../simulation/simulation.js';
import { aimCursor } from '../support/aims.js';
import { open, temporaryDirectory } from './support.js';

/** An entity that moved or was born during a walk must stay out of it, however often it is saved and evicted. */
async function walkAcrossCheckpoints(simulation: Simulation): Promise<void> {
  const world = simulation.world as PersistentWorld;
  const { cursor, filter } = randomQuery(simulation);
  const aim = simulation.note(simulation.generate.region());
  const matches = simulation.oracle.region(aim, filter);
  const meddler = new Meddler(simulation, matches);
  const yielded = new Set<number>();
  for (const id of aimCursor(cursor, aim)) {
    meddler.assertSurvivor(id);
    assert.ok(!yielded.has(id), `${id} was yielded twice`);
    yielded.add(id);
    meddler.meddle(id);
    if (yielded.size < 40 && simulation.random.chance(0.2)) await world.checkpoint();
  }
  for (const id of matches) assert.ok(yielded.has(id) || !meddler.stayedPut(id), `untouched ${id} was not yielded`);
}

for (const { seed, steps } of plannedRuns({ runs: 10, steps: 500, swarms: 8 })) {
  test(`a persistent world agrees with a brute-force scan: seed ${seed}, ${sceneOf(seed).name}`, async () => {
    const path = temporaryDirectory();
    const run = persistentRun(seed, (options) => open(path, options));
    run.extraOperations?.push({ name: 'walk across checkpoints', weight: 4, run: walkAcrossCheckpoints });
    await runSimulation({ ...run, steps });
  });
}
