import assert from 'node:assert/strict';
import type { PersistentWorld } from 'hinterland/lmdb';
import { test } from 'vitest';
import { flush } from '../simulation/operations/commands.js';
import { randomQuery } from '../simulation/operations/drains.js';
import { Meddler } from '../simulation/operations/walks.js';
import { plannedRuns, runSimulation, sceneOf } from '../simulation/run.js';
import type { Operation, Simulation } from '../simulation/simulation.js';
import { aimCursor } from '../support/aims.js';
import { open, temporaryDirectory } from './support.js';

const BUDGETS = [0, 20_000, 200_000];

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

for (const run of plannedRuns({ runs: 10, steps: 500 })) {
  test(`a persistent world agrees with a brute-force scan: seed ${run.seed}, ${sceneOf(run.seed).name}`, async () => {
    const path = temporaryDirectory();
    let reopen: () => Promise<PersistentWorld>;
    const extraOperations: Operation[] = [
      { name: 'walk across checkpoints', weight: 4, run: walkAcrossCheckpoints },
      { name: 'checkpoint', weight: 25, run: ({ world }) => (world as PersistentWorld).checkpoint() },
      {
        name: 'checkpoint in the background',
        weight: 5,
        async run({ world }) {
          (world as PersistentWorld).checkpoint();
          await Promise.resolve();
        },
      },
      {
        name: 'stay within the budget',
        weight: 2,
        run({ world }) {
          const { residentBytes, pinnedBytes } = (world as PersistentWorld).stats();
          assert.ok(residentBytes - pinnedBytes <= BUDGETS[run.seed % BUDGETS.length]);
        },
      },
      {
        name: 'reopen',
        weight: 3,
        async run(simulation) {
          flush(simulation);
          await (simulation.world as PersistentWorld).close();
          simulation.attach(await reopen());
        },
      },
    ];
    await runSimulation({
      ...run,
      extraOperations,
      createWorld(options) {
        reopen = () => open(path, { ...options, memoryBudget: BUDGETS[run.seed % BUDGETS.length] });
        return reopen();
      },
      prepare(simulation) {
        simulation.hasStableWalkOrder = false;
      },
    });
  });
}
